//! Rearranging entries on a GPU.

mod cast;
pub(crate) mod gather;
mod remap;
pub(crate) mod select;

use super::contract::{CastKernels, GatherKernel, RearrangeBackend};
use crate::base::{Scalar, Value};
use crate::device::Cuda;

impl RearrangeBackend for Cuda {
    fn gather_kernel<T: Value>(&self) -> &dyn GatherKernel<T, Self> {
        self
    }

    fn cast_kernels<T: Scalar>(&self) -> &dyn CastKernels<T, Self> {
        self
    }
}
