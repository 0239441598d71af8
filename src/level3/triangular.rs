//! Triangular solves. As in cuSPARSE, a zero pivot is no error: X gets infinities and NaNs, and
//! the `_zero_pivot` routines tell of it.

use std::fmt;
use std::marker::PhantomData;

use super::{Algorithm, Handle, MatrixDescriptor, Operation, Policy, SliceMut};
use crate::cpu::Cpu;
use crate::engine::Order;
use crate::error::{Error, Pivot, Result};
use crate::index::Index;
use crate::matrix::format::{Blocks, Format, Rows};
use crate::matrix::{BsrRef, CsrRef, DenseMut, DenseRef, SparseRef};
use crate::ops::triangular::Sides;
use crate::ops::{Backend, TriangularInfo};
use crate::scalar::Scalar;

const COLUMNS_PER_BLOCKED_PASS: usize = 32;

/// The analysis for [`csrsm_solve`].
pub type SolveAnalysisInfo<B = Cpu> = TriangularInfo<B>;

/// The analysis for [`csrsm2_solve`], with the last zero pivot found.
pub type Csrsm2Info<B = Cpu> = Sm2Info<B, Rows>;

/// The analysis for [`bsrsm2_solve`], with the last zero pivot found.
pub type Bsrsm2Info<B = Cpu> = Sm2Info<B, Blocks>;

/// What [`Csrsm2Info`] and [`Bsrsm2Info`] name.
pub struct Sm2Info<B: Backend, F> {
    analysis: TriangularInfo<B>,
    policy: Policy,
    zero_pivot: Option<usize>,
    format: PhantomData<fn() -> F>,
}

/// Analyses op(A) for [`csrsm_solve`].
///
/// # Errors
/// If A is not square, or is declared symmetric or Hermitian.
pub fn csrsm_analysis<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    op_a: Operation,
    descriptor: MatrixDescriptor,
    a: impl Into<CsrRef<'a, T, I, B>>,
) -> Result<SolveAnalysisInfo<B>> {
    handle.0.analyze_triangular(op_a.on_described(descriptor.for_solve()?, a.into())?)
}

/// Solves `op(A)·X = α·B`.
///
/// # Errors
/// If op(A) does not match `info`, or the shapes do not fit.
pub fn csrsm_solve<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    op_a: Operation,
    alpha: T,
    descriptor: MatrixDescriptor,
    a: impl Into<CsrRef<'a, T, I, B>>,
    info: &SolveAnalysisInfo<B>,
    b: impl Into<DenseRef<'a, T, B>>,
    x: impl Into<DenseMut<'a, T, B>>,
) -> Result<()> {
    let a = op_a.on_described(descriptor.for_solve()?, a.into())?;
    info.solve_despite_pivots(&handle.0, a.operand, Sides { alpha, b: Some(b.into()), x: x.into() })
}

/// The bytes of the buffer that [`csrsm2_solve`] needs, to hold A's values in solving order.
///
/// # Errors
/// If that many cannot be allocated.
pub fn csrsm2_buffer_size_ext<'a, T: Scalar, I: Index, B: Backend>(
    _handle: &Handle<B>,
    a: impl Into<CsrRef<'a, T, I, B>>,
) -> Result<usize> {
    buffer_size(a.into())
}

/// Analyses op(A) for [`csrsm2_solve`], with any number of right-hand sides.
///
/// # Errors
/// If A is not square, or is declared symmetric or Hermitian.
pub fn csrsm2_analysis<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    op_a: Operation,
    descriptor: MatrixDescriptor,
    a: impl Into<CsrRef<'a, T, I, B>>,
    policy: Policy,
) -> Result<Csrsm2Info<B>> {
    Sm2Info::new(&handle.0, op_a.on_described(descriptor.for_solve()?, a.into())?, policy)
}

/// Solves `op(A)·op(X) = α·op(B)`, where X overwrites B. Waits for the device to find the pivots.
///
/// # Errors
/// If op(A) does not match `info`, the shapes do not fit, the buffer is too small, or the policy
/// asks for levels that the analysis did not find.
pub fn csrsm2_solve<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    algorithm: Algorithm,
    op_a: Operation,
    op_b: Operation,
    alpha: T,
    descriptor: MatrixDescriptor,
    a: impl Into<CsrRef<'a, T, I, B>>,
    b: impl Into<DenseMut<'a, T, B>>,
    info: &mut Csrsm2Info<B>,
    policy: Policy,
    buffer: impl Into<SliceMut<'a, u8, B>>,
) -> Result<()> {
    let a = op_a.on_described(descriptor.for_solve()?, a.into())?;
    let pass = if algorithm == Algorithm::Blocked { COLUMNS_PER_BLOCKED_PASS } else { usize::MAX };
    info.solve(
        &handle.0,
        a,
        op_b,
        Sides { alpha, b: None, x: b.into() },
        (policy, pass),
        buffer.into(),
    )
}

/// The lowest row, in A's base, with no diagonal entry; after a solve, also with a zero one.
pub fn csrsm2_zero_pivot<B: Backend>(_handle: &Handle<B>, info: &Csrsm2Info<B>) -> Option<usize> {
    info.zero_pivot
}

