//! Long rows of sparse × dense: any thread sums a segment, and the segments are added in order.

use std::ops::Range;

use super::kernels::rows::Strip;
use super::multiply::multiply_rows;
use crate::base::{Result, Scalar, Width};
use crate::device::cpu::memory::Scratch;
use crate::device::{Cpu, Indices, Storage};
use crate::matrix::Geometry;
use crate::ops::common::cpu::blend;
use crate::ops::common::cpu::blocks::Blocks;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::long_rows::LongRows;
use crate::ops::common::cpu::tuning::COLUMNS_PER_UNIT_OF_WORK;

pub(crate) struct Segments<'a, T: Scalar> {
    cpu: &'a Cpu,
    long: LongRows<'a>,
    /// A block row of sums for each segment.
    sums: Scratch<'a, T>,
}

impl<'a, T: Scalar> Segments<'a, T> {
    pub fn new(cpu: &'a Cpu, long: LongRows<'a>, geometry: Geometry, cols: usize) -> Result<Self> {
        let rows = long.segments(0..geometry.shape_in_blocks().0).end * geometry.block_dim;
        Ok(Self { cpu, long, sums: cpu.scratch(rows.saturating_mul(cols))? })
    }

    /// Does the strip's long rows, and only those. A and the columns must be as they were for `new`.
    pub fn multiply<W: Width>(&mut self, strip: Strip<Blocks<'_, T>, T>) {
        let (cpu, long, &Strip { alpha, a, beta, c, cols, .. }) = (self.cpu, self.long, &strip);
        let (dim, sums) = (a.geometry.block_dim, Grid::row_major(self.sums.as_mut_slice(), cols));
        let (numbers, entries) = (long.segments(strip.rows.clone()), |row| a.offsets.get(row));
        let multiply_adds = (entries(strip.rows.end) - entries(strip.rows.start)) * dim * dim;

        let team = cpu.team(multiply_adds.saturating_mul(cols.div_ceil(COLUMNS_PER_UNIT_OF_WORK)));
        team.run(numbers.len(), |task| {
            let number = numbers.start + task;
            let Some((row, Range { start, end })) = long.segment(number) else { return };
            // A slot ends in its diagonal entry, which is not one of its terms.
            let (row_of_c, terms) = a.row(row);
            let (offsets, height) = ([start, end.min(terms.end)], a.geometry.height(row_of_c));
            let a = Blocks {
                offsets: Indices::new(offsets.as_slice().into(), 0),
                geometry: Geometry { shape: (height, a.geometry.shape.1), ..a.geometry },
                slots: false,
                ..a
            };
            let (alpha, beta, c) = (T::one(), T::zero(), sums.skip_rows(number * dim));
            multiply_rows::<T, W>(
                cpu,
                Strip { alpha, a, beta, c, rows: 0..1, streamed: false, ..strip },
            );
        });

        for row in long.among(strip.rows.clone()) {
            let (row_of_c, numbers) = (a.row(row).0, long.segments(row..row + 1));
            for (within, column) in (0..a.geometry.height(row_of_c))
                .flat_map(|within| (0..cols).map(move |column| (within, column)))
            {
                // SAFETY: each of the row's segments was just summed, and the row is the strip's.
                unsafe {
                    let parts =
                        numbers.clone().map(|number| *sums.at(number * dim + within, column));
                    let to = c.at(row_of_c * dim + within, column);
                    *to = blend(alpha, parts.fold(T::zero(), |sum, part| sum + part), beta, to);
                }
            }
        }
    }
}
