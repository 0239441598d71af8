//! One solve's operands, and the vector arithmetic that the methods share.

use num_complex::Complex64;

use super::monitor::Monitor;
use super::{Operator, Preconditioner, Space};
use crate::error::{Result, check_length};
use crate::scalar::Scalar;

pub(super) const ZERO: Complex64 = Complex64::ZERO;
pub(super) const ONE: Complex64 = Complex64::ONE;

pub(super) struct Run<'a, 'p, S, V> {
    pub space: &'a S,
    pub a: &'a dyn Operator<S, V>,
    pub m: &'a dyn Preconditioner<S, V>,
    pub monitor: Monitor<'a, 'p>,
}

impl<S: Space<V>, V> Run<'_, '_, S, V> {
    /// Returns whether any column goes on. The first of `vectors` is then the residual, scaled to unit
    /// length so that no inner product leaves the range.
    pub fn begin_cycle(&mut self, b: &V, x: &mut V, vectors: &mut Vec<V>) -> Result<bool> {
        let is_first = vectors.is_empty();
        if is_first {
            vectors.push(self.space.zeros_like(b)?);
        }
        let residual = &mut vectors[0];
        self.a.apply(self.space, x, residual)?;
        self.combine(|_| (ONE, -ONE), b, residual)?;
        let is_zero = |column: usize| self.monitor.columns[column].b_norm == 0.0;
        if is_first && (0..self.monitor.columns.len()).any(is_zero) {
            self.combine(|column| (ZERO, if is_zero(column) { ZERO } else { ONE }), b, x)?;
        }
        let norms = self.norms(residual)?;
        let goes_on = self.monitor.judge(&norms);
        if goes_on {
            self.update(|column| (ZERO, ONE / norms[column]), b, residual)?;
        }
        Ok(goes_on)
    }

    /// The first `count` of `vectors`, which are made as they are first needed.
    pub fn grow<'v>(&self, vectors: &'v mut Vec<V>, count: usize) -> Result<&'v mut [V]> {
        while vectors.len() < count {
            vectors.push(self.space.zeros_like(&vectors[0])?);
        }
        Ok(&mut vectors[..count])
    }

    pub fn multiply(&self, x: &V, y: &mut V) -> Result<()> {
        self.a.apply(self.space, x, y)
    }

    pub fn precondition(&self, r: &V, z: &mut V) -> Result<()> {
        self.m.apply(self.space, r, z)
    }

    pub fn dots(&self, x: &V, y: &V) -> Result<Vec<Complex64>> {
        let dots = self.space.dots(x, y)?;
        check_length("inner products", dots.len(), self.monitor.columns.len())?;
        Ok(dots.into_iter().map(Scalar::to_complex64).collect())
    }

    pub fn norms(&self, x: &V) -> Result<Vec<f64>> {
        let norms = self.space.norms(x)?;
        check_length("norms", norms.len(), self.monitor.columns.len()).map(|()| norms)
    }

    /// `y ← α·x + β·y`, where `coefficients` gives each column's α and β.
    pub fn combine(
        &self,
        coefficients: impl Fn(usize) -> (Complex64, Complex64),
        x: &V,
        y: &mut V,
    ) -> Result<()> {
        self.combine_by(&coefficients, x, y)
    }

    fn combine_by(
        &self,
        coefficients: &dyn Fn(usize) -> (Complex64, Complex64),
        x: &V,
        y: &mut V,
    ) -> Result<()> {
        let rounded =
            |(alpha, beta)| (S::Scalar::from_complex64(alpha), S::Scalar::from_complex64(beta));
        let (alpha, beta): (Vec<_>, Vec<_>) =
            (0..self.monitor.columns.len()).map(coefficients).map(rounded).unzip();
        self.space.combine(&alpha, x, &beta, y)
    }

    /// The same on the columns that are iterating.
    pub fn update(
        &self,
        coefficients: impl Fn(usize) -> (Complex64, Complex64),
        x: &V,
        y: &mut V,
    ) -> Result<()> {
        let is_iterating = |column: usize| self.monitor.columns[column].is_iterating();
        self.combine(
            |column| if is_iterating(column) { coefficients(column) } else { (ZERO, ONE) },
            x,
            y,
        )
    }

    /// Moves the solution by `lengths` along a direction, and the residual along its `image`.
    pub fn step(
        &self,
        lengths: &[Complex64],
        [direction, image]: [&V; 2],
        [x, residual]: [&mut V; 2],
    ) -> Result<()> {
        self.update(
            |column| (lengths[column] * self.monitor.columns[column].scale, ONE),
            direction,
            x,
        )?;
        self.update(|column| (-lengths[column], ONE), image, residual)
    }
}
