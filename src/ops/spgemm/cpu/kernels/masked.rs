//! Rows of `α·A·B` on the entries of a mask.
//!
//! The terms that hit the mask are listed without a branch, and only those are multiplied.

use std::ops::Range;

use super::segments::{SEGMENT, Segments};
use crate::base::{Scalar, Width};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::ranges::pieces;
use crate::host::shared::Shared;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::tuning::{LENGTHS_TO_SEARCH, PREFETCH_SUMMANDS};
use crate::ops::common::cpu::{mul_add, prefetch};

const BATCH: usize = 256;

/// Invariant, from whoever builds one: the shapes fit, and `rows` are this task's alone.
pub(crate) struct Masked<'a, T, W> {
    pub alpha: T,
    pub a: Matrix<'a, T, W>,
    pub b: Matrix<'a, T, W>,
    pub mask: Rows<'a, W>,
    pub rows: Range<usize>,
    /// For each column, one more than its place in the mask's row. They are zero between rows, and
    /// there are none if the columns are too many.
    pub places: &'a mut [u32],
    pub values: Shared<'a, T>,
    pub marks: Shared<'a, u32>,
}

impl<T: Scalar, W: Width> Kernel for Masked<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { alpha, a, b, mask, places, .. } = self;
        // Entries of A and of B.
        let mut hits = [[0usize; 2]; 2 * BATCH];
        for row in self.rows {
            // SAFETY: the row is this task's, A's columns are rows of B, the columns of B and of the
            // mask have their places if any have, and a hit is listed below twice a batch.
            unsafe {
                let (wanted, factors) = (mask.row(row), a.rows.range(row));
                if wanted.is_empty() {
                    continue;
                }
                let (sums, marks) =
                    (self.values.slice(mask.range(row)), self.marks.slice(mask.range(row)));
                sums.fill(T::zero());
                let mut add = |place: usize, [factor, entry]: [usize; 2]| {
                    let (scale, sum) = (
                        a.values.get_unchecked(factor).scaled(alpha),
                        sums.get_unchecked_mut(place),
                    );
                    *sum = mul_add::<S, T>(scale, *b.values.get_unchecked(entry), *sum);
                    *marks.get_unchecked_mut(place) = 1;
                };
                if places.is_empty() {
                    for factor in factors {
                        let entries = b.rows.range(a.rows.column(factor));
                        for_each_match(&b.rows, entries, &mask, wanted, |entry, place| {
                            add(place, [factor, entry])
                        });
                    }
                    continue;
                }

                for (column, place) in wanted.iter().zip(1..) {
                    *places.get_unchecked_mut(column.get() - mask.base) = place;
                }
                let place_of = |entry: usize| *places.get_unchecked(b.rows.column(entry)) as usize;
                let mut len = 0;
                for factor in factors {
                    if factor + PREFETCH_SUMMANDS < a.values.len() {
                        let later = b.rows.range(a.rows.column(factor + PREFETCH_SUMMANDS));
                        prefetch(b.rows.columns.as_ptr().add(later.start));
                    }
                    let entries = b.rows.range(a.rows.column(factor));
                    let searches = entries.len() > LENGTHS_TO_SEARCH * wanted.len();
                    for piece in pieces(entries.clone(), BATCH) {
                        if len >= BATCH || searches {
                            for &hit in &hits[..std::mem::take(&mut len)] {
                                add(place_of(hit[1]) - 1, hit);
                            }
                        }
                        if searches {
                            for_each_match(&b.rows, entries, &mask, wanted, |entry, place| {
                                add(place, [factor, entry])
                            });
                            break;
                        }
                        for entry in piece {
                            *hits.get_unchecked_mut(len) = [factor, entry];
                            len += usize::from(place_of(entry) != 0);
                        }
                    }
                }
                for &hit in &hits[..len] {
                    add(place_of(hit[1]) - 1, hit);
                }
                for column in wanted {
                    *places.get_unchecked_mut(column.get() - mask.base) = 0;
                }
            }
        }
    }
}

/// Sums whole rows of the product a segment at a time, and picks the mask's entries from them.
///
/// Invariant, from whoever builds one: the shapes fit, `rows` are this task's alone, and `sums` and
/// `reached` cover B's segments. What they hold at first does not matter.
pub(crate) struct MaskedSegments<'a, T, W> {
    pub alpha: T,
    pub a: Matrix<'a, T, W>,
    pub b: Segments<'a, T, W>,
    pub mask: Rows<'a, W>,
    pub rows: Range<usize>,
    pub sums: &'a mut [T],
    /// For each segment, a bit for each column that has a term.
    pub reached: &'a mut [u8],
    pub values: Shared<'a, T>,
    pub marks: Shared<'a, u32>,
}

impl<T: Scalar, W: Width> Kernel for MaskedSegments<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { alpha, a, b, mask, rows, sums, reached, values, marks } = self;
        // SAFETY: the rows are this task's, A's columns are rows of B, and the mask's are B's.
        unsafe {
            for row in rows.filter(|&row| !mask.range(row).is_empty()) {
                for column in mask.range(row).map(|entry| mask.column(entry)) {
                    *sums.get_unchecked_mut(column) = T::zero();
                    *reached.get_unchecked_mut(column / SEGMENT) = 0;
                }
                for factor in a.rows.range(row) {
                    let scale = a.values.get_unchecked(factor).scaled(alpha);
                    b.add(scale, a.rows.column(factor), sums, |segment, bits| {
                        *reached.get_unchecked_mut(segment) |= bits;
                    });
                }
                for (entry, column) in mask.range(row).map(|entry| (entry, mask.column(entry))) {
                    values.write(entry, *sums.get_unchecked(column));
                    let bits = reached.get_unchecked(column / SEGMENT) >> (column % SEGMENT);
                    marks.write(entry, u32::from(bits & 1));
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
