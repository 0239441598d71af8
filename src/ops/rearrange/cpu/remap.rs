//! Transposing and splicing patterns, and breaking their blocks up.

use std::ops::Range;

use crate::base::{Diagonal, Result, Width, with_width};
use crate::device::cpu::buckets::{self, Items};
use crate::device::cpu::prefix;
use crate::device::{Cpu, IndexBuffer};
use crate::matrix::{Geometry, Pattern, PatternRef};
use crate::ops::rearrange::contract::{Keep, Remap, Remapping, Side, SourceCodes, Splice};

/// A pattern's entries, each in the bucket of its column, with its row and its position.
struct Entries<'a>(PatternRef<'a, Cpu>);

impl<W: Width, Code: Width> Items<W, Code> for Entries<'_> {
    fn inputs(&self) -> usize {
        self.0.nnz()
    }

    fn for_each(&self, entries: Range<usize>, mut visit: impl FnMut(usize, W, Code)) {
        let (Self(a), columns) = (self, self.0.columns.stored::<W>());
        let first_row = a.offsets.row_of(entries.start);
        for row in (first_row..a.rows).take_while(|&row| a.row(row).start < entries.end) {
            let own = a.row(row).start.max(entries.start)..a.row(row).end.min(entries.end);
            for (entry, column) in own.clone().zip(&columns[own]) {
                visit(column.get() - a.columns.base, W::new(row), Code::new(entry));
            }
        }
    }

    fn for_each_bucket(&self, entries: Range<usize>, mut visit: impl FnMut(usize)) {
        let columns = self.0.columns;
        columns.stored::<W>()[entries].iter().for_each(|column| visit(column.get() - columns.base));
    }
}

impl Remapping for Cpu {
    fn transpose_pattern(&self, a: PatternRef<'_, Self>, _: Keep) -> Result<Remap<Self>> {
        with_width!(a.columns.wide, W => transpose::<W>(self, a))
    }

    fn splice_pattern(&self, splice: Splice<'_, Cpu>) -> Result<Remap<Cpu>> {
        let splice = &splice;
        let own = splice.own;
        let (team, codes) = (self.team(own.nnz() + own.rows), SourceCodes { entries: own.nnz() });
        let offsets = prefix::offsets(team, own.rows, own.columns.wide, |row| {
            let mut count = 0;
            visit_spliced_row(splice, row, |_, _| count += 1);
            count
        })?;

        let mut columns = IndexBuffer::untouched(self.memory, offsets.total, own.columns.wide)?;
        let mut sources = IndexBuffer::untouched(self.memory, offsets.total, codes.wide())?;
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
        // SAFETY: each row joins sorted pieces from before its diagonal, on it and after it.
        Ok(Remap { pattern: unsafe { Pattern::from_offsets(own.cols, offsets, columns) }, sources })
    }

    fn element_pattern(&self, a: PatternRef<'_, Cpu>, geometry: Geometry) -> Result<Remap<Cpu>> {
        let (dim, (rows, cols), len) = (geometry.block_dim, geometry.shape, geometry.block_len());
        let (team, (down, across)) = (self.team(a.nnz() * len + rows), geometry.block_strides());
        let offsets = prefix::offsets(team, rows, a.columns.wide, |row| {
            let blocks = a.row(row / dim);
            blocks
                .clone()
                .last()
                .map_or(0, |last| (blocks.len() - 1) * dim + geometry.width(a.columns.get(last)))
        })?;

        self.memory.check_room(offsets.total as u128, 8)?;
        let mut columns = IndexBuffer::untouched(self.memory, offsets.total, a.columns.wide)?;
        let mut sources = IndexBuffer::untouched(
            self.memory,
            offsets.total,
            SourceCodes { entries: a.nnz() * len }.wide(),
        )?;
        let (to_columns, to_sources) = (columns.view_mut(), sources.view_mut());
        team.run_ranges(rows, |range| {
            for row in range {
                let first_block = a.row(row / dim).start;
                for (number, position) in offsets.buffer.view().range(row).enumerate() {
                    let (block, within) = (first_block + number / dim, number % dim);
                    // SAFETY: each row is one task's.
                    unsafe {
                        to_columns.set(position, a.columns.get(block) * dim + within);
                        to_sources.set(position, block * len + row % dim * down + within * across);
                    }
                }
            }
        });
        // SAFETY: each row lists its blocks' elements from left to right, within the true shape.
        Ok(Remap { pattern: unsafe { Pattern::from_offsets(cols, offsets, columns) }, sources })
    }
}

fn transpose<W: Width>(cpu: &Cpu, a: PatternRef<'_, Cpu>) -> Result<Remap<Cpu>> {
    with_width!(SourceCodes { entries: a.nnz() }.wide(), Code => {
        let sorted = buckets::sort::<W, Code>(cpu.team(a.nnz() + a.cols), &Entries(a), a.cols)?;
        let columns = IndexBuffer::from_vec(sorted.indices);
        // SAFETY: the sort is stable, so each column lists its rows in order.
        let pattern = unsafe { Pattern::from_offsets(a.rows, sorted.offsets, columns) };
        Ok(Remap { pattern, sources: IndexBuffer::from_vec(sorted.payload) })
    })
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
            let stored = splice.own.split_row(row)[1].clone().next();
            if let Some(source) = stored.or(splice.fills_diagonal.then_some(codes.zero())) {
                visit(row, source);
            }
        }
    }
    side(&splice.after, 2, &mut visit);
}
