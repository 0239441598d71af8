//! Rows of `α·A·B` on the entries of a mask.
//!
//! Adding every term to a dense row costs less than finding out which ones the mask wants. Only a row
//! of B that is far longer than the mask's is searched.
//!
//! A sum starts as negative zero, and no term is one. So its sign tells whether it has had any.

use std::ops::Range;

use num_traits::{Float, Zero};

use crate::base::{Scalar, Width};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::shared::Shared;
use crate::ops::common::cpu::prefetch;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::tuning::{LENGTHS_TO_SEARCH, PREFETCH_SUMMANDS};

/// Invariant, from whoever builds one: the shapes fit, and `rows` are this task's alone.
pub(crate) struct Masked<'a, T, W> {
    pub alpha: T,
    pub a: Matrix<'a, T, W>,
    pub b: Matrix<'a, T, W>,
    pub mask: Rows<'a, W>,
    pub rows: Range<usize>,
    /// Any number for each column, or none if the columns are too many.
    pub dense_row: &'a mut [T],
    pub values: Shared<'a, T>,
    pub marks: Shared<'a, u32>,
}

impl<T: Scalar, W: Width> Kernel for Masked<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { alpha, a, b, mask, dense_row, .. } = self;
        let (is_dense, unreached) = (!dense_row.is_empty(), -T::zero());
        let [by_mask, by_b] =
            [mask.base, b.rows.base].map(|base| dense_row.as_mut_ptr().wrapping_sub(base));
        // SAFETY: the rows are this task's, A's columns are rows of B, and the columns of B and of the
        // mask lie in the dense row if there is one.
        unsafe {
            for row in self.rows.filter(|&row| !mask.range(row).is_empty()) {
                let (wanted, sums) =
                    (mask.row(row), self.values.slice(mask.range(row)).as_mut_ptr());
                let sum_at = |place: usize| match is_dense {
                    true => by_mask.wrapping_add(wanted.get_unchecked(place).get()),
                    false => sums.add(place),
                };
                (0..wanted.len()).for_each(|place| *sum_at(place) = unreached);
                let longest_added = LENGTHS_TO_SEARCH * wanted.len() * usize::from(is_dense);
                for factor in a.rows.range(row) {
                    if factor + PREFETCH_SUMMANDS < a.values.len() {
                        let later = b.rows.range(a.rows.column(factor + PREFETCH_SUMMANDS)).start;
                        prefetch(b.rows.columns.as_ptr().add(later));
                        prefetch(b.values.as_ptr().add(later));
                    }
                    let scale = a.values.get_unchecked(factor).scaled(alpha);
                    let term = |entry: usize| scale * *b.values.get_unchecked(entry) + T::zero();
                    let entries = b.rows.range(a.rows.column(factor));
                    if entries.len() > longest_added {
                        for_each_match(&b.rows, entries, &mask, wanted, |entry, place| {
                            *sum_at(place) += term(entry);
                        });
                        continue;
                    }
                    for entry in entries {
                        *by_b.wrapping_add(b.rows.columns.get_unchecked(entry).get()) +=
                            term(entry);
                    }
                }
                for (place, entry) in mask.range(row).enumerate() {
                    let sum = *sum_at(place);
                    sums.add(place).write(sum);
                    self.marks
                        .write(entry, u32::from(!sum.re().is_zero() | sum.re().is_sign_positive()));
                }
            }
        }
    }
}

/// Gives `visit` each of B's `entries` whose column is `wanted`, and its place there. The shorter
/// list is searched for in the longer.
#[inline(always)]
fn for_each_match<W: Width>(
    b: &Rows<'_, W>,
    entries: Range<usize>,
    mask: &Rows<'_, W>,
    wanted: &[W],
    mut visit: impl FnMut(usize, usize),
) {
    let mut lists = [(&b.columns[entries.clone()], b.base), (wanted, mask.base)];
    let is_swapped = entries.len() > wanted.len();
    lists.swap(0, usize::from(is_swapped));
    let [(shorter, own_base), (longer, other_base)] = lists;
    for (at, column) in shorter.iter().enumerate() {
        if let Ok(found) = longer.binary_search(&W::new(column.get() - own_base + other_base)) {
            let (entry, place) = if is_swapped { (found, at) } else { (at, found) };
            visit(entries.start + entry, place);
        }
    }
}
