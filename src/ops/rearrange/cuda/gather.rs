//! Copying values into a new order.

use crate::base::{Result, Value};
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::rearrange as kernels;
use crate::device::cuda::kernels::rearrange::COPY_TILE_LOG2;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Indices, Span, SpanMut};
use crate::matrix::{DenseMut, DenseRef};
use crate::ops::rearrange::contract::GatherKernel;

impl<T: Value> GatherKernel<T, Cuda> for Cuda {
    fn gather(
        &self,
        from: Span<'_, T, Cuda>,
        block_len: usize,
        sources: Option<Indices<'_, Cuda>>,
        conjugate: bool,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        let len = to.len();
        let arguments = (from, block_len, from.len() / block_len, sources, conjugate, to, len);
        // SAFETY: there is a source for each value, and the sources are codes for this matrix.
        unsafe { self.launch(kernels::gather::<T>(), Shape::threads(len), arguments) }
    }
}

/// `to ← from + β·to`, whatever the layouts, with any conjugation applied.
pub(crate) fn copy_dense<T: Value>(
    cuda: &Cuda,
    from: DenseRef<'_, T, Cuda>,
    beta: Coefficient<T::Wide>,
    to: DenseMut<'_, T, Cuda>,
) -> Result<()> {
    let (rows, cols) = from.shape();
    assert_eq!(to.shape(), (rows, cols));
    // A square tile would be mostly empty in a narrow matrix.
    let width = cols.next_power_of_two().clamp(4, WARP);
    let shape = Shape::blocks(rows.div_ceil((1 << COPY_TILE_LOG2) / width) * cols.div_ceil(width));
    let arguments = (from, from.conjugated, beta, to, rows, cols, width.ilog2());
    // SAFETY: both arrays have that shape, and there is a block for each tile of it.
    unsafe { cuda.launch(kernels::copy_dense::<T>(), shape, arguments) }
}
