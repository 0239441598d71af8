//! A validated pattern at a known width, read without bounds checks.

use std::ops::Range;

use crate::cpu::Cpu;
use crate::index::Width;
use crate::matrix::{General, PatternRef};
use crate::storage::Indices;
use crate::tuning::{PREFETCH_ENTRIES, SCATTERED_JUMP};

/// Invariant: the offsets ascend within `columns`.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, W> {
    offsets: Indices<'a, Cpu>,
    /// As stored: `base` is included.
    pub columns: &'a [W],
    pub base: usize,
    /// Whether the rows that the columns name are worth prefetching.
    pub scattered: bool,
}

/// Invariant: there is a value for each column.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, T, W> {
    pub rows: Rows<'a, W>,
    pub values: &'a [T],
}

impl<'a, W: Width> Rows<'a, W> {
    pub fn new(pattern: PatternRef<'a, Cpu>) -> Self {
        Self::from_valid(pattern.offsets, pattern.columns)
    }

    /// For a left factor: samples whether neighbouring rows name far-apart rows of the right one.
    pub fn sampled(pattern: PatternRef<'a, Cpu>) -> Self {
        const SAMPLES: usize = 16;
        let middle = |row| {
            Some(pattern.row(row))
                .filter(|row| !row.is_empty())
                .map(|row| pattern.columns.get(row.start.midpoint(row.end)))
        };
        let jumps = |sample: &usize| {
            let row = (pattern.rows - 1) / SAMPLES * sample;
            middle(row)
                .zip(middle(row + 1))
                .is_some_and(|(own, next)| own.abs_diff(next) > SCATTERED_JUMP)
        };
        let is_large = pattern.rows > SAMPLES && pattern.cols > 8 * SCATTERED_JUMP;
        Self {
            scattered: is_large && (0..SAMPLES).filter(jumps).count() > SAMPLES / 4,
            ..Self::new(pattern)
        }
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

    /// The column, as stored, that comes a little after `entry`, if it is worth prefetching.
    #[inline(always)]
    pub fn ahead(&self, entry: usize) -> Option<usize> {
        if self.scattered { Some(self.columns.get(entry + PREFETCH_ENTRIES)?.get()) } else { None }
    }

    /// Where the row of `right` that [`ahead`](Self::ahead) names starts.
    #[inline(always)]
    pub fn upcoming(&self, entry: usize, right: &Self) -> Option<usize> {
        Some(right.offsets.get(self.ahead(entry)? - self.base))
    }

    /// The offsets must ascend within `columns`.
    pub fn from_valid(offsets: Indices<'a, Cpu>, columns: Indices<'a, Cpu>) -> Self {
        Self { offsets, columns: columns.stored(), base: columns.base, scattered: false }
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
}

impl<'a, T, W: Width> Matrix<'a, T, W> {
    pub fn new(matrix: General<'a, T, Cpu>) -> Self {
        Self::from_rows(Rows::new(matrix.pattern), matrix.values.as_slice())
    }

    pub fn sampled(matrix: General<'a, T, Cpu>) -> Self {
        Self::from_rows(Rows::sampled(matrix.pattern), matrix.values.as_slice())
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
