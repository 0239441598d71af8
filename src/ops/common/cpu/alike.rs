//! Finding rows that repeat the one before, as among the unknowns of one mesh node, or that shift
//! it by a column, as inside a regular grid.

use std::ops::Range;

use super::rows::Rows;
use crate::base::Width;

/// Bounds what is compared in vain, when columns match and lengths do not.
const MOST_ROWS: usize = 128;

const STEP: usize = 16;

/// Each method needs its rows to exist, and to be at least one.
impl<W: Width> Rows<'_, W> {
    /// The rows from the first on that each follow from the one before by one shift, and that shift.
    #[inline(always)]
    pub unsafe fn alike(&self, rows: Range<usize>) -> (Range<usize>, usize) {
        let rows = rows.start..rows.end.min(rows.start + MOST_ROWS);
        // SAFETY: the caller's promise.
        unsafe {
            match if rows.len() > 1 { self.likely_shift(rows.start) } else { None } {
                Some(shift) => (rows.start..rows.start + 1 + self.repeats(rows, shift), shift),
                None => (rows.start..rows.start + 1, 0),
            }
        }
    }

    /// The shift from a row to the next, judging by their lengths and their ends alone.
    #[inline(always)]
    unsafe fn likely_shift(&self, row: usize) -> Option<usize> {
        // SAFETY: the caller's promise.
        let (own, next) = unsafe { (self.row(row), self.row(row + 1)) };
        let shift = next.first()?.get().wrapping_sub(own.first()?.get());
        let at_end = next.last()?.get().wrapping_sub(own.last()?.get());
        ((own.len() == next.len()) & (shift == at_end) & (shift <= 1)).then_some(shift)
    }

    /// How many rows after the first follow. They make one flat comparison, of each column with
    /// the one a row's length before.
    #[inline(always)]
    unsafe fn repeats(&self, rows: Range<usize>, shift: usize) -> usize {
        // SAFETY: the caller's promise.
        let (first, end) = unsafe { (self.range(rows.start), self.range(rows.end - 1).end) };
        let (earlier, later) = (&self.columns[first.start..], &self.columns[first.end..end]);
        let follows = |(earlier, &later): (&W, &W)| W::new(earlier.get() + shift) == later;
        let mut matched = 0;
        for (earlier, later) in
            earlier.as_chunks::<STEP>().0.iter().zip(later.as_chunks::<STEP>().0)
        {
            if !earlier.iter().zip(later).fold(true, |all, pair| all & follows(pair)) {
                break;
            }
            matched += STEP;
        }
        matched += earlier[matched..]
            .iter()
            .zip(&later[matched..])
            .take_while(|&pair| follows(pair))
            .count();

        // No more columns matched than `rows` have, and the first is not empty.
        let has_same_len = |&count: &usize| {
            // SAFETY: so the row is among `rows`.
            let next = unsafe { self.range(rows.start + count) };
            next.len() == first.len()
        };
        (1..).take_while(|count| count * first.len() <= matched).take_while(has_same_len).count()
    }
}
