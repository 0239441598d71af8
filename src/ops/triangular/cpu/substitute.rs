//! `X[i] ← (α·B[i] − Σ A[i, j]·X[j]) / A[i, i]` over a range of a schedule's slots.

use std::convert::identity;
use std::ops::Range;

use super::tuning::{ENTRIES_TO_SPLIT_A_SUM, PREFETCH_SHORT_ROWS, PREFETCH_SLOTS};
use crate::base::{Scalar, Triangle, Width};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::ops::common::cpu::blocks::Blocks;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::rows::Matrix;
use crate::ops::common::cpu::tile::{Panel, PanelWork, Tile, for_each_panel};
use crate::ops::common::cpu::tuning::PREFETCH_ENTRIES;
use crate::ops::common::cpu::{mul_add, prefetch};

/// Invariant, from whoever builds one: `slots` exist, are at least one and are this task's alone,
/// and the rows they depend on are solved; B and X have a row for each slot, and `cols` columns. B
/// may be X.
#[derive(Clone)]
pub(crate) struct Substitution<A, T> {
    pub alpha: T,
    pub a: A,
    pub unit_diagonal: bool,
    pub b: Grid<T>,
    pub x: Grid<T>,
    pub slots: Range<usize>,
    pub cols: usize,
    /// Whether the rows of X that are read are worth prefetching.
    pub prefetches: bool,
}

/// Holds part of a row of X in vector registers. The rows of B and X must be contiguous.
pub(crate) struct ByRows<A, T>(pub Substitution<A, T>);

/// Takes one column at a time, with any strides.
pub(crate) struct ByColumns<A, T>(pub Substitution<A, T>);

impl<T: Scalar, W: Width> Kernel for ByRows<Matrix<'_, T, W>, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        // Two tiles of sums must fit the registers.
        if const { S::REGISTER_COUNT >= 32 } {
            for_each_panel::<T, S, 8>(simd, self.0.cols, &self);
        } else {
            for_each_panel::<T, S, 4>(simd, self.0.cols, &self);
        }
    }
}

impl<T: Scalar, W: Width, S: Isa> PanelWork<T, S> for ByRows<Matrix<'_, T, W>, T> {
    #[inline(always)]
    fn run<const N: usize>(&self, panel: Panel<T, S, N>, first_column: usize) {
        let Substitution { alpha, a, unit_diagonal, b, x, .. } = self.0;
        let (b, x) = (b.skip_columns(first_column), x.skip_columns(first_column));
        let ahead = a
            .rows
            .columns
            .get(PREFETCH_ENTRIES..)
            .filter(|_| self.0.prefetches)
            .unwrap_or_default();
        // SAFETY: the slots and rows exist by the invariant, every slot ends in its diagonal entry,
        // and the panel lies within `cols`.
        unsafe {
            let column = |entry: usize| a.rows.columns.get_unchecked(entry).get();
            let subtract = identity(
                #[inline(always)]
                |entry: usize, rest: &mut Tile<T, S, N>| {
                    if let Some(later) = ahead.get(entry) {
                        panel.prefetch(x.at(later.get(), 0));
                    }
                    rest.add(-*a.values.get_unchecked(entry), panel.load(x.at(column(entry), 0)));
                },
            );
            let mut entry = a.rows.range(self.0.slots.start).start;
            for slot in self.0.slots.clone() {
                if slot + PREFETCH_SLOTS < a.rows.len() {
                    let later = column(a.rows.range(slot + PREFETCH_SLOTS).end - 1);
                    panel.prefetch(b.at(later, 0));
                    panel.prefetch(x.at(later, 0));
                }
                let diagonal = a.rows.range(slot).end - 1;
                let (row, pivot) = (column(diagonal), *a.values.get_unchecked(diagonal));
                let mut rest = panel.load(b.at(row, 0)).times(alpha);
                if diagonal - entry >= ENTRIES_TO_SPLIT_A_SUM {
                    let mut other = panel.zero();
                    while entry + 2 < diagonal {
                        subtract(entry, &mut rest);
                        subtract(entry + 1, &mut other);
                        entry += 2;
                    }
                    rest = rest.plus(T::one(), other);
                }
                while entry < diagonal {
                    subtract(entry, &mut rest);
                    entry += 1;
                }
                panel.store(x.at(row, 0), if unit_diagonal { rest } else { rest.over(pivot) });
                entry += 1;
            }
        }
    }
}

