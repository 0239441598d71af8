//! Sweeps on the CPU: any thread takes a tile of rows through all steps, and the tiles' sums are
//! joined in order.

mod tile;
mod tuning;

use num_complex::Complex64;

use super::contract::{Pass, SweepBackend, SweepKernels};
use crate::base::sweep::{Register, Sweep};
use crate::base::{Result, Scalar};
use crate::device::{Cpu, Storage};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::COLUMNS_PER_UNIT_OF_WORK;
use crate::ops::common::precompiled;
use crate::ops::spmm::cpu::repacked::Repacked;
use tile::{Sums, Tiles, join};
use tuning::{FEWEST_TILE_ROWS, SWEEP_TILE};

impl SweepBackend for Cpu {
    fn sweep_kernels<T: Scalar>(&self) -> &dyn SweepKernels<T, Self> {
        precompiled!(self, SweepKernels<T: Scalar>)
    }
}

impl<T: Scalar> SweepKernels<T, Cpu> for Cpu {
    fn run_pass(&self, pass: Pass<'_, T, Cpu>) -> Result<()> {
        let Pass { sweep, shape: (rows, cols), blocks, weights, registers } = pass;
        let (registers, height) =
            (registers.into_slice(), (SWEEP_TILE / cols).max(FEWEST_TILE_ROWS));
        let tiles = Tiles::new(sweep, blocks, weights);
        let mut parts = self.scratch::<Sums>(rows.div_ceil(height) * cols)?;
        let work =
            rows * cols * (sweep.updates.len() + sweep.sums.len()) / COLUMNS_PER_UNIT_OF_WORK;
        self.team(work).run_chunks(parts.as_mut_slice(), |first, parts| {
            for (number, part) in (first..).zip(parts) {
                let (top, column) = (number / cols * height, number % cols);
                if !has_stopped(registers, column) {
                    let own = top..rows.min(top + height);
                    // SAFETY: `ops` checked the shapes, and these rows of the column are this task's.
                    *part = unsafe {
                        tiles.update(own.clone(), column, (registers, cols));
                        tiles.sum(own, column)
                    };
                }
            }
        });
        finish::<T>(sweep, parts.as_mut_slice(), (registers, cols));
        Ok(())
    }

    fn run_with_product(
        &self,
        a: &Repacked<T>,
        positions: [usize; 2],
        pass: Pass<'_, T, Cpu>,
    ) -> Result<bool> {
        let Pass { sweep, blocks, weights, registers, .. } = pass;
        let registers = registers.into_slice();
        if has_stopped(registers, 0) {
            return Ok(true);
        }
        let factors = positions.map(|at| Grid::writing(&mut blocks[at].view_mut()));
        let tiles = Tiles::new(sweep, blocks, weights);
        // SAFETY: `ops` checked the shapes, and the rows that are summed have just been written.
        let parts = unsafe { a.multiply_by_windows(self, factors, &|rows| tiles.sum(rows, 0))? };
        Ok(parts
            .map(|mut parts| finish::<T>(sweep, parts.as_mut_slice(), (registers, 1)))
            .is_some())
    }
}

fn has_stopped(registers: &[Complex64], column: usize) -> bool {
    const { assert!(Register::STOP.0 == 0) };
    registers[column].re != 0.0
}

/// `parts` has a row for each tile.
fn finish<T: Scalar>(sweep: &Sweep, parts: &[Sums], (registers, cols): (&mut [Complex64], usize)) {
    for column in 0..cols {
        if !has_stopped(registers, column) {
            let own = parts.iter().skip(column).step_by(cols);
            let totals = own.fold(Sums::default(), |all, &one| join(sweep, all, one));
            let sums = sweep.sums.iter().map(|sum| sum.slot).zip(totals);
            sweep.program.run::<T>((registers, cols), column, sums);
        }
    }
}
