//! Incomplete factorisation on a GPU, entry by entry.

mod plan;
mod tuning;

use super::contract::{Elimination, EliminationKernel, IncompleteBackend};
use crate::base::{Result, Scalar};
use crate::device::Cuda;
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::kernels::incomplete as kernels;
use crate::device::cuda::launch::Shape;
use crate::matrix::PatternRef;
use crate::ops::triangular::cuda::tasks::{Pending, ticket_takers};
use plan::Plan;
use tuning::FACTOR_LEVELS_IN_FLIGHT;

impl<T: Scalar> EliminationKernel<T, Cuda> for Cuda {
    fn eliminate(&self, call: Elimination<'_, T, Cuda>) -> Result<()> {
        let Elimination { a, schedule, plan, shift, is_cholesky, factors } = call;
        let (pattern, wide, tasks) = (a.pattern, a.pattern.columns.wide, &plan.tasks);
        let transpose = plan.transpose.as_ref();
        let by_column = transpose.map_or(pattern, |it| it.pattern.view());
        let elimination = (
            (pattern, a.values, &schedule.diagonals, Coefficient::Value(shift), is_cholesky),
            (by_column.columns.words, transpose.map(|it| &it.sources)),
            (&plan.entries, &plan.crossings, plan.slots),
            (&tasks.starts, &tasks.gates, tasks.count()),
        );
        let mut pending = Pending::unfilled::<T>(self, pattern.nnz())?;
        let per_entry = Shape::threads(pattern.nnz());
        let takers = ticket_takers(self, tasks.count(), plan.levels, FACTOR_LEVELS_IN_FLIGHT);
        // SAFETY: the plan is this pattern's, and the first launch sets the sums and the counter.
        unsafe {
            let arguments = (elimination, pending.split::<T>(), &plan.is_given);
            self.launch(kernels::start_sums::<T>(wide), per_entry, arguments)?;
            let arguments = (elimination, pending.split::<T>());
            self.launch(kernels::eliminate_entries::<T>(wide), takers, arguments)?;
            let arguments = (elimination, pending.split::<T>(), factors);
            self.launch(kernels::divide_by_pivots::<T>(wide), per_entry, arguments)
        }
    }
}

impl IncompleteBackend for Cuda {
    type EliminationPlan = Plan;

    fn plan_elimination(&self, a: PatternRef<'_, Self>, is_cholesky: bool) -> Result<Plan> {
        Plan::new(self, a, is_cholesky)
    }

    fn elimination_kernel<T: Scalar>(&self) -> &dyn EliminationKernel<T, Self> {
        self
    }
}