/// The bytes of the buffer that [`bsrsm2_solve`] needs, to hold A's values in solving order.
///
/// # Errors
/// If that many cannot be allocated.
pub fn bsrsm2_buffer_size<'a, T: Scalar, I: Index, B: Backend>(
    _handle: &Handle<B>,
    a: impl Into<BsrRef<'a, T, I, B>>,
) -> Result<usize> {
    buffer_size(a.into())
}

/// Analyses op(A) for [`bsrsm2_solve`]. The triangle is one of elements, not of blocks.
///
/// # Errors
/// If A is not square, or is declared symmetric or Hermitian.
pub fn bsrsm2_analysis<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    op_a: Operation,
    descriptor: MatrixDescriptor,
    a: impl Into<BsrRef<'a, T, I, B>>,
    policy: Policy,
) -> Result<Bsrsm2Info<B>> {
    Sm2Info::new(&handle.0, op_a.on_described(descriptor.for_solve()?, a.into())?, policy)
}

/// Solves `op(A)·op(X) = α·op(B)`; with no `b`, in place. Waits for the device to find the pivots.
///
/// # Errors
/// As for [`csrsm2_solve`].
pub fn bsrsm2_solve<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    op_a: Operation,
    op_xy: Operation,
    alpha: T,
    descriptor: MatrixDescriptor,
    a: impl Into<BsrRef<'a, T, I, B>>,
    info: &mut Bsrsm2Info<B>,
    b: Option<DenseRef<'a, T, B>>,
    x: impl Into<DenseMut<'a, T, B>>,
    policy: Policy,
    buffer: impl Into<SliceMut<'a, u8, B>>,
) -> Result<()> {
    let a = op_a.on_described(descriptor.for_solve()?, a.into())?;
    info.solve(
        &handle.0,
        a,
        op_xy,
        Sides { alpha, b, x: x.into() },
        (policy, usize::MAX),
        buffer.into(),
    )
}

/// The lowest block row, in A's base, with no diagonal block; after a solve, also with a zero on
/// that block's diagonal.
pub fn bsrsm2_zero_pivot<B: Backend>(_handle: &Handle<B>, info: &Bsrsm2Info<B>) -> Option<usize> {
    info.zero_pivot
}

/// A triangle has at most all entries, and a diagonal one for each row. One value more allows for
/// any alignment.
fn buffer_size<T: Scalar, I: Index, B: Backend, F: Format>(
    a: SparseRef<'_, T, I, B, F>,
) -> Result<usize> {
    let stored = a.operand.stored;
    Ok((stored.geometry.value_count::<T>(a.nnz() + stored.pattern.rows)? + 1) * size_of::<T>())
}

impl<B: Backend, F: Format> Sm2Info<B, F> {
    fn new<T: Scalar, I: Index>(
        on: &B,
        a: SparseRef<'_, T, I, B, F>,
        policy: Policy,
    ) -> Result<Self> {
        let order = if policy == Policy::UseLevel { Order::ByLevel } else { Order::Natural };
        let analysis = TriangularInfo::new(on, a.operand, order)?;
        Ok(Self {
            zero_pivot: position(a, analysis.structural_pivot()),
            analysis,
            policy,
            format: PhantomData,
        })
    }

    fn solve<T: Scalar, I: Index>(
        &mut self,
        on: &B,
        mut a: SparseRef<'_, T, I, B, F>,
        op: Operation,
        mut sides: Sides<'_, T, B>,
        (policy, columns_per_pass): (Policy, usize),
        SliceMut(buffer): SliceMut<'_, u8, B>,
    ) -> Result<()> {
        if (self.policy, policy) == (Policy::NoLevel, Policy::UseLevel) {
            return Err(Error::invalid(
                "the analysis found no levels; run it with `Policy::UseLevel`",
            ));
        }
        let (lent, needed) = (buffer.len(), buffer_size(a)?);
        if lent < needed {
            return Err(Error::invalid(format!(
                "the buffer has {lent} bytes, but {needed} are needed"
            )));
        }
        if op != Operation::NonTranspose {
            sides = Sides { b: sides.b.map(DenseRef::transpose), x: sides.x.transpose(), ..sides };
        }
        // A·Xᴴ = α·Bᴴ is the conjugate of Ā·Xᵀ = ᾱ·Bᵀ.
        if op == Operation::ConjugateTranspose {
            (a, sides.alpha) = (a.adjoint().transpose(), sides.alpha.conjugate());
        }
        let pivot = self.analysis.zero_pivot(on, &a.operand)?;
        self.analysis.solve_in(on, a.operand, sides, buffer.align_to(), columns_per_pass)?;
        self.zero_pivot = position(a, pivot);
        Ok(())
    }
}

fn position<T: Scalar, I: Index, B: Backend, F: Format>(
    a: SparseRef<'_, T, I, B, F>,
    pivot: Option<Pivot>,
) -> Option<usize> {
    let stored = a.operand.stored;
    Some(pivot?.row / stored.geometry.block_dim + stored.pattern.columns.base)
}

impl<B: Backend, F> fmt::Debug for Sm2Info<B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sm2Info")
            .field("policy", &self.policy)
            .field("zero_pivot", &self.zero_pivot)
            .finish_non_exhaustive()
    }
}
