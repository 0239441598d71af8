//! What a backend supplies, and its checked arguments.

use crate::base::{Result, Scalar};
use crate::device::SpanMut;
use crate::matrix::{PatternRef, StoredMatrix};
use crate::ops::convert::contract::ConvertBackend;
use crate::ops::triangular::contract::{Schedule, TriangularBackend};

/// Gaussian elimination on `A + shift·I` that drops whatever falls outside A's pattern.
///
/// A row that has no usable pivot spoils the rows after it, and leaves a zero on the diagonal.
pub(crate) struct Elimination<'a, T, B: IncompleteBackend> {
    /// CSR, square and zero-based, with its whole diagonal.
    pub a: StoredMatrix<'a, T, B>,
    /// Of A's lower triangle.
    pub schedule: &'a Schedule<B>,
    #[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "the CPU needs no plan"))]
    pub plan: &'a B::EliminationPlan,
    pub shift: T,
    /// Whether A is the lower triangle of a Hermitian matrix, and U is Lᴴ.
    pub is_cholesky: bool,
    /// L, and U if it is another, on A's pattern.
    pub factors: SpanMut<'a, T, B>,
}

/// Incomplete factorisations.
pub(crate) trait IncompleteBackend: TriangularBackend + ConvertBackend {
    /// What an elimination needs to know of its pattern, besides the schedule.
    type EliminationPlan: Send + Sync;

    fn plan_elimination(
        &self,
        a: PatternRef<'_, Self>,
        is_cholesky: bool,
    ) -> Result<Self::EliminationPlan>;

    fn elimination_kernel<T: Scalar>(&self) -> &dyn EliminationKernel<T, Self>;
}

/// Computes the factors.
pub(crate) trait EliminationKernel<T: Scalar, B: IncompleteBackend> {
    fn eliminate(&self, call: Elimination<'_, T, B>) -> Result<()>;
}
