//! Checking a pattern, and picking its rows and entries.

use std::ops::Range;

use crate::base::{Index, IndexBase, Result, Width, with_width};
use crate::device::cpu::prefix;
use crate::device::{Cpu, IndexBuffer, Span, Storage};
use crate::matrix::validate::Compressed;
use crate::matrix::{Pattern, PatternRef};
use crate::ops::common::cpu::rows::Rows;
use crate::ops::rearrange::contract::{Remap, RowList, Selecting, SourceCodes, Stripe};

impl Selecting for Cpu {
    fn check_pattern<I: Index>(
        &self,
        shape: (usize, usize),
        [offsets, columns]: [Span<'_, I, Self>; 2],
        base: IndexBase,
    ) -> Result<usize> {
        let arrays = Compressed::new(shape, offsets.as_slice(), columns.as_slice(), base);
        Compressed { pool: self.threads.as_ref(), ..arrays }.check_sorted()
    }

    fn take_rows(&self, a: PatternRef<'_, Cpu>, list: RowList<'_, Cpu>) -> Result<Remap<Cpu>> {
        let row = |at: usize| {
            a.row(list.order.map_or(list.first + at, |order| order.get(list.first + at)))
        };
        pick(self, a, list.len, |at| row(at).len(), |rows| rows.flat_map(row))
    }

    fn mark_band(&self, a: PatternRef<'_, Cpu>, [lowest, highest]: [i64; 2]) -> Result<Vec<u32>> {
        let mut marks = self.zeros(a.nnz())?;
        for_each_entry(self, a, &mut marks, |(row, column), _, mark| {
            *mark = (lowest..=highest).contains(&(column as i64 - row as i64)).into();
        });
        Ok(marks)
    }

    fn keep_marked(&self, a: PatternRef<'_, Cpu>, marks: &Vec<u32>) -> Result<Remap<Cpu>> {
        let count = |row| marks[a.row(row)].iter().map(|&mark| mark as usize).sum();
        pick(self, a, a.rows, count, |rows| {
            (a.offsets.get(rows.start)..a.offsets.get(rows.end)).filter(|&entry| marks[entry] != 0)
        })
    }

    fn find_diagonal(&self, a: PatternRef<'_, Cpu>, stripe: Stripe) -> Result<IndexBuffer<Cpu>> {
        let (Stripe { top, left, len }, codes) = (stripe, SourceCodes { entries: a.nnz() });
        let mut sources = IndexBuffer::untouched(self.memory, len, codes.wide())?;
        let to = sources.view_mut();
        self.team(4 * len).run_ranges(len, |own| {
            with_width!(a.columns.wide, W => {
                let rows = Rows::<W>::new(a);
                for at in own {
                    // SAFETY: the stripe lies in the matrix, and the ranges are disjoint.
                    unsafe { to.set(at, rows.find(top + at, left + at).unwrap_or(codes.zero())) };
                }
            })
        });
        Ok(sources)
    }
}

/// A pattern of `rows` rows, each with `count` of A's entries, which `entries` lists in order.
fn pick<Entries: Iterator<Item = usize>>(
    cpu: &Cpu,
    a: PatternRef<'_, Cpu>,
    rows: usize,
    count: impl Fn(usize) -> usize + Sync,
    entries: impl Fn(Range<usize>) -> Entries + Sync,
) -> Result<Remap<Cpu>> {
    let team = cpu.team(a.nnz() + rows);
    let offsets = prefix::offsets(team, rows, a.columns.wide, count)?;
    let mut columns = IndexBuffer::untouched(cpu.memory, offsets.total, a.columns.wide)?;
    let mut sources =
        IndexBuffer::untouched(cpu.memory, offsets.total, SourceCodes { entries: a.nnz() }.wide())?;
    let (to_columns, to_sources) = (columns.view_mut(), sources.view_mut());
    team.run_ranges(rows, |rows| {
        for (position, entry) in (offsets.buffer.view().get(rows.start)..).zip(entries(rows)) {
            // SAFETY: these rows, counted just as they are listed, are this task's alone.
            unsafe {
                to_columns.set(position, a.columns.get(entry));
                to_sources.set(position, entry);
            }
        }
    });
    // SAFETY: each row has entries of one of A's, in their order.
    Ok(Remap { pattern: unsafe { Pattern::from_offsets(a.cols, offsets, columns) }, sources })
}

/// Calls `visit((row, column), entry, item)` with the item of each entry.
pub(crate) fn for_each_entry<Item: Send>(
    cpu: &Cpu,
    a: PatternRef<'_, Cpu>,
    items: &mut [Item],
    visit: impl Fn((usize, usize), usize, &mut Item) + Sync,
) {
    cpu.team(items.len()).run_chunks(items, |first, items| {
        with_width!(a.columns.wide, W => {
            let (columns, end) = (a.columns.stored::<W>(), first + items.len());
            let (mut row, mut start) = (a.offsets.row_of(first), first);
            while start < end {
                let own = start..a.offsets.get(row + 1).min(end);
                let pairs = columns[own.clone()].iter().zip(&mut items[start - first..]);
                for (entry, (column, item)) in own.clone().zip(pairs) {
                    visit((row, column.get() - a.columns.base), entry, item);
                }
                (row, start) = (row + 1, own.end);
            }
        })
    });
}
