//! Incomplete factorisation: eliminating rows along the schedule of the lower triangle.

use super::Cpu;
use super::kernels::eliminate::Eliminate;
use super::kernels::rows::{Matrix, Rows};
use crate::engine::{Elimination, SourceCodes};
use crate::error::Result;
use crate::host::memory;
use crate::host::shared::Shared;
use crate::index::Width;
use crate::scalar::Scalar;

pub(super) fn eliminate<T: Scalar, W: Width>(
    cpu: &Cpu,
    call: Elimination<'_, T, Cpu>,
) -> Result<()> {
    let Elimination { a, schedule, shift, shares_pivots, factors } = call;
    let (n, nnz, factors) = (a.pattern.rows, a.pattern.nnz(), Shared::new(factors.into_slice()));
    let work_per_entry = 4 + nnz / n.max(1) / 2;
    let team = cpu.team(schedule.columns.view().len().saturating_mul(work_per_entry));
    let mut rows = cpu.states(team, |row: &mut Vec<T>| memory::ensure_len(row, n))?;
    // The pipeline orders the slots: that is the kernel's invariant.
    let eliminate = |row: &mut Vec<T>, slots| {
        cpu.simd.run_scalar(Eliminate {
            a: Matrix::<T, W>::new(a),
            schedule: Rows::from_valid(schedule.offsets.view(), schedule.columns.view()),
            diagonals: schedule.diagonals.view(),
            missing: SourceCodes { entries: nnz }.zero(),
            slots,
            shift,
            shares_pivots,
            dense: row,
            factors,
        });
    };
    let eliminate_long = |row: &mut Vec<T>, slot| eliminate(row, slot..slot + 1);
    schedule.plan.run(
        cpu,
        work_per_entry,
        &mut rows[..team.size()],
        |_| {},
        eliminate,
        eliminate_long,
    );
    Ok(())
}
