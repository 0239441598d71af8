//! Vectors and operators, as the solvers see them.

use crate::error::Result;
use crate::index::Index;
use crate::matrix::format::Format;
use crate::matrix::{Dense, Layout, Sparse, SparseRef};
use crate::ops::{Backend, PreparedSpmm, blas};
use crate::scalar::Scalar;

/// Arithmetic on blocks `V` of vectors, with one result or coefficient for each column of a block.
///
/// The space owns the inner product, so it may be weighted, or summed over many processes. An
/// implementation can pass on a failure of its own as `std::io::Error::other(..).into()`.
pub trait Space<V> {
    /// The type of the coefficients.
    type Scalar: Scalar;

    /// The number of vectors in a block.
    fn column_count(&self, x: &V) -> usize;

    /// A block of zeros with the shape of `x`.
    fn zeros_like(&self, x: &V) -> Result<V>;

    /// The inner product of each pair of columns, with `x` conjugated.
    fn dots(&self, x: &V, y: &V) -> Result<Vec<Self::Scalar>>;

    /// The norm of each column. By default it is the root of [`dots`](Self::dots), whose squares can
    /// overflow or underflow.
    fn norms(&self, x: &V) -> Result<Vec<f64>> {
        Ok(self.dots(x, x)?.into_iter().map(|square| square.to_complex64().re.sqrt()).collect())
    }

    /// `y ← α·x + β·y` in each column. A zero coefficient must drop its term, even if that is NaN.
    fn combine(
        &self,
        alpha: &[Self::Scalar],
        x: &V,
        beta: &[Self::Scalar],
        y: &mut V,
    ) -> Result<()>;

    /// Whether `flag` holds in any of the processes that share the space. It lets one of them stop all.
    fn any(&self, flag: bool) -> bool {
        flag
    }
}

/// A linear map on the vectors of a space: a sparse matrix, a view or a prepared copy of one, or a
/// closure `|x: &V, y: &mut V|`.
pub trait Operator<S, V> {
    /// `y ← A·x` in each column, whatever `y` held.
    fn apply(&self, space: &S, x: &V, y: &mut V) -> Result<()>;
}

impl<T: Scalar, B: Backend> Space<Dense<T, B>> for B {
    type Scalar = T;

    fn column_count(&self, x: &Dense<T, B>) -> usize {
        x.shape().1
    }

    fn zeros_like(&self, x: &Dense<T, B>) -> Result<Dense<T, B>> {
        Dense::zeros(self, x.shape(), Layout::RowMajor)
    }

    fn dots(&self, x: &Dense<T, B>, y: &Dense<T, B>) -> Result<Vec<T>> {
        blas::dots(self, x.view(), y.view())
    }

    fn norms(&self, x: &Dense<T, B>) -> Result<Vec<f64>> {
        blas::norms(self, x.view())
    }

    fn combine(&self, alpha: &[T], x: &Dense<T, B>, beta: &[T], y: &mut Dense<T, B>) -> Result<()> {
        blas::axpby_columns(self, (alpha, x.view()), (beta, y.view_mut()))
    }
}

impl<S, V, Map: Fn(&V, &mut V) -> Result<()>> Operator<S, V> for Map {
    fn apply(&self, _: &S, x: &V, y: &mut V) -> Result<()> {
        self(x, y)
    }
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Operator<B, Dense<T, B>>
    for SparseRef<'_, T, I, B, F>
{
    fn apply(&self, on: &B, x: &Dense<T, B>, y: &mut Dense<T, B>) -> Result<()> {
        on.spmm(T::one(), *self, x, T::zero(), y)
    }
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Operator<B, Dense<T, B>> for Sparse<T, I, B, F> {
    fn apply(&self, on: &B, x: &Dense<T, B>, y: &mut Dense<T, B>) -> Result<()> {
        self.view().apply(on, x, y)
    }
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Operator<B, Dense<T, B>>
    for PreparedSpmm<T, I, B, F>
{
    fn apply(&self, on: &B, x: &Dense<T, B>, y: &mut Dense<T, B>) -> Result<()> {
        on.spmm_prepared(T::one(), self, x, T::zero(), y)
    }
}
