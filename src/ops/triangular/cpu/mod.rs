//! Triangular solves on the CPU.

mod level_order;
mod pipeline;
mod schedule;
mod substitute;
mod tuning;

use std::ops::Range;

use super::contract::{Schedule, Solve, SolveKernels, System, TriangularBackend};
use crate::base::{Diagonal, Pivot, PivotKind, Result, Scalar, Triangle, Width, with_width};
use crate::device::{Cpu, Indices, SpanMut, Storage};
use crate::matrix::StoredMatrix;
use crate::ops::common::cpu::blocks::Blocks;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::long_rows::LongRows;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::tuning::{
    CACHED_BYTES, COLUMNS_PER_UNIT_OF_WORK, USES_TO_SKIP_PREFETCH,
};
use crate::ops::common::precompiled;
use crate::ops::rearrange::contract::SourceCodes;
use crate::ops::spmm::cpu::kernels::rows::Strip;
use crate::ops::spmm::cpu::multiply::multiply_rows;
use crate::ops::spmm::cpu::segments::Segments;
use pipeline::Pipeline;
use substitute::{ByColumns, ByRows, DiagonalBlock, Substitution};
use tuning::SOLVE_WINDOW;

impl<T: Scalar> SolveKernels<T, Cpu> for Cpu {
    fn zero_pivot(
        &self,
        diagonals: Indices<'_, Cpu>,
        a: StoredMatrix<'_, T, Cpu>,
    ) -> Result<Option<Pivot>> {
        Ok(zero_pivot(self, diagonals, a))
    }

    fn note_zero_pivot(
        &self,
        diagonals: Indices<'_, Cpu>,
        a: StoredMatrix<'_, T, Cpu>,
        note: SpanMut<'_, usize, Cpu>,
    ) -> Result<()> {
        self.write(&[Pivot::to_note(zero_pivot(self, diagonals, a), a.geometry.shape.0)], note)
    }

    fn solve(&self, call: Solve<'_, T, Cpu>) -> Result<()> {
        with_width!(call.schedule.columns.view().wide, W => solve::<T, W>(self, call))
    }
}

impl TriangularBackend for Cpu {
    type SolvePlan = Pipeline;

    fn schedule(&self, system: System<'_, Self>) -> Result<Schedule<Self>> {
        with_width!(system.pattern.columns.wide, W => schedule::build::<W>(self, &system))
    }

    fn solve_kernels<T: Scalar>(&self) -> &dyn SolveKernels<T, Self> {
        precompiled!(self, SolveKernels<T: Scalar>)
    }
}

fn zero_pivot<T: Scalar>(
    cpu: &Cpu,
    diagonals: Indices<'_, Cpu>,
    a: StoredMatrix<'_, T, Cpu>,
) -> Option<Pivot> {
    let (rows, dim) = (a.geometry.shape.0, a.geometry.block_dim);
    let missing = SourceCodes { entries: a.pattern.nnz() }.zero();
    let kind = |row: usize| {
        let (block, within) = if dim == 1 { (row, 0) } else { (row / dim, row % dim) };
        let source = diagonals.get(block);
        if source == missing {
            return Some(PivotKind::Structural);
        }
        let pivot = a.values.as_slice()[source * dim * dim + within * (dim + 1)];
        pivot.is_zero().then_some(PivotKind::Numerical)
    };
    let row = cpu.team(rows).find_first(rows, |row| kind(row).is_some())?;
    Some(Pivot::new(row, kind(row)?))
}

