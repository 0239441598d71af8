//! Between CSR, BSR, dense matrices and a caller's arrays.

pub(crate) mod contract;
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;

use super::dense;
use super::rearrange::contract::Keep;
use super::rearrange::resolve::{Resolver, rearranged};
use crate::base::{Error, Index, Result, Scalar, Width, check_length, check_shape};
use crate::device::{Array, IndexBuffer, Indices, IndicesMut, SpanMut};
use crate::matrix::{
    Bsr, Csr, Dense, DenseMut, DenseRef, Direction, Geometry, Operand, Pattern, validate,
};
use contract::ConvertBackend;

pub(crate) fn to_bsr<T: Scalar, I: Index, B: ConvertBackend>(
    on: &B,
    a: Operand<'_, T, B>,
    block_dim: usize,
    direction: Direction,
) -> Result<Bsr<T, I, B>> {
    let geometry = Geometry::blocked::<I>(a.shape(), block_dim, direction)?;
    let resolver = Resolver::new(on, &a)?;
    let a = resolver.resolve(on, &a)?;
    let blocks = on.block_pattern(a.stored().pattern, geometry)?;
    Ok(rearranged(on, a.stored().values, blocks, geometry)?.typed())
}

pub(crate) fn to_csr<T: Scalar, I: Index, B: ConvertBackend>(
    on: &B,
    a: Operand<'_, T, B>,
) -> Result<Csr<T, I, B>> {
    Resolver::by_elements(on, &a)?.materialize(on, &a)
}

pub(crate) fn to_dense<T: Scalar, B: ConvertBackend>(
    on: &B,
    a: Operand<'_, T, B>,
    mut c: DenseMut<'_, T, B>,
) -> Result<()> {
    check_shape("the dense matrix", c.shape(), a.shape())?;
    let resolver = Resolver::for_dense_result(on, &a, Keep::ForOneCall)?;
    let a = resolver.resolve(on, &a)?;
    dense::scale(on, T::zero(), c.view_mut())?;
    on.nonzero_kernels().place_entries(a.stored(), c)
}

/// The number of elements in each row that are not zero.
pub(crate) fn count_nonzeros<T: Scalar, I: Index, B: ConvertBackend>(
    on: &B,
    a: DenseRef<'_, T, B>,
) -> Result<IndexBuffer<B>> {
    validate::dimensions::<I>(a.shape())?;
    let mut counts = IndexBuffer::zeros(on, a.shape().0, I::Width::WIDE)?;
    on.nonzero_kernels().count_nonzeros(a, counts.view_mut()).map(|()| counts)
}

/// Those elements, if the `claimed` counts are right.
pub(crate) fn from_dense<T: Scalar, I: Index, B: ConvertBackend>(
    on: &B,
    a: DenseRef<'_, T, B>,
    claimed: Indices<'_, B>,
) -> Result<Csr<T, I, B>> {
    // Another thread's replay could change A between counting its elements and listing them.
    let mut copy = B::RECORDS.then(|| Dense::zeros(on, a.shape(), a.layout())).transpose()?;
    if let Some(copy) = &mut copy {
        dense::add(on, (T::one(), Some(a)), (T::zero(), None), copy.view_mut())?;
    }
    let a = copy.as_ref().map_or(a, Dense::view);
    let counts = count_nonzeros::<T, I, B>(on, a)?;
    if !on.same_indices(claimed, counts.view())? {
        return Err(Error::invalid("the rows' counts are not this matrix's; find them with `nnz`"));
    }
    let offsets = on.offsets(counts.view())?;
    let mut columns = IndexBuffer::zeros(on, offsets.total, I::Width::WIDE)?;
    let mut values = on.zeros(offsets.total)?;
    on.nonzero_kernels().list_nonzeros(
        a,
        offsets.buffer.view(),
        columns.view_mut(),
        values.span_mut(),
    )?;
    // SAFETY: each row's elements were counted, and then listed from left to right.
    let pattern = unsafe { Pattern::from_offsets(a.shape().1, offsets, columns) };
    Ok(Csr::from_parts(pattern, Geometry::scalar(a.shape()), values))
}

/// Writes a CSR operand's row offsets, columns and perhaps values.
pub(crate) fn to_arrays<T: Scalar, I: Index, B: ConvertBackend>(
    on: &B,
    a: Operand<'_, T, B>,
    [offsets, columns]: [IndicesMut<'_, B>; 2],
    values: Option<SpanMut<'_, T, B>>,
) -> Result<()> {
    let resolver = Resolver::for_dense_result(on, &a, Keep::ForOneCall)?;
    let pattern = resolver.pattern(&a);
    I::check_fits(pattern.nnz() + offsets.base)?;
    check_length("offsets of the result", offsets.len(), pattern.rows + 1)?;
    check_length("indices of the result", columns.len(), pattern.nnz())?;
    if let Some(values) = values {
        check_length("values of the result", values.len(), pattern.nnz())?;
        resolver.gather(on, &a, values)?;
    }
    on.copy_indices(pattern.offsets, offsets)?;
    on.copy_indices(pattern.columns, columns)
}
