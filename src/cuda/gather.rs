//! Copying values into a new order.

use super::Cuda;
use super::launch::{BLOCK, Coefficient, Shape, WARP};
use super::modules::Family;
use crate::error::Result;
use crate::matrix::{DenseMut, DenseRef};
use crate::scalar::{Scalar, Value};
use crate::storage::{Indices, Span, SpanMut};

/// Mirrors `cuda-kernels/gather.cu`.
const TILE: usize = 4 * BLOCK;

pub(super) fn gather<T: Value>(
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

/// `to ← from + β·to`, whatever the layouts, with any conjugation applied.
pub(super) fn copy_dense<T: Value>(
    cuda: &Cuda,
    from: DenseRef<'_, T, Cuda>,
    beta: Coefficient<T::Wide>,
    to: DenseMut<'_, T, Cuda>,
) -> Result<()> {
    let (rows, cols) = from.shape();
    assert_eq!(to.shape(), (rows, cols));
    // A square tile would be mostly empty in a narrow matrix.
    let width = cols.next_power_of_two().clamp(4, WARP);
    let shape = Shape::blocks(rows.div_ceil(TILE / width) * cols.div_ceil(width));
    let arguments = (from, from.conjugated, beta, to, rows, cols, width.ilog2());
    // SAFETY: both arrays have that shape, and there is a block for each tile of it.
    unsafe { cuda.launch(Family::Gather.typed::<T>(), c"copy_dense", shape, arguments) }
}

pub(super) fn to_double<T: Scalar>(
    cuda: &Cuda,
    from: Span<'_, T, Cuda>,
    to: SpanMut<'_, T::Double, Cuda>,
) -> Result<()> {
    let (module, parts) = (Family::Gather.typed::<T>(), from.len().min(to.len()) * T::PARTS);
    // SAFETY: both arrays have that many parts.
    unsafe { cuda.launch(module, c"to_double", Shape::threads(parts), (from, to, parts)) }
}

pub(super) fn round_double<T: Scalar>(
    cuda: &Cuda,
    from: Span<'_, T::Double, Cuda>,
    to: SpanMut<'_, T, Cuda>,
) -> Result<()> {
    let (module, parts) = (Family::Gather.typed::<T>(), from.len().min(to.len()) * T::PARTS);
    // SAFETY: both arrays have that many parts.
    unsafe { cuda.launch(module, c"round_double", Shape::threads(parts), (from, to, parts)) }
}
