//! The system as a method sees it.
//!
//! In a method's careful attempt, every equation is divided by its row's scale.
//! The methods do not notice: the matrix and the preconditioner are scaled here.

use num_complex::Complex64;

use super::iterate::Iterate;
use super::monitor::{Column, Monitor};
use super::system::{ONE, System, ZERO};
use super::{Preconditioner, Space};
use crate::base::{Result, RowScaling};

pub(super) struct Run<'a, 'p, S, V> {
    pub system: System<'a, S, V>,
    pub m: &'a dyn Preconditioner<S, V>,
    pub monitor: Monitor<'a, 'p>,
}

impl<S: Space<V>, V> Run<'_, '_, S, V> {
    /// Returns whether any column goes on. Its `residual` then has unit length, so that no inner
    /// product leaves the range.
    pub fn begin_cycle(&mut self, iterate: &mut Iterate<'_, V>, residual: &mut V) -> Result<bool> {
        iterate.judge(&self.system, &mut self.monitor, residual)?;
        let goes_on = self.monitor.columns.iter().any(Column::is_iterating);
        if goes_on {
            self.equilibrate(residual)?;
            let to_unit = |column: usize| (ZERO, ONE / self.monitor.columns[column].scale);
            self.update(to_unit, &iterate.current, residual)?;
        }
        Ok(goes_on)
    }

    /// The first `count` of `vectors`, which are made as they are first needed.
    pub fn grow<'v>(&self, vectors: &'v mut Vec<V>, count: usize) -> Result<&'v mut [V]> {
        while vectors.len() < count {
            vectors.push(self.system.space.zeros_like(&vectors[0])?);
        }
        Ok(&mut vectors[..count])
    }

    fn equilibrate(&self, y: &mut V) -> Result<()> {
        if self.monitor.is_careful { self.system.scale_rows(RowScaling::Divide, y) } else { Ok(()) }
    }

    /// Gives `work` the residual or image that `x` is for the rows as they were given.
    fn unscaled<R>(&self, x: &V, work: impl FnOnce(&V) -> Result<R>) -> Result<R> {
        if !self.monitor.is_careful {
            return work(x);
        }
        self.system.with_rows_scaled(RowScaling::Multiply, x, work)
    }

    pub fn multiply(&self, x: &V, y: &mut V) -> Result<()> {
        self.system.multiply(x, y)?;
        self.equilibrate(y)
    }

    pub fn precondition(&self, r: &V, z: &mut V) -> Result<()> {
        let mut apply = |r: &V| self.m.apply(self.system.space, r, z);
        if self.m.is_identity() { apply(r) } else { self.unscaled(r, apply) }
    }

    /// The inner products of directions and images in which a Hermitian matrix stays Hermitian.
    pub fn energies(&self, direction: &V, image: &V) -> Result<Vec<Complex64>> {
        self.unscaled(image, |image| self.system.dots(direction, image))
    }

    /// `y ← α·x + β·y` on the columns that are iterating, where `coefficients` gives each α and β.
    pub fn update(
        &self,
        coefficients: impl Fn(usize) -> (Complex64, Complex64),
        x: &V,
        y: &mut V,
    ) -> Result<()> {
        let is_iterating = |column: usize| self.monitor.columns[column].is_iterating();
        self.system.combine(
            &|column| if is_iterating(column) { coefficients(column) } else { (ZERO, ONE) },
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

    /// Counts an iteration that left a `residual` of these norms. Returns whether the cycle goes on.
    pub fn advance(&mut self, residual: &V, norms: &[f64]) -> Result<bool> {
        if self.system.has_scales() && self.monitor.is_any_at_goal(norms) {
            self.monitor.aim_again(&self.system.all_norms(residual, self.monitor.is_careful)?);
        }
        Ok(self.monitor.advance(norms))
    }
}
