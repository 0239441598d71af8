//! Sparse × dense on the CPU.

#[cfg(feature = "half")]
mod half;
pub(crate) mod kernels;
pub(crate) mod multiply;
mod scales;
mod scattered;
pub(crate) mod segments;
mod sliced;
mod tuning;

use super::contract::{Batch, RowScalesKernel, Spmm, SpmmBackend, SpmmKernels};
use crate::base::{Result, Scalar, Value, with_width};
use crate::device::{Cpu, SpanMut};
use crate::matrix::{Geometry, PatternRef, Reading, StoredMatrix};
use crate::ops::common::precompiled;
use sliced::Sliced;

impl SpmmBackend for Cpu {
    type SpmmPlan = Option<Sliced>;

    fn plan_spmm(&self, a: PatternRef<'_, Self>, geometry: Geometry) -> Result<Option<Sliced>> {
        with_width!(a.columns.wide, W => Sliced::new::<W>(self, a, geometry))
    }

    fn spmm_kernels<T: Value>(&self) -> &dyn SpmmKernels<T, Self> {
        precompiled!(self, SpmmKernels<T: Value>)
    }

    fn row_scales_kernel<T: Scalar>(&self) -> &dyn RowScalesKernel<T, Self> {
        precompiled!(self, RowScalesKernel<T: Scalar>)
    }
}

impl<T: Scalar> SpmmKernels<T, Cpu> for Cpu {
    fn spmm(&self, call: Spmm<'_, T, Cpu>, plan: Option<&Option<Sliced>>) -> Result<()> {
        let sliced = plan.and_then(Option::as_ref);
        with_width!(call.a.pattern.columns.wide, W => multiply::multiply::<T, W>(self, call, sliced))
    }

    fn spmm_as_stored(&self, call: &mut Spmm<'_, T, Cpu>, reading: Reading) -> Result<bool> {
        with_width!(call.a.pattern.columns.wide, W => scattered::scatter::<T, W>(self, call, reading))
    }

    fn arrange(
        &self,
        plan: &Option<Sliced>,
        a: StoredMatrix<'_, T, Cpu>,
        to: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        multiply::arrange(self, plan.as_ref(), a, to)
    }

    fn spmm_batch(&self, whole: Spmm<'_, T, Cpu>, batch: Batch<'_, T, Cpu>) -> Result<()> {
        multiply::multiply_batch(self, whole, batch)
    }
}
