//! Triangular solves on a GPU.

pub(crate) mod levels;
mod schedule;
mod solve;
pub(crate) mod tasks;
mod tuning;

use super::contract::{Schedule, Solve, SolveKernels, System, TriangularBackend};
use crate::base::{Pivot, Result, Scalar};
use crate::device::cuda::kernels::triangular as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Indices, SpanMut};
use crate::matrix::StoredMatrix;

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
        solve::solve(self, call)
    }
}

impl TriangularBackend for Cuda {
    type SolvePlan = schedule::Plan;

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
