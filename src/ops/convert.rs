//! Between CSR and BSR.

use super::Backend;
use super::resolve::{Resolver, rearranged};
use crate::error::Result;
use crate::index::Index;
use crate::matrix::{Bsr, Csr, Direction, Geometry, Operand};
use crate::scalar::Scalar;

pub(super) fn to_bsr<T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: Operand<'_, T, B>,
    block_dim: usize,
    direction: Direction,
) -> Result<Bsr<T, I, B>> {
    let geometry = Geometry::blocked::<I>(a.shape(), block_dim, direction)?;
    let resolver = Resolver::new(on, &a)?;
    let a = resolver.resolve(on, &a)?;
    rearranged(on, a.general().values, on.block_pattern(a.general().pattern, geometry)?, geometry)
}

pub(super) fn to_csr<T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: Operand<'_, T, B>,
) -> Result<Csr<T, I, B>> {
    Resolver::by_elements(on, &a)?.materialize(on, &a)
}
