//! Between CSR and BSR.

use super::Backend;
use super::resolve::Resolver;
use crate::engine::Remap;
use crate::error::Result;
use crate::index::Index;
use crate::matrix::format::Format;
use crate::matrix::{Bsr, Csr, Direction, General, Geometry, Operand, Sparse};
use crate::scalar::Scalar;
use crate::storage::Array;

pub(super) fn to_bsr<T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: Operand<'_, T, B>,
    block_dim: usize,
    direction: Direction,
) -> Result<Bsr<T, I, B>> {
    let geometry = Geometry::blocked::<I>(a.shape(), block_dim, direction)?;
    let resolver = Resolver::new(on, &a)?;
    let a = resolver.resolve(on, &a)?;
    rearranged(on, a.general(), on.block_pattern(a.general().pattern, geometry)?, geometry)
}

pub(super) fn to_csr<T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: Operand<'_, T, B>,
) -> Result<Csr<T, I, B>> {
    Resolver::by_elements(on, &a)?.materialize(on, &a)
}

fn rearranged<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    a: General<'_, T, B>,
    Remap { pattern, sources }: Remap<B>,
    geometry: Geometry,
) -> Result<Sparse<T, I, B, F>> {
    let mut matrix = Sparse::<T, I, B, F>::zeros_on(on, pattern, geometry)?;
    on.numeric().gather(a.values, 1, Some(sources.view()), false, matrix.values.span_mut())?;
    Ok(matrix)
}
