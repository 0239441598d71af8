//! Moving a matrix to the host, in double precision and scaled to about one, and back.

use super::steps::{overflowed, working_copy};
use crate::api::Backend;
use crate::base::{Error, Result, Scalar, cast};
use crate::matrix::{Dense, Layout, StructuredRef};

/// A column-major copy of A over a power of two, and that power.
pub(super) fn download<T: Scalar, B: Backend>(
    on: &B,
    a: StructuredRef<'_, T, B>,
) -> Result<(Dense<T::Double>, f64)> {
    let a = working_copy(on, a, Layout::ColumnMajor)?.download(on)?;
    let size = |it: &T| it.to_complex64().re.abs().max(it.to_complex64().im.abs());
    let unit = unit_of(a.as_slice().iter().map(size));
    let scaled =
        |row, column| Scalar::from_complex64(a[(row, column)].to_complex64().unscale(unit));
    Ok((Dense::from_fn(a.shape(), Layout::ColumnMajor, scaled)?, unit))
}

/// The power of two just below the largest.
pub(super) fn unit_of(sizes: impl Iterator<Item = f64>) -> f64 {
    f64::from_bits(sizes.fold(f64::MIN_POSITIVE, f64::max).to_bits() & f64::INFINITY.to_bits())
}

pub(super) fn upload<T: Scalar, B: Backend>(on: &B, a: &Dense<T::Double>) -> Result<Dense<T, B>> {
    Dense::from_fn(a.shape(), Layout::ColumnMajor, |row, column| cast(a[(row, column)]))?.upload(on)
}

pub(super) fn scaled_back(mut values: Vec<f64>, unit: f64) -> Result<Vec<f64>> {
    values.iter_mut().for_each(|it| *it *= unit);
    if values.iter().all(|it| it.is_finite()) { Ok(values) } else { Err(overflowed()) }
}

/// Sorts the values by a key, and returns the old place of each.
pub(super) fn sort(values: &mut [f64], key: fn(f64) -> f64) -> Vec<usize> {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&left, &right| key(values[left]).total_cmp(&key(values[right])));
    values.sort_by(|&left, &right| key(left).total_cmp(&key(right)));
    order
}

pub(super) fn columns_in_order<T: Scalar>(a: &Dense<T>, order: &[usize]) -> Result<Dense<T>> {
    Dense::from_fn(a.shape(), Layout::ColumnMajor, |row, column| a[(row, order[column])])
}

pub(super) fn identity<T: Scalar>(n: usize) -> Result<Dense<T>> {
    Dense::from_fn(
        (n, n),
        Layout::ColumnMajor,
        |row, column| if row == column { T::one() } else { T::zero() },
    )
}

pub(super) fn did_not_converge() -> Error {
    Error::invalid("the rotations did not converge; please report this matrix")
}
