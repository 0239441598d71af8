//! Sparse × dense on a GPU.

pub(crate) mod multiply;
mod scales;
mod tuning;

use super::contract::{Batch, RowScalesKernel, Spmm, SpmmBackend, SpmmKernels};
use crate::base::{Result, Scalar, Value};
use crate::device::{Cuda, SpanMut};
use crate::matrix::{Geometry, PatternRef, StoredMatrix};
use crate::ops::rearrange::contract::GatherKernel;

impl SpmmBackend for Cuda {
    type SpmmPlan = Option<multiply::SpmmPlan>;

    fn plan_spmm(&self, a: PatternRef<'_, Self>, geometry: Geometry) -> Result<Self::SpmmPlan> {
        multiply::plan(self, a, geometry)
    }

    fn spmm_kernels<T: Value>(&self) -> &dyn SpmmKernels<T, Self> {
        self
    }

    fn row_scales_kernel<T: Scalar>(&self) -> &dyn RowScalesKernel<T, Self> {
        self
    }
}

impl<T: Value> SpmmKernels<T, Cuda> for Cuda {
    fn spmm(
        &self,
        call: Spmm<'_, T, Cuda>,
        plan: Option<&Option<multiply::SpmmPlan>>,
    ) -> Result<()> {
        multiply::multiply(self, call, plan.and_then(Option::as_ref))
    }

    fn arrange(
        &self,
        _: &Option<multiply::SpmmPlan>,
        a: StoredMatrix<'_, T, Cuda>,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        self.gather(a.values, 1, None, false, to)
    }

    fn spmm_batch(&self, whole: Spmm<'_, T, Cuda>, batch: Batch<'_, T, Cuda>) -> Result<()> {
        multiply::multiply_batch(self, whole, batch)
    }
}
