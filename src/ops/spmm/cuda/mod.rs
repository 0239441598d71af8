//! Sparse × dense on a GPU.

mod blocks;
mod groups;
mod multiply;
pub(crate) mod repacked;
mod scales;
mod slices;
mod slicing;
mod tuning;

use super::contract::{Batch, RepackedKernels, RowScalesKernels, Spmm, SpmmBackend, SpmmKernels};
use crate::base::{Result, Scalar, Value};
use crate::device::Cuda;
use repacked::Repacked;

impl SpmmBackend for Cuda {
    type Repacked<T: Value> = Repacked<T>;

    fn spmm_kernels<T: Value>(&self) -> &dyn SpmmKernels<T, Self> {
        self
    }

    fn repacked_kernels<T: Value>(&self) -> &dyn RepackedKernels<T, Self> {
        self
    }

    fn row_scales_kernels<T: Scalar>(&self) -> &dyn RowScalesKernels<T, Self> {
        self
    }
}

impl<T: Value> SpmmKernels<T, Cuda> for Cuda {
    fn spmm(&self, call: Spmm<'_, T, Cuda>) -> Result<()> {
        multiply::multiply(self, call, None)
    }

    fn spmm_batch(&self, whole: Spmm<'_, T, Cuda>, batch: Batch<'_, T, Cuda>) -> Result<()> {
        multiply::multiply_batch(self, whole, batch)
    }
}
