//! Incomplete factorisation: one launch, with a warp for each task of the lower triangle's schedule.

use super::Cuda;
use super::launch::{Coefficient, Shape, WARP};
use super::modules::Family;
use crate::engine::Elimination;
use crate::error::Result;
use crate::scalar::Scalar;
use crate::storage::{Array, Storage};

// These mirror the constants of `cuda-kernels/factor.cu`.
const THREADS: usize = 4 * WARP;
const ROOM: usize = 256;

pub(super) fn eliminate<T: Scalar>(cuda: &Cuda, call: Elimination<'_, T, Cuda>) -> Result<()> {
    let Elimination { a, schedule, shift, is_cholesky, mut factors } = call;
    let (pattern, tasks) = (a.pattern, schedule.plan.starts.view());
    let mut spilled =
        cuda.scratch::<T>(if pattern.longest_row > ROOM { pattern.nnz() } else { 0 })?;
    let mut tickets = cuda.counters(1)?;
    cuda.fill(factors.reborrow(), 0xff)?;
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
    unsafe { cuda.launch(module, kernel, shape, arguments) }
}
