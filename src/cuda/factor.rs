//! Incomplete factorisation: one launch, with a block for each task of the lower triangle's schedule.

use super::Cuda;
use super::launch::{Coefficient, Shape, WARP};
use super::modules::Family;
use crate::engine::Elimination;
use crate::error::Result;
use crate::scalar::Scalar;
use crate::storage::{Array, Storage};

// These mirror the constants of `cuda-kernels/factor.cu`.
const THREADS: usize = 4 * WARP;
const LEAST_ROOM: usize = 512 / WARP;

pub(super) fn eliminate<T: Scalar>(cuda: &Cuda, call: Elimination<'_, T, Cuda>) -> Result<()> {
    let Elimination { a, schedule, shift, shares_pivots, mut factors } = call;
    let (pattern, tasks) = (a.pattern, schedule.plan.starts.view());
    let mut spilled =
        cuda.scratch::<T>(if pattern.longest_row > LEAST_ROOM { pattern.nnz() } else { 0 })?;
    let mut tickets = cuda.counters(1)?;
    cuda.fill(factors.reborrow(), 0xff)?;
    let arguments = (
        (pattern, a.values),
        (tasks, &schedule.offsets, schedule.columns.view().words, &schedule.diagonals),
        (Coefficient(shift), shares_pivots),
        (factors, spilled.span_mut(), tickets.span_mut()),
    );
    let (module, shape) = (
        Family::Factor.typed_at_width::<T>(pattern.columns.wide),
        Shape::blocks(tasks.len() - 1).with_block(THREADS),
    );
    // SAFETY: the schedule is this pattern's, no factor is known yet, and long rows have their room.
    unsafe { cuda.launch(module, c"eliminate_rows", shape, arguments) }
}
