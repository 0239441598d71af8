//! Dot products and norms. A backend reduces each column, and the columns are joined here.

use num_complex::Complex64;

use super::contract::{DenseBackend, Reduce, Reduction, reversed_size};
use crate::base::{Result, Scalar, check_shape};
use crate::device::Array;
use crate::matrix::{DenseMut, DenseRef};

/// 2⁶⁰⁰. Squares that overflow fit once their roots are divided by it, and those that underflow
/// once they are multiplied.
pub(crate) const RESCALING: f64 = f64::from_bits((1023 + 600) << 52);

/// 2⁻⁹⁰⁰. To a larger sum, squares that underflowed make no difference.
const LEAST_SAFE_SUM: f64 = f64::from_bits((1023 - 900) << 52);

fn reduce<'h, T: Scalar, B: DenseBackend>(
    on: &'h B,
    reduction: Reduction,
    [x, y]: [DenseRef<'_, T, B>; 2],
    rounded: Option<DenseMut<'_, T, B>>,
) -> Result<B::Scratch<'h, Complex64>> {
    let mut totals = on.scratch(x.shape().1)?;
    if x.shape().1 > 0 {
        on.reduce_kernel().reduce(Reduce {
            reduction,
            x,
            y,
            totals: totals.span_mut(),
            rounded,
        })?;
    }
    Ok(totals)
}

fn by_column<T: Scalar, B: DenseBackend>(
    on: &B,
    reduction: Reduction,
    x: DenseRef<'_, T, B>,
    y: DenseRef<'_, T, B>,
) -> Result<Vec<Complex64>> {
    check_shape("Y", y.shape(), x.shape())?;
    on.download(reduce(on, reduction, [x, y], None)?.span())
}

/// X or its transpose, whichever has no more columns than rows.
fn upright<T: Scalar, B: DenseBackend>(x: DenseRef<'_, T, B>) -> DenseRef<'_, T, B> {
    if x.shape().0 < x.shape().1 { x.transpose() } else { x }
}

pub(crate) fn total<T: Scalar, B: DenseBackend>(
    on: &B,
    reduction: Reduction,
    x: DenseRef<'_, T, B>,
    y: DenseRef<'_, T, B>,
) -> Result<Complex64> {
    check_shape("Y", y.shape(), x.shape())?;
    Ok(by_column(on, reduction, upright(x), upright(y))?.into_iter().sum())
}

/// `xᴴ·y` for each pair of columns.
pub(crate) fn dots<T: Scalar, B: DenseBackend>(
    on: &B,
    x: DenseRef<'_, T, B>,
    y: DenseRef<'_, T, B>,
) -> Result<Vec<T>> {
    Ok(by_column(on, Reduction::Dot, x.conjugate(), y)?
        .into_iter()
        .map(T::from_complex64)
        .collect())
}

pub(crate) fn dots_into<T: Scalar, B: DenseBackend>(
    on: &B,
    x: DenseRef<'_, T, B>,
    y: DenseRef<'_, T, B>,
    d: DenseMut<'_, T, B>,
) -> Result<()> {
    check_shape("Y", y.shape(), x.shape())?;
    check_shape("d", d.shape(), (x.shape().1, 1))?;
    reduce(on, Reduction::Dot, [x.conjugate(), y], Some(d)).map(drop)
}

/// What to scale elements by, if this sum of their squares may have left the range.
pub(crate) fn rescaling(squares: f64) -> Option<f64> {
    match squares {
        ..=LEAST_SAFE_SUM => Some(RESCALING),
        f64::INFINITY => Some(RESCALING.recip()),
        _ => None,
    }
}

/// The norm of each column. One whose squares leave the range takes a second pass, rescaled.
pub(crate) fn norms<T: Scalar, B: DenseBackend>(on: &B, x: DenseRef<'_, T, B>) -> Result<Vec<f64>> {
    let squares = |scale| by_column(on, Reduction::Squares { scale }, x, x);
    let plain = squares(1.0)?;
    let mut norms: Vec<f64> = plain.iter().map(|sum| sum.re.sqrt()).collect();
    for scale in [RESCALING, RESCALING.recip()] {
        let needs_it = |sum: &Complex64| rescaling(sum.re) == Some(scale);
        if plain.iter().any(needs_it) {
            for ((norm, plain), scaled) in norms.iter_mut().zip(&plain).zip(squares(scale)?) {
                if needs_it(plain) {
                    *norm = scaled.re.sqrt() / scale;
                }
            }
        }
    }
    Ok(norms)
}

/// The norm of two parts together. `hypot` alone would let an infinity hide a NaN.
pub(crate) fn join_norms(first: f64, second: f64) -> f64 {
    if (first + second).is_nan() { f64::NAN } else { first.hypot(second) }
}

pub(crate) fn norm<T: Scalar, B: DenseBackend>(on: &B, x: DenseRef<'_, T, B>) -> Result<f64> {
    Ok(norms(on, upright(x))?.into_iter().fold(0.0, join_norms))
}

/// The first row with the largest size.
pub(crate) fn largest<T: Scalar, B: DenseBackend>(
    on: &B,
    x: DenseRef<'_, T, B>,
) -> Result<Option<usize>> {
    extreme(on, x, |scale| Reduction::Largest { scale }, f64::INFINITY)
}

pub(crate) fn smallest<T: Scalar, B: DenseBackend>(
    on: &B,
    x: DenseRef<'_, T, B>,
) -> Result<Option<usize>> {
    extreme(on, x, |scale| Reduction::Smallest { scale }, reversed_size(f64::INFINITY))
}

/// `overflow` is what the reduction makes of an infinite size.
fn extreme<T: Scalar, B: DenseBackend>(
    on: &B,
    x: DenseRef<'_, T, B>,
    reduction: fn(f64) -> Reduction,
    overflow: f64,
) -> Result<Option<usize>> {
    let rows = x.shape().0;
    check_shape("x", x.shape(), (rows, 1))?;
    let find = |scale| by_column(on, reduction(scale), x, x).map(|found| found[0]);
    // Two finite parts can add up to infinity, but their halves cannot.
    let found = match find(1.0)? {
        found if T::IS_COMPLEX && found.re == overflow => find(0.5)?,
        found => found,
    };
    Ok(Some(found.im.to_bits() as usize).filter(|_| rows > 0))
}
