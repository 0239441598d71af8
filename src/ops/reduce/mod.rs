//! Summaries of a matrix and of its lines. `semiring` has the products that choose instead of adding.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
mod cuda;
pub(crate) mod semiring;

use super::dense::contract::Reduction as DenseReduction;
use super::dense::reductions;
use super::rearrange::resolve::Resolver;
use super::rearrange::{diagonal, with_resolved};
use crate::base::{Result, Scalar, check_real, check_tolerance};
use crate::matrix::{Dense, DenseRef, Layout, Operand};
use contract::ReduceBackend;

/// What to make of each row or column. Sums are taken in double precision, and NaN is passed on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// The sum of the values.
    Sum,
    /// The number of stored entries, rounded to the scalar type.
    #[doc(alias("getnnz", "degree"))]
    Count,
    /// The largest element, where one that is not stored counts as zero. Not for complex values.
    Max,
    /// The smallest element, where one that is not stored counts as zero. Not for complex values.
    Min,
    /// The sum of the magnitudes.
    Norm1,
    /// The Euclidean length, without overflow on the way.
    Norm2,
    /// The largest magnitude.
    NormInfinity,
}

/// A norm of a whole matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The largest sum of a column's magnitudes.
    One,
    /// The largest sum of a row's magnitudes.
    Infinity,
    /// The root of the sum of all squared magnitudes.
    Frobenius,
}

pub(crate) fn rows<T: Scalar, B: ReduceBackend>(
    on: &B,
    how: Reduction,
    mut a: Operand<'_, T, B>,
) -> Result<Dense<T, B>> {
    if matches!(how, Reduction::Max | Reduction::Min) {
        check_real::<T>()?;
    }
    let (len, by_columns) = (a.shape().0, a.drop_transposition());
    let mut results = Dense::zeros(on, (len, 1), Layout::RowMajor)?;
    let to = results.view_mut().span.take(len);
    with_resolved(on, a, |a| on.line_kernels().reduce_lines(how, a, by_columns, to))?;
    Ok(results)
}

pub(crate) fn norm<T: Scalar, B: ReduceBackend>(
    on: &B,
    norm: Norm,
    mut a: Operand<'_, T, B>,
) -> Result<f64> {
    if norm == Norm::Frobenius {
        a.drop_transposition();
        return with_resolved(on, a, |a| reductions::norm(on, DenseRef::column(a.values)));
    }
    a.reading.transposed ^= norm == Norm::One;
    let sums = rows(on, Reduction::Norm1, a)?;
    let Some(row) = reductions::largest(on, sums.view())? else { return Ok(0.0) };
    Ok(on.download(sums.view().span.skip(row).take(1))?[0].to_complex64().re)
}

fn total<T: Scalar, B: ReduceBackend>(on: &B, x: DenseRef<'_, T, B>) -> Result<T> {
    reductions::total(on, DenseReduction::Sum, x, x).map(T::from_complex64)
}

pub(crate) fn sum<T: Scalar, B: ReduceBackend>(on: &B, mut a: Operand<'_, T, B>) -> Result<T> {
    a.drop_transposition();
    with_resolved(on, a, |a| total(on, DenseRef::column(a.values)))
}

pub(crate) fn trace<T: Scalar, B: ReduceBackend>(on: &B, a: Operand<'_, T, B>) -> Result<T> {
    total(on, diagonal(on, a, 0)?.view())
}

pub(crate) fn is_mirrored<T: Scalar, B: ReduceBackend>(
    on: &B,
    mut a: Operand<'_, T, B>,
    conjugates: bool,
    tolerance: f64,
) -> Result<bool> {
    check_tolerance(tolerance)?;
    a.drop_transposition();
    with_resolved(on, a, |a| {
        let is_square = a.pattern.rows == a.pattern.cols;
        Ok(is_square && on.line_kernels().is_mirrored(a, conjugates, tolerance)?)
    })
}

pub(crate) fn bandwidth<T, B: ReduceBackend>(
    on: &B,
    mut a: Operand<'_, T, B>,
) -> Result<(usize, usize)> {
    let is_transposed = a.drop_transposition();
    let (below, above) = on.reach(Resolver::new(on, &a)?.pattern(&a))?;
    Ok(if is_transposed { (above, below) } else { (below, above) })
}
