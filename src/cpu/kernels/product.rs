//! Rows of `α·A·B + β·D` by Gustavson's method: each is a sum of scaled rows of B, and of D.
//!
//! A row whose columns fit a dense window is gathered there. A wider one is sorted instead.
//! Either way its terms are added in the order of A's entries, with D's last.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::marks::{Marking, Marks, Stamps};
use super::prefetch;
use super::rows::{Matrix, Rows};
use crate::cpu::Cpu;
use crate::cpu::simd::{Isa, Kernel};
use crate::error::Result;
use crate::host::shared::Shared;
use crate::index::Width;
use crate::scalar::Scalar;
use crate::storage::Indices;
use crate::tuning::DENSE_WINDOW;

/// The patterns of a product. Invariant: their shapes fit, and the result has `cols` columns.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a, W> {
    pub a: Rows<'a, W>,
    pub b: Rows<'a, W>,
    pub d: Option<Rows<'a, W>>,
    /// B's rows again, as the numbers of bitmap words and the bits set in each.
    pub masked: Option<Matrix<'a, u64, W>>,
    /// For each row of B, whether it [`is_shifted`] from the one before.
    pub shifted: Option<&'a [u8]>,
    pub cols: usize,
}

/// The same with values.
#[derive(Clone, Copy)]
pub(crate) struct Factors<'a, T, W> {
    pub alpha: T,
    pub a: Matrix<'a, T, W>,
    pub b: Matrix<'a, T, W>,
    pub addend: Option<(T, Matrix<'a, T, W>)>,
}

/// One thread's means to find a row's columns. It must be reserved for [`window`] of the columns.
#[derive(Default)]
pub(crate) struct Finder {
    marks: Marks,
    stamps: Stamps,
    sorted: Vec<usize>,
}

impl Finder {
    pub fn reserve(&mut self, width: usize) -> Result<()> {
        self.stamps.reserve(width)?;
        self.marks.reserve(width)
    }
}

/// Whether `own` is `previous` with one added to each column.
#[inline(always)]
pub(crate) fn is_shifted<W: Width>(previous: &[W], own: &[W]) -> bool {
    let follows = |all, (&previous, &own): (&W, &W)| all & (W::new(previous.get() + 1) == own);
    previous.len() == own.len() && previous.iter().zip(own).fold(true, follows)
}

/// How many of `cols` columns a dense window must cover.
pub(crate) fn window(cols: usize) -> usize {
    cols.min(DENSE_WINDOW)
}

// Every kernel below takes `rows` that exist and are its task's alone. Those with `sums` take one
// zero for each column of the window, and leave them so.

/// Writes the number of entries of each row.
pub(crate) struct Count<'a, W> {
    pub shape: Shape<'a, W>,
    pub rows: Range<usize>,
    pub finder: &'a mut Finder,
    pub counts: Shared<'a, W>,
}

/// Writes the columns of rows that were counted.
pub(crate) struct Columns<'a, W> {
    pub shape: Shape<'a, W>,
    pub rows: Range<usize>,
    pub finder: &'a mut Finder,
    pub offsets: Indices<'a, Cpu>,
    pub columns: Shared<'a, W>,
}

/// Writes the values of rows whose columns are known.
pub(crate) struct Values<'a, T, W> {
    pub factors: Factors<'a, T, W>,
    pub rows: Range<usize>,
    pub sums: &'a mut [T],
    pub c: Rows<'a, W>,
    pub values: Shared<'a, T>,
}

/// Writes the columns and the values of rows that were counted.
pub(crate) struct Fused<'a, T, W> {
    pub pattern: Columns<'a, W>,
    pub factors: Factors<'a, T, W>,
    pub sums: &'a mut [T],
    pub values: Shared<'a, T>,
}

impl<W: Width> Kernel for Count<'_, W> {
    #[inline(always)]
    fn run<S: Isa>(self, _: S) {
        let (shape, mut count) = (self.shape, 0);
        for row in self.rows.clone() {
            // SAFETY: the row exists and is this task's; the marks cover any window.
            unsafe {
                if shape.shift_from_previous(row, &self.rows).is_none() {
                    count = match shape.origin(row) {
                        Some(origin) if shape.masked.is_some() => {
                            shape.mark(row, origin, &mut self.finder.marks).count()
                        }
                        Some(origin) => shape.stamp(row, origin, &mut self.finder.stamps),
                        None => shape.sort(row, &mut self.finder.sorted).len(),
                    };
                }
                self.counts.write(row, W::new(count));
            }
        }
    }
}

impl<W: Width> Kernel for Columns<'_, W> {
    #[inline(always)]
    fn run<S: Isa>(mut self, _: S) {
        for row in self.rows.clone() {
            // SAFETY: the row is one of this task's, which are taken in order.
            unsafe { self.write_row(row, self.shape.shift_from_previous(row, &self.rows)) };
        }
    }
}

