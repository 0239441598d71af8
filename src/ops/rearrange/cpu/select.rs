//! Checking a pattern, and picking its rows and entries.

use std::ops::Range;

use crate::base::{Index, IndexBase, Result};
use crate::device::cpu::prefix;
use crate::device::{Cpu, IndexBuffer, Span, Storage};
use crate::matrix::validate::Compressed;
use crate::matrix::{Pattern, PatternRef};
use crate::ops::rearrange::contract::{Remap, RowList, Selecting, SourceCodes};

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
        for_each_entry(self, a, &mut marks, |row, column, mark| {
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

    fn find_diagonal(&self, a: PatternRef<'_, Cpu>) -> Result<IndexBuffer<Cpu>> {
        let (len, codes) = (a.rows.min(a.cols), SourceCodes { entries: a.nnz() });
        let mut sources = IndexBuffer::untouched(self.memory, len, codes.wide())?;
        let to = sources.view_mut();
        self.team(8 * len).run_ranges(len, |rows| {
            for row in rows {
                let [_, mut diagonal, _] = a.split_row(row);
                // SAFETY: the ranges are disjoint.
                unsafe { to.set(row, diagonal.next().unwrap_or(codes.zero())) };
            }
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

/// Calls `visit(row, column, item)` with the item of each entry.
pub(crate) fn for_each_entry<Item: Send>(
    cpu: &Cpu,
    a: PatternRef<'_, Cpu>,
    items: &mut [Item],
    visit: impl Fn(usize, usize, &mut Item) + Sync,
) {
    cpu.team(items.len()).run_chunks(items, |first, items| {
        let mut row = a.offsets.row_of(first);
        for (entry, item) in (first..).zip(items) {
            while a.offsets.get(row + 1) <= entry {
                row += 1;
            }
            visit(row, a.columns.get(entry), item);
        }
    });
}
