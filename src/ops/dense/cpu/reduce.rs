//! Reducing the columns of a dense matrix: any thread takes a run of rows, and the runs are joined
//! in order.

use std::convert::identity;
use std::hint::{black_box, select_unpredictable};

use num_complex::Complex64;

use super::tuning::{DENSE_TILE, LONE_COLUMN_RUN, STREAM_PREFETCH_BYTES, STREAMS};
use crate::base::{Result, Scalar};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::device::{Cpu, Storage};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::{COLUMNS_PER_UNIT_OF_WORK, ROWS_PER_STRIP};
use crate::ops::common::cpu::{prefetch, unrolled};
use crate::ops::dense::contract::{Reduce, ReduceKernel, Reduction, reversed_size};

impl<T: Scalar> ReduceKernel<T, Cpu> for Cpu {
    fn reduce(&self, call: Reduce<'_, T, Cpu>) -> Result<()> {
        let Reduce { reduction, x, y, totals, rounded } = call;
        let ((rows, cols), grids) = (x.shape(), [x, y].map(Grid::reading));
        let height =
            if cols == 1 { LONE_COLUMN_RUN } else { (DENSE_TILE / cols).max(ROWS_PER_STRIP) };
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
                    part.im = f64::from_bits(part.im.to_bits() + top as u64);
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

/// The largest size, and as the imaginary part's bits its first row.
///
/// # Safety
/// As for [`reduce_run`].
#[inline(always)]
unsafe fn find_largest<T: Scalar>(
    x: Grid<T>,
    len: usize,
    size: impl Fn(Complex64) -> f64,
) -> Complex64 {
    let larger =
        |best: f64, size: f64| select_unpredictable((size > best) | size.is_nan(), size, best);
    // SAFETY: the caller's promise.
    let (parts, share) = unsafe { fold_parts([x, x], len, |x, _| size(x), larger) };
    let best = parts.into_iter().fold(0.0, larger);
    let is_best = |size: f64| size == best || size.is_nan();
    let first = parts.into_iter().position(is_best).unwrap_or(0) * share;
    // SAFETY: the caller's promise.
    let row = (first..len).find(|&row| is_best(size(unsafe { *x.at(row, 0) }.to_complex64())));
    Complex64::new(best, f64::from_bits(row.unwrap_or(0) as u64))
}

/// # Safety
/// As for [`reduce_run`].
#[inline(always)]
unsafe fn sum<T: Scalar, Sum: Scalar>(
    grids: [Grid<T>; 2],
    len: usize,
    term: impl Fn(Complex64, Complex64) -> Sum,
) -> Sum {
    // SAFETY: the caller's promise.
    let (parts, _) = unsafe { fold_parts(grids, len, term, Sum::add) };
    parts.into_iter().fold(Sum::zero(), Sum::add)
}

/// Joins the terms of several equal parts of a column side by side, and then those that are left.
/// Also returns the length of such a part.
///
/// # Safety
/// As for [`reduce_run`].
#[inline(always)]
unsafe fn fold_parts<T: Scalar, Share: Scalar>(
    grids: [Grid<T>; 2],
    len: usize,
    term: impl Fn(Complex64, Complex64) -> Share,
    join: impl Fn(Share, Share) -> Share,
) -> ([Share; STREAMS + 1], usize) {
    const LANES: usize = 4;
    let (share, is_long) = (len / (STREAMS * LANES) * LANES, len == LONE_COLUMN_RUN);
    let fold = identity(
        #[inline(always)]
        |[x, y]: [Grid<T>; 2]| {
            // SAFETY: the caller's promise.
            let term = |row| unsafe {
                term((*x.at(row, 0)).to_complex64(), (*y.at(row, 0)).to_complex64())
            };
            let mut lanes = [[Share::zero(); LANES]; STREAMS];
            for first in (0..share / LANES).map(|at| at * LANES) {
                if is_long && (first * size_of::<T>()).is_multiple_of(64) {
                    unrolled!(for part in 0..STREAMS => for grid in [x, y] {
                        prefetch(grid.at(part * share + first, 0).wrapping_byte_add(STREAM_PREFETCH_BYTES))
                    });
                }
                unrolled!(for part in 0..STREAMS => {
                    let (own, first) = (&mut lanes[part], part * share + first);

                    unrolled!(for lane in 0..LANES => own[lane] = join(own[lane], term(first + lane)));
                });
            }
            // The compiler makes no vectors of lanes that it sees joined.
            let (lanes, mut parts) = (black_box(lanes), [Share::zero(); STREAMS + 1]);
            for (part, [a, b, c, d]) in parts.iter_mut().zip(lanes) {
                *part = join(join(a, b), join(c, d));
            }
            parts[STREAMS] = (STREAMS * share..len).map(term).fold(Share::zero(), &join);
            parts
        },
    );
    // A constant stride lets the loads be vectors.
    let is_contiguous = grids.iter().all(|grid| grid.down == 1);
    (
        if is_contiguous { fold(grids.map(|grid| Grid { down: 1, ..grid })) } else { fold(grids) },
        share,
    )
}
