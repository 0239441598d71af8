//! What a backend supplies, and its checked arguments.

use crate::base::{Result, Scalar};
use crate::device::SpanMut;
use crate::matrix::StoredMatrix;
use crate::ops::convert::contract::ConvertBackend;
use crate::ops::triangular::contract::{Schedule, TriangularBackend};

/// Gaussian elimination on `A + shift·I` that drops whatever falls outside A's pattern.
///
/// A row that has no usable pivot spoils the rows after it, and leaves a zero or no diagonal entry.
pub(crate) struct Elimination<'a, T, B: TriangularBackend> {
    /// CSR, square and zero-based.
    pub a: StoredMatrix<'a, T, B>,
    /// Of A's lower triangle, made for factors.
    pub schedule: &'a Schedule<B>,
    pub shift: T,
    /// Whether A is the lower triangle of a Hermitian matrix, and U is Lᴴ.
    pub is_cholesky: bool,
    /// L, and U if it is another, on A's pattern.
    pub factors: SpanMut<'a, T, B>,
}

/// Incomplete factorisations.
pub(crate) trait IncompleteBackend: TriangularBackend + ConvertBackend {
    fn elimination_kernel<T: Scalar>(&self) -> &dyn EliminationKernel<T, Self>;
}

/// Computes the factors.
pub(crate) trait EliminationKernel<T: Scalar, B: TriangularBackend> {
    fn eliminate(&self, call: Elimination<'_, T, B>) -> Result<()>;
}
