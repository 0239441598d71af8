//! Copying values into a new order.

use super::Cuda;
use super::launch::{Shape, WARP};
use super::memory::Buffer;
use super::modules::Family;
use crate::error::Result;
use crate::matrix::DenseRef;
use crate::scalar::Scalar;
use crate::storage::{Indices, Span, SpanMut};

pub(super) fn gather<T: Scalar>(
    cuda: &Cuda,
    from: Span<'_, T, Cuda>,
    block_len: usize,
    sources: Option<Indices<'_, Cuda>>,
    conjugate: bool,
    to: SpanMut<'_, T, Cuda>,
) -> Result<()> {
    let len = to.len();
    let arguments = (from, block_len, from.len() / block_len, sources, conjugate, to, len);
    // SAFETY: there is a source for each value, and the sources are codes for this matrix.
    unsafe { cuda.launch(Family::Gather.typed::<T>(), c"gather", Shape::threads(len), arguments) }
}

/// A row-major copy without padding, with any conjugation applied.
pub(super) fn pack_rows<T: Scalar>(cuda: &Cuda, from: DenseRef<'_, T, Cuda>) -> Result<Buffer<T>> {
    let (rows, cols) = from.shape();
    let mut packed = cuda.allocate(rows * cols)?;
    let shape = Shape::blocks(rows.div_ceil(WARP) * cols.div_ceil(WARP));
    let arguments = (from, from.conjugated, &mut packed, rows, cols);
    // SAFETY: both arrays have that shape, and there is a block for each tile of it.
    unsafe { cuda.launch(Family::Gather.typed::<T>(), c"pack_rows", shape, arguments)? };
    Ok(packed)
}
