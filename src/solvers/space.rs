//! Vectors, as the solvers see them.

use super::engine::{Engine, Fused, StepByStep};
use crate::base::{Error, Result, Scalar, epsilon};
use crate::{Backend, Blas, Dense, Layout, RowScaling};

/// Arithmetic on blocks `V` of vectors, with one result or coefficient for each column of a block.
///
/// The space owns the inner product, so it may be weighted, or summed over many processes. An
/// implementation can pass on a failure of its own as `std::io::Error::other(..).into()`.
pub trait Space<V> {
    /// The type of the coefficients.
    type Scalar: Scalar;

    /// The number of vectors in a block.
    fn column_count(&self, x: &V) -> usize;

    /// A block of zeros with the shape of `x`.
    fn zeros_like(&self, x: &V) -> Result<V>;

    /// The inner product of each pair of columns, with `x` conjugated.
    fn dots(&self, x: &V, y: &V) -> Result<Vec<Self::Scalar>>;

    /// The norm of each column. By default it is the root of [`dots`](Self::dots), taken again of a
    /// rescaled copy if the squares come near the ends of the type's range.
    fn norms(&self, x: &V) -> Result<Vec<f64>> {
        let roots = |x: &V| -> Result<Vec<f64>> {
            Ok(self.dots(x, x)?.into_iter().map(|it| it.to_complex64().re.sqrt()).collect())
        };
        let norms = roots(x)?;
        let shifts: Vec<_> = norms.iter().map(|&norm| range_shift::<Self::Scalar>(norm)).collect();
        if shifts.iter().all(|&shift| shift == 1.0) {
            return Ok(norms);
        }
        let scalar = |number: f64| Self::Scalar::from_complex64(number.into());
        let (alpha, beta): (Vec<_>, Vec<_>) =
            shifts.iter().map(|&shift| (scalar(shift), scalar(0.0))).unzip();
        let mut copy = self.zeros_like(x)?;
        self.combine(&alpha, x, &beta, &mut copy)?;
        Ok(roots(&copy)?.into_iter().zip(shifts).map(|(norm, shift)| norm / shift).collect())
    }

    /// `y ← α·x + β·y` in each column. A zero coefficient must drop its term, even if that is NaN.
    fn combine(
        &self,
        alpha: &[Self::Scalar],
        x: &V,
        beta: &[Self::Scalar],
        y: &mut V,
    ) -> Result<()>;

    /// Scales each row of `y` by that of the one column `scales`, unless that is zero. Only a space
    /// whose operators offer [`row_scales`](super::Operator::row_scales) needs it.
    fn scale_rows(&self, _scaling: RowScaling, _scales: &V, _y: &mut V) -> Result<()> {
        Err(Error::invalid("the operator offers row scales, so its space needs `scale_rows`"))
    }

    /// A block with the shape of `x`, whose elements are hashes of their row and the seed. BiCGStab
    /// recovers from more breakdowns in a space that offers one.
    fn hashed_like(&self, _x: &V, _seed: u64) -> Result<Option<V>> {
        Ok(None)
    }

    /// Whether `flag` holds in any of the processes that share the space. It lets one of them stop all.
    fn any(&self, flag: bool) -> bool {
        flag
    }

    /// Sees each error that ends a solve, so that other processes are not left waiting for this one.
    fn share_failure(&self, error: Error) -> Error {
        error
    }

    /// How sweeps run here. Only the backends have a way of their own.
    #[doc(hidden)]
    fn engine(&self) -> &dyn Engine<Self, V>
    where
        Self: Sized,
    {
        &StepByStep
    }
}

/// A power of two that takes a norm in an outer third of the type's exponents to the middle third.
fn range_shift<T: Scalar>(norm: f64) -> f64 {
    let exponents = if epsilon::<T>() > f64::EPSILON { f32::MAX_EXP } else { f64::MAX_EXP };
    let third = 2f64.powi(exponents / 3);
    match norm {
        _ if norm > third => third.powi(-2),
        _ if norm < third.recip() => third.powi(2),
        _ => 1.0,
    }
}

/// The number from which [`Space::hashed_like`] counts rows. Those of small seeds are far apart.
pub(crate) fn first_hashed(seed: u64) -> usize {
    seed.reverse_bits() as usize
}

impl<T: Scalar, B: Backend> Space<Dense<T, B>> for B {
    type Scalar = T;

    fn column_count(&self, x: &Dense<T, B>) -> usize {
        x.shape().1
    }

    fn zeros_like(&self, x: &Dense<T, B>) -> Result<Dense<T, B>> {
        Dense::zeros(self, x.shape(), Layout::RowMajor)
    }

    fn dots(&self, x: &Dense<T, B>, y: &Dense<T, B>) -> Result<Vec<T>> {
        self.column_dots(x, y)
    }

    fn norms(&self, x: &Dense<T, B>) -> Result<Vec<f64>> {
        self.column_norms(x)
    }

    fn combine(&self, alpha: &[T], x: &Dense<T, B>, beta: &[T], y: &mut Dense<T, B>) -> Result<()> {
        self.axpby_columns(alpha, x, beta, y)
    }

    fn scale_rows(
        &self,
        scaling: RowScaling,
        scales: &Dense<T, B>,
        y: &mut Dense<T, B>,
    ) -> Result<()> {
        self.apply_row_scales(scaling, scales, y)
    }

    fn hashed_like(&self, x: &Dense<T, B>, seed: u64) -> Result<Option<Dense<T, B>>> {
        let mut hashed = self.zeros_like(x)?;
        self.fill_hashed(first_hashed(seed), &mut hashed).map(|()| Some(hashed))
    }

    fn engine(&self) -> &dyn Engine<Self, Dense<T, B>> {
        &Fused
    }
}
