//! Sparse × dense.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
pub(crate) mod cuda;

use std::fmt;
use std::marker::PhantomData;

use super::rearrange::contract::Keep;
use super::rearrange::resolve::{Analysed, Resolver, check_descriptor};
use crate::base::{Error, Index, Result, Scalar, Value, check_shape};
use crate::device::{Array, Cpu};
use crate::matrix::format::{Format, Rows};
use crate::matrix::{
    Dense, DenseMut, DenseRef, Geometry, Layout, Operand, Reading, SparseRef, StoredMatrix,
};
use contract::{Batch, Spmm, SpmmBackend};

/// A copy of op(A), arranged for [`Backend::spmm_prepared`](crate::Backend::spmm_prepared).
pub struct PreparedSpmm<T: Value, I = i32, B: SpmmBackend = Cpu, F = Rows> {
    pub(crate) arranged: Arranged<T, B>,
    types: PhantomData<fn() -> (I, F)>,
}

/// A [`PreparedSpmm`] without its index type and format, so that its code is compiled once.
pub(crate) struct Arranged<T: Value, B: SpmmBackend> {
    source: Analysed<B>,
    /// op(A)'s.
    geometry: Geometry,
    plan: B::SpmmPlan,
    values: B::Buffer<T>,
}

/// How the dense operands of [`Backend::spmm_batched`](crate::Backend::spmm_batched) lie in one matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stacking {
    /// One below the other.
    Vertical,
    /// Side by side, as the heads of an attention layer are.
    Horizontal,
}

impl<T: Value, I: Index, B: SpmmBackend, F: Format> PreparedSpmm<T, I, B, F> {
    pub(crate) fn new(on: &B, a: Operand<'_, T, B>) -> Result<Self> {
        Ok(Self { arranged: Arranged::new(on, a)?, types: PhantomData })
    }

    /// The numbers of rows and columns of op(A).
    pub fn shape(&self) -> (usize, usize) {
        self.arranged.geometry.shape
    }

    /// Takes new values from `a`, without allocating once the handle is warm.
    ///
    /// # Errors
    /// If `a` differs from the prepared matrix in more than its values.
    pub fn update<'a>(&mut self, on: &B, a: impl Into<SparseRef<'a, T, I, B, F>>) -> Result<()> {
        self.arranged.take_values(on, a.into().operand)
    }
}

impl<T: Scalar, I: Index, B: SpmmBackend, F: Format> PreparedSpmm<T, I, B, F> {
    /// The largest magnitude in each row, as [`Structure::row_scales`](crate::Structure::row_scales)
    /// gives it.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn row_scales(&self, on: &B) -> Result<Dense<T, B>> {
        self.arranged.row_scales(on)
    }
}

impl<T: Value, B: SpmmBackend> Arranged<T, B> {
    fn new(on: &B, a: Operand<'_, T, B>) -> Result<Self> {
        let source =
            Analysed::resolved_by(Resolver::for_dense_result(on, &a, Keep::ForLater)?, on, &a)?;
        let (pattern, geometry) = (source.pattern(), source.resolver.geometry(&a));
        let plan = on.plan_spmm(pattern, geometry)?;
        let values = on.zeros(geometry.value_count::<T>(pattern.nnz())?)?;
        let mut arranged = Self { source, geometry, plan, values };
        arranged.take_values(on, a)?;
        Ok(arranged)
    }

    fn take_values(&mut self, on: &B, a: Operand<'_, T, B>) -> Result<()> {
        let resolved = self.source.resolve(on, "A", &a)?;
        on.spmm_kernels().arrange(&self.plan, resolved.stored(), self.values.span_mut())
    }

    fn stored(&self) -> StoredMatrix<'_, T, B> {
        let (pattern, values) = (self.source.pattern(), self.values.span());
        StoredMatrix { pattern, geometry: self.geometry, values }
    }

    pub(crate) fn multiply(
        &self,
        on: &B,
        alpha: T::Wide,
        b: DenseRef<'_, T, B>,
        beta: T::Wide,
        c: DenseMut<'_, T, B>,
    ) -> Result<()> {
        let a = Operand { stored: self.stored(), reading: Reading::default() };
        let call = checked(alpha.into(), a, b, beta.into(), c)?;
        call.map_or(Ok(()), |call| on.spmm_kernels().spmm(call, Some(&self.plan)))
    }
}

impl<T: Scalar, B: SpmmBackend> Arranged<T, B> {
    pub(crate) fn row_scales(&self, on: &B) -> Result<Dense<T, B>> {
        row_scales(on, self.stored(), Some(&self.plan))
    }
}

/// The call on A as stored, or `None` if C is empty.
fn checked<'a, T: Value, B: SpmmBackend>(
    alpha: B::Factor<T::Wide>,
    a: Operand<'a, T, B>,
    b: DenseRef<'a, T, B>,
    beta: B::Factor<T::Wide>,
    c: DenseMut<'a, T, B>,
) -> Result<Option<Spmm<'a, T, B>>> {
    let (rows, inner) = a.shape();
    check_descriptor(&a)?;
    check_shape("op(B)", b.shape(), (inner, b.shape().1))?;
    check_shape("C", c.shape(), (rows, b.shape().1))?;
    Ok((!c.frame.is_empty()).then_some(Spmm { alpha, a: a.stored, b, beta, c }))
}

pub(crate) fn multiply<T: Value, B: SpmmBackend>(
    on: &B,
    alpha: B::Factor<T::Wide>,
    a: Operand<'_, T, B>,
    b: DenseRef<'_, T, B>,
    beta: B::Factor<T::Wide>,
    c: DenseMut<'_, T, B>,
) -> Result<()> {
    let Some(mut call) = checked(alpha, a, b, beta, c)? else { return Ok(()) };
    if a.reading != Reading::default() && on.spmm_kernels().spmm_as_stored(&mut call, a.reading)? {
        return Ok(());
    }
    let resolver = Resolver::for_dense_result(on, &a, Keep::ForOneCall)?;
    let resolved = resolver.resolve(on, &a)?;
    let a: StoredMatrix<'_, T, B> = resolved.stored();
    on.spmm_kernels().spmm(Spmm { a, ..call }, None)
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

impl<T: Value, I: Index, B: SpmmBackend, F: Format> fmt::Debug for PreparedSpmm<T, I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedSpmm")
            .field("shape", &self.arranged.geometry.shape)
            .field("nnz", &self.arranged.source.pattern().nnz())
            .finish_non_exhaustive()
    }
}

/// With a plan, A's values are arranged by it.
pub(crate) fn row_scales<T: Scalar, B: SpmmBackend>(
    on: &B,
    a: StoredMatrix<'_, T, B>,
    plan: Option<&B::SpmmPlan>,
) -> Result<Dense<T, B>> {
    let rows = a.geometry.shape.0;
    let mut scales = Dense::zeros(on, (rows, 1), Layout::RowMajor)?;
    on.row_scales_kernel().row_scales(a, plan, scales.view_mut().span.take(rows))?;
    Ok(scales)
}
