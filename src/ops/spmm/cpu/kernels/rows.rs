//! `C ← α·A·B + β·C` over a range of rows.

use std::ops::Range;

use super::dots::for_each_dot;
use crate::base::{Scalar, Width};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::ranges::pieces;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::rows::Matrix;
use crate::ops::common::cpu::tile::{Panel, PanelWork, Tile, for_each_panel, lanes};
use crate::ops::common::cpu::tuning::PREFETCH_ENTRIES;
use crate::ops::common::cpu::{blend, mul_add};
use crate::ops::spmm::cpu::tuning::ROWS_PER_PANEL;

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
    /// Whether the rows of B are worth prefetching.
    pub prefetches: bool,
}

impl<A, T: Scalar> Strip<A, T> {
    /// This call, on another form of A.
    pub fn with<Other>(self, a: Other) -> Strip<Other, T> {
        let Self { alpha, b, beta, c, rows, cols, streamed, prefetches, .. } = self;
        Strip { alpha, a, b, beta, c, rows, cols, streamed, prefetches }
    }

    /// Whether [`ByRows`] suits it, and not [`ByColumns`].
    pub fn is_by_rows(&self) -> bool {
        self.cols > 1 && self.b.has_contiguous_rows()
    }

    #[inline(always)]
    pub(crate) fn output<S: Isa, const N: usize>(
        &self,
        panel: Panel<T, S, N>,
        first_column: usize,
    ) -> Output<T, S, N> {
        let Self { alpha, beta, c, .. } = *self;
        let c = c.skip_columns(first_column);
        Output { panel, alpha, beta, c, streams: self.streamed && panel.fills_cache_lines(c) }
    }
}

/// A panel of a strip's C.
pub(crate) struct Output<T: Scalar, S: Isa, const N: usize> {
    panel: Panel<T, S, N>,
    alpha: T,
    beta: T,
    c: Grid<T>,
    streams: bool,
}

impl<T: Scalar, S: Isa, const N: usize> Output<T, S, N> {
    /// # Safety
    /// The row must be the strip's.
    #[inline(always)]
    pub unsafe fn write(&self, row: usize, sum: Tile<T, S, N>) {
        let (&Self { panel, alpha, beta, .. }, to) = (self, self.c.at(row, 0));
        let mut tile = sum.times(alpha);
        // SAFETY: the row is this task's, and the panel lies within its columns.
        unsafe {
            if self.streams {
                return panel.stream(to, tile);
            }
            if !beta.is_zero() {
                tile = tile.plus(beta, panel.load(to));
            }
            panel.store(to, tile);
        }
    }
}

/// Holds part of a row of C in vector registers. The rows of B and C must be contiguous.
pub(crate) struct ByRows<A, T>(pub Strip<A, T>);

/// Takes a few columns at a time, with any strides.
pub(crate) struct ByColumns<A, T>(pub Strip<A, T>);

impl<T: Scalar, W: Width> Kernel for ByRows<Matrix<'_, T, W>, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let Strip { cols, ref rows, .. } = self.0;
        // With several panels, a few rows go through them all while their rows of B are in the cache.
        let at_once = if cols <= 8 * lanes::<T, S>() { rows.len().max(1) } else { ROWS_PER_PANEL };
        for rows in pieces(rows.clone(), at_once) {
            for_each_panel::<T, S, 8>(simd, cols, &ByRows(Strip { rows, ..self.0 }));
        }
    }
}

impl<T: Scalar, W: Width, S: Isa> PanelWork<T, S> for ByRows<Matrix<'_, T, W>, T> {
    #[inline(always)]
    fn run<const N: usize>(&self, panel: Panel<T, S, N>, first_column: usize) {
        let Strip { a, b, prefetches, .. } = self.0;
        let (b, output) = (b.skip_columns(first_column), self.0.output(panel, first_column));
        let prefetched =
            if prefetches { a.rows.columns.len().saturating_sub(PREFETCH_ENTRIES) } else { 0 };
        for row in self.0.rows.clone() {
            let mut sum = panel.zero();
            // SAFETY: the rows and their values exist by the invariants, and the panel lies within
            // `cols`.
            unsafe {
                let row_of_b = |entry: usize| b.at(a.rows.columns.get_unchecked(entry).get(), 0);
                for entry in a.rows.range(row) {
                    if entry < prefetched {
                        panel.prefetch(row_of_b(entry + PREFETCH_ENTRIES));
                    }
                    sum.add(*a.values.get_unchecked(entry), panel.load(row_of_b(entry)));
                }
                output.write(row, sum);
            }
        }
    }
}

impl<T: Scalar, W: Width> Kernel for ByColumns<Matrix<'_, T, W>, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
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
        let Strip { alpha, a, beta, c, ref rows, .. } = self.0;
        let (a, vectors) = ((a, rows.clone()), (x, c.skip_columns(column)));
        // SAFETY: the rows exist by the invariant, and so does the column.
        unsafe {
            if beta.is_zero() {
                for_each_dot::<S, T, W>(a, vectors, |sum, _| sum.scaled(alpha));
            } else {
                for_each_dot::<S, T, W>(a, vectors, |sum, old| blend(alpha, sum, beta, old));
            }
        }
    }
}
