//! Sparse products in single precision whose entries may be very long sums.
//!
//! The kernels keep one running sum for each entry, which a million equal terms would put off by a
//! hundredth. Such products are therefore computed in double precision, and rounded once.

use super::contract::{Product, SpgemmBackend};
use crate::base::{Result, Scalar, cast};
use crate::device::Array;
use crate::matrix::{PatternRef, StoredMatrix, Target};

/// A running sum of so many terms in single precision is off by at most a thousandth.
const MOST_TERMS: usize = 1 << 14;

/// Whether a row of the left factor has more entries than that. May wait for a device.
pub(super) fn has_long_rows<B: SpgemmBackend>(
    on: &B,
    a: PatternRef<'_, B>,
    block_dim: usize,
) -> Result<bool> {
    let is_long = |entries: usize| entries.saturating_mul(block_dim) > MOST_TERMS;
    // A pattern may know only a bound on its longest row.
    Ok(is_long(a.longest_row.min(a.nnz())) && is_long(on.longest_row(a.offsets, a.longest_row)?))
}

pub(super) fn is_single<T: Scalar>() -> bool {
    size_of::<T>() < size_of::<T::Double>()
}

/// Has `multiply` write `c` from copies in double precision.
pub(super) fn in_double<T: Scalar, B: SpgemmBackend, R>(
    on: &B,
    Product { alpha, a, b, addend }: Product<'_, T, B>,
    Target { pattern, geometry, values }: Target<'_, T, B>,
    multiply: impl FnOnce(Product<'_, T::Double, B>, Target<'_, T::Double, B>) -> Result<R>,
) -> Result<R> {
    let factor = |factor| on.fetch::<T>(factor).map(|it| cast::<T, T::Double>(it).into());
    let (left, right) = (Doubled::new(on, a)?, Doubled::new(on, b)?);
    let added = match addend {
        Some((beta, d)) => Some((factor(beta)?, Doubled::new(on, d)?)),
        None => None,
    };
    let mut sums = on.scratch::<T::Double>(values.len())?;
    if geometry.is_blocked() {
        // The padding must come back as it is.
        on.cast_values(values.as_span(), sums.span_mut())?;
    }
    let addend = added.as_ref().map(|(beta, d)| (*beta, d.matrix()));
    let product = Product { alpha: factor(alpha)?, a: left.matrix(), b: right.matrix(), addend };
    let outcome = multiply(product, Target { pattern, geometry, values: sums.span_mut() })?;
    on.cast_values(sums.span(), values).map(|()| outcome)
}

struct Doubled<'a, T: Scalar, B: SpgemmBackend> {
    source: StoredMatrix<'a, T, B>,
    values: B::Scratch<'a, T::Double>,
}

impl<'a, T: Scalar, B: SpgemmBackend> Doubled<'a, T, B> {
    fn new(on: &'a B, source: StoredMatrix<'a, T, B>) -> Result<Self> {
        let mut values = on.scratch(source.values.len())?;
        on.cast_values(source.values, values.span_mut())?;
        Ok(Self { source, values })
    }

    fn matrix(&self) -> StoredMatrix<'_, T::Double, B> {
        let StoredMatrix { pattern, geometry, .. } = self.source;
        StoredMatrix { pattern, geometry, values: self.values.span() }
    }
}
