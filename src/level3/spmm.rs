//! Products with dense matrices.

use super::{Coefficient, Handle, MatrixDescriptor, Operation};
use crate::error::Result;
use crate::index::Index;
use crate::matrix::{BsrRef, CsrRef, DenseMut, DenseRef};
use crate::ops::{Backend, spmm};
use crate::scalar::Scalar;

/// `C ← α·op(A)·B + β·C`.
///
/// # Errors
/// As for [`Backend::spmm`].
pub fn csrmm<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    op_a: Operation,
    alpha: impl Into<Coefficient<'a, T, B>>,
    descriptor: MatrixDescriptor,
    a: impl Into<CsrRef<'a, T, I, B>>,
    b: impl Into<DenseRef<'a, T, B>>,
    beta: impl Into<Coefficient<'a, T, B>>,
    c: impl Into<DenseMut<'a, T, B>>,
) -> Result<()> {
    csrmm2(handle, op_a, Operation::NonTranspose, alpha, descriptor, a, b, beta, c)
}

/// `C ← α·op(A)·op(B) + β·C`.
///
/// # Errors
/// As for [`Backend::spmm`].
pub fn csrmm2<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    op_a: Operation,
    op_b: Operation,
    alpha: impl Into<Coefficient<'a, T, B>>,
    descriptor: MatrixDescriptor,
    a: impl Into<CsrRef<'a, T, I, B>>,
    b: impl Into<DenseRef<'a, T, B>>,
    beta: impl Into<Coefficient<'a, T, B>>,
    c: impl Into<DenseMut<'a, T, B>>,
) -> Result<()> {
    let a = op_a.on_described(descriptor.for_product(), a.into())?;
    let (alpha, beta) = (handle.factor(alpha)?, handle.factor(beta)?);
    spmm::multiply(&handle.0, alpha, a.operand, op_b.on_dense(b.into()), beta, c.into())
}

/// `C ← α·op(A)·op(B) + β·C` for BSR.
///
/// # Errors
/// As for [`Backend::spmm`].
pub fn bsrmm<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    op_a: Operation,
    op_b: Operation,
    alpha: impl Into<Coefficient<'a, T, B>>,
    descriptor: MatrixDescriptor,
    a: impl Into<BsrRef<'a, T, I, B>>,
    b: impl Into<DenseRef<'a, T, B>>,
    beta: impl Into<Coefficient<'a, T, B>>,
    c: impl Into<DenseMut<'a, T, B>>,
) -> Result<()> {
    let a = op_a.on_described(descriptor.for_product(), a.into())?;
    let (alpha, beta) = (handle.factor(alpha)?, handle.factor(beta)?);
    spmm::multiply(&handle.0, alpha, a.operand, op_b.on_dense(b.into()), beta, c.into())
}

/// `C ← α·A·B + β·C` for a dense A. B is usually CSC: [`CsrRef::from_csc`], or the transpose of
/// any CSR view.
///
/// # Errors
/// As for [`Backend::dense_spmm`].
pub fn gemmi<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    alpha: impl Into<Coefficient<'a, T, B>>,
    a: impl Into<DenseRef<'a, T, B>>,
    b: impl Into<CsrRef<'a, T, I, B>>,
    beta: impl Into<Coefficient<'a, T, B>>,
    c: impl Into<DenseMut<'a, T, B>>,
) -> Result<()> {
    let (alpha, beta) = (handle.factor(alpha)?, handle.factor(beta)?);
    spmm::multiply_from_left(&handle.0, alpha, a.into(), b.into(), beta, c.into())
}
