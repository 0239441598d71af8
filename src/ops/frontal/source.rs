//! The matrix that is factorised, as it is stored, and the way from there to the order of elimination.

use std::ops::{Index, Range};

use crate::base::Scalar;
use crate::ops::common::cpu::prefetch;

/// Enough to hide the latency of memory, even if the rows are short.
const ROWS_AHEAD: usize = 6;

/// The cache lines of about the first fifty items. The processor finds the others by itself.
#[inline(always)]
fn prefetch_lines<E>(items: &[E]) {
    let (bytes, last) = (items.as_ptr().cast::<u8>(), size_of_val(items).saturating_sub(1));
    (0..size_of::<E>() / 2 + 2).for_each(|line| prefetch(bytes.wrapping_add(last.min(64 * line))));
}

/// The columns of each row, at one known width, which spares every loop a choice.
#[derive(Clone, Copy)]
pub(crate) struct Columns<'a> {
    pub offsets: &'a [u32],
    pub items: &'a [u32],
}

impl<'a> Columns<'a> {
    #[inline]
    pub fn len(self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn range(self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    #[inline]
    pub fn row(self, row: usize) -> &'a [u32] {
        &self.items[self.range(row)]
    }
}

impl Index<usize> for Columns<'_> {
    type Output = [u32];

    #[inline]
    fn index(&self, row: usize) -> &[u32] {
        self.row(row)
    }
}

/// A matrix whose entries are finite, and none far above one once they are scaled.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a, T> {
    pub pattern: Columns<'a>,
    pub values: &'a [T],
    /// The factors of the rows, and of the columns.
    pub scales: [&'a [f64]; 2],
}

impl<T: Scalar> Source<'_, T> {
    /// The column and the scaled value of the entry `at` a position in this row.
    #[inline(always)]
    pub fn entry(self, row: usize, at: usize) -> (usize, T) {
        self.scaled(self.scales[0][row], self.pattern.items[at], self.values[at])
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> impl Iterator<Item = (usize, T)> {
        let (own, values) = (self.scales[0][row], &self.values[self.pattern.range(row)]);
        self.pattern
            .row(row)
            .iter()
            .zip(values)
            .map(move |(&column, &it)| self.scaled(own, column, it))
    }

    #[inline(always)]
    fn scaled(self, of_row: f64, column: u32, value: T) -> (usize, T) {
        let of_column = self.scales[1][column as usize];
        (column as usize, T::from_complex64(value.to_complex64().scale(of_row).scale(of_column)))
    }

    /// Hints that one of the next `rows` will be read soon. In the order of elimination, they lie far apart.
    #[inline(always)]
    pub fn prefetch<'r>(self, mut rows: impl Iterator<Item = &'r u32>) {
        if let Some(&row) = rows.nth(ROWS_AHEAD) {
            let entries = self.pattern.range(row as usize);
            prefetch_lines(&self.pattern.items[entries.clone()]);
            prefetch_lines(&self.values[entries]);
        }
    }
}

/// An order of elimination.
pub(crate) struct Sequence {
    /// The matrix's row at each place.
    pub rows: Vec<u32>,
    /// The place of each of its columns.
    pub places: Vec<u32>,
}
