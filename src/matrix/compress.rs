//! From triplets in any order to sorted rows.

use std::ops::Range;

use super::validate::Compressed;
use super::{Csr, Geometry, Pattern};
use crate::cpu::Cpu;
use crate::error::Result;
use crate::host::buckets::Buckets;
use crate::host::memory;
use crate::host::prefix::{self, Offsets};
use crate::host::shared::Shared;
use crate::host::team::{Team, balanced_part, even_part};
use crate::index::{Index, Width};
use crate::scalar::Scalar;
use crate::storage::{IndexBuffer, Plain};

/// Positions that are known to be in range, each with a payload.
pub(crate) struct Triplets<'a, W, P> {
    pub rows: &'a [W],
    pub columns: &'a [W],
    pub payload: &'a [P],
    pub base: usize,
}

/// Entries in row and column order. Duplicates are adjacent, in their original order.
pub(super) struct Sorted<W, P> {
    offsets: Offsets,
    columns: Vec<W>,
    pub payload: Vec<P>,
}

/// Sorts the triplets of all `lists`, and sums duplicates in order.
///
/// With `mirror`, each entry off the diagonal also stands across it, with its value mapped.
pub(crate) fn to_csr<T: Scalar, I: Index>(
    shape: (usize, usize),
    lists: &[Triplets<'_, I::Width, T>],
    mirror: Option<fn(T) -> T>,
) -> Result<Csr<T, I>> {
    let sorted = Sorted::new(shape.0, lists, mirror)?;
    let distinct = sorted.distinct_offsets()?;
    let (pattern, values) = if distinct.total == sorted.columns.len() {
        let columns = IndexBuffer::from_vec(sorted.columns);
        (Pattern::from_offsets(shape.1, distinct, columns), sorted.payload)
    } else {
        sorted.merge(shape.1, distinct, |run| sum_in_order(run.map(|at| sorted.payload[at])))?
    };
    Ok(Csr::from_parts(pattern, Geometry::scalar(shape), values))
}

/// Starts from the first term and not from zero, so that a lone `-0.0` survives.
pub(super) fn sum_in_order<T: Scalar>(terms: impl Iterator<Item = T>) -> T {
    terms.reduce(|sum, term| sum + term).unwrap_or_else(T::zero)
}

/// Checks unsorted compressed arrays, and lists each entry's row, in the arrays' base.
pub(super) fn row_of_each_entry<O: Index, I: Index>(
    arrays: Compressed<'_, O, I>,
) -> Result<Vec<I>> {
    arrays.check_unsorted()?;
    let mut rows = memory::with_capacity(arrays.columns.len())?;
    for row in 0..arrays.shape.0 {
        rows.resize(rows.len() + arrays.row(row).len(), I::Width::new(row + arrays.column_base));
    }
    Ok(bytemuck::cast_vec(rows))
}

impl<W: Width, P: Plain> Sorted<W, P> {
    pub fn new(
        rows: usize,
        lists: &[Triplets<'_, W, P>],
        mirror: Option<fn(P) -> P>,
    ) -> Result<Self> {
        let total = lists.iter().map(|list| list.rows.len()).sum();
        let team = Team::new(None, total);
        let parts = Buckets::parts(team, total, rows);
        let part = |part| even_part(total, parts, part);

        let (buckets, offsets) = Buckets::count(team, parts, rows, W::WIDE, |number, counts| {
            visit(lists, part(number), |row, column, _| {
                counts[row] += 1;
                if mirror.is_some() && row != column {
                    counts[column] += 1;
                }
            });
        })?;
        let mut columns = memory::zeros(offsets.total)?;
        let mut payload = memory::zeros(offsets.total)?;
        let (to_columns, to_payload) = (Shared::new(&mut columns), Shared::new(&mut payload));
        buckets.place(team, |number, mut cursors| {
            let mut place = |row, column, item| {
                let position = cursors.take(row);
                // SAFETY: no position is given out twice.
                unsafe {
                    to_columns.write(position, W::new(column));
                    to_payload.write(position, item);
                }
            };
            visit(lists, part(number), |row, column, item| {
                place(row, column, item);
                if let Some(mirror) = mirror.filter(|_| row != column) {
                    place(column, row, mirror(item));
                }
            });
        });

        for_each_row_range(&offsets, |range| {
            let mut pairs = Vec::new();
            for entries in range.map(|row| offsets.buffer.view().range(row)) {
                // SAFETY: rows do not overlap, and each is one task's.
                let row = unsafe { (to_columns.slice(entries.clone()), to_payload.slice(entries)) };
                sort_row(row.0, row.1, &mut pairs);
            }
        });
        Ok(Self { offsets, columns, payload })
    }

    /// The row offsets once duplicates are merged.
    pub fn distinct_offsets(&self) -> Result<Offsets> {
        let offsets = self.offsets.buffer.view();
        prefix::offsets(Team::new(None, self.columns.len()), offsets.len() - 1, W::WIDE, |row| {
            let columns = &self.columns[offsets.range(row)];
            columns.len() - columns.windows(2).filter(|pair| pair[0] == pair[1]).count()
        })
    }

    /// Makes one entry of each run of duplicates, with the item that `merge` makes of its range.
    pub fn merge<Q: Plain>(
        &self,
        cols: usize,
        distinct: Offsets,
        merge: impl Fn(Range<usize>) -> Q + Sync,
    ) -> Result<(Pattern<Cpu>, Vec<Q>)> {
        let mut columns = memory::zeros::<W>(distinct.total)?;
        let mut items = memory::zeros(distinct.total)?;
        let (to_columns, to_items) = (Shared::new(&mut columns), Shared::new(&mut items));
        for_each_row_range(&self.offsets, |range| {
            for row in range {
                let entries = self.offsets.buffer.view().range(row);
                let mut start = entries.start;
                let runs = self.columns[entries].chunk_by(W::eq);
                for (position, run) in distinct.buffer.view().range(row).zip(runs) {
                    // SAFETY: rows do not overlap, and each is one task's.
                    unsafe {
                        to_columns.write(position, run[0]);
                        to_items.write(position, merge(start..start + run.len()));
                    }
                    start += run.len();
                }
            }
        });
        Ok((Pattern::from_offsets(cols, distinct, IndexBuffer::from_vec(columns)), items))
    }
}

/// Visits the triplets at `range` of all lists laid end to end.
#[inline(always)]
fn visit<W: Width, P: Plain>(
    lists: &[Triplets<'_, W, P>],
    range: Range<usize>,
    mut visit: impl FnMut(usize, usize, P),
) {
    let mut skipped = 0;
    for list in lists {
        let within = |position: usize| position.saturating_sub(skipped).min(list.rows.len());
        for at in within(range.start)..within(range.end) {
            let (row, column) = (list.rows[at].get(), list.columns[at].get());
            visit(row - list.base, column - list.base, list.payload[at]);
        }
        skipped += list.rows.len();
    }
}

fn for_each_row_range(offsets: &Offsets, task: impl Fn(Range<usize>) + Sync) {
    let (team, offsets) = (Team::new(None, offsets.total), offsets.buffer.view());
    let (rows, tasks) = (offsets.len() - 1, team.tasks());
    team.run(tasks, |part| task(balanced_part(rows, |row| offsets.get(row), tasks, part)));
}

fn sort_row<W: Width, P: Plain>(columns: &mut [W], payload: &mut [P], pairs: &mut Vec<(W, P)>) {
    if columns.is_sorted() {
        return;
    }
    pairs.clear();
    pairs.extend(columns.iter().copied().zip(payload.iter().copied()));
    pairs.sort_by_key(|&(column, _)| column);
    for (at, &pair) in pairs.iter().enumerate() {
        (columns[at], payload[at]) = pair;
    }
}
