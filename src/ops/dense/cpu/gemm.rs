//! Dense × dense: cutting the product into pieces for `matrixmultiply`, by its shape alone.

use matrixmultiply::CGemmOption::Standard;
use num_traits::Float;

use super::tuning::{DENSE_TILE, GEMM_TILE, MOST_GEMM_SPLITS};
use crate::base::{Result, Scalar};
use crate::device::{Cpu, Storage};
use crate::host::ranges::even_part;
use crate::matrix::DenseRef;
use crate::ops::common::cpu::blend;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::COLUMNS_PER_UNIT_OF_WORK;
use crate::ops::dense::contract::{Gemm, GemmKernel};

impl<T: Scalar> GemmKernel<T, Cpu> for Cpu {
    fn gemm(&self, call: Gemm<'_, T, Cpu>) -> Result<()> {
        let Gemm { alpha, beta, mut c, triangle, has_real_diagonal, .. } = call;
        let ((rows, inner), cols, c) = (call.a.shape(), c.shape().1, Grid::writing(&mut c));
        // The crate takes any strides, but cannot conjugate.
        let mut rooms = (None, None);
        let read = |x: DenseRef<'_, T>, room| {
            if x.conjugated { self.with_plain_rows(x, room) } else { Ok(Grid::reading(x)) }
        };
        let (a, b) = (read(call.a, &mut rooms.0)?, read(call.b, &mut rooms.1)?);

        // Writes the part of C from a corner on, whose row-major `sums` are this wide.
        let finish = |(top, left): (usize, usize), sums: &[T], width: usize| {
            for (row, sums) in (top..).zip(sums.chunks(width)) {
                let wanted =
                    |&(column, _): &(usize, _)| triangle.is_none_or(|it| it.contains(row, column));
                for (column, &sum) in (left..).zip(sums).filter(wanted) {
                    // SAFETY: the element is C's, and in one task's part only.
                    unsafe {
                        let new = blend(alpha, sum, beta, c.at(row, column));
                        let is_real = has_real_diagonal && row == column;
                        *c.at(row, column) =
                            if is_real { T::from_parts(new.re(), T::zero().re()) } else { new };
                    }
                }
            }
        };
        let team = self.team((rows * cols).saturating_mul(1 + inner / COLUMNS_PER_UNIT_OF_WORK));

        if rows * cols <= DENSE_TILE && inner >= 2 * DENSE_TILE {
            // A small result of long sums, as a Gram matrix is, has only those to share out.
            let splits = (inner / DENSE_TILE).min(MOST_GEMM_SPLITS);
            let mut parts = self.scratch::<T>(splits * rows * cols)?;
            let mut parts: Vec<_> = parts.as_mut_slice().chunks_mut(rows * cols).collect();
            team.run_each(&mut parts, |split, sums| {
                let terms = even_part(inner, splits, split);
                // SAFETY: A has these columns, and B these rows.
                unsafe {
                    product(
                        a.skip_columns(terms.start),
                        b.skip_rows(terms.start),
                        terms.len(),
                        sums,
                        cols,
                    )
                };
            });
            let (sums, others) = parts.split_first_mut().expect("there are several");
            others.iter().for_each(|part| {
                sums.iter_mut().zip(&**part).for_each(|(sum, &more)| *sum += more)
            });
            finish((0, 0), sums, cols);
            return Ok(());
        }

        let (tiles_across, most) =
            (cols.div_ceil(GEMM_TILE), rows.min(GEMM_TILE) * cols.min(GEMM_TILE));
        let mut buffers =
            self.states(team, |buffer: &mut Vec<T>| self.memory.ensure_len(buffer, most))?;
        team.run_with(&mut buffers, rows.div_ceil(GEMM_TILE) * tiles_across, |buffer, tile| {
            let (top, left) = (tile / tiles_across * GEMM_TILE, tile % tiles_across * GEMM_TILE);
            if triangle.is_none_or(|it| it.contains(top, left)) {
                let width = GEMM_TILE.min(cols - left);
                let sums = &mut buffer[..GEMM_TILE.min(rows - top) * width];
                // SAFETY: A has the tile's rows, and B its columns.
                unsafe { product(a.skip_rows(top), b.skip_columns(left), inner, sums, width) };
                finish((top, left), sums, width);
            }
        });
        Ok(())
    }
}

/// `sums ← A·B`, row-major with `cols` columns.
///
/// # Safety
/// A and B must have the shapes for that, with `inner` terms in each sum.
unsafe fn product<T: Scalar>(a: Grid<T>, b: Grid<T>, inner: usize, sums: &mut [T], cols: usize) {
    macro_rules! call {
        ($routine:ident, $one:expr, $zero:expr $(, $option:expr)*) => {
            matrixmultiply::$routine(
                $($option,)* sums.len() / cols, inner, cols, $one,
                a.origin.cast(), a.down as isize, a.across as isize,
                b.origin.cast(), b.down as isize, b.across as isize,
                $zero, sums.as_mut_ptr().cast(), cols as isize, 1,
            )
        };
    }
    // SAFETY: the caller's promise, and the routine's elements are laid out as `T` is.
    unsafe {
        match (T::IS_COMPLEX, size_of::<T::Real>()) {
            (false, 4) => call!(sgemm, 1.0, 0.0),
            (false, _) => call!(dgemm, 1.0, 0.0),
            (true, 4) => call!(cgemm, [1.0, 0.0], [0.0; 2], Standard, Standard),
            (true, _) => call!(zgemm, [1.0, 0.0], [0.0; 2], Standard, Standard),
        }
    }
    if !T::IS_COMPLEX {
        return;
    }
    // The crate multiplies each sum by 1 + 0i, which makes NaN of an infinite one's other part.
    for (at, sum) in sums.iter_mut().enumerate().filter(|it| it.1.to_complex64().is_nan()) {
        // SAFETY: the caller's promise.
        let term = |k| unsafe { *a.at(at / cols, k) * *b.at(k, at % cols) };
        *sum = T::zero();
        for k in 0..inner {
            *sum += term(k);
            if sum.re().is_nan() && sum.im().is_nan() {
                break;
            }
        }
    }
}
