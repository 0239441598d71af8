//! Dense BLAS on the CPU.

mod combine;
mod gemm;
pub(crate) mod reduce;
mod tuning;
#[cfg(feature = "half")]
pub(crate) mod widened;

use super::contract::{CombineKernels, DenseBackend, GemmKernel, ReduceKernel};
use crate::base::Scalar;
use crate::device::Cpu;
use crate::ops::common::precompiled;

impl DenseBackend for Cpu {
    const SMALL_SOLVE: usize = 32;

    fn combine_kernels<T: Scalar>(&self) -> &dyn CombineKernels<T, Self> {
        precompiled!(self, CombineKernels<T: Scalar>)
    }

    fn reduce_kernel<T: Scalar>(&self) -> &dyn ReduceKernel<T, Self> {
        precompiled!(self, ReduceKernel<T: Scalar>)
    }

    fn gemm_kernel<T: Scalar>(&self) -> &dyn GemmKernel<T, Self> {
        precompiled!(self, GemmKernel<T: Scalar>)
    }
}