fn solve<T: Scalar, W: Width>(cpu: &Cpu, call: Solve<'_, T, Cpu>) -> Result<()> {
    let Solve { alpha, schedule, triangle, diagonal, geometry, codes, values, b, mut x } = call;
    if alpha.is_zero() {
        cpu.scale(T::zero(), &mut x)?;
        return Ok(());
    }
    let (shape @ (rows, cols), output) = (x.shape(), Grid::writing(&mut x));
    let conjugated = b.is_some_and(|b| b.conjugated);

    // The vector kernel needs contiguous rows, so other layouts are solved in a copy. Two columns need
    // none, but for a long row's sums to keep their order.
    let most_in_place = if schedule.plan.has_long_rows() { 1 } else { 2 };
    let mut staging = (!output.has_contiguous_rows() && cols > most_in_place)
        .then(|| cpu.scratch(rows * cols))
        .transpose()?;
    let x = staging.as_mut().map_or(output, |copy| Grid::row_major(copy.as_mut_slice(), cols));
    let by_rows = cols > 1 && x.has_contiguous_rows();
    let mut b = b.map_or(output, Grid::reading);
    let long = LongRows::new(schedule.offsets.view(), usize::MAX);
    let segments = schedule.plan.has_long_rows().then(|| Segments::new(cpu, long, geometry, cols));
    let mut segments = segments.transpose()?;
    // Blocks and long rows are solved in place.
    let must_be_x = (geometry.is_blocked() || segments.is_some()) && b.origin != x.origin;
    if conjugated || must_be_x || (by_rows && !b.has_contiguous_rows()) {
        // SAFETY: `ops` checked that B has X's shape.
        unsafe { cpu.copy(b, conjugated, x, shape) };
        b = x;
    }

    let (offsets, columns, values) =
        (schedule.offsets.view(), schedule.columns.view(), values.as_slice());
    let unit_diagonal = diagonal == Diagonal::Unit;
    let a = Blocks { offsets, columns, values, geometry, slots: true };
    let prefetches = rows * cols * size_of::<T>() > CACHED_BYTES
        && values.len() < USES_TO_SKIP_PREFETCH * rows / 2;
    // `ops` checked the shapes, and the pipeline orders the slots: that is the kernels' invariant.
    let subtraction = |slot: usize| Strip {
        alpha: -T::one(),
        a,
        b: x,
        beta: alpha,
        c: x,
        rows: slot..slot + 1,
        cols,
        streamed: false,
        prefetches,
    };
    let divide = |slot| {
        // The zeros that stand in for a missing block must not meet an infinity.
        if !unit_diagonal || schedule.diagonals.view().get(a.row(slot).0) != codes.zero() {
            // SAFETY: `ops` checked the shapes, and the slot's rows of X are this task's.
            unsafe {
                cpu.simd.run_up_to_avx2(DiagonalBlock { a, slot, triangle, unit_diagonal, x, cols })
            };
        }
    };
    let prefetch_sides = |slots: Range<usize>| {
        if cols == 1 && rows > SOLVE_WINDOW && !geometry.is_blocked() {
            let own = if triangle == Triangle::Lower {
                slots
            } else {
                rows - slots.end..rows - slots.start
            };
            b.prefetch_column(own.clone(), 0);
            x.prefetch_column(own, 0);
        }
    };
    let solve = |(): &mut (), slots: Range<usize>| {
        if geometry.is_blocked() {
            return slots.for_each(|slot| {
                multiply_rows::<T, W>(cpu, subtraction(slot));
                divide(slot);
            });
        }
        // SAFETY: a schedule's offsets ascend within its columns.
        let a = Matrix::from_rows(unsafe { Rows::<W>::from_valid(offsets, columns) }, values);
        let substitution = Substitution { alpha, a, unit_diagonal, b, x, slots, cols, prefetches };
        // SAFETY: `ops` checked the shapes, and the pipeline hands out each slot once those that
        // it depends on are done.
        unsafe {
            if by_rows {
                cpu.simd.run(ByRows(substitution))
            } else {
                cpu.simd.run_up_to_avx2(ByColumns(substitution))
            }
        }
    };
    let solve_long = |(): &mut (), slot| {
        if let Some(segments) = &mut segments {
            segments.multiply::<W>(subtraction(slot));
        }
        divide(slot);
    };
    let work_per_entry =
        geometry.block_len().saturating_mul(cols.div_ceil(COLUMNS_PER_UNIT_OF_WORK));
    schedule.plan.run(
        cpu,
        work_per_entry,
        &mut [(); usize::MAX],
        prefetch_sides,
        solve,
        solve_long,
    );

    if staging.is_some() {
        // SAFETY: the copy has X's shape.
        unsafe { cpu.copy(x, false, output, shape) };
    }
    Ok(())
}
