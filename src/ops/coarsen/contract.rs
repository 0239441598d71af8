//! What a backend supplies for multigrid's set-up.

use crate::base::{Result, Scalar};
use crate::device::{Cpu, Device, Span};
use crate::matrix::{Csr, Dense};

pub(crate) type Matrix<T, B> = Csr<T, i32, B>;

/// What each row is to be multiplied by, and the reciprocal. Both are zero for a row that is left out.
pub(crate) struct RowWeights<T: Scalar, B: Device = Cpu> {
    pub weights: B::Buffer<T>,
    pub reciprocals: B::Buffer<T>,
}

pub(crate) trait CoarsenBackend: Device {
    fn coarsen_kernels<T: Scalar>(&self) -> &dyn CoarsenKernels<T, Self>;
}

/// A is square. Only on the CPU may it have further columns, which are another process's unknowns.
pub(crate) trait CoarsenKernels<T: Scalar, B: Device> {
    /// The magnitudes of the diagonal. `None` if A is not finite, or a row that is not all zeros has a
    /// zero there.
    fn diagonal_sizes(&self, a: &Matrix<T, B>) -> Result<Option<B::Buffer<f64>>>;

    /// Weights that make the diagonal positive, and leave no eigenvalue beyond one. A row is left out if
    /// its diagonal is no more than the share `noise` of its `gross` size.
    ///
    /// A row's sum of magnitudes does that, in any units of the unknowns. Those that make the diagonal
    /// one give the tighter bound if the given units differ widely.
    fn row_weights(
        &self,
        a: &Matrix<T, B>,
        gross: Span<'_, f64, B>,
        noise: f64,
    ) -> Result<RowWeights<T, B>>;

    /// The gross diagonal of `Pᴴ·A·P`, from P, Pᴴ and that of A.
    fn coarse_gross(
        &self,
        transfers: [&Matrix<T, B>; 2],
        gross: Span<'_, f64, B>,
    ) -> Result<B::Buffer<f64>>;

    /// From an independent set of unknowns. A has weighted rows, here and below.
    fn classical(&self, a: &Matrix<T, B>, is_finest: bool) -> Result<Matrix<T, B>>;

    /// Gives each unknown all of its weight from one coarse unknown. The coarse matrix then has no more
    /// entries than the fine one.
    fn strongest_only(&self, p: &Matrix<T, B>) -> Result<Matrix<T, B>>;

    /// How many of these nodes, of `size` rows each, have rows that reach the same nodes, and more than a hub.
    fn count_alike(&self, a: &Matrix<T, B>, size: usize, nodes: &[usize]) -> Result<usize>;

    /// Joins nodes of `size` rows into aggregates, and makes the row-major vectors orthonormal in each.
    /// Returns that as an interpolation, and the coarse vectors that it takes to the given ones.
    fn tentative(
        &self,
        a: &Matrix<T, B>,
        size: usize,
        vectors: Dense<T, B>,
    ) -> Result<(Matrix<T, B>, Dense<T, B>)>;
}
