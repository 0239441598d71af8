//! Changing the precision of values.

use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::rearrange as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Span, SpanMut};
use crate::ops::rearrange::contract::CastKernels;

impl<T: Scalar> CastKernels<T, Cuda> for Cuda {
    fn to_double(&self, from: Span<'_, T, Cuda>, to: SpanMut<'_, T::Double, Cuda>) -> Result<()> {
        let parts = from.len().min(to.len()) * T::PARTS;
        // SAFETY: both arrays have that many parts.
        unsafe { self.launch(kernels::to_double::<T>(), Shape::threads(parts), (from, to, parts)) }
    }

    fn round_double(
        &self,
        from: Span<'_, T::Double, Cuda>,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        let parts = from.len().min(to.len()) * T::PARTS;
        // SAFETY: both arrays have that many parts.
        unsafe {
            self.launch(kernels::round_double::<T>(), Shape::threads(parts), (from, to, parts))
        }
    }
}
