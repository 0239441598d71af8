//! Rows of an incomplete factorisation. Row i takes a step for each of its entries k < i, in order:
//!
//! - LU: `L[i, k] ← A[i, k] / U[k, k]`, and `A[i, j] ← A[i, j] − L[i, k]·U[k, j]` for its j > k.
//! - Cholesky: `L[i, k] ← (A[i, k] − Σ L[i, j]·conj(L[k, j])) / L[k, k]` over its j < k.

use std::ops::Range;

use num_traits::{Float, Zero};

use crate::base::{Scalar, Width};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::device::{Cpu, Indices};
use crate::host::shared::Shared;
use crate::ops::common::cpu::mul_add;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::tuning::LENGTHS_TO_SEARCH;

/// Invariant, from whoever builds one: the schedule is that of the lower triangle of A, which is
/// square and zero-based; `slots` are this task's alone, and the rows they depend on are done; and
/// `dense` has a place for each column.
pub(crate) struct Eliminate<'a, T, W> {
    pub a: Matrix<'a, T, W>,
    pub schedule: Rows<'a, W>,
    /// Each row's diagonal entry, or `missing`.
    pub diagonals: Indices<'a, Cpu>,
    pub missing: usize,
    pub slots: Range<usize>,
    pub shift: T,
    pub is_cholesky: bool,
    /// The row in hand, which spares a test for each term. Outside its pattern, LU leaves what it never
    /// reads, and Cholesky needs and leaves zeros.
    pub dense: &'a mut [T],
    pub factors: Shared<'a, T>,
}

impl<T: Scalar, W: Width> Kernel for Eliminate<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(mut self, _: S) {
        for slot in self.slots.clone() {
            // SAFETY: by the invariant the slot exists, and ends in its row.
            unsafe {
                let (row, before) = self.schedule.row(slot).split_last().unwrap_unchecked();
                if self.is_cholesky {
                    self.cholesky_row::<S>(row.get(), before);
                } else {
                    self.lu_row::<S>(row.get(), before);
                }
            }
        }
    }
}

/// Each method needs its row to be one of the slots', with these columns `before` its diagonal.
impl<T: Scalar, W: Width> Eliminate<'_, T, W> {
    #[inline(always)]
    unsafe fn lu_row<S: Isa>(&mut self, row: usize, before: &[W]) {
        let (a, dense) = (self.a, self.dense.as_mut_ptr());
        // SAFETY: the row is this task's, those that it names are done, and each column has its place.
        unsafe {
            let ((columns, values), own) = (a.row(row), self.factors.slice(a.rows.range(row)));
            for (column, &value) in columns.iter().zip(values) {
                *dense.add(column.get()) = value;
            }
            *dense.add(row) += self.shift;
            for (at, earlier) in before.iter().map(|column| column.get()).enumerate() {
                let (diagonal, end) =
                    (self.diagonals.get_unchecked(earlier), a.rows.range(earlier).end);
                if diagonal == self.missing {
                    continue;
                }
                let (pivot, upper) =
                    self.factors.read(diagonal..end).split_first().unwrap_unchecked();
                let factor = (*dense.add(earlier)).over(*pivot);
                own[at] = factor;
                let named = a.rows.columns.get_unchecked(diagonal + 1..end);
                for_each_term(
                    (named, upper),
                    &columns[at + 1..],
                    #[inline(always)]
                    |column, value| {
                        *dense.add(column) = mul_add::<S, T>(-factor, value, *dense.add(column));
                    },
                );
            }
            for (to, column) in own.iter_mut().zip(columns).skip(before.len()) {
                *to = *dense.add(column.get());
            }
        }
    }

    #[inline(always)]
    unsafe fn cholesky_row<S: Isa>(&mut self, row: usize, before: &[W]) {
        let (a, dense, zero) = (self.a, self.dense.as_mut_ptr(), T::Real::zero());
        // SAFETY: the row is this task's, the rows that it names are done, and `dense` has every column.
        unsafe {
            let (values, own) = (a.row(row).1, self.factors.slice(a.rows.range(row)));
            let mut squares = T::zero();
            for (at, earlier) in before.iter().map(|column| column.get()).enumerate() {
                let (start, diagonal) =
                    (a.rows.range(earlier).start, self.diagonals.get_unchecked(earlier));
                if diagonal == self.missing {
                    continue;
                }
                let (pivot, lower) =
                    self.factors.read(start..diagonal + 1).split_last().unwrap_unchecked();
                let (named, mut rest) = (a.rows.columns.get_unchecked(start..diagonal), values[at]);
                for_each_term(
                    (named, lower),
                    &before[..at],
                    #[inline(always)]
                    |column, value| {
                        rest = mul_add::<S, T>(-*dense.add(column), value.conjugate(), rest);
                    },
                );
                let factor = T::from_parts(rest.re() / pivot.re(), rest.im() / pivot.re());
                (own[at], *dense.add(earlier)) = (factor, factor);
                squares = mul_add::<S, T>(factor, factor.conjugate(), squares);
            }
            before.iter().for_each(|column| *dense.add(column.get()) = T::zero());
            if let Some(pivot) = own.get_mut(before.len()) {
                let rest = (values[before.len()] + self.shift - squares).re();
                *pivot = T::from_parts(if rest > zero { rest.sqrt() } else { zero }, zero);
            }
        }
    }
}

/// Gives `visit` the entries of an earlier row, or if that is much the longer, those that are `wanted`.
#[inline(always)]
fn for_each_term<T: Copy, W: Width>(
    (columns, values): (&[W], &[T]),
    wanted: &[W],
    mut visit: impl FnMut(usize, T),
) {
    if columns.len() <= LENGTHS_TO_SEARCH * (wanted.len() + 1) {
        for (column, &value) in columns.iter().zip(values) {
            visit(column.get(), value);
        }
        return;
    }
    for column in wanted {
        if let Ok(found) = columns.binary_search(column) {
            visit(column.get(), values[found]);
        }
    }
}
