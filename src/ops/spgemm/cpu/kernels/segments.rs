//! Adding scaled rows of B to a dense row, several neighbouring columns at a time.
//!
//! The zeros that fill a segment change no sum, as long as their factor is finite.

use crate::base::{Result, Scalar, Width};
use crate::host::limit::Memory;
use crate::host::memory::{cache_line_offset, cache_line_slack};
use crate::ops::common::cpu::rows::Matrix;

pub(crate) const SEGMENT: usize = 4;

/// Invariant: `masked` has the numbers of B's segments, and there are values for each.
#[derive(Clone, Copy)]
pub(crate) struct Segments<'a, T, W> {
    pub masked: Matrix<'a, u8, W>,
    pub values: &'a [[T; SEGMENT]],
}

/// A sum for each of some columns, in whole segments that straddle no cache line.
pub(crate) struct DenseRow<T>(Vec<T>);

impl<T> Default for DenseRow<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Scalar> DenseRow<T> {
    /// If it has to grow, it becomes all zeros.
    pub fn reserve(&mut self, memory: Memory, width: usize) -> Result<()> {
        memory.ensure_len(&mut self.0, width.next_multiple_of(SEGMENT) + cache_line_slack::<T>())
    }

    #[inline(always)]
    pub fn sums(&mut self) -> &mut [T] {
        let start = cache_line_offset(self.0.as_ptr());
        &mut self.0[start..]
    }
}

impl<T: Scalar, W: Width> Segments<'_, T, W> {
    /// Adds `scale` times a row of B.
    ///
    /// # Safety
    /// The row must exist, and `sums` must cover B's columns in whole segments.
    #[inline(always)]
    pub unsafe fn add(&self, scale: T, row: usize, sums: &mut [T]) {
        let (sums, is_finite) = (sums.as_chunks_mut::<SEGMENT>().0, (scale * T::zero()).is_zero());
        // SAFETY: the caller's promise, and the invariant.
        unsafe {
            let (numbers, masks) = self.masked.row(row);
            let values = self.values.get_unchecked(self.masked.rows.range(row));
            if !is_finite {
                for (at, number) in numbers.iter().map(|it| it.get()).enumerate() {
                    add_stored(scale, &values[at], masks[at], &mut sums[number]);
                }
                return;
            }
            for (number, &values) in numbers.iter().zip(values) {
                let to = sums.get_unchecked_mut(number.get());
                let mut lanes = *to;
                for lane in 0..SEGMENT {
                    lanes[lane] += scale * values[lane];
                }
                *to = lanes;
            }
        }
    }
}

#[cold]
#[inline(never)]
fn add_stored<T: Scalar>(scale: T, values: &[T; SEGMENT], mask: u8, to: &mut [T; SEGMENT]) {
    for lane in (0..SEGMENT).filter(|lane| mask >> lane & 1 == 1) {
        to[lane] += scale * values[lane];
    }
}
