//! Judging a pattern by a few of its rows or entries. The same ones are taken on every run.

use super::rows::Rows;
use crate::base::Width;
use crate::device::Cpu;
use crate::matrix::PatternRef;

pub(crate) fn rows(pattern: PatternRef<'_, Cpu>) -> impl ExactSizeIterator<Item = usize> + Clone {
    spread((pattern.rows / 16).min(64), pattern.rows)
}

pub(crate) fn entries(pattern: PatternRef<'_, Cpu>) -> impl ExactSizeIterator<Item = usize> {
    spread(pattern.nnz().min(512), pattern.nnz())
}

/// Numbers below `end` at multiples of the golden ratio, which keep in step with no grid and no block size.
fn spread(count: usize, end: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
    let fraction = |number: usize| (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (0..count).map(move |number| ((u128::from(fraction(number)) * end as u128) >> 64) as usize)
}

/// Whether a quarter of the rows are followed by one that is alike.
pub(crate) fn is_regular<W: Width>(pattern: PatternRef<'_, Cpu>) -> bool {
    let has_alike_rows = |&row: &usize| {
        // SAFETY: the rows exist.
        let (alike, _) = unsafe { Rows::<W>::new(pattern).alike(row..pattern.rows.min(row + 2)) };
        alike.len() > 1
    };
    4 * rows(pattern).filter(has_alike_rows).count() > rows(pattern).len()
}
