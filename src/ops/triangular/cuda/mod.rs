//! Triangular solves on a GPU.

mod schedule;
mod tuning;

use super::contract::{Schedule, Solve, SolveKernels, System, TriangularBackend};
use crate::base::{Diagonal, Pivot, Result, Scalar, Triangle};
use crate::device::cuda::kernels::triangular as kernels;
use crate::device::cuda::kernels::triangular::COUNTER_BYTES;
use crate::device::cuda::kernels::{BLOCK, WARP};
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, Indices, Span, SpanMut, Storage};
use crate::matrix::{DenseRef, StoredMatrix};
use tuning::{
    BLOCK_LANES_ACROSS, LEVELS_IN_FLIGHT, MOST_BLOCKS_PER_MULTIPROCESSOR, SMALL_BLOCK_COLUMNS,
    SMALL_BLOCK_LEVELS,
};

impl<T: Scalar> SolveKernels<T, Cuda> for Cuda {
    fn zero_pivot(
        &self,
        diagonals: Indices<'_, Cuda>,
        a: StoredMatrix<'_, T, Cuda>,
    ) -> Result<Option<Pivot>> {
        let note = self.tally(|note| find_zero_pivot(self, diagonals, a, note))?;
        Ok(Pivot::from_note(note, a.geometry.shape.0))
    }

    fn note_zero_pivot(
        &self,
        diagonals: Indices<'_, Cuda>,
        a: StoredMatrix<'_, T, Cuda>,
        mut note: SpanMut<'_, usize, Cuda>,
    ) -> Result<()> {
        self.fill(note.reborrow(), 0)?;
        find_zero_pivot(self, diagonals, a, note)
    }

    fn solve(&self, call: Solve<'_, T, Cuda>) -> Result<()> {
        let Solve { alpha, schedule, triangle, diagonal, geometry, codes, values, b, x } = call;
        let ((rows, cols), tasks, columns) =
            (x.shape(), schedule.plan.starts.view(), schedule.columns.view());
        let b = b.unwrap_or(DenseRef {
            // SAFETY: X is admitted for writing below, and each element is read before it is written.
            span: unsafe { Span::from_raw(x.span.address(), x.span.len(), None) },
            frame: x.frame,
            conjugated: false,
        });
        // The unknowns follow the counter of tickets, so that one fill serves both.
        let bytes = COUNTER_BYTES + rows * cols * size_of::<T>();
        let mut shared = self.scratch::<usize>(bytes.div_ceil(size_of::<usize>()))?;
        self.fill(shared.span_mut(), 0xff)?;

        let (task_count, multiprocessors) = (tasks.len() - 1, self.device().multiprocessors);
        let levels_in_flight = if (2..=4).contains(&geometry.block_dim) {
            SMALL_BLOCK_LEVELS
        } else {
            LEVELS_IN_FLIGHT
        };
        let shape =
            |warps: usize| {
                let needed = warps.div_ceil(BLOCK / WARP);
                let busy = levels_in_flight * needed / schedule.levels;
                Shape::blocks(needed.min(
                    busy.clamp(multiprocessors, MOST_BLOCKS_PER_MULTIPROCESSOR * multiprocessors),
                ))
            };
        let solve = (
            (alpha, tasks, schedule.plan.gates.view().words, task_count),
            (&schedule.offsets, columns.words, values, diagonal == Diagonal::Unit),
            (b, b.conjugated, x, cols),
            shared.span_mut(),
        );

        let (slots, down) =
            (geometry.shape_in_blocks().0, geometry.block_dim.next_power_of_two().min(WARP));
        let panel_of = |widest: usize| cols.next_power_of_two().min(widest);
        if !geometry.is_blocked() {
            let (kernel, panel) = (kernels::solve_tasks::<T>(columns.wide), panel_of(WARP));
            let panels = cols.div_ceil(panel);
            let (shape, arguments) =
                (shape(task_count * panels * panel), (solve, panel.ilog2(), panels));
            // SAFETY: `ops` checked the shapes, no unknown is known yet, and no ticket is taken.
            return unsafe { self.launch(kernel, shape, arguments) };
        }
        let (kernel, panel) = match geometry.block_dim {
            2 => (kernels::solve_blocks_2::<T>(columns.wide), panel_of(SMALL_BLOCK_COLUMNS)),
            3 => (kernels::solve_blocks_3::<T>(columns.wide), panel_of(SMALL_BLOCK_COLUMNS)),
            4 => (kernels::solve_blocks_4::<T>(columns.wide), panel_of(SMALL_BLOCK_COLUMNS)),
            _ => (
                kernels::solve_blocks::<T>(columns.wide),
                panel_of(BLOCK_LANES_ACROSS.div_ceil(down)),
            ),
        };
        let panels = cols.div_ceil(panel);
        let blocks = (geometry, triangle == Triangle::Lower, &schedule.diagonals, codes.zero());
        let arguments = (solve, blocks, panel.ilog2(), down.ilog2(), slots, panels);
        // SAFETY: `ops` checked the shapes, no unknown is known yet, and no ticket is taken.
        unsafe { self.launch(kernel, shape(slots * panels), arguments) }
    }
}

impl TriangularBackend for Cuda {
    type SolvePlan = schedule::Tasks;

    fn schedule(&self, system: System<'_, Self>) -> Result<Schedule<Self>> {
        schedule::build(self, &system)
    }

    fn solve_kernels<T: Scalar>(&self) -> &dyn SolveKernels<T, Self> {
        self
    }
}

/// `note` must be zero.
fn find_zero_pivot<T: Scalar>(
    cuda: &Cuda,
    diagonals: Indices<'_, Cuda>,
    a: StoredMatrix<'_, T, Cuda>,
    note: SpanMut<'_, usize, Cuda>,
) -> Result<()> {
    let (rows, dim) = (a.geometry.shape.0, a.geometry.block_dim);
    let arguments = (diagonals, a.pattern.nnz(), a.values, rows, dim, note);
    // SAFETY: `ops` checked that the diagonals were found in this pattern.
    unsafe {
        cuda.launch(
            kernels::find_zero_pivot::<T>(a.pattern.columns.wide),
            Shape::threads(rows),
            arguments,
        )
    }
}
