//! Rows of an incomplete factorisation: for each k < i in order, `l ← A[i, k] / U[k, k]`, and then
//! `A[i, j] ← A[i, j] − l·U[k, j]` wherever row i has an entry.

use std::ops::Range;

use num_traits::{Float, Zero};

use super::mul_add;
use super::rows::{Matrix, Rows};
use crate::cpu::Cpu;
use crate::cpu::simd::{Isa, Kernel};
use crate::host::shared::Shared;
use crate::index::Width;
use crate::scalar::Scalar;
use crate::storage::Indices;
use crate::tuning::LENGTHS_TO_SEARCH;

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
    pub shares_pivots: bool,
    /// The row in hand. What falls outside its pattern lands here too and is never read, which spares
    /// a test for each term.
    pub dense: &'a mut [T],
    pub factors: Shared<'a, T>,
}

impl<T: Scalar, W: Width> Kernel for Eliminate<'_, T, W> {
    #[inline(always)]
    fn run<S: Isa>(self, _: S) {
        let Self { a, schedule, diagonals, missing, factors, .. } = self;
        let dense = self.dense.as_mut_ptr();
        for slot in self.slots {
            // SAFETY: by the invariant the slot exists and ends in its row, which is this task's, the
            // rows that it names are done, and every column has its place.
            unsafe {
                let (row, before) = schedule.row(slot).split_last().unwrap_unchecked();
                let ((columns, values), row) = (a.row(row.get()), row.get());
                let own = factors.slice(a.rows.range(row));
                columns
                    .iter()
                    .zip(values)
                    .for_each(|(column, &value)| *dense.add(column.get()) = value);
                *dense.add(row) += self.shift;

                for (at, earlier) in before.iter().map(|column| column.get()).enumerate() {
                    let diagonal = diagonals.get_unchecked(earlier);
                    if diagonal == missing {
                        continue;
                    }
                    let end = a.rows.range(earlier).end;
                    let (pivot, upper) =
                        factors.read(diagonal..end).split_first().unwrap_unchecked();
                    let (named, rest) =
                        (a.rows.columns.get_unchecked(diagonal + 1..end), &columns[at + 1..]);
                    own[at] = (*dense.add(earlier)).over(*pivot);
                    let factor = -own[at];
                    let subtract = |column: &W, value: &T| {
                        let to = dense.add(column.get());
                        *to = mul_add::<S, T>(factor, *value, *to);
                    };
                    if named.len() <= LENGTHS_TO_SEARCH * rest.len() {
                        for (column, value) in named.iter().zip(upper) {
                            subtract(column, value);
                        }
                    } else {
                        for column in rest {
                            if let Ok(found) = named.binary_search(column) {
                                subtract(column, &upper[found]);
                            }
                        }
                    }
                }

                let (upper, columns) = (&mut own[before.len()..], &columns[before.len()..]);
                upper
                    .iter_mut()
                    .zip(columns)
                    .for_each(|(to, column)| *to = *dense.add(column.get()));
                if self.shares_pivots {
                    divide_by_root(upper);
                }
            }
        }
    }
}

/// Divides a row of U by the root of its first entry, which becomes zero unless it is positive.
#[inline(always)]
fn divide_by_root<T: Scalar>(upper: &mut [T]) {
    let Some((pivot, others)) = upper.split_first_mut() else { return };
    let zero = T::Real::zero();
    let root = if pivot.re() < zero { zero } else { pivot.re().sqrt() };
    *pivot = T::from_parts(root, zero);
    others
        .iter_mut()
        .for_each(|value| *value = T::from_parts(value.re() / root, value.im() / root));
}
