//! The solution in the making. It is kept apart from the caller's `x`, which only ever improves.

use num_complex::Complex64;

use super::Space;
use super::monitor::{Column, Monitor, Norms};
use super::space::range_shift;
use super::system::{ONE, System, ZERO, epsilon};
use crate::error::Result;

/// A scaled residual within so many roundings of the iterate says nothing of how to improve that.
const ROUNDINGS: f64 = 16.0;

pub(super) struct Iterate<'a, V> {
    b: &'a V,
    best: &'a mut V,
    /// Solves for `b` times the shifts.
    pub current: V,
    /// For each column, a power of two that keeps `b` far from the ends of the type's range.
    shifts: Vec<f64>,
}

impl<'a, V> Iterate<'a, V> {
    /// Also returns the norms of the shifted `b`. `room` is overwritten.
    pub fn new<S: Space<V>>(
        system: &System<'_, S, V>,
        (b, best): (&'a V, &'a mut V),
        room: &mut V,
    ) -> Result<(Self, Vec<Norms>)> {
        let shifts: Vec<_> = system.norms(b)?.into_iter().map(range_shift::<S::Scalar>).collect();
        system.combine(&|column| (shifts[column].into(), ZERO), b, room)?;
        let b_norms = system.both_norms(room, false)?;
        let mut current = system.space.zeros_like(best)?;
        system.combine(&|column| (shifts[column].into(), ZERO), best, &mut current)?;
        let mut iterate = Self { b, best, current, shifts };

        // A guess whose mere rounding outweighs b is worse than none.
        let guesses = system.norms(&iterate.current)?;
        if guesses.iter().any(|&norm| norm != 0.0) {
            let residuals = iterate.residual(system, room)?;
            let is_useful = |column: usize| {
                residuals[column].plain * epsilon::<S::Scalar>() < b_norms[column].plain
            };
            iterate.scale(system, |column| f64::from(is_useful(column)))?;
        }
        Ok((iterate, b_norms))
    }

    /// Sets the columns that begin another attempt back to their best.
    ///
    /// A new method starts from zero where that iterate is so large that its rounding is all of its
    /// residual. CG leaves such on a singular matrix.
    pub fn go_back<S: Space<V>>(
        &mut self,
        system: &System<'_, S, V>,
        monitor: &Monitor<'_, '_>,
    ) -> Result<()> {
        let residuals: Vec<_> = monitor.columns.iter().map(Column::residual_if_reopened).collect();
        if residuals.iter().all(Option::is_none) {
            return Ok(());
        }
        let coefficients = |column: usize| match residuals[column] {
            Some(_) => (self.shifts[column].into(), ZERO),
            None => (ZERO, ONE),
        };
        system.combine(&coefficients, self.best, &mut self.current)?;
        if monitor.is_careful || !system.has_scales() {
            return Ok(());
        }
        let (sizes, rounding) = (system.norms(&self.current)?, ROUNDINGS * epsilon::<S::Scalar>());
        let is_useful =
            |column: usize| residuals[column].is_none_or(|it| it > rounding * sizes[column]);
        self.scale(system, |column| f64::from(is_useful(column)))
    }

    /// Writes the true `residual`, has it judged, and hands the best iterates to the caller.
    pub fn judge<S: Space<V>>(
        &mut self,
        system: &System<'_, S, V>,
        monitor: &mut Monitor<'_, '_>,
        residual: &mut V,
    ) -> Result<()> {
        if self.shifts.iter().any(|&shift| shift != 1.0) {
            // What is judged must be what the caller gets, even if that is subnormal or infinite.
            let shifts = self.shifts.clone();
            self.scale(system, |column| shifts[column].recip())?;
            self.scale(system, |column| shifts[column])?;
        }
        let are_best = monitor.judge(&self.residual(system, residual)?);
        let coefficients = |column: usize| match are_best[column] {
            true => (self.shifts[column].recip().into(), ZERO),
            false => (ZERO, ONE),
        };
        system.combine(&coefficients, &self.current, self.best)
    }

    fn residual<S: Space<V>>(&self, system: &System<'_, S, V>, to: &mut V) -> Result<Vec<Norms>> {
        system.multiply(&self.current, to)?;
        system.combine(&|column| (self.shifts[column].into(), -ONE), self.b, to)?;
        system.both_norms(to, false)
    }

    fn scale<S: Space<V>>(
        &mut self,
        system: &System<'_, S, V>,
        factor: impl Fn(usize) -> f64,
    ) -> Result<()> {
        let coefficients = |column| (ZERO, Complex64::from(factor(column)));
        system.combine(&coefficients, self.best, &mut self.current)
    }
}
