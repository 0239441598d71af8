//! Sparse × dense.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
pub(crate) mod cuda;
mod prepared;

use super::rearrange::contract::Keep;
use super::rearrange::resolve::{Resolver, check_descriptor};
use crate::base::{Error, Index, Result, Scalar, Value, check_shape};
use crate::device::SpanMut;
use crate::matrix::format::Format;
use crate::matrix::{Dense, DenseMut, DenseRef, Layout, Operand, Reading, SparseRef};
use contract::{Batch, Spmm, SpmmBackend};
pub(crate) use prepared::Prepared;
pub use prepared::PreparedSpmm;

/// How the dense operands of [`Backend::spmm_batched`](crate::Backend::spmm_batched) lie in one matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stacking {
    /// One below the other.
    Vertical,
    /// Side by side, as the heads of an attention layer are.
    Horizontal,
}

/// Whether there is anything to write, given the shapes of op(A), op(B) and C.
#[inline(always)]
fn check_shapes(a: (usize, usize), b: (usize, usize), c: (usize, usize)) -> Result<bool> {
    check_shape("op(B)", b, (a.1, b.1))?;
    check_shape("C", c, (a.0, b.1))?;
    Ok(c.0 != 0 && c.1 != 0)
}

/// Inlined, since copying its arguments would take as long as a tiny product.
#[inline(always)]
pub(crate) fn multiply<T: Value, B: SpmmBackend>(
    on: &B,
    alpha: B::Factor<T::Wide>,
    a: Operand<'_, T, B>,
    b: DenseRef<'_, T, B>,
    beta: B::Factor<T::Wide>,
    c: DenseMut<'_, T, B>,
) -> Result<()> {
    if a.reading != Reading::default() {
        return multiply_as_read(on, Spmm { alpha, a, b, beta, c });
    }
    if !check_shapes(a.shape(), b.shape(), c.shape())? {
        return Ok(());
    }
    on.spmm_kernels().spmm(Spmm { alpha, a: a.stored, b, beta, c })
}

/// For an A that has a transposition, a conjugation or a descriptor.
fn multiply_as_read<T: Value, B: SpmmBackend>(
    on: &B,
    call: Spmm<'_, T, B, Operand<'_, T, B>>,
) -> Result<()> {
    let a = call.a;
    check_descriptor(&a)?;
    if !check_shapes(a.shape(), call.b.shape(), call.c.shape())? {
        return Ok(());
    }
    let mut call = call.with(a.stored);
    if on.spmm_kernels().spmm_as_stored(&mut call, a.reading)? {
        return Ok(());
    }
    let resolver = Resolver::for_dense_result(on, &a, Keep::ForOneCall)?;
    let resolved = resolver.resolve(on, &a)?;
    on.spmm_kernels().spmm(call.with(resolved.stored()))
}

/// `whole` has A, and all the products' B and C.
pub(crate) fn multiply_batch<T: Value, B: SpmmBackend>(
    on: &B,
    whole: Spmm<'_, T, B>,
    values: DenseRef<'_, T, B>,
    stacking: Stacking,
) -> Result<()> {
    let (count, (rows, inner), width) =
        (values.shape().0, whole.a.geometry.shape, whole.c.shape().1);
    check_shape("`values`", values.shape(), (count, whole.a.pattern.nnz()))?;
    if !values.has_plain_rows() {
        return Err(Error::invalid(
            "the values of a batch must be row-major and not conjugated; copy them with `copy`",
        ));
    }
    let is_vertical = stacking == Stacking::Vertical;
    let cols = if is_vertical { width } else { width / count.max(1) };
    let step = |height: usize| if is_vertical { (height, 0) } else { (0, cols) };
    let stacked = |height: usize| {
        if is_vertical { (height.saturating_mul(count), cols) } else { (height, cols * count) }
    };
    check_shape("C", whole.c.shape(), stacked(rows))?;
    let is_shared = whole.b.shape() == (inner, cols);
    if !is_shared {
        check_shape("op(B)", whole.b.shape(), stacked(inner))?;
    }
    if whole.c.frame.is_empty() {
        return Ok(());
    }
    let b_step = if is_shared { (0, 0) } else { step(inner) };
    on.spmm_kernels().spmm_batch(whole, Batch { values, cols, b_step, c_step: step(rows) })
}

/// `C = A·B` is `Cᵀ = Bᵀ·Aᵀ`.
pub(crate) fn multiply_from_left<T: Value, I: Index, B: SpmmBackend, F: Format>(
    on: &B,
    alpha: B::Factor<T::Wide>,
    a: DenseRef<'_, T, B>,
    b: SparseRef<'_, T, I, B, F>,
    beta: B::Factor<T::Wide>,
    c: DenseMut<'_, T, B>,
) -> Result<()> {
    check_shape("op(B)", b.shape(), (a.shape().1, b.shape().1))?;
    check_shape("C", c.shape(), (a.shape().0, b.shape().1))?;
    multiply(on, alpha, b.transpose().operand, a.transpose(), beta, c.transpose())
}

pub(crate) fn row_scales<T: Scalar, B: SpmmBackend>(
    on: &B,
    a: Operand<'_, T, B>,
) -> Result<Dense<T, B>> {
    let resolver = Resolver::for_dense_result(on, &a, Keep::ForOneCall)?;
    let resolved = resolver.resolve(on, &a)?;
    column(on, a.shape().0, |to| on.row_scales_kernels().of_stored(resolved.stored(), to))
}

/// A column of so many rows, which `write` fills.
fn column<T: Scalar, B: SpmmBackend>(
    on: &B,
    rows: usize,
    write: impl FnOnce(SpanMut<'_, T, B>) -> Result<()>,
) -> Result<Dense<T, B>> {
    let mut column = Dense::zeros(on, (rows, 1), Layout::RowMajor)?;
    write(column.view_mut().span.take(rows)).map(|()| column)
}
