//! Copying a dense block into the other layout, a cache line of the copy at a time.

use super::grid::Grid;
use super::tuning::{ROWS_PER_STRIP, TRANSPOSED_LINES};
use crate::base::Scalar;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::ranges::pieces;

/// `to ← from`, where the rows of `to` are contiguous.
///
/// Invariant, from whoever builds one: both grids have `shape`, and `to` is this task's alone.
pub(crate) struct Transpose<T> {
    pub from: Grid<T>,
    pub to: Grid<T>,
    pub shape: (usize, usize),
    /// Whether `to` bypasses the caches. Then the task must end in `end_streaming`.
    pub streamed: bool,
}

impl<T: Scalar> Kernel for Transpose<T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let (Self { from, to, shape: (rows, cols), streamed }, line) = (self, 64 / size_of::<T>());
        // Columns that are far apart may all fall into one set of the cache.
        let width = if from.across <= ROWS_PER_STRIP { ROWS_PER_STRIP } else { line };
        for rows in pieces(0..rows, TRANSPOSED_LINES) {
            for strip in (0..cols + line - 1).step_by(width) {
                for row in rows.clone() {
                    let (from, to) = (from.skip_rows(row), to.at(row, 0));
                    // Each row's strips are moved back to where its cache lines start.
                    let lag = to.addr() % 64 / size_of::<T>();
                    let (mut at, end) = (strip.saturating_sub(lag), cols.min(strip + width - lag));
                    while at < end {
                        // SAFETY: the elements lie in both grids, and only aligned lines are streamed.
                        unsafe {
                            if at + line <= end && to.add(at).addr().is_multiple_of(64) {
                                copy_line(simd, from.skip_columns(at), to.add(at), streamed);
                                at += line;
                            } else {
                                *to.add(at) = *from.at(0, at);
                                at += 1;
                            }
                        }
                    }
                }
            }
        }
    }
}

/// # Safety
/// `to` must be a writable cache line, and `from` have as many elements in its first row.
#[inline(always)]
unsafe fn copy_line<T: Scalar, S: Isa>(simd: S, from: Grid<T>, to: *mut T, streamed: bool) {
    let lanes = size_of::<S::f64s>() / size_of::<T>();
    for first in (0..64 / size_of::<T>()).step_by(lanes) {
        let mut vector: S::f64s = bytemuck::Zeroable::zeroed();
        // SAFETY: the caller's promise, and a vector holds `lanes` elements.
        unsafe {
            for lane in 0..lanes {
                (&raw mut vector).cast::<T>().add(lane).write_unaligned(*from.at(0, first + lane));
            }
            let to = to.add(first).cast();
            if streamed { simd.stream(to, vector) } else { to.write(vector) }
        }
    }
}
