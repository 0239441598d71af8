//! Rows that are too long for one task, and the fixed places at which they are cut.
//!
//! Probing entries one threshold apart cannot miss a long row. So a few hundred binary searches
//! find them all, and no list of them is kept.

use std::ops::Range;

use super::tuning::{LONG_ROW, MOST_LONG_ROWS};
use crate::device::{Cpu, Indices};

#[derive(Clone, Copy)]
pub(crate) struct LongRows<'a> {
    offsets: Indices<'a, Cpu>,
    /// The most that a row may have without being long.
    threshold: usize,
    may_exist: bool,
}

/// The most entries that a row may have, of so many in all, without being long.
pub(crate) fn threshold(entries: usize) -> usize {
    LONG_ROW.max(entries / MOST_LONG_ROWS)
}

impl<'a> LongRows<'a> {
    /// These depend on the pattern alone. No row may be longer than `longest`.
    pub fn new(offsets: Indices<'a, Cpu>, longest: usize) -> Self {
        Self::above(threshold(offsets.get(offsets.len() - 1)), offsets, longest)
    }

    pub fn above(threshold: usize, offsets: Indices<'a, Cpu>, longest: usize) -> Self {
        Self { offsets, threshold, may_exist: longest > threshold }
    }

    pub fn may_exist(self) -> bool {
        self.may_exist
    }

    pub fn all(self) -> impl Iterator<Item = usize> {
        self.among(0..self.offsets.len() - 1)
    }

    pub fn among(self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(self.first_in(rows.clone()), move |&row| {
            self.first_in(row + 1..rows.end)
        })
    }

    /// Gives `visit` the runs of other rows.
    pub fn for_each_run(self, mut rows: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
        while !rows.is_empty() {
            let long = self.first_in(rows.clone()).unwrap_or(rows.end);
            if rows.start < long {
                visit(rows.start..long);
            }
            rows.start = long + 1;
        }
    }

    fn first_in(self, rows: Range<usize>) -> Option<usize> {
        if !self.may_exist {
            return None;
        }
        let positions = self.offsets.get(rows.start)..self.offsets.get(rows.end);
        positions.step_by(self.threshold).find_map(|position| self.holding(position))
    }

    fn holding(self, position: usize) -> Option<usize> {
        let row = self.offsets.row_of(position);
        (self.offsets.range(row).len() > self.threshold).then_some(row)
    }

    fn segment_len(self) -> usize {
        self.threshold / 4
    }

    /// The numbers of the segments that start in some rows, be those long or not.
    pub fn segments(self, rows: Range<usize>) -> Range<usize> {
        let first = |row| self.offsets.get(row).div_ceil(self.segment_len());
        first(rows.start)..first(rows.end)
    }

    /// A segment's row and entries, if the row is long. A row's first segment reaches its start.
    pub fn segment(self, number: usize) -> Option<(usize, Range<usize>)> {
        let start = number * self.segment_len();
        let row = self.holding(start)?;
        let entries = self.offsets.range(row);
        let is_first = start - entries.start < self.segment_len();
        let end = entries.end.min(start + self.segment_len());
        Some((row, if is_first { entries.start } else { start }..end))
    }
}