impl<T: Scalar, W: Width> Kernel for ByColumns<Matrix<'_, T, W>, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Substitution { b, x, cols, .. } = self.0;
        match (cols, b.down, x.down) {
            // Constant strides save a multiplication for each entry.
            (1, 1, 1) => self.one_column::<S, 4>(Grid { down: 1, ..b }, Grid { down: 1, ..x }),
            (1, ..) => self.one_column::<S, 4>(b, x),
            // With more columns, the layout chooses the kernel, and must have no say in the order.
            _ => {
                for column in 0..cols {
                    self.one_column::<S, 2>(b.skip_columns(column), x.skip_columns(column));
                }
            }
        }
    }
}

impl<T: Scalar, W: Width> ByColumns<Matrix<'_, T, W>, T> {
    /// A long row is summed in `PARTS`.
    #[inline(always)]
    fn one_column<S: Isa, const PARTS: usize>(&self, b: Grid<T>, x: Grid<T>) {
        let Substitution { alpha, a, unit_diagonal, ref slots, .. } = self.0;
        // SAFETY: the slots, their rows and the column exist by the invariant, and every slot ends
        // in its diagonal entry.
        unsafe {
            let subtract = |entry: usize, rest: T| {
                let solved = *x.at(a.rows.columns.get_unchecked(entry).get(), 0);
                mul_add::<S, T>(-*a.values.get_unchecked(entry), solved, rest)
            };
            let mut entry = a.rows.range(slots.start).start;
            for slot in slots.clone() {
                let diagonal = a.rows.range(slot).end - 1;
                let row = a.rows.columns.get_unchecked(diagonal).get();
                let mut rest = (*b.at(row, 0)).scaled(alpha);
                if diagonal - entry >= ENTRIES_TO_SPLIT_A_SUM {
                    let mut parts = [rest, T::zero(), T::zero(), T::zero()];
                    // The last unknown is the likeliest to be still under way, so it comes last.
                    while entry + PARTS < diagonal {
                        for part in &mut parts[..PARTS] {
                            *part = subtract(entry, *part);
                            entry += 1;
                        }
                    }
                    rest = (parts[0] + parts[1]) + (parts[2] + parts[3]);
                } else {
                    prefetch(a.values.as_ptr().wrapping_add(entry + PREFETCH_SHORT_ROWS));
                    prefetch(a.rows.columns.as_ptr().wrapping_add(entry + PREFETCH_SHORT_ROWS));
                }
                while entry < diagonal {
                    rest = subtract(entry, rest);
                    entry += 1;
                }
                let pivot = *a.values.get_unchecked(diagonal);
                *x.at(row, 0) = if unit_diagonal { rest } else { rest.over(pivot) };
                entry += 1;
            }
        }
    }
}

/// Solves one slot's rows of X with its diagonal block, once its other blocks are subtracted.
///
/// Invariant, from whoever builds one: the slot's rows of X are this task's alone.
pub(crate) struct DiagonalBlock<'a, T> {
    pub a: Blocks<'a, T>,
    pub slot: usize,
    pub triangle: Triangle,
    pub unit_diagonal: bool,
    pub x: Grid<T>,
    pub cols: usize,
}

impl<T: Scalar> Kernel for DiagonalBlock<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { a, x, cols, .. } = self;
        let (block_row, others) = a.row(self.slot);
        let (block, height) = (a.block(others.end), a.geometry.height(block_row));
        let row_in_turn =
            |turn| if self.triangle == Triangle::Lower { turn } else { height - 1 - turn };
        let x = x.skip_rows(block_row * a.geometry.block_dim);
        for (turn, row) in (0..height).map(row_in_turn).enumerate() {
            // SAFETY: the rows are inside the true shape, and this task's.
            unsafe {
                for solved in (0..turn).map(row_in_turn) {
                    let factor = -block.get(row, solved);
                    for column in 0..cols {
                        *x.at(row, column) =
                            mul_add::<S, T>(factor, *x.at(solved, column), *x.at(row, column));
                    }
                }
                if !self.unit_diagonal {
                    let pivot = block.get(row, row);
                    (0..cols)
                        .for_each(|column| *x.at(row, column) = (*x.at(row, column)).over(pivot));
                }
            }
        }
    }
}
