//! A matrix that is repacked once, to be multiplied many times.

use std::fmt;
use std::marker::PhantomData;

use super::contract::{Spmm, SpmmBackend};
use super::{check_shapes, column};
use crate::base::{Index, Result, Scalar, Value};
use crate::device::Cpu;
use crate::matrix::format::{Format, Rows};
use crate::matrix::{Dense, DenseMut, DenseRef, Operand, SparseRef};
use crate::ops::rearrange::contract::Keep;
use crate::ops::rearrange::resolve::{Analysed, Resolver};

/// A copy of op(A), repacked for [`Backend::spmm_prepared`](crate::Backend::spmm_prepared).
///
/// On the CPU, the first product with one column, with a few, or with many may add forms of the matrix
/// that suit such products. That call takes longer and allocates. Each form takes up to a value and 8 bytes
/// for each entry, or a few times that for one column and a small matrix.
pub struct PreparedSpmm<T: Value, I = i32, B: SpmmBackend = Cpu, F = Rows> {
    pub(crate) untyped: Prepared<T, B>,
    types: PhantomData<fn() -> (I, F)>,
}

/// A [`PreparedSpmm`] without its index type and format, so that its code is compiled once.
pub(crate) struct Prepared<T: Value, B: SpmmBackend> {
    source: Analysed<B>,
    /// Of op(A).
    pub shape: (usize, usize),
    pub repacked: B::Repacked<T>,
}

impl<T: Value, I: Index, B: SpmmBackend, F: Format> PreparedSpmm<T, I, B, F> {
    pub(crate) fn new(on: &B, a: Operand<'_, T, B>) -> Result<Self> {
        Ok(Self { untyped: Prepared::new(on, a)?, types: PhantomData })
    }

    /// The numbers of rows and columns of op(A).
    pub fn shape(&self) -> (usize, usize) {
        self.untyped.shape
    }

    /// Takes new values from `a`, in the memory that it has.
    ///
    /// # Errors
    /// If `a` differs from the prepared matrix in more than its values.
    pub fn update<'a>(&mut self, on: &B, a: impl Into<SparseRef<'a, T, I, B, F>>) -> Result<()> {
        self.untyped.update(on, a.into().operand)
    }
}

impl<T: Scalar, I: Index, B: SpmmBackend, F: Format> PreparedSpmm<T, I, B, F> {
    /// The largest magnitude in each row, as [`Structure::row_scales`](crate::Structure::row_scales)
    /// gives it.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn row_scales(&self, on: &B) -> Result<Dense<T, B>> {
        column(on, self.shape().0, |to| {
            on.row_scales_kernels().of_repacked(&self.untyped.repacked, to)
        })
    }
}

impl<T: Value, B: SpmmBackend> Prepared<T, B> {
    fn new(on: &B, a: Operand<'_, T, B>) -> Result<Self> {
        let source =
            Analysed::resolved_by(Resolver::for_dense_result(on, &a, Keep::ForLater)?, on, &a)?;
        let resolved = source.resolve(on, "A", &a)?;
        // The analysis owns its pattern, so the backend can share that and need not copy A's.
        let repacked = on.repacked_kernels().repack(resolved.stored())?;
        drop(resolved);
        Ok(Self { source, shape: a.shape(), repacked })
    }

    fn update(&mut self, on: &B, a: Operand<'_, T, B>) -> Result<()> {
        let resolved = self.source.resolve(on, "A", &a)?;
        on.repacked_kernels().refill(resolved.stored().values, &mut self.repacked)
    }

    #[inline]
    pub fn multiply(
        &self,
        on: &B,
        alpha: T::Wide,
        b: DenseRef<'_, T, B>,
        beta: T::Wide,
        c: DenseMut<'_, T, B>,
    ) -> Result<()> {
        self.multiply_with_factors(on, alpha.into(), b, beta.into(), c)
    }

    #[inline]
    pub fn multiply_with_factors(
        &self,
        on: &B,
        alpha: B::Factor<T::Wide>,
        b: DenseRef<'_, T, B>,
        beta: B::Factor<T::Wide>,
        c: DenseMut<'_, T, B>,
    ) -> Result<()> {
        if !check_shapes(self.shape, b.shape(), c.shape())? {
            return Ok(());
        }
        on.repacked_kernels().spmm_repacked(Spmm { alpha, a: &self.repacked, b, beta, c })
    }
}

impl<T: Value, I: Index, B: SpmmBackend, F: Format> fmt::Debug for PreparedSpmm<T, I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedSpmm")
            .field("shape", &self.shape())
            .field("nnz", &self.untyped.source.pattern().nnz())
            .finish_non_exhaustive()
    }
}
