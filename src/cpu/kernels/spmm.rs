//! `C ← α·A·B + β·C` over a range of rows.

use std::ops::Range;

use super::rows::Matrix;
use super::tile::{Panel, PanelWork, for_each_panel};
use super::{blend, mul_add};
use crate::cpu::grid::Grid;
use crate::cpu::simd::{Isa, Kernel};
use crate::index::Width;
use crate::scalar::Scalar;

/// Invariant, from whoever builds one: `rows` exist in A and in C, and are this task's alone; B has
/// a row for each column of A, numbered as stored if A is CSR; and B and C have `cols` columns.
#[derive(Clone)]
pub(crate) struct Strip<A, T> {
    pub alpha: T,
    pub a: A,
    pub b: Grid<T>,
    pub beta: T,
    pub c: Grid<T>,
    pub rows: Range<usize>,
    pub cols: usize,
    /// Whether C may bypass the caches. Then β must be zero, and the task must end in
    /// [`end_streaming`].
    pub streamed: bool,
}

/// Orders this thread's streamed stores before whatever tells another thread that it is done.
pub(crate) fn end_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// Holds part of a row of C in vector registers. The rows of B and C must be contiguous.
pub(crate) struct ByRows<A, T>(pub Strip<A, T>);

/// Takes a few columns at a time, with any strides.
pub(crate) struct ByColumns<A, T>(pub Strip<A, T>);

impl<T: Scalar, W: Width> Kernel for ByRows<Matrix<'_, T, W>, T> {
    #[inline(always)]
    fn run<S: Isa>(self, simd: S) {
        for_each_panel::<T, S, 8>(simd, self.0.cols, &self);
    }
}

impl<T: Scalar, W: Width, S: Isa> PanelWork<T, S> for ByRows<Matrix<'_, T, W>, T> {
    #[inline(always)]
    fn run<const N: usize>(&self, panel: Panel<T, S, N>, first_column: usize) {
        let Strip { alpha, a, b, beta, c, .. } = self.0;
        let (b, c) = (b.skip_columns(first_column), c.skip_columns(first_column));
        let streams = self.0.streamed && panel.fills_cache_lines(c);
        for row in self.0.rows.clone() {
            let mut sum = panel.zero();
            // SAFETY: the rows exist by the invariant, and the panel lies within `cols`.
            unsafe {
                let (columns, values) = a.row(row);
                let terms = columns.iter().zip(values);
                if a.rows.scattered {
                    for (entry, (column, &value)) in a.rows.range(row).zip(terms) {
                        if let Some(ahead) = a.rows.ahead(entry) {
                            panel.prefetch(b.at(ahead, 0));
                        }
                        sum.add(value, panel.load(b.at(column.get(), 0)));
                    }
                } else {
                    for (column, &value) in terms {
                        sum.add(value, panel.load(b.at(column.get(), 0)));
                    }
                }
                if streams {
                    panel.stream(c.at(row, 0), sum.total().times(alpha));
                } else {
                    panel.blend(alpha, sum, beta, c.at(row, 0));
                }
            }
        }
    }
}

impl<T: Scalar, W: Width> Kernel for ByColumns<Matrix<'_, T, W>, T> {
    #[inline(always)]
    fn run<S: Isa>(self, _: S) {
        let grouped = self.0.cols / 4 * 4;
        for first in (0..grouped).step_by(4) {
            self.four_columns::<S>(first);
        }
        for column in grouped..self.0.cols {
            // A constant stride saves a multiplication for each entry.
            match self.0.b.skip_columns(column) {
                b @ Grid { down: 1, .. } => self.one_column::<S>(Grid { down: 1, ..b }, column),
                b => self.one_column::<S>(b, column),
            }
        }
    }
}

impl<T: Scalar, W: Width> ByColumns<Matrix<'_, T, W>, T> {
    #[inline(always)]
    fn four_columns<S: Isa>(&self, first: usize) {
        let Strip { alpha, a, b, beta, c, .. } = self.0;
        let (b, c) = (b.skip_columns(first), c.skip_columns(first));
        for row in self.0.rows.clone() {
            let mut sums = [T::zero(); 4];
            // SAFETY: the rows exist by the invariant, and the four columns lie within `cols`.
            unsafe {
                let (columns, values) = a.row(row);
                for (column, &value) in columns.iter().zip(values) {
                    for (at, sum) in sums.iter_mut().enumerate() {
                        *sum = mul_add::<S, T>(value, *b.at(column.get(), at), *sum);
                    }
                }
                for (at, sum) in sums.into_iter().enumerate() {
                    *c.at(row, at) = blend(alpha, sum, beta, c.at(row, at));
                }
            }
        }
    }

    #[inline(always)]
    fn one_column<S: Isa>(&self, x: Grid<T>, column: usize) {
        let Strip { alpha, beta, c, .. } = self.0;
        if beta.is_zero() {
            self.for_each_dot::<S>(x, c.skip_columns(column), |sum, _| sum.scaled(alpha));
        } else {
            // SAFETY: the element is C's.
            let finish = |sum, old| unsafe { blend(alpha, sum, beta, old) };
            self.for_each_dot::<S>(x, c.skip_columns(column), finish);
        }
    }

    #[inline(always)]
    fn for_each_dot<S: Isa>(&self, x: Grid<T>, y: Grid<T>, finish: impl Fn(T, *const T) -> T) {
        let a = self.0.a;
        for row in self.0.rows.clone() {
            // SAFETY: the rows exist by the invariant, and so does the column.
            unsafe { *y.at(row, 0) = finish(dot::<S, T, W>(a.row(row), x), y.at(row, 0)) };
        }
    }
}

/// A row times a column. Two sums, of the even and the odd entries, hide the additions' latency.
///
/// # Safety
/// `x` must have a row for each of the columns.
#[inline(always)]
pub(super) unsafe fn dot<S: Isa, T: Scalar, W: Width>(
    (columns, values): (&[W], &[T]),
    x: Grid<T>,
) -> T {
    let (mut even, mut odd) = (T::zero(), T::zero());
    // SAFETY: the caller's promise.
    unsafe {
        let (columns, values) = (columns.as_chunks::<2>(), values.as_chunks::<2>());
        for (columns, values) in columns.0.iter().zip(values.0) {
            even = mul_add::<S, T>(values[0], *x.at(columns[0].get(), 0), even);
            odd = mul_add::<S, T>(values[1], *x.at(columns[1].get(), 0), odd);
        }
        if let ([column], [value]) = (columns.1, values.1) {
            even = mul_add::<S, T>(*value, *x.at(column.get(), 0), even);
        }
    }
    even + odd
}
