//! Between a dense matrix and its elements that are not zero.

use super::Cuda;
use super::launch::{Shape, WARP};
use super::modules::Family;
use crate::error::Result;
use crate::matrix::{DenseMut, DenseRef, General};
use crate::scalar::Scalar;
use crate::storage::{Indices, IndicesMut, SpanMut};

pub(super) fn count<T: Scalar>(
    cuda: &Cuda,
    a: DenseRef<'_, T, Cuda>,
    counts: IndicesMut<'_, Cuda>,
) -> Result<()> {
    let (module, shape) = (Family::Nonzeros.typed::<T>(), Shape::threads(a.shape().0 * WARP));
    // SAFETY: there is a count for each row.
    unsafe { cuda.launch(module, c"count_nonzeros", shape, (a, a.shape(), counts)) }
}

pub(super) fn list<T: Scalar>(
    cuda: &Cuda,
    a: DenseRef<'_, T, Cuda>,
    offsets: Indices<'_, Cuda>,
    columns: IndicesMut<'_, Cuda>,
    values: SpanMut<'_, T, Cuda>,
) -> Result<()> {
    let (module, shape) = (Family::Nonzeros.typed::<T>(), Shape::threads(a.shape().0 * WARP));
    let arguments = (a, a.shape(), a.conjugated, offsets, columns, values);
    // SAFETY: the offsets were counted from the same elements.
    unsafe { cuda.launch(module, c"list_nonzeros", shape, arguments) }
}

pub(super) fn place<T: Scalar>(
    cuda: &Cuda,
    General { pattern, values, .. }: General<'_, T, Cuda>,
    c: DenseMut<'_, T, Cuda>,
) -> Result<()> {
    let (module, shape) = (Family::Nonzeros.typed::<T>(), Shape::entries(pattern.nnz()));
    let arguments = (pattern.offsets, pattern.columns, pattern.rows, pattern.nnz(), values, c);
    // SAFETY: `ops` checked that C has A's shape.
    unsafe { cuda.launch(module, c"place_entries", shape, arguments) }
}
