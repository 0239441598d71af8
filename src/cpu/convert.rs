//! The patterns of conversions between CSR and BSR.

use std::ops::Range;

use super::Cpu;
use crate::engine::{Remap, SourceCodes};
use crate::error::Result;
use crate::host::team::Team;
use crate::host::{limit, memory, prefix};
use crate::matrix::{Geometry, Pattern, PatternRef};
use crate::storage::IndexBuffer;

pub(super) fn to_blocks(
    cpu: &Cpu,
    a: PatternRef<'_, Cpu>,
    geometry: Geometry,
) -> Result<Remap<Cpu>> {
    let (dim, (block_rows, block_cols)) = (geometry.block_dim, geometry.shape_in_blocks());
    let (team, codes) = (cpu.team(4 * a.nnz() + a.rows), SourceCodes { entries: a.nnz() });
    let rows_of = |block_row| block_row * dim..block_row * dim + geometry.height(block_row);
    let for_each_block_row = |team: Team<'_>, task: &(dyn Fn(usize, &[usize]) + Sync)| {
        team.try_ranges(block_rows, |range| {
            let mut blocks = Vec::new();
            for block_row in range {
                let Range { start, end } = rows_of(block_row);
                let entries = a.offsets.get(start)..a.offsets.get(end);
                blocks.clear();
                memory::make_room(&mut blocks, entries.len())?;
                blocks.extend(entries.map(|entry| a.columns.get(entry) / dim));
                blocks.dedup();
                blocks.sort_unstable();
                blocks.dedup();
                task(block_row, &blocks);
            }
            Ok(())
        })
    };

    let mut counts = IndexBuffer::host_zeros(block_rows, a.columns.wide)?;
    let to_counts = counts.view_mut();
    // SAFETY: each block row is one task's.
    for_each_block_row(team, &|block_row, blocks| unsafe {
        to_counts.set(block_row, blocks.len())
    })?;
    let offsets = prefix::offsets(team, block_rows, a.columns.wide, |row| counts.view().get(row))?;

    let mut columns = IndexBuffer::host_zeros(offsets.total, a.columns.wide)?;
    let mut sources =
        IndexBuffer::host_zeros(geometry.value_count::<u32>(offsets.total)?, codes.wide())?;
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
    Ok(Remap { pattern: unsafe { Pattern::from_offsets(block_cols, offsets, columns) }, sources })
}

pub(super) fn to_elements(
    cpu: &Cpu,
    a: PatternRef<'_, Cpu>,
    geometry: Geometry,
) -> Result<Remap<Cpu>> {
    let (dim, (rows, cols), len) = (geometry.block_dim, geometry.shape, geometry.block_len());
    let (team, (down, across)) = (cpu.team(a.nnz() * len + rows), geometry.block_strides());
    let offsets = prefix::offsets(team, rows, a.columns.wide, |row| {
        let blocks = a.row(row / dim);
        blocks
            .clone()
            .last()
            .map_or(0, |last| (blocks.len() - 1) * dim + geometry.width(a.columns.get(last)))
    })?;

    limit::check_room(offsets.total as u128, 8)?;
    let mut columns = IndexBuffer::host_zeros(offsets.total, a.columns.wide)?;
    let mut sources =
        IndexBuffer::host_zeros(offsets.total, SourceCodes { entries: a.nnz() * len }.wide())?;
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
