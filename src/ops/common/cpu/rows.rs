//! A validated pattern at a known width, read without bounds checks.

use std::ops::Range;

use super::prefetch;
use crate::base::Width;
use crate::device::{Cpu, Indices};
use crate::matrix::{PatternRef, StoredMatrix};

/// Invariant: the offsets ascend within `columns`.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, W> {
    pub(crate) offsets: Indices<'a, Cpu>,
    /// As stored: `base` is included.
    pub columns: &'a [W],
    pub base: usize,
}

/// Invariant: there is a value for each column.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, T, W> {
    pub rows: Rows<'a, W>,
    pub values: &'a [T],
}

impl<'a, W: Width> Rows<'a, W> {
    pub fn new(pattern: PatternRef<'a, Cpu>) -> Self {
        // SAFETY: that is a pattern's invariant.
        unsafe { Self::from_valid(pattern.offsets, pattern.columns) }
    }

    /// The zero-based column of an entry.
    ///
    /// # Safety
    /// The entry must exist.
    #[inline(always)]
    pub unsafe fn column(&self, entry: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.columns.get_unchecked(entry).get() - self.base }
    }

    /// # Safety
    /// The offsets must ascend within `columns`.
    pub unsafe fn from_valid(offsets: Indices<'a, Cpu>, columns: Indices<'a, Cpu>) -> Self {
        Self { offsets, columns: columns.stored(), base: columns.base }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// # Safety
    /// The row must exist.
    #[inline(always)]
    pub unsafe fn range(&self, row: usize) -> Range<usize> {
        // SAFETY: a row has an offset at each end.
        unsafe { self.offsets.get_unchecked(row)..self.offsets.get_unchecked(row + 1) }
    }

    /// # Safety
    /// The row must exist.
    #[inline(always)]
    pub unsafe fn row(&self, row: usize) -> &'a [W] {
        // SAFETY: the row exists, and its range is in bounds by the invariant.
        unsafe { self.columns.get_unchecked(self.range(row)) }
    }

    /// The position of a row's entry in a zero-based column, if it has one.
    ///
    /// # Safety
    /// The row must exist.
    #[inline(always)]
    pub unsafe fn find(&self, row: usize, column: usize) -> Option<usize> {
        /// Walking along a row of this length is faster than halving it.
        const SHORT: usize = 16;
        // SAFETY: the caller's promise.
        let (start, own) = unsafe { (self.range(row).start, self.row(row)) };
        let wanted = W::new(column + self.base);
        let at = match own.len() {
            ..=SHORT => own.iter().position(|&other| other >= wanted)?,
            _ => own.partition_point(|&other| other < wanted),
        };
        (own.get(at) == Some(&wanted)).then_some(start + at)
    }

    /// A row's entries, or only those in some zero-based `columns`.
    ///
    /// # Safety
    /// The row must exist.
    #[inline(always)]
    pub unsafe fn within(&self, row: usize, columns: Option<&Range<usize>>) -> Range<usize> {
        #[inline(never)]
        fn clip<W: Width>(own: &[W], start: usize, low: usize, high: usize) -> Range<usize> {
            let before = |limit| match own {
                [first, ..] if first.get() >= limit => 0,
                [.., last] if last.get() < limit => own.len(),
                _ => own.partition_point(|column| column.get() < limit),
            };
            start + before(low)..start + before(high)
        }
        // SAFETY: the caller's promise.
        let (entries, own) = unsafe { (self.range(row), self.row(row)) };
        let Some(columns) = columns else { return entries };
        clip(own, entries.start, columns.start + self.base, columns.end + self.base)
    }

    #[inline(always)]
    pub fn prefetch_offset(&self, row: usize) {
        prefetch(self.offsets.words.address().wrapping_add(row << usize::from(self.offsets.wide)));
    }
}

impl<'a, T, W: Width> Matrix<'a, T, W> {
    pub fn new(matrix: StoredMatrix<'a, T, Cpu>) -> Self {
        Self::from_rows(Rows::new(matrix.pattern), matrix.values.as_slice())
    }

    pub fn from_rows(rows: Rows<'a, W>, values: &'a [T]) -> Self {
        assert_eq!(rows.columns.len(), values.len());
        Self { rows, values }
    }

    /// # Safety
    /// The row must exist.
    #[inline(always)]
    pub unsafe fn row(&self, row: usize) -> (&'a [W], &'a [T]) {
        // SAFETY: the row exists, and its range is in bounds of both arrays by the invariants.
        unsafe {
            let range = self.rows.range(row);
            (self.rows.columns.get_unchecked(range.clone()), self.values.get_unchecked(range))
        }
    }
}
