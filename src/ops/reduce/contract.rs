//! What a backend supplies, and its checked arguments.

use super::Reduction;
use crate::base::{Result, Scalar};
use crate::device::{Device, SpanMut};
use crate::matrix::{DenseMut, DenseRef, PatternRef, StoredMatrix};
use crate::ops::dense::contract::DenseBackend;
use crate::ops::spmm::contract::SpmmBackend;

/// What an entry of A makes of an element of B.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Term {
    Product,
    Sum,
    /// One if neither is zero, and otherwise zero.
    Both,
}

/// Each element of C is the best of its terms, and the first such term wins. NaN beats all.
///
/// With no terms, a product is zero, and the others are the worst that their terms can be. Those
/// others have a winner only if it is better than that.
pub(crate) struct Contest<'a, T, B: Device> {
    pub term: Term,
    /// One if the largest term is the best, and minus one if the smallest is.
    pub sign: i64,
    pub a: StoredMatrix<'a, T, B>,
    /// Its rows are contiguous.
    pub b: DenseRef<'a, T, B>,
    pub c: DenseMut<'a, T, B>,
    /// For each element of C, row by row: the winner's column of A, or minus one.
    pub winners: Option<SpanMut<'a, i64, B>>,
}

pub(crate) trait ReduceBackend: SpmmBackend + DenseBackend {
    /// How far the entries reach below the diagonal, and above it.
    fn reach(&self, a: PatternRef<'_, Self>) -> Result<(usize, usize)>;

    fn line_kernels<T: Scalar>(&self) -> &dyn LineKernels<T, Self>;
}

/// Each takes a CSR matrix, which is real if values are to be compared.
pub(crate) trait LineKernels<T: Scalar, B: Device> {
    /// Writes a result for each row, or else for each column.
    fn reduce_lines(
        &self,
        how: Reduction,
        a: StoredMatrix<'_, T, B>,
        by_columns: bool,
        to: SpanMut<'_, T, B>,
    ) -> Result<()>;

    /// Whether each element of a square matrix equals the one across the diagonal, or its conjugate,
    /// or is within `tolerance` of that.
    fn is_mirrored(
        &self,
        a: StoredMatrix<'_, T, B>,
        conjugates: bool,
        tolerance: f64,
    ) -> Result<bool>;

    fn contest(&self, call: Contest<'_, T, B>) -> Result<()>;
}
