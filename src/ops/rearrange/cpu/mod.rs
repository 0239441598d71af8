//! Rearranging entries on the CPU.

mod cast;
pub(crate) mod gather;
mod remap;
pub(crate) mod select;

use super::contract::{CastKernels, GatherKernel, RearrangeBackend};
use crate::base::{Scalar, Value};
use crate::device::Cpu;
use crate::ops::common::precompiled;

impl RearrangeBackend for Cpu {
    fn gather_kernel<T: Value>(&self) -> &dyn GatherKernel<T, Self> {
        precompiled!(self, GatherKernel<T: Value>)
    }

    fn cast_kernels<T: Scalar>(&self) -> &dyn CastKernels<T, Self> {
        precompiled!(self, CastKernels<T: Scalar>)
    }
}
