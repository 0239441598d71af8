//! From triplets in any order to sorted rows.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::validate::Compressed;
use super::{Csr, Geometry, Pattern};
use crate::base::{Index, Plain, Result, Scalar, Width};
use crate::device::cpu::buckets::{self, Bucketed, Items};
use crate::device::cpu::prefix;
use crate::device::{Cpu, IndexBuffer, Offsets};
use crate::host::limit::HOST;
use crate::host::ranges::balanced_part;
use crate::host::shared::Shared;
use crate::host::team::Team;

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
    has_duplicates: bool,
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
    let (pattern, values) = if sorted.has_duplicates {
        sorted.merge(shape.1, |run| sum_in_order(run.map(|at| sorted.payload[at])))?
    } else {
        let columns = IndexBuffer::from_vec(sorted.columns);
        // SAFETY: the rows were sorted, and have no duplicates. `Triplets` are in range.
        (unsafe { Pattern::from_offsets(shape.1, sorted.offsets, columns) }, sorted.payload)
    };
    Ok(Csr::from_parts(pattern, Geometry::scalar(shape), values))
}

/// In double precision, since there may be millions. It starts from the first term and not from zero,
/// so that a lone `-0.0` survives.
pub(super) fn sum_in_order<T: Scalar>(terms: impl Iterator<Item = T>) -> T {
    terms.map(T::to_complex64).reduce(|sum, term| sum + term).map_or(T::zero(), T::from_complex64)
}

/// Checks the offsets, and lists each entry's row, in the arrays' base.
pub(super) fn row_of_each_entry<O: Index, I: Index>(
    arrays: Compressed<'_, O, I>,
) -> Result<Vec<I>> {
    arrays.check_offsets()?;
    let mut rows = HOST.with_capacity(arrays.columns.len())?;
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
        let triplets = Lists { lists, mirror };
        let Bucketed { offsets, indices: mut columns, mut payload } =
            buckets::sort(Team::new(None, triplets.inputs()), &triplets, rows)?;
        let (to_columns, to_payload) = (Shared::new(&mut columns), Shared::new(&mut payload));
        let (has_duplicates, failure) = (AtomicBool::new(false), OnceLock::new());
        for_each_row_range(&offsets, |range| {
            let mut room = Default::default();
            for entries in range.map(|row| offsets.buffer.view().range(row)) {
                // SAFETY: rows do not overlap, and each is one task's.
                let row = unsafe { (to_columns.slice(entries.clone()), to_payload.slice(entries)) };
                match sort_row(row.0, row.1, &mut room) {
                    Ok(true) if !has_duplicates.load(Relaxed) => {
                        has_duplicates.store(true, Relaxed)
                    }
                    Ok(_) => {}
                    Err(error) => _ = failure.set(error),
                }
            }
        });
        failure.into_inner().map_or(Ok(()), Err)?;
        Ok(Self { offsets, columns, payload, has_duplicates: has_duplicates.into_inner() })
    }

    /// Makes one entry of each run of duplicates, with the item that `merge` makes of its range.
    pub fn merge<Q: Plain>(
        &self,
        cols: usize,
        merge: impl Fn(Range<usize>) -> Q + Sync,
    ) -> Result<(Pattern<Cpu>, Vec<Q>)> {
        let distinct = distinct_offsets(&self.offsets, &self.columns)?;
        let mut columns = HOST.zeros::<W>(distinct.total)?;
        let mut items = HOST.zeros(distinct.total)?;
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
        // SAFETY: the rows were sorted, and each run of duplicates is now one entry.
        Ok((
            unsafe { Pattern::from_offsets(cols, distinct, IndexBuffer::from_vec(columns)) },
            items,
        ))
    }
}

/// Lists of triplets laid end to end, each in the bucket of its row.
struct Lists<'a, W, P> {
    lists: &'a [Triplets<'a, W, P>],
    mirror: Option<fn(P) -> P>,
}

impl<W: Width, P: Plain> Items<W, P> for Lists<'_, W, P> {
    fn inputs(&self) -> usize {
        self.lists.iter().map(|list| list.rows.len()).sum()
    }

    #[inline(always)]
    fn for_each(&self, inputs: Range<usize>, mut visit: impl FnMut(usize, W, P)) {
        let mut skipped = 0;
        for list in self.lists {
            let within = |position: usize| position.saturating_sub(skipped).min(list.rows.len());
            for at in within(inputs.start)..within(inputs.end) {
                let (row, column) =
                    (list.rows[at].get() - list.base, list.columns[at].get() - list.base);
                visit(row, W::new(column), list.payload[at]);
                if let Some(mirror) = self.mirror.filter(|_| row != column) {
                    visit(column, W::new(row), mirror(list.payload[at]));
                }
            }
            skipped += list.rows.len();
        }
    }
}

/// The row offsets once duplicates are merged.
fn distinct_offsets<W: Width>(offsets: &Offsets, columns: &[W]) -> Result<Offsets> {
    let offsets = offsets.buffer.view();
    prefix::offsets(Team::new(None, columns.len()), offsets.len() - 1, W::WIDE, |row| {
        let columns = &columns[offsets.range(row)];
        columns.len() - columns.windows(2).filter(|pair| pair[0] == pair[1]).count()
    })
}

fn for_each_row_range(offsets: &Offsets, task: impl Fn(Range<usize>) + Sync) {
    let (team, offsets) = (Team::new(None, offsets.total), offsets.buffer.view());
    let (rows, tasks) = (offsets.len() - 1, team.tasks());
    team.run(tasks, |part| task(balanced_part(rows, |row| offsets.get(row), tasks, part)));
}

/// Returns whether the row has duplicates.
fn sort_row<W: Width, P: Plain>(
    columns: &mut [W],
    payload: &mut [P],
    (order, unsorted): &mut (Vec<(usize, usize)>, Vec<P>),
) -> Result<bool> {
    if columns.is_sorted_by(W::lt) {
        return Ok(false);
    }
    order.clear();
    unsorted.clear();
    HOST.make_room(order, columns.len()).and(HOST.make_room(unsorted, columns.len()))?;
    order.extend(columns.iter().enumerate().map(|(at, column)| (column.get(), at)));
    unsorted.extend_from_slice(payload);
    // A stable sort would allocate, and abort if that failed.
    order.sort_unstable();
    for (at, &(column, from)) in order.iter().enumerate() {
        (columns[at], payload[at]) = (W::new(column), unsorted[from]);
    }
    Ok(!columns.is_sorted_by(W::lt))
}
