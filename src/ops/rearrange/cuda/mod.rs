//! Rearranging entries on a GPU.

pub(crate) mod gather;
mod remap;
pub(crate) mod select;

use super::contract::{GatherKernel, PickKernel, RearrangeBackend};
use super::pick::by_transposing;
use crate::base::{Result, Scalar, Value};
use crate::device::cuda::kernels::rearrange as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Span, SpanMut};
use crate::matrix::{Lines, PatternAndValues, StoredMatrix};

impl RearrangeBackend for Cuda {
    fn gather_kernel<T: Value>(&self) -> &dyn GatherKernel<T, Self> {
        self
    }

    fn pick_kernel<T: Scalar>(&self) -> &dyn PickKernel<T, Self> {
        self
    }

    fn cast_values<T: Scalar, U: Scalar>(
        &self,
        from: Span<'_, T, Cuda>,
        to: SpanMut<'_, U, Cuda>,
    ) -> Result<()> {
        let (len, is_double) = (from.len().min(to.len()), size_of::<U::Real>() == 8);
        let arguments = (from, len, to, U::PARTS, is_double);
        // SAFETY: both arrays have that many values, and those of `to` have such parts.
        unsafe { self.launch(kernels::cast::<T>(), Shape::threads(len), arguments) }
    }
}

impl<T: Scalar> PickKernel<T, Cuda> for Cuda {
    fn pick(
        &self,
        a: StoredMatrix<'_, T, Cuda>,
        lines: [&Lines<'_>; 2],
    ) -> Result<PatternAndValues<T, Cuda>> {
        by_transposing(self, a, lines)
    }
}
