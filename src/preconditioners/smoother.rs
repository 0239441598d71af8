//! Chebyshev's polynomials of the fourth kind in a matrix with scaled rows, after Lottes (2023).

use std::f64::consts::PI;

use super::host::{element, entries, for_each_row, prepared, with_uploaded};
use crate::api::{Backend, Blas, Structure};
use crate::base::{Division, Error, Pivot, PivotKind, Result, Scalar, Side, magnitude, real};
use crate::device::Cpu;
use crate::matrix::{Csr, DenseMut, DenseRef};
use crate::ops::spmm::PreparedSpmm;

/// The steps are a product of factors, whose rounding grows with their number.
const MOST_STEPS: usize = 16;

/// Steps of the power method, and the factor that makes up for their being so few.
pub(crate) const POWER_STEPS: usize = 6;
const MARGIN: f64 = 1.1;

/// What each row was multiplied by, and the reciprocal. Both are zero for a row that is left out.
pub(super) struct RowWeights<T> {
    pub weights: Vec<T>,
    pub reciprocals: Vec<T>,
}

/// The magnitudes of the diagonal. Only a row of zeros may have a zero there.
pub(super) fn checked_diagonal<T: Scalar>(cpu: &Cpu, a: &Csr<T>) -> Result<Vec<f64>> {
    let sizes = for_each_row(cpu, a, |row| magnitude(element(a, row, row)))?;
    let is_faulty = |row: &usize| sizes[*row] == 0.0 && entries(a, *row).any(|it| !it.1.is_zero());
    let Some(row) = (0..sizes.len()).find(is_faulty) else { return Ok(sizes) };
    let kind = a.get(row, row).map_or(PivotKind::Structural, |_| PivotKind::Numerical);
    Err(Pivot::new(row, kind).met_in(Division::Jacobi))
}

impl<T: Scalar> RowWeights<T> {
    /// Scales the rows so that the diagonal is positive and no eigenvalue is beyond one. Rows whose
    /// diagonal is no more than their `noise` become zero.
    ///
    /// A row's sum of magnitudes does that, in any units of the unknowns. Those that make the diagonal
    /// one give the tighter bound if the given units differ widely. They are not known for columns
    /// beyond the rows.
    pub fn apply(cpu: &Cpu, a: &mut Csr<T>, noise: impl Fn(usize) -> f64 + Sync) -> Result<Self> {
        let units = for_each_row(cpu, a, |row| match magnitude(element(a, row, row)) {
            size if size > noise(row) && size.is_normal() => size.sqrt().recip(),
            _ => 0.0,
        })?;
        let shares = for_each_row(cpu, a, |row| {
            let [plain, balanced] = entries(a, row).fold([0.0; 2], |sums, (column, value)| {
                let size = magnitude(value) * units[row];
                [sums[0] + size, sums[1] + size * units.get(column).unwrap_or(&0.0)]
            });
            [plain * units[row], balanced]
        })?;
        let damping = |kind: usize| shares.iter().map(|it| it[kind].max(1.0).recip()).sum::<f64>();
        let kind = usize::from(a.shape().0 == a.shape().1 && damping(1) > MARGIN * damping(0));
        let reciprocals =
            for_each_row(cpu, a, |row| element(a, row, row) * real(shares[row][kind]))?;
        let weights =
            for_each_row(cpu, a, |row| reciprocals[row].safe_reciprocal().unwrap_or(T::zero()))?;
        cpu.scale_by_diagonal(Side::Left, &weights, a)?;
        Ok(Self { weights, reciprocals })
    }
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
    pub fn new(on: &B, a: &Csr<T>, steps: usize) -> Result<Self> {
        let a = prepared(on, a)?;
        Ok(Self { radius: estimate_radius(on, &a)?, a, steps })
    }

    pub fn update(&mut self, on: &B, a: &Csr<T>) -> Result<()> {
        with_uploaded(on, a, |a| self.a.update(on, a))?;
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
