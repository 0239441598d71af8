//! Dense BLAS on a GPU.

mod combine;
mod gemm;
mod reduce;
mod tuning;

use super::contract::{CombineKernels, DenseBackend, GemmKernel, ReduceKernel};
use crate::base::Scalar;
use crate::device::Cuda;
use crate::device::cuda::kernels::dense as kernels;

impl DenseBackend for Cuda {
    const SMALL_SOLVE: usize = kernels::SMALL_SOLVE;

    fn combine_kernels<T: Scalar>(&self) -> &dyn CombineKernels<T, Self> {
        self
    }

    fn reduce_kernel<T: Scalar>(&self) -> &dyn ReduceKernel<T, Self> {
        self
    }

    fn gemm_kernel<T: Scalar>(&self) -> &dyn GemmKernel<T, Self> {
        self
    }
}
