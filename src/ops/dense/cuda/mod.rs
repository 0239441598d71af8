//! Dense BLAS on a GPU.

mod band;
mod combine;
mod gemm;
mod reduce;
mod tiles;
mod tuning;

use super::contract::{
    BandKernels, Bytes, CombineKernels, DenseBackend, GemmKernel, IntegerGemm, Items, ReduceKernel,
    SmallTriangle, Spacing, TriangleKernel,
};
use crate::base::{Diagonal, Result, Scalar, Triangle, Value};
use crate::device::cuda::arguments::{Argument, Packet, passed_as};
use crate::device::cuda::kernels::dense as kernels;
use crate::device::cuda::kernels::dense::{BYTES_SIDE, TRIANGLE_THREADS};
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Span};
use crate::matrix::DenseRef;

passed_as! {
    [] Spacing<'a, Cuda> as (usize, Option<Span<'a, i64, Cuda>>), |spacing| match spacing {
        Spacing::Even(bytes) => (bytes, None),
        Spacing::Listed(table) => (0, Some(table)),
    };
    [] Items<'a, Cuda> as (usize, Spacing<'a, Cuda>, Spacing<'a, Cuda>, Spacing<'a, Cuda>),
        |it| (it.count, it.spacings[0], it.spacings[1], it.spacings[2]);
    [] Bytes<'a, Cuda> as (DenseRef<'a, u8, Cuda>, usize, u32, u32),
        |it| (it.bytes, it.bytes.shape().0, it.flip.into(), it.zero.into());
}

impl DenseBackend for Cuda {
    const SMALL_TRIANGLE: usize = kernels::SMALL_TRIANGLE;
    const THINNEST_BAND: usize = tuning::THINNEST_BAND;
    const SOLVES_BEFORE_CHECKING: bool = false;

    fn combine_kernels<T: Scalar>(&self) -> &dyn CombineKernels<T, Self> {
        self
    }

    fn reduce_kernel<T: Scalar>(&self) -> &dyn ReduceKernel<T, Self> {
        self
    }

    fn gemm_kernel<T: Value>(&self) -> &dyn GemmKernel<T, Self> {
        self
    }

    fn triangle_kernel<T: Scalar>(&self) -> &dyn TriangleKernel<T, Self> {
        self
    }

    fn band_kernels<T: Scalar>(&self) -> &dyn BandKernels<T, Self> {
        self
    }

    fn multiply_bytes(&self, call: IntegerGemm<'_, Self>) -> Result<()> {
        let IntegerGemm { alpha, a, b, beta, bias, c } = call;
        let ((rows, cols), inner) = (c.shape(), a.bytes.shape().1);
        let shape = Shape::blocks(rows.div_ceil(BYTES_SIDE) * cols.div_ceil(BYTES_SIDE));
        let arguments = (alpha, a, Bytes { bytes: b.bytes.transpose(), ..b }, inner, beta, bias, c);
        // SAFETY: `ops` checked the shapes.
        unsafe { self.launch(kernels::multiply_bytes(), shape, arguments) }
    }
}

impl<T: Scalar> TriangleKernel<T, Cuda> for Cuda {
    fn apply_small(&self, call: SmallTriangle<'_, T, Cuda>) -> Result<()> {
        let SmallTriangle { a, triangle, diagonal, inverts, x, items } = call;
        let (sides, strips) = (x.shape(), x.shape().1.div_ceil(TRIANGLE_THREADS));
        let shape = Shape::blocks(strips * items.count).with_block(TRIANGLE_THREADS);
        let form = (a.conjugated, triangle == Triangle::Lower, diagonal == Diagonal::Unit, inverts);
        // SAFETY: `ops` checked the shapes, and cut the triangle down to a small one.
        unsafe { self.launch(kernels::apply_small::<T>(), shape, (a, form, x, sides, items)) }
    }
}
