//! A backend's work on dense matrices, and its checked arguments.

use num_complex::Complex64;

use crate::descriptor::{Diagonal, Triangle};
use crate::error::Result;
use crate::matrix::{DenseMut, DenseRef, General};
use crate::ops::Backend;
use crate::storage::{Indices, IndicesMut, Span, SpanMut};

/// The most rows of a [`SmallSolve`]. `cuda-kernels/dense.cu` has the same.
pub(crate) const SMALL_SOLVE: usize = 32;

/// No output is empty.
pub(crate) trait DenseWork<T, B: Backend> {
    /// `C ← first + second`, element by element.
    fn combine(&self, terms: [Summand<'_, T, B>; 2], c: DenseMut<'_, T, B>) -> Result<()>;

    /// Multiplies or divides each row of C by its scale's real part, unless that is zero.
    fn scale_rows(
        &self,
        scales: Span<'_, T, B>,
        divides: bool,
        c: DenseMut<'_, T, B>,
    ) -> Result<()>;

    fn reduce(&self, call: Reduce<'_, T, B>) -> Result<()>;

    fn gemm(&self, call: Gemm<'_, T, B>) -> Result<()>;

    fn solve_small(&self, call: SmallSolve<'_, T, B>) -> Result<()>;

    /// Adds the packed rows of `from` to those `rows` of C, which are distinct.
    #[cfg(feature = "mpi-0_8")]
    fn add_rows(
        &self,
        from: Span<'_, T, B>,
        rows: Indices<'_, B>,
        c: DenseMut<'_, T, B>,
    ) -> Result<()>;

    /// Counts each row's elements that are not zero.
    fn count_nonzeros(&self, a: DenseRef<'_, T, B>, counts: IndicesMut<'_, B>) -> Result<()>;

    /// Lists those elements, row after row, where their `offsets` say.
    fn list_nonzeros(
        &self,
        a: DenseRef<'_, T, B>,
        offsets: Indices<'_, B>,
        columns: IndicesMut<'_, B>,
        values: SpanMut<'_, T, B>,
    ) -> Result<()>;

    /// Writes the entries of a CSR matrix to their places in C, and leaves the other places alone.
    fn place_entries(&self, a: General<'_, T, B>, c: DenseMut<'_, T, B>) -> Result<()>;
}

/// A scaled matrix of the output's shape.
pub(crate) struct Summand<'a, T, B: Backend> {
    pub scale: Scale<'a, T, B>,
    /// `None` for what the output holds now.
    pub matrix: Option<DenseRef<'a, T, B>>,
}

pub(crate) enum Scale<'a, T, B: Backend> {
    /// If it is zero, the matrix is not read.
    Coefficient(T),
    /// The same for each column.
    Coefficients(Span<'a, T, B>),
    /// A diagonal matrix on the right, whose zeros are numbers like any other.
    Diagonal(Span<'a, T, B>),
}

/// What is found of each column, in double precision and in an order that its shape decides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reduction {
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

pub(crate) struct Reduce<'a, T, B: Backend> {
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
pub(crate) struct Gemm<'a, T, B: Backend> {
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
pub(crate) struct SmallSolve<'a, T, B: Backend> {
    pub a: DenseRef<'a, T, B>,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
    pub x: DenseMut<'a, T, B>,
}

impl<'a, T, B: Backend> Summand<'a, T, B> {
    pub fn new(coefficient: T, matrix: Option<DenseRef<'a, T, B>>) -> Self {
        Self { scale: Scale::Coefficient(coefficient), matrix }
    }
}
