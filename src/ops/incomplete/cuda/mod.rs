//! Incomplete factorisation: one launch, with a warp for each task of the lower triangle's schedule.

use super::contract::{Elimination, EliminationKernel, IncompleteBackend};
use crate::base::{Result, Scalar};
use crate::device::cuda::launch::{Coefficient, Shape, WARP};
use crate::device::cuda::modules::Family;
use crate::device::{Array, Cuda, Storage};

// These mirror the constants of `cuda-kernels/factor.cu`.
const THREADS: usize = 4 * WARP;

const ROOM: usize = 256;

impl<T: Scalar> EliminationKernel<T, Cuda> for Cuda {
    fn eliminate(&self, call: Elimination<'_, T, Cuda>) -> Result<()> {
        let Elimination { a, schedule, shift, is_cholesky, mut factors } = call;
        let (pattern, tasks) = (a.pattern, schedule.plan.starts.view());
        let mut spilled =
            self.scratch::<T>(if pattern.longest_row > ROOM { pattern.nnz() } else { 0 })?;
        let mut tickets = self.counters(1)?;
        self.fill(factors.reborrow(), 0xff)?;
        let arguments = (
            (pattern, a.values),
            (
                tasks,
                tasks.len() - 1,
                &schedule.offsets,
                schedule.columns.view().words,
                &schedule.diagonals,
            ),
            Coefficient::Value(shift),
            (factors, spilled.span_mut(), tickets.span_mut()),
        );
        let (module, shape) = (
            Family::Factor.typed_at_width::<T>(pattern.columns.wide),
            Shape::groups(tasks.len() - 1, WARP, THREADS),
        );
        let kernel = if is_cholesky { c"factorize_cholesky" } else { c"factorize_lu" };
        // SAFETY: the schedule is this pattern's, no factor is known yet, and long rows have their room.
        unsafe { self.launch(module, kernel, shape, arguments) }
    }
}

impl IncompleteBackend for Cuda {
    fn elimination_kernel<T: Scalar>(&self) -> &dyn EliminationKernel<T, Self> {
        self
    }
}
