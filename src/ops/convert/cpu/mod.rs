//! The blocks that cover a pattern, on the CPU.

mod nonzeros;

use std::ops::Range;

use super::contract::{ConvertBackend, NonzeroKernels};
use crate::base::{Result, Scalar};
use crate::device::cpu::prefix;
use crate::device::{Cpu, IndexBuffer};
use crate::host::team::Team;
use crate::matrix::{Geometry, Pattern, PatternRef};
use crate::ops::common::precompiled;
use crate::ops::rearrange::contract::{Remap, SourceCodes};

impl ConvertBackend for Cpu {
    fn block_pattern(&self, a: PatternRef<'_, Cpu>, geometry: Geometry) -> Result<Remap<Cpu>> {
        let (dim, (block_rows, block_cols)) = (geometry.block_dim, geometry.shape_in_blocks());
        let (team, codes) = (self.team(4 * a.nnz() + a.rows), SourceCodes { entries: a.nnz() });
        let rows_of = |block_row| block_row * dim..block_row * dim + geometry.height(block_row);
        let for_each_block_row = |team: Team<'_>, task: &(dyn Fn(usize, &[usize]) + Sync)| {
            team.try_ranges(block_rows, |range| {
                let mut blocks = Vec::new();
                for block_row in range {
                    let Range { start, end } = rows_of(block_row);
                    let entries = a.offsets.get(start)..a.offsets.get(end);
                    blocks.clear();
                    self.memory.make_room(&mut blocks, entries.len())?;
                    blocks.extend(entries.map(|entry| a.columns.get(entry) / dim));
                    blocks.dedup();
                    blocks.sort_unstable();
                    blocks.dedup();
                    task(block_row, &blocks);
                }
                Ok(())
            })
        };

        let mut counts = IndexBuffer::untouched(self.memory, block_rows, a.columns.wide)?;
        let to_counts = counts.view_mut();
        // SAFETY: each block row is one task's.
        for_each_block_row(team, &|block_row, blocks| unsafe {
            to_counts.set(block_row, blocks.len())
        })?;
        let offsets =
            prefix::offsets(team, block_rows, a.columns.wide, |row| counts.view().get(row))?;

        let mut columns = IndexBuffer::untouched(self.memory, offsets.total, a.columns.wide)?;
        let mut sources = IndexBuffer::untouched(
            self.memory,
            geometry.value_count::<u32>(offsets.total)?,
            codes.wide(),
        )?;
        let (to_columns, to_sources) = (columns.view_mut(), sources.view_mut());
        let (len, (down, across)) = (geometry.block_len(), geometry.block_strides());
        for_each_block_row(team, &|block_row, blocks| {
            let first = offsets.buffer.view().get(block_row);
            // SAFETY: the block row's blocks were counted, and are this task's alone.
            unsafe {
                (first..).zip(blocks).for_each(|(at, &block)| to_columns.set(at, block));
                (first * len..(first + blocks.len()) * len)
                    .for_each(|at| to_sources.set(at, codes.zero()));
                for (within, row) in rows_of(block_row).enumerate() {
                    for (entry, column) in a.row(row).map(|entry| (entry, a.columns.get(entry))) {
                        let block = first + blocks.partition_point(|&block| block < column / dim);
                        to_sources.set(block * len + within * down + column % dim * across, entry);
                    }
                }
            }
        })?;
        // SAFETY: each block row lists its counted block columns, sorted and once each.
        let pattern = unsafe { Pattern::from_offsets(block_cols, offsets, columns) };
        Ok(Remap { pattern, sources })
    }

    fn nonzero_kernels<T: Scalar>(&self) -> &dyn NonzeroKernels<T, Self> {
        precompiled!(self, NonzeroKernels<T: Scalar>)
    }
}
