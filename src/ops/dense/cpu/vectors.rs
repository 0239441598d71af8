//! Loads, stores and copies of dense elements, whose last vector may be partial.

use crate::base::{Lanes, Scalar};
use crate::device::cpu::simd::Isa;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tile::{Vector, lanes};

/// The first `len` elements, or a whole vector's, with zeros after them.
///
/// # Safety
/// Those must be readable.
#[inline(always)]
pub(crate) unsafe fn load<T: Scalar, S: Isa>(simd: S, from: *const T, len: usize) -> Vector<T, S> {
    // SAFETY: the caller's promise.
    unsafe {
        if len >= lanes::<T, S>() {
            return from.cast::<Vector<T, S>>().read_unaligned();
        }
        T::Real::load_masked(simd, T::Real::first_lanes(simd, len * T::PARTS), from.cast())
    }
}

/// # Safety
/// The first `len` elements, or a whole vector's, must be writable.
#[inline(always)]
pub(crate) unsafe fn store<T: Scalar, S: Isa>(
    simd: S,
    to: *mut T,
    len: usize,
    vector: Vector<T, S>,
) {
    // SAFETY: the caller's promise.
    unsafe {
        if len >= lanes::<T, S>() {
            return to.cast::<Vector<T, S>>().write_unaligned(vector);
        }
        T::Real::store_masked(simd, T::Real::first_lanes(simd, len * T::PARTS), to.cast(), vector);
    }
}

/// `for $at in` the starts of the vectors of `$len` elements, of which each has `$left`. That is a
/// constant but for the last.
macro_rules! for_each_vector {
    ($at:ident, $left:ident in $len:expr, $lanes:expr => $body:expr) => {{
        let mut $at = 0;
        while $at + $lanes <= $len {
            let $left = $lanes;
            $body;
            $at += $lanes;
        }
        if $at < $len {
            let $left = $len - $at;
            $body;
        }
    }};
}
pub(crate) use for_each_vector;

/// `to ← from`, for a block that fits the caches.
///
/// # Safety
/// Both grids must have `shape`, and `to` must be the caller's alone.
#[inline(always)]
pub(crate) unsafe fn copy_block<T: Scalar, S: Isa>(
    simd: S,
    mut from: Grid<T>,
    mut to: Grid<T>,
    (mut rows, mut cols): (usize, usize),
) {
    if !to.has_contiguous_rows() {
        (from, to, rows, cols) = (from.transposed(), to.transposed(), cols, rows);
    }
    let (height, width) = (16 / size_of::<T>(), 32 / size_of::<T>());
    // SAFETY: the caller's promise.
    unsafe {
        if from.has_contiguous_rows() && to.has_contiguous_rows() {
            for row in 0..rows {
                let (from, to) = (from.at(row, 0), to.at(row, 0));
                for_each_vector!(at, left in cols, lanes::<T, S>() => {
                    store(simd, to.add(at), left, load(simd, from.add(at), left))
                });
            }
            return;
        }
        let can_turn = from.down == 1 && to.has_contiguous_rows();
        let turned = if can_turn { (rows / height * height, cols / width * width) } else { (0, 0) };
        for column in (0..turned.1 / width).map(|at| at * width) {
            for row in (0..turned.0 / height).map(|at| at * height) {
                simd.turn((from.at(row, column), from.across), (to.at(row, column), to.down));
            }
        }
        for (rows, columns) in [(turned.0..rows, 0..turned.1), (0..rows, turned.1..cols)] {
            for row in rows.filter(|_| !columns.is_empty()) {
                for column in columns.clone() {
                    *to.at(row, column) = *from.at(row, column);
                }
            }
        }
    }
}
