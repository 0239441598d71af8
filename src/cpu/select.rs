//! Picking and scaling a matrix's rows and entries.

use std::ops::Range;

use super::Cpu;
use crate::engine::{Remap, RowList, SourceCodes, Target};
use crate::error::Result;
use crate::host::prefix;
use crate::matrix::{Pattern, PatternRef};
use crate::scalar::Scalar;
use crate::storage::{IndexBuffer, Storage};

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
    let mut columns = IndexBuffer::host_zeros(offsets.total, a.columns.wide)?;
    let mut sources =
        IndexBuffer::host_zeros(offsets.total, SourceCodes { entries: a.nnz() }.wide())?;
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

pub(super) fn take_rows(
    cpu: &Cpu,
    a: PatternRef<'_, Cpu>,
    list: RowList<'_, Cpu>,
) -> Result<Remap<Cpu>> {
    let row =
        |at: usize| a.row(list.order.map_or(list.first + at, |order| order.get(list.first + at)));
    pick(cpu, a, list.len, |at| row(at).len(), |rows| rows.flat_map(row))
}

pub(super) fn keep_marked(cpu: &Cpu, a: PatternRef<'_, Cpu>, marks: &[u32]) -> Result<Remap<Cpu>> {
    let count = |row| marks[a.row(row)].iter().map(|&mark| mark as usize).sum();
    pick(cpu, a, a.rows, count, |rows| {
        (a.offsets.get(rows.start)..a.offsets.get(rows.end)).filter(|&entry| marks[entry] != 0)
    })
}

/// Calls `visit(row, column, item)` with the item of each entry.
fn for_each_entry<Item: Send>(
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

pub(super) fn mark_band(
    cpu: &Cpu,
    a: PatternRef<'_, Cpu>,
    [lowest, highest]: [i64; 2],
) -> Result<Vec<u32>> {
    let mut marks = cpu.zeros(a.nnz())?;
    for_each_entry(cpu, a, &mut marks, |row, column, mark| {
        *mark = (lowest..=highest).contains(&(column as i64 - row as i64)).into();
    });
    Ok(marks)
}

pub(super) fn mark_above<T: Scalar>(cpu: &Cpu, values: &[T], tolerance: f64) -> Result<Vec<u32>> {
    let mut marks = cpu.zeros(values.len())?;
    cpu.team(values.len()).run_chunks(&mut marks, |first, marks| {
        for (mark, value) in marks.iter_mut().zip(&values[first..]) {
            let value = value.to_complex64();
            let size = if T::IS_COMPLEX { value.norm() } else { value.re.abs() };
            *mark = (size > tolerance || value.is_nan()).into();
        }
    });
    Ok(marks)
}

pub(super) fn find_diagonal(cpu: &Cpu, a: PatternRef<'_, Cpu>) -> Result<IndexBuffer<Cpu>> {
    let (len, codes) = (a.rows.min(a.cols), SourceCodes { entries: a.nnz() });
    let mut sources = IndexBuffer::host_zeros(len, codes.wide())?;
    let to = sources.view_mut();
    cpu.team(8 * len).run_ranges(len, |rows| {
        for row in rows {
            let [_, mut diagonal, _] = a.split_row(row);
            // SAFETY: the ranges are disjoint.
            unsafe { to.set(row, diagonal.next().unwrap_or(codes.zero())) };
        }
    });
    Ok(sources)
}

pub(super) fn scale<T: Scalar>(cpu: &Cpu, a: Target<'_, T, Cpu>, factors: &[T], by_rows: bool) {
    for_each_entry(cpu, a.pattern, a.values.into_slice(), |row, column, value| {
        *value = value.scaled(factors[if by_rows { row } else { column }]);
    });
}
