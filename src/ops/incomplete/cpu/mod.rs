//! Incomplete factorisation: eliminating rows along the schedule of the lower triangle.

mod eliminate;

use super::contract::{Elimination, EliminationKernel, IncompleteBackend};
use crate::base::{Result, Scalar, Width, with_width};
use crate::device::Cpu;
use crate::host::shared::Shared;
use crate::matrix::PatternRef;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::precompiled;
use crate::ops::rearrange::contract::SourceCodes;
use eliminate::Eliminate;

/// One thread's row in hand, for each kind of factorisation. Cholesky's is zero between rows.
struct DenseRows<T>([Vec<T>; 2]);

impl<T> Default for DenseRows<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> DenseRows<T> {
    fn of(&mut self, is_cholesky: bool) -> &mut Vec<T> {
        &mut self.0[usize::from(is_cholesky)]
    }
}

impl<T: Scalar> EliminationKernel<T, Cpu> for Cpu {
    fn eliminate(&self, call: Elimination<'_, T, Cpu>) -> Result<()> {
        with_width!(call.a.pattern.columns.wide, W => eliminate::<T, W>(self, call))
    }
}

impl IncompleteBackend for Cpu {
    type EliminationPlan = ();

    fn plan_elimination(&self, _: PatternRef<'_, Self>, _: bool) -> Result<()> {
        Ok(())
    }

    fn elimination_kernel<T: Scalar>(&self) -> &dyn EliminationKernel<T, Self> {
        precompiled!(self, EliminationKernel<T: Scalar>)
    }
}

fn eliminate<T: Scalar, W: Width>(cpu: &Cpu, call: Elimination<'_, T, Cpu>) -> Result<()> {
    let Elimination { a, schedule, shift, is_cholesky, factors, .. } = call;
    let (n, nnz, factors) = (a.pattern.rows, a.pattern.nnz(), Shared::new(factors.into_slice()));
    let work_per_entry = 4 + nnz / n.max(1) / 2;
    let team = cpu.team(schedule.columns.view().len().saturating_mul(work_per_entry));
    let mut rows =
        cpu.states(team, |row: &mut DenseRows<T>| cpu.memory.ensure_len(row.of(is_cholesky), n))?;
    let eliminate = |row: &mut DenseRows<T>, slots| {
        // SAFETY: the schedule is A's, and the pipeline hands out each slot once those before it are done.
        unsafe {
            cpu.simd.run_up_to_avx2(Eliminate {
                a: Matrix::<T, W>::new(a),
                schedule: Rows::from_valid(schedule.offsets.view(), schedule.columns.view()),
                diagonals: schedule.diagonals.view(),
                missing: SourceCodes { entries: nnz }.zero(),
                slots,
                shift,
                is_cholesky,
                dense: row.of(is_cholesky),
                factors,
            })
        };
    };
    let eliminate_long = |row: &mut DenseRows<T>, slot| eliminate(row, slot..slot + 1);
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