impl<'a, W: Width> Columns<'a, W> {
    /// # Safety
    /// The row must be one of `rows`, those before it must have been written, and `shift` must be
    /// the row's own.
    #[inline(always)]
    unsafe fn write_row(&mut self, row: usize, shift: Option<usize>) -> &'a [W] {
        let (shape, entries) = (self.shape, self.offsets.range(row));
        // SAFETY: the row and the one before are this task's. The row was counted from the same
        // patterns, so exactly its slots are written.
        unsafe {
            let slots = self.columns.slots(entries.clone());
            if let Some(shift) = shift {
                for (slot, column) in
                    slots.iter_mut().zip(self.columns.slice(self.offsets.range(row - 1)))
                {
                    slot.write(W::new(column.get() + shift));
                }
                return self.columns.slice(entries);
            }
            let mut slots = slots.iter_mut();
            let mut push = |column| _ = slots.next().map(|slot| slot.write(W::new(column)));
            if let Some(origin) = shape.origin(row) {
                shape
                    .mark(row, origin, &mut self.finder.marks)
                    .drain(|column| push(origin + column));
            } else {
                shape.sort(row, &mut self.finder.sorted).iter().for_each(|&column| push(column));
            }
            self.columns.slice(entries)
        }
    }
}

impl<T: Scalar, W: Width> Kernel for Values<'_, T, W> {
    #[inline(always)]
    fn run<S: Isa>(self, _: S) {
        for row in self.rows {
            // SAFETY: the row exists and is this task's, and C's pattern is the product's.
            unsafe {
                let values = self.values.slots(self.c.range(row));
                self.factors.sum_row(row, self.c.row(row), self.sums, values);
            }
        }
    }
}

impl<T: Scalar, W: Width> Kernel for Fused<'_, T, W> {
    #[inline(always)]
    fn run<S: Isa>(self, _: S) {
        let Self { mut pattern, factors, sums, values } = self;
        let one_pass = pattern.shape.masked.is_none() && pattern.shape.cols <= DENSE_WINDOW;
        for row in pattern.rows.clone() {
            let entries = pattern.offsets.range(row);
            // SAFETY: the row is this task's, taken in order and counted from the same patterns.
            // In one pass, the window covers every column.
            unsafe {
                let values = values.slots(entries.clone());
                let shift = pattern.shape.shift_from_previous(row, &pattern.rows);
                if !one_pass || shift.is_some() {
                    factors.sum_row(row, pattern.write_row(row, shift), sums, values);
                    continue;
                }
                let mut marking = pattern.finder.marks.begin();
                factors.for_each_term(row, |column, term| {
                    marking.insert(column);
                    *sums.get_unchecked_mut(column) += term;
                });
                let (columns, mut at) = (pattern.columns.slots(entries), 0);
                marking.drain(|column| {
                    let sum = std::mem::replace(sums.get_unchecked_mut(column), T::zero());
                    columns.get_unchecked_mut(at).write(W::new(column));
                    values.get_unchecked_mut(at).write(sum);
                    at += 1;
                });
            }
        }
    }
}

