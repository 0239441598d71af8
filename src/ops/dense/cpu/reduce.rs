//! Reducing the columns of a dense matrix: any thread takes a run of rows, and the runs are joined
//! in order.

use std::convert::identity;

use num_complex::Complex64;

use super::tuning::DENSE_TILE;
use crate::base::{Result, Scalar};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::device::{Cpu, Storage};
use crate::host::ranges::pieces;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::{COLUMNS_PER_UNIT_OF_WORK, ROWS_PER_STRIP};
use crate::ops::dense::contract::{Reduce, ReduceKernel, Reduction, reversed_size};

impl<T: Scalar> ReduceKernel<T, Cpu> for Cpu {
    fn reduce(&self, call: Reduce<'_, T, Cpu>) -> Result<()> {
        let Reduce { reduction, x, y, totals, rounded } = call;
        let ((rows, cols), grids) = (x.shape(), [x, y].map(Grid::reading));
        let height = (DENSE_TILE / cols).max(ROWS_PER_STRIP);
        let mut parts = self.scratch::<Complex64>(rows.div_ceil(height) * cols)?;
        let parts = parts.as_mut_slice();
        let finds_largest =
            matches!(reduction, Reduction::Largest { .. } | Reduction::Smallest { .. });
        self.team(rows * cols / COLUMNS_PER_UNIT_OF_WORK).run_chunks(parts, |first, parts| {
            for (number, part) in (first..).zip(parts) {
                let (top, column) = (number / cols * height, number % cols);
                let [xs, ys] = grids.map(|grid| grid.skip_rows(top).skip_columns(column));
                let (columns, len) =
                    ([(xs, x.conjugated), (ys, y.conjugated)], height.min(rows - top));
                // SAFETY: both have these rows of the column.
                unsafe { self.simd.run_up_to_avx2(Run { reduction, columns, len, part }) };
                if finds_largest {
                    part.im += top as f64;
                }
            }
        });

        let totals = totals.into_slice();
        let join = if finds_largest { first_largest } else { |all, one| all + one };
        for (column, total) in totals.iter_mut().enumerate() {
            *total = parts.iter().skip(column).step_by(cols).copied().fold(Complex64::ZERO, join);
        }
        if let Some(mut rounded) = rounded {
            let to = Grid::writing(&mut rounded);
            // SAFETY: `ops` checked that it has a row for each total.
            (0..cols).for_each(|row| unsafe { *to.at(row, 0) = T::from_complex64(totals[row]) });
        }
        Ok(())
    }
}

/// The arguments of [`reduce_run`], whose bits are the same with every instruction set.
///
/// Invariant: they keep its promise.
struct Run<'a, T> {
    reduction: Reduction,
    columns: [(Grid<T>, bool); 2],
    len: usize,
    part: &'a mut Complex64,
}

impl<T: Scalar> Kernel for Run<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        // SAFETY: the invariant.
        *self.part =
            unsafe { reduce_run(self.reduction, self.columns[0], self.columns[1], self.len) };
    }
}

fn first_largest(earlier: Complex64, later: Complex64) -> Complex64 {
    if later.re > earlier.re || (later.re.is_nan() && !earlier.re.is_nan()) {
        later
    } else {
        earlier
    }
}

/// Each column comes with whether it is conjugated.
///
/// # Safety
/// The first column of each grid must have `len` rows.
#[inline(always)]
pub(crate) unsafe fn reduce_run<T: Scalar>(
    reduction: Reduction,
    (x, x_conjugated): (Grid<T>, bool),
    (y, y_conjugated): (Grid<T>, bool),
    len: usize,
) -> Complex64 {
    let size = |z: Complex64| if T::IS_COMPLEX { z.l1_norm() } else { z.re.abs() };
    // SAFETY: the caller's promise.
    unsafe {
        match reduction {
            Reduction::Sum => sum([x, x], len, |x, _| T::Double::from_complex64(x)).to_complex64(),
            Reduction::Dot if !T::IS_COMPLEX => sum([x, y], len, |x, y| x.re * y.re).into(),
            Reduction::Dot => {
                let sign = if x_conjugated == y_conjugated { 1.0 } else { -1.0 };
                let total = sum([x, y], len, |x, y| Complex64::new(x.re, sign * x.im) * y);
                if y_conjugated { total.conj() } else { total }
            }
            Reduction::Squares { scale } => {
                let square = |z: Complex64| if T::IS_COMPLEX { z.norm_sqr() } else { z.re * z.re };
                match scale {
                    1.0 => sum([x, x], len, |x, _| square(x)).into(),
                    _ => sum([x, x], len, |x, _| square(x.scale(scale))).into(),
                }
            }
            Reduction::Sizes => sum([x, x], len, |x, _| size(x)).into(),
            Reduction::Largest { scale } => find_largest(x, len, |x| size(x.scale(scale))),
            Reduction::Smallest { scale } => {
                find_largest(x, len, |x| reversed_size(size(x.scale(scale))))
            }
        }
    }
}

/// The largest size, and as the imaginary part its first row.
///
/// # Safety
/// As for [`reduce_run`].
#[inline(always)]
unsafe fn find_largest<T: Scalar>(
    x: Grid<T>,
    len: usize,
    size: impl Fn(Complex64) -> f64,
) -> Complex64 {
    const RUN: usize = 256;
    // Sizes have the order of their bits, and every NaN becomes the one above infinity.
    let above_all = f64::INFINITY.to_bits() as i64 + 1;
    // SAFETY: the caller's promise.
    let rank = |x: Grid<T>, row| {
        (size(unsafe { *x.at(row, 0) }.to_complex64()).abs().to_bits() as i64).min(above_all)
    };
    let (mut best, mut start) = (0, 0);
    for rows in pieces(0..len, RUN) {
        let (first, mut own) = (rows.start, 0);
        // A constant stride lets the loads be vectors.
        match x.down {
            1 => rows.for_each(|row| own = own.max(rank(Grid { down: 1, ..x }, row))),
            _ => rows.for_each(|row| own = own.max(rank(x, row))),
        }
        if own > best {
            (best, start) = (own, first);
        }
    }
    let row = (start..len).find(|&row| rank(x, row) == best).unwrap_or(0);
    Complex64::new(f64::from_bits(best as u64), row as f64)
}

/// Several sums side by side hide the additions' latency.
///
/// # Safety
/// As for [`reduce_run`].
#[inline(always)]
unsafe fn sum<T: Scalar, Sum: Scalar>(
    grids: [Grid<T>; 2],
    len: usize,
    term: impl Fn(Complex64, Complex64) -> Sum,
) -> Sum {
    const LANES: usize = 8;
    let sum = identity(
        #[inline(always)]
        |[x, y]: [Grid<T>; 2]| {
            // SAFETY: the caller's promise.
            let term = |row| unsafe {
                term((*x.at(row, 0)).to_complex64(), (*y.at(row, 0)).to_complex64())
            };
            let (mut sums, whole) = ([Sum::zero(); LANES], len / LANES * LANES);
            for first in (0..whole).step_by(LANES) {
                (first..).zip(&mut sums).for_each(|(row, sum)| *sum += term(row));
            }
            sums.into_iter().chain((whole..len).map(term)).fold(Sum::zero(), |all, one| all + one)
        },
    );
    // A constant stride lets the loads be vectors.
    if grids.iter().all(|grid| grid.down == 1) {
        sum(grids.map(|grid| Grid { down: 1, ..grid }))
    } else {
        sum(grids)
    }
}
