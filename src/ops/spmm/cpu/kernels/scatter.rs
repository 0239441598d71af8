//! `y += α·op(A)·x` straight from the stored entries, whatever the transposition and descriptor.

use std::ops::Range;

use crate::base::{Descriptor, Diagonal, Scalar, Triangle, Width};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::matrix::Reading;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::mul_add;
use crate::ops::common::cpu::rows::Matrix;

/// Invariant, from whoever builds one: `rows` exist in A, the first column of `x` fits op(A), and
/// that of `y` has every element that those rows add to, which are this task's alone.
pub(crate) struct Scatter<'a, T, W> {
    pub alpha: T,
    pub a: Matrix<'a, T, W>,
    pub rows: Range<usize>,
    pub reading: Reading,
    pub x: Grid<T>,
    pub y: Grid<T>,
}

impl<T: Scalar, W: Width> Kernel for Scatter<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self {
            alpha, a, x, y, reading: Reading { descriptor, transposed, conjugated }, ..
        } = self;
        let hermitian = matches!(descriptor, Descriptor::Hermitian(..));
        let read = |value: T, conjugate: bool| if conjugate { value.conjugate() } else { value };
        let (x_by_column, y_by_column) =
            (x.numbered_from(a.rows.base), y.numbered_from(a.rows.base));

        for row in self.rows.clone() {
            // SAFETY: the row exists, and its columns are in range for both vectors wherever they
            // are used, since only a square matrix is read both ways.
            unsafe {
                let (columns, values, diagonal) = self.part_of_row(row);
                if !transposed || descriptor.is_mirrored() {
                    let conjugate = conjugated ^ (hermitian && transposed);
                    let mut sum = T::zero();
                    for (column, &value) in columns.iter().zip(values) {
                        let x = *x_by_column.at(column.get(), 0);
                        sum = mul_add::<S, T>(read(value, conjugate), x, sum);
                    }
                    *y.at(row, 0) += sum.scaled(alpha);
                }
                if transposed || descriptor.is_mirrored() {
                    let conjugate = conjugated ^ (hermitian && !transposed);
                    let scaled = (*x.at(row, 0)).scaled(alpha);
                    for (column, &value) in columns.iter().zip(values) {
                        let y = y_by_column.at(column.get(), 0);
                        *y = mul_add::<S, T>(read(value, conjugate), scaled, *y);
                    }
                }
                if let Some(value) = diagonal {
                    *y.at(row, 0) += (read(value, conjugated) * *x.at(row, 0)).scaled(alpha);
                }
            }
        }
    }
}

impl<'a, T: Scalar, W: Width> Scatter<'a, T, W> {
    /// The entries that the descriptor reads, with the diagonal apart if it chooses a triangle.
    ///
    /// # Safety
    /// The row must exist.
    #[inline(always)]
    unsafe fn part_of_row(&self, row: usize) -> (&'a [W], &'a [T], Option<T>) {
        // SAFETY: the caller's promise.
        let (columns, values) = unsafe { self.a.row(row) };
        let Some((triangle, diagonal)) = self.reading.descriptor.part() else {
            return (columns, values, None);
        };
        let own = W::new(row + self.a.rows.base);
        let before = columns.partition_point(|&column| column < own);
        let stored = (columns.get(before) == Some(&own)).then(|| values[before]);
        let side = match triangle {
            Triangle::Lower => 0..before,
            Triangle::Upper => before + usize::from(stored.is_some())..columns.len(),
        };
        let diagonal = if diagonal == Diagonal::Unit { Some(T::one()) } else { stored };
        (&columns[side.clone()], &values[side], diagonal)
    }
}