/// Each method needs its row to exist.
impl<W: Width> Shape<'_, W> {
    /// Gives `visit` each row that is summed into `row`, as stored, with its base.
    #[inline(always)]
    unsafe fn for_each_summand(&self, row: usize, mut visit: impl FnMut(&[W], usize)) {
        // SAFETY: the row exists in A and D, and A's columns are rows of B.
        unsafe {
            for entry in self.a.range(row) {
                if let Some(start) = self.a.upcoming(entry, &self.b) {
                    prefetch(self.b.columns.as_ptr().wrapping_add(start));
                }
                visit(self.b.row(self.a.column(entry)), self.b.base);
            }
            if let Some(d) = &self.d {
                visit(d.row(row), d.base);
            }
        }
    }

    /// By how much the row's columns exceed those of the row before, if all do so equally.
    ///
    /// That is by zero among the unknowns of one mesh node, and by one inside a regular grid.
    #[inline(always)]
    unsafe fn shift_from_previous(&self, row: usize, task: &Range<usize>) -> Option<usize> {
        if row == task.start || self.d.is_some() {
            return None;
        }
        // SAFETY: the row exists, and is not the first.
        let (previous, own) = unsafe { (self.a.row(row - 1), self.a.row(row)) };
        if previous.first() == own.first() {
            return (previous == own).then_some(0);
        }
        let shifted = self.shifted?;
        let b_follows =
            || own.iter().fold(true, |all, inner| all & (shifted[inner.get() - self.a.base] != 0));
        (is_shifted(previous, own) && b_follows()).then_some(1)
    }

    /// Where a window that holds the whole row starts, if there is one: a multiple of 64.
    #[inline(always)]
    unsafe fn origin(&self, row: usize) -> Option<usize> {
        if self.cols <= DENSE_WINDOW {
            return Some(0);
        }
        let (mut low, mut high) = (usize::MAX, 0);
        // SAFETY: the caller's promise.
        unsafe {
            self.for_each_summand(row, |columns, base| {
                if let (Some(first), Some(last)) = (columns.first(), columns.last()) {
                    (low, high) = (low.min(first.get() - base), high.max(last.get() - base));
                }
            });
        }
        let origin = low.min(high) / 64 * 64;
        (high - origin < DENSE_WINDOW).then_some(origin)
    }

    /// Counts the row's columns. `origin` must be the row's own.
    #[inline(always)]
    unsafe fn stamp(&self, row: usize, origin: usize, stamps: &mut Stamps) -> usize {
        let ((stamps, own), mut count) = (stamps.begin(), 0);
        // SAFETY: the row exists, and its columns lie in the window.
        unsafe {
            self.for_each_summand(row, |columns, base| {
                for column in columns {
                    let stamp = stamps.get_unchecked_mut(column.get() - base - origin);
                    count += usize::from(std::mem::replace(stamp, own) != own);
                }
            });
        }
        count
    }

    /// Marks the row's columns, less `origin`, which must be the row's own.
    #[inline(always)]
    unsafe fn mark<'m>(&self, row: usize, origin: usize, marks: &'m mut Marks) -> Marking<'m> {
        let mut marking = marks.begin();
        // SAFETY: the row exists, and its columns lie in the window.
        unsafe {
            let Some(masked) = self.masked else {
                self.for_each_summand(row, |columns, base| {
                    columns.iter().for_each(|column| marking.insert(column.get() - base - origin));
                });
                return marking;
            };
            for inner in self.a.row(row) {
                let (words, masks) = masked.row(inner.get() - self.a.base);
                for (word, &mask) in words.iter().zip(masks) {
                    marking.insert_word(word.get() - origin / 64, mask);
                }
            }
            if let Some(d) = &self.d {
                d.row(row).iter().for_each(|column| marking.insert(column.get() - d.base - origin));
            }
        }
        marking
    }

    unsafe fn sort<'s>(&self, row: usize, sorted: &'s mut Vec<usize>) -> &'s [usize] {
        sorted.clear();
        // SAFETY: the caller's promise.
        unsafe {
            self.for_each_summand(row, |columns, base| {
                sorted.extend(columns.iter().map(|column| column.get() - base));
            });
        }
        sorted.sort_unstable();
        sorted.dedup();
        sorted
    }
}

/// Each method needs its row to exist.
impl<T: Scalar, W: Width> Factors<'_, T, W> {
    /// Gives `visit` the column and the value of each term of a row.
    #[inline(always)]
    unsafe fn for_each_term(&self, row: usize, mut visit: impl FnMut(usize, T)) {
        // SAFETY: the row exists in A and D, and A's columns are rows of B.
        unsafe {
            for entry in self.a.rows.range(row) {
                if let Some(start) = self.a.rows.upcoming(entry, &self.b.rows) {
                    prefetch(self.b.rows.columns.as_ptr().wrapping_add(start));
                    prefetch(self.b.values.as_ptr().wrapping_add(start));
                    prefetch(self.b.values.as_ptr().wrapping_add(start).wrapping_byte_add(64));
                }
                let (columns, values) = self.b.row(self.a.rows.column(entry));
                let scale = self.a.values.get_unchecked(entry).scaled(self.alpha);
                for (column, &value) in columns.iter().zip(values) {
                    visit(column.get() - self.b.rows.base, scale * value);
                }
            }
            if let Some((beta, d)) = self.addend {
                let (columns, values) = d.row(row);
                for (column, &value) in columns.iter().zip(values) {
                    visit(column.get() - d.rows.base, value.scaled(beta));
                }
            }
        }
    }

    /// Writes all `values`, given the row's exact, zero-based `columns`.
    #[inline(always)]
    unsafe fn sum_row(
        &self,
        row: usize,
        columns: &[W],
        sums: &mut [T],
        values: &mut [MaybeUninit<T>],
    ) {
        let (Some(first), Some(last)) = (columns.first(), columns.last()) else { return };
        let origin = if last.get() < sums.len() { 0 } else { first.get() };
        // SAFETY: every term's column is among `columns`. So it lies in the window if they all
        // do, and otherwise the search finds it, among values that were just initialised.
        unsafe {
            if last.get() - origin < sums.len() {
                let window = sums.as_mut_ptr().wrapping_sub(origin);
                self.for_each_term(row, |column, term| {
                    *window.wrapping_add(column) += term;
                });
                for (column, value) in columns.iter().zip(values) {
                    value.write(window.wrapping_add(column.get()).replace(T::zero()));
                }
            } else {
                values.fill(MaybeUninit::new(T::zero()));
                self.for_each_term(row, |column, term| {
                    let at = columns.partition_point(|other| other.get() < column);
                    *values[at].assume_init_mut() += term;
                });
            }
        }
    }
}
