//! Dense BLAS on the CPU.

mod band;
mod combine;
pub(crate) mod gemm;
mod integers;
mod mix;
pub(crate) mod reduce;
mod streamed;
mod triangle;
mod tuning;
pub(crate) mod vectors;
#[cfg(feature = "half")]
pub(crate) mod widened;

use super::contract::{
    BandKernels, CombineKernels, DenseBackend, GemmKernel, IntegerGemm, ReduceKernel, Spacing,
    TriangleKernel,
};
use crate::base::{Result, Scalar, Value};
use crate::device::Cpu;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::precompiled;

impl DenseBackend for Cpu {
    const SMALL_TRIANGLE: usize = tuning::SMALL_TRIANGLE;
    const THINNEST_BAND: usize = 0;
    const SOLVES_BEFORE_CHECKING: bool = true;

    fn combine_kernels<T: Scalar>(&self) -> &dyn CombineKernels<T, Self> {
        precompiled!(self, CombineKernels<T: Scalar>)
    }

    fn reduce_kernel<T: Scalar>(&self) -> &dyn ReduceKernel<T, Self> {
        precompiled!(self, ReduceKernel<T: Scalar>)
    }

    fn gemm_kernel<T: Value>(&self) -> &dyn GemmKernel<T, Self> {
        precompiled!(self, GemmKernel<T: Value>)
    }

    fn triangle_kernel<T: Scalar>(&self) -> &dyn TriangleKernel<T, Self> {
        precompiled!(self, TriangleKernel<T: Scalar>)
    }

    fn band_kernels<T: Scalar>(&self) -> &dyn BandKernels<T, Self> {
        precompiled!(self, BandKernels<T: Scalar>)
    }

    fn multiply_bytes(&self, call: IntegerGemm<'_, Self>) -> Result<()> {
        integers::multiply(self, call)
    }
}

impl Spacing<'_, Cpu> {
    /// The grid of an item, given that of the first.
    #[inline(always)]
    fn moved<T>(self, first: Grid<T>, item: usize) -> Grid<T> {
        let origin = match self {
            Self::Even(bytes) => first.origin.wrapping_byte_add(item * bytes),
            Self::Listed(table) => std::ptr::with_exposed_provenance_mut(
                first.origin.addr().wrapping_add_signed(table.as_slice()[item] as isize),
            ),
        };
        Grid { origin, ..first }
    }
}
