//! Sums, and work on single entries, on a GPU.

mod entries;
mod pairs;
mod sum;
mod tuning;

use super::contract::{ElementwiseBackend, EntryKernels, SumKernels};
use crate::base::{Result, Scalar};
use crate::device::Cuda;
use crate::matrix::{Pattern, PatternRef};
use sum::SumPlan;

impl ElementwiseBackend for Cuda {
    type SumPlan = SumPlan;

    fn sum_pattern(
        &self,
        a: PatternRef<'_, Cuda>,
        b: PatternRef<'_, Cuda>,
    ) -> Result<(Pattern<Cuda>, SumPlan)> {
        sum::pattern(self, a, b)
    }

    fn sum_kernels<T: Scalar>(&self) -> &dyn SumKernels<T, Self> {
        self
    }

    fn entry_kernels<T: Scalar>(&self) -> &dyn EntryKernels<T, Self> {
        self
    }
}
