//! Incomplete factorisation: one launch, with a warp for each task of the lower triangle's schedule.

use super::contract::{Elimination, EliminationKernel, IncompleteBackend};
use crate::base::{Result, Scalar};
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::incomplete as kernels;
use crate::device::cuda::kernels::incomplete::{ROOM, WARPS};
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, Storage};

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
        let shape = Shape::groups(tasks.len() - 1, WARP, WARPS * WARP);
        let wide = pattern.columns.wide;
        let kernel = if is_cholesky {
            kernels::factorize_cholesky::<T>(wide)
        } else {
            kernels::factorize_lu::<T>(wide)
        };
        // SAFETY: the schedule is this pattern's, no factor is known yet, and long rows have their room.
        unsafe { self.launch(kernel, shape, arguments) }
    }
}

impl IncompleteBackend for Cuda {
    fn elimination_kernel<T: Scalar>(&self) -> &dyn EliminationKernel<T, Self> {
        self
    }
}
