//! What a backend supplies, and its checked arguments.

use num_complex::Complex64;

use crate::base::{Diagonal, Result, Scalar, Triangle};
#[cfg(feature = "mpi")]
use crate::device::Indices;
use crate::device::{Device, Span, SpanMut};
use crate::matrix::{DenseMut, DenseRef};

/// A scaled matrix of the output's shape.
pub(crate) struct Summand<'a, T, B: Device> {
    pub scale: Scale<'a, T, B>,
    /// `None` for what the output holds now.
    pub matrix: Option<DenseRef<'a, T, B>>,
}

pub(crate) enum Scale<'a, T, B: Device> {
    /// If it is zero, the matrix is not read.
    Coefficient(T),
    /// One for each column. Where that is zero, the column is not read.
    Coefficients(Span<'a, T, B>),
    /// A diagonal matrix on the right, whose zeros are numbers like any other.
    Diagonal(Span<'a, T, B>),
}

/// What is found of each column, in double precision and in an order that its shape decides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reduction {
    /// `Σ x`, of X as it is stored.
    Sum,
    /// `Σ x·y`.
    Dot,
    /// `Σ |scale·x|²`.
    Squares { scale: f64 },
    /// `Σ |Re x| + |Im x|`.
    Sizes,
    /// The largest such size of `scale·x`, where NaN is above infinity, and as the imaginary part
    /// its first row.
    Largest { scale: f64 },
}

pub(crate) struct Reduce<'a, T, B: Device> {
    pub reduction: Reduction,
    pub x: DenseRef<'a, T, B>,
    /// Of X's shape. Only a dot product reads it.
    pub y: DenseRef<'a, T, B>,
    /// One for each column.
    pub totals: SpanMut<'a, Complex64, B>,
    /// A column that gets them too.
    pub rounded: Option<DenseMut<'a, T, B>>,
}

/// `C ← α·A·B + β·C`. If α is zero, A has no columns. If β is, C is not read.
pub(crate) struct Gemm<'a, T, B: Device> {
    pub alpha: T,
    pub a: DenseRef<'a, T, B>,
    pub b: DenseRef<'a, T, B>,
    pub beta: T,
    pub c: DenseMut<'a, T, B>,
    /// The only part of C that is touched.
    pub triangle: Option<Triangle>,
    pub has_real_diagonal: bool,
}

/// `X ← A⁻¹·X`, for a triangle with no zero pivot.
pub(crate) struct SmallSolve<'a, T, B: Device> {
    pub a: DenseRef<'a, T, B>,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
    pub x: DenseMut<'a, T, B>,
}

impl<'a, T, B: Device> Summand<'a, T, B> {
    pub fn new(coefficient: T, matrix: Option<DenseRef<'a, T, B>>) -> Self {
        Self { scale: Scale::Coefficient(coefficient), matrix }
    }
}

/// The many names of BLAS come down to these few kernels.
pub(crate) trait DenseBackend: Device {
    /// The most rows of a [`SmallSolve`].
    const SMALL_SOLVE: usize;

    fn combine_kernels<T: Scalar>(&self) -> &dyn CombineKernels<T, Self>;

    fn reduce_kernel<T: Scalar>(&self) -> &dyn ReduceKernel<T, Self>;

    fn gemm_kernel<T: Scalar>(&self) -> &dyn GemmKernel<T, Self>;
}

/// Work element by element. No output is empty.
pub(crate) trait CombineKernels<T, B: Device> {
    /// `C ← first + second`, element by element.
    fn combine(&self, terms: [Summand<'_, T, B>; 2], c: DenseMut<'_, T, B>) -> Result<()>;

    /// Multiplies or divides each row of C by its scale's real part, unless that is zero.
    fn scale_rows(
        &self,
        scales: Span<'_, T, B>,
        divides: bool,
        c: DenseMut<'_, T, B>,
    ) -> Result<()>;

    /// Fills each row of C with a hash of its number, counted from `first`.
    fn fill_hashed(&self, first: usize, c: DenseMut<'_, T, B>) -> Result<()>;

    fn solve_small(&self, call: SmallSolve<'_, T, B>) -> Result<()>;

    /// Adds the packed rows of `from` to those `rows` of C, which are distinct.
    #[cfg(feature = "mpi")]
    fn add_rows(
        &self,
        from: Span<'_, T, B>,
        rows: Indices<'_, B>,
        c: DenseMut<'_, T, B>,
    ) -> Result<()>;
}

/// Finds one number for each column.
pub(crate) trait ReduceKernel<T, B: Device> {
    fn reduce(&self, call: Reduce<'_, T, B>) -> Result<()>;
}

/// Multiplies into a result that is not empty.
pub(crate) trait GemmKernel<T, B: Device> {
    fn gemm(&self, call: Gemm<'_, T, B>) -> Result<()>;
}
