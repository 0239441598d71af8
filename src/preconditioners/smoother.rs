//! Chebyshev's polynomials of the fourth kind in a matrix with scaled rows, after Lottes (2023).

use std::f64::consts::PI;

use super::host::check_finite;
use crate::api::{Backend, Blas, Structure};
use crate::base::{Division, Error, Pivot, PivotKind, Result, Scalar, Side, real};
use crate::device::Array;
use crate::matrix::{DenseMut, DenseRef};
use crate::ops::coarsen::contract::{Matrix, RowWeights};
use crate::ops::common::cpu::growing::{element, entries};
use crate::ops::spmm::PreparedSpmm;

/// The steps are a product of factors, whose rounding grows with their number.
const MOST_STEPS: usize = 16;

/// Steps of the power method, and the factor that makes up for their being so few.
pub(crate) const POWER_STEPS: usize = 6;
const MARGIN: f64 = 1.1;

/// The magnitudes of the diagonal. A must be finite, and only a row of zeros may have a zero there.
/// `what` needs that, and is named in the message.
pub(super) fn checked_diagonal<T: Scalar, B: Backend>(
    on: &B,
    what: &str,
    a: &Matrix<T, B>,
) -> Result<B::Buffer<f64>> {
    if let Some(sizes) = on.coarsen_kernels().diagonal_sizes(a)? {
        return Ok(sizes);
    }
    let a = a.download(on)?;
    check_finite(what, &a, 0)?;
    let is_faulty = |&row: &usize| {
        element(&a, row, row).is_zero() && entries(&a, row).any(|it| !it.1.is_zero())
    };
    let row = (0..a.shape().0).find(is_faulty).expect("the backend has found one");
    let kind = a.get(row, row).map_or(PivotKind::Structural, |_| PivotKind::Numerical);
    Err(Pivot::new(row, kind).met_in(Division::Jacobi))
}

/// Scales the rows so that the diagonal is positive and no eigenvalue is beyond one. A row whose diagonal
/// is no more than the share `noise` of its `gross` size becomes zero.
pub(super) fn weight_rows<T: Scalar, B: Backend>(
    on: &B,
    a: &mut Matrix<T, B>,
    gross: &B::Buffer<f64>,
    noise: f64,
) -> Result<RowWeights<T, B>> {
    let found = on.coarsen_kernels().row_weights(a, gross.span(), noise)?;
    on.scale_by_diagonal(Side::Left, column(&found.weights), a).map(|()| found)
}

pub(super) fn column<T: Scalar, B: Backend>(elements: &impl Array<T, B>) -> DenseRef<'_, T, B> {
    DenseRef::column(elements.span())
}

pub(super) fn check_steps(steps: usize) -> Result<()> {
    if (1..=MOST_STEPS).contains(&steps) {
        return Ok(());
    }
    Err(Error::invalid(format!("a polynomial takes from 1 to {MOST_STEPS} steps, but got {steps}")))
}

/// The reciprocal of one of the polynomial's roots. Short and long steps take turns, so that nothing grows
/// on the way.
pub(crate) fn step_length<T: Scalar>(radius: f64, steps: usize, step: usize) -> T {
    let root = if step.is_multiple_of(2) { steps - step / 2 } else { step.div_ceil(2) };
    // The polynomial stays below one this far beyond its interval, and so up to the sure bound.
    let reach = 1.0 + 0.9 / (steps * steps + 1) as f64;
    let angle = PI * root as f64 / (2 * steps + 1) as f64;
    real((radius.max(reach.recip()) * angle.sin().powi(2)).recip())
}

/// From the lengths of the power method's last two vectors.
pub(crate) fn radius_from([before, after]: [f64; 2]) -> f64 {
    // `min` also replaces the NaN of a matrix of zeros.
    (MARGIN * after / before).min(1.0)
}

pub(super) struct Smoother<T: Scalar, B: Backend> {
    /// With its [`RowWeights`].
    a: PreparedSpmm<T, i32, B>,
    /// An estimate of its largest eigenvalue.
    pub radius: f64,
    pub steps: usize,
}

impl<T: Scalar, B: Backend> Smoother<T, B> {
    pub fn new(on: &B, a: &Matrix<T, B>, steps: usize) -> Result<Self> {
        let a = on.prepare_spmm(a)?;
        Ok(Self { radius: estimate_radius(on, &a)?, a, steps })
    }

    pub fn update(&mut self, on: &B, a: &Matrix<T, B>) -> Result<()> {
        self.a.update(on, a)?;
        self.radius = estimate_radius(on, &self.a)?;
        Ok(())
    }

    pub fn rows(&self) -> usize {
        self.a.shape().0
    }

    /// Improves the first of the blocks, or starts from zero. Each step exchanges the two, so that the
    /// first is the result in the end.
    pub fn relax(
        &self,
        on: &B,
        b: DenseRef<'_, T, B>,
        blocks: &mut [DenseMut<'_, T, B>; 2],
        from_zero: bool,
    ) -> Result<()> {
        for step in 0..self.steps {
            let ([x, next], length) =
                (&mut *blocks, step_length::<T>(self.radius, self.steps, step));
            if from_zero && step == 0 {
                on.omatcopy(length, b, next.view_mut())?;
            } else {
                on.omatadd(T::one(), x.view(), length, b, next.view_mut())?;
                on.spmm_prepared(-length, &self.a, x.view(), T::one(), next.view_mut())?;
            }
            blocks.reverse();
        }
        Ok(())
    }

    /// Writes that of the first block to the second.
    pub fn residual(
        &self,
        on: &B,
        b: DenseRef<'_, T, B>,
        [x, residual]: &mut [DenseMut<'_, T, B>; 2],
    ) -> Result<()> {
        on.copy(b, residual.view_mut())?;
        on.spmm_prepared(-T::one(), &self.a, x.view(), T::one(), residual.view_mut())
    }
}

fn estimate_radius<T: Scalar, B: Backend>(on: &B, a: &PreparedSpmm<T, i32, B>) -> Result<f64> {
    let shape = (a.shape().0, 1);
    on.with_scratch(shape, |mut first| {
        on.with_scratch(shape, |mut second| {
            let mut blocks = [first.view_mut(), second.view_mut()];
            on.fill_hashed(0, blocks[0].view_mut())?;
            for _ in 0..POWER_STEPS {
                let [x, image] = &mut blocks;
                on.spmm_prepared(T::one(), a, x.view(), T::zero(), image.view_mut())?;
                blocks.reverse();
            }
            Ok(radius_from([on.nrm2(blocks[1].view())?, on.nrm2(blocks[0].view())?]))
        })
    })
}
