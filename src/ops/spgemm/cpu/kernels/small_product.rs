//! A product so small that counting its entries first would cost more than computing them.

use crate::base::{Scalar, Width};
use crate::ops::common::cpu::rows::Matrix;
use crate::ops::spgemm::cpu::tuning::FEW_COLUMNS;

/// A result's arrays, which are written row by row.
pub(crate) struct Arrays<T, W> {
    pub offsets: Vec<W>,
    pub columns: Vec<W>,
    pub values: Vec<T>,
    pub longest_row: usize,
}

/// Appends the rows of `α·A·B`, with the bits that every other way gives.
///
/// # Safety
/// The shapes must fit, B must have `cols` ≤ [`FEW_COLUMNS`] columns, and the columns and the values
/// must have room for the result.
pub(crate) unsafe fn append<T: Scalar, W: Width>(
    (alpha, a): (T, Matrix<'_, T, W>),
    (b, cols): (Matrix<'_, T, W>, usize),
    to: &mut Arrays<T, W>,
) {
    let (mut sums, mut marks) = ([T::zero(); FEW_COLUMNS], [0u64; FEW_COLUMNS / 64]);
    let (columns, values, mut len) = (to.columns.as_mut_ptr(), to.values.as_mut_ptr(), 0);
    // SAFETY: the rows exist and there is room, by the caller's promise.
    unsafe {
        for row in 0..a.rows.len() {
            let ((inners, factors), start) = (a.row(row), len);
            for (inner, factor) in inners.iter().zip(factors) {
                let ((own, terms), scale) =
                    (b.row(inner.get() - a.rows.base), factor.scaled(alpha));
                for (column, &term) in own.iter().zip(terms) {
                    let column = (column.get() - b.rows.base) % FEW_COLUMNS;
                    sums[column] += scale * term;
                    marks[column / 64] |= 1 << (column % 64);
                }
            }
            for (word, bits) in marks[..cols.div_ceil(64)].iter_mut().enumerate() {
                super::marks::for_each_bit(std::mem::take(bits), |bit| {
                    let column = (64 * word + bit) % FEW_COLUMNS;
                    columns.add(len).write(W::new(column));
                    values.add(len).write(std::mem::replace(&mut sums[column], T::zero()));
                    len += 1;
                });
            }
            to.offsets.push(W::new(len));
            to.longest_row = to.longest_row.max(len - start);
        }
        to.columns.set_len(len);
        to.values.set_len(len);
    }
}
