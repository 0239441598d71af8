//! The checked arguments of each operation.

use super::{Schedule, SourceCodes};
use crate::descriptor::{Diagonal, Triangle};
use crate::error::Result;
use crate::matrix::{DenseMut, DenseRef, General, Geometry, PatternRef};
use crate::ops::Backend;
use crate::scalar::Value;
use crate::storage::{Span, SpanMut, Storage};

/// `C ← α·A·B + β·C`, where C is not empty. A zero coefficient leaves its term unread.
pub(crate) struct Spmm<'a, T: Value, B: Backend> {
    pub alpha: B::Factor<T::Wide>,
    pub a: General<'a, T, B>,
    pub b: DenseRef<'a, T, B>,
    pub beta: B::Factor<T::Wide>,
    pub c: DenseMut<'a, T, B>,
}

/// Products over one CSR pattern, whose dense operands are parts of those of an [`Spmm`].
pub(crate) struct Batch<'a, T, B: Backend> {
    /// A contiguous row of A's values for each product.
    pub values: DenseRef<'a, T, B>,
    /// Of one product.
    pub cols: usize,
    /// The rows and columns from the corner of one product's operand to the next's.
    pub b_step: (usize, usize),
    pub c_step: (usize, usize),
}

/// `C ← α·A·Bᵀ + β·C` on the entries of a CSR matrix C. A zero coefficient leaves its term unread.
pub(crate) struct Sampled<'a, T: Value, B: Backend> {
    pub alpha: T::Wide,
    pub a: DenseRef<'a, T, B>,
    pub b: DenseRef<'a, T, B>,
    pub beta: T::Wide,
    pub c: Target<'a, T, B>,
}

/// Gaussian elimination on `A + shift·I` that drops whatever falls outside A's pattern.
///
/// A row that has no usable pivot spoils the rows after it, and leaves a zero or no diagonal entry.
pub(crate) struct Elimination<'a, T, B: Backend> {
    /// CSR, square and zero-based.
    pub a: General<'a, T, B>,
    /// Of A's lower triangle, made for factors.
    pub schedule: &'a Schedule<B>,
    pub shift: T,
    /// Whether A is the lower triangle of a Hermitian matrix, and U is Lᴴ.
    pub is_cholesky: bool,
    /// L, and U if it is another, on A's pattern.
    pub factors: SpanMut<'a, T, B>,
}

/// `α·A + β·B`.
pub(crate) struct Sum<'a, T: Copy, B: Storage> {
    pub alpha: B::Factor<T>,
    pub a: General<'a, T, B>,
    pub beta: B::Factor<T>,
    pub b: General<'a, T, B>,
}

/// `α·A·B`, plus `β·D` if there is an addend.
pub(crate) struct Product<'a, T: Copy, B: Storage> {
    pub alpha: B::Factor<T>,
    pub a: General<'a, T, B>,
    pub b: General<'a, T, B>,
    pub addend: Option<(B::Factor<T>, General<'a, T, B>)>,
}

/// The patterns of `A·B + D`.
pub(crate) struct Terms<'a, B: Storage> {
    pub a: PatternRef<'a, B>,
    pub b: PatternRef<'a, B>,
    pub d: Option<PatternRef<'a, B>>,
}

/// A sparse result whose pattern is known, and whose values are to be overwritten.
pub(crate) struct Target<'a, T, B: Storage> {
    pub pattern: PatternRef<'a, B>,
    pub geometry: Geometry,
    pub values: SpanMut<'a, T, B>,
}

/// `A·X = α·B`, where X is not empty. Zero α makes X zero, and leaves A and B unread.
pub(crate) struct Solve<'a, T: Copy, B: Backend> {
    pub alpha: B::Factor<T>,
    pub schedule: &'a Schedule<B>,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
    pub geometry: Geometry,
    /// The stored matrix's codes, in which the schedule names its sources.
    pub codes: SourceCodes,
    /// One block for each of the schedule's entries.
    pub values: Span<'a, T, B>,
    /// `None` if B is what X holds now.
    pub b: Option<DenseRef<'a, T, B>>,
    pub x: DenseMut<'a, T, B>,
}

impl<'a, T: Value, B: Backend> Batch<'a, T, B> {
    pub fn len(&self) -> usize {
        self.values.shape().0
    }

    /// One of the products of `whole`.
    pub fn item<'w>(&self, whole: &'w mut Spmm<'_, T, B>, number: usize) -> Result<Spmm<'w, T, B>>
    where
        'a: 'w,
    {
        let Spmm { alpha, a, b, beta, .. } = *whole;
        let (rows, inner) = a.geometry.shape;
        let corner = |step: (usize, usize)| (number * step.0, number * step.1);
        let values = self.values.submatrix((number, 0), (1, a.pattern.nnz()))?;
        Ok(Spmm {
            alpha,
            a: General { values: values.span.take(a.pattern.nnz()), ..a },
            b: b.submatrix(corner(self.b_step), (inner, self.cols))?,
            beta,
            c: whole.c.view_mut().submatrix(corner(self.c_step), (rows, self.cols))?,
        })
    }
}

impl<'a, T: Copy, B: Storage> Product<'a, T, B> {
    pub fn terms(&self) -> Terms<'a, B> {
        Terms { a: self.a.pattern, b: self.b.pattern, d: self.addend.map(|(_, d)| d.pattern) }
    }
}

impl<T: Copy, B: Storage> Copy for Sum<'_, T, B> {}

impl<T: Copy, B: Storage> Clone for Sum<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy, B: Storage> Copy for Product<'_, T, B> {}

impl<T: Copy, B: Storage> Clone for Product<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Storage> Copy for Terms<'_, B> {}

impl<B: Storage> Clone for Terms<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}
