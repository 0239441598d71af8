//! Transposing and splicing patterns.

use std::ops::Range;

use super::Cpu;
use super::kernels::rows::Rows;
use crate::descriptor::Diagonal;
use crate::engine::{Remap, Side, SourceCodes, Splice};
use crate::error::Result;
use crate::host::buckets::Buckets;
use crate::host::shared::Shared;
use crate::host::{memory, prefix};
use crate::index::Width;
use crate::matrix::{Pattern, PatternRef};
use crate::storage::IndexBuffer;

pub(super) fn transpose<W: Width>(cpu: &Cpu, a: PatternRef<'_, Cpu>) -> Result<Remap<Cpu>> {
    let (team, rows) = (cpu.team(a.nnz() + a.cols), Rows::<W>::new(a));
    let parts = Buckets::parts(team, a.nnz(), a.cols);
    let (buckets, offsets) = Buckets::count(team, parts, a.cols, W::WIDE, |part, counts| {
        let Range { start, end } = a.balanced_rows(parts, part);
        for column in &rows.columns[a.offsets.get(start)..a.offsets.get(end)] {
            counts[column.get() - rows.base] += 1;
        }
    })?;

    let mut columns = memory::zeros::<W>(a.nnz())?;
    let mut sources = IndexBuffer::host_zeros(a.nnz(), SourceCodes { entries: a.nnz() }.wide())?;
    let (to_columns, to_sources) = (Shared::new(&mut columns), sources.view_mut());
    buckets.place(team, |part, mut cursors| {
        for row in a.balanced_rows(parts, part) {
            for entry in a.row(row) {
                let position = cursors.take(rows.columns[entry].get() - rows.base);
                // SAFETY: no position is given out twice.
                unsafe {
                    to_columns.write(position, W::new(row));
                    to_sources.set(position, entry);
                }
            }
        }
    });
    Ok(Remap {
        pattern: Pattern::from_offsets(a.rows, offsets, IndexBuffer::from_vec(columns)),
        sources,
    })
}

pub(super) fn splice(cpu: &Cpu, splice: &Splice<'_, Cpu>) -> Result<Remap<Cpu>> {
    let own = splice.own;
    let (team, codes) = (cpu.team(own.nnz() + own.rows), SourceCodes { entries: own.nnz() });
    let offsets = prefix::offsets(team, own.rows, own.columns.wide, |row| {
        let mut count = 0;
        visit_spliced_row(splice, row, |_, _| count += 1);
        count
    })?;

    let mut columns = IndexBuffer::host_zeros(offsets.total, own.columns.wide)?;
    let mut sources = IndexBuffer::host_zeros(offsets.total, codes.wide())?;
    let (to_columns, to_sources) = (columns.view_mut(), sources.view_mut());
    team.run_ranges(own.rows, |rows| {
        let mut position = offsets.buffer.view().get(rows.start);
        for row in rows {
            visit_spliced_row(splice, row, |column, source| {
                // SAFETY: these rows, counted just as they are visited, are this task's alone.
                unsafe {
                    to_columns.set(position, column);
                    to_sources.set(position, source);
                }
                position += 1;
            });
        }
    });
    Ok(Remap { pattern: Pattern::from_offsets(own.cols, offsets, columns), sources })
}

/// Gives `visit` each entry's column and source code, in order.
#[inline(always)]
fn visit_spliced_row(splice: &Splice<'_, Cpu>, row: usize, mut visit: impl FnMut(usize, usize)) {
    let codes = SourceCodes { entries: splice.own.nnz() };
    let side = |side: &Option<Side<'_, Cpu>>, piece: usize, visit: &mut dyn FnMut(usize, usize)| {
        let Some(Side { mirror, conjugated }) = *side else { return };
        let pattern = mirror.map_or(splice.own, |remap| remap.pattern.view());
        for entry in pattern.split_row(row)[piece].clone() {
            let source = mirror.map_or(entry, |remap| remap.sources.view().get(entry));
            visit(pattern.columns.get(entry), source + usize::from(conjugated) * codes.conjugate());
        }
    };
    side(&splice.before, 0, &mut visit);
    match splice.diagonal {
        Diagonal::Unit => visit(row, codes.one()),
        Diagonal::Stored => {
            splice.own.split_row(row)[1].clone().for_each(|entry| visit(row, entry))
        }
    }
    side(&splice.after, 2, &mut visit);
}
