//! The solution in the making. It is kept apart from the caller's `x`, which only ever improves.
//!
//! The `current` iterate solves for `b` times the shifts.

use num_complex::Complex64;

use super::Space;
use super::monitor::{Column, Monitor, Norms};
use super::system::{ONE, System, ZERO, normal_range};
use crate::base::{Result, Scalar, epsilon};

/// A scaled residual within so many roundings of the iterate says nothing of how to improve that.
const ROUNDINGS: f64 = 16.0;

pub(super) struct Iterate<'a, V> {
    b: &'a V,
    best: &'a mut V,
    /// For each column, a power of two that keeps `b` and `x` off the ends of the type's range.
    shifts: Vec<f64>,
}

impl<'a, V> Iterate<'a, V> {
    /// Sets `current` from the guess, and also returns the norms of the shifted `b`.
    pub fn new<S: Space<V>>(
        system: &System<'_, S, V>,
        (b, best): (&'a V, &'a mut V),
        [current, room]: [&mut V; 2],
    ) -> Result<(Self, Vec<Norms>)> {
        let (shifts, b_norms) = choose_shifts(system, b, room)?;
        system.combine(&|column| (shifts[column].into(), ZERO), best, current)?;
        let iterate = Self { b, best, shifts };

        // A guess whose mere rounding outweighs b is worse than none.
        let guesses = system.norms(current)?;
        if guesses.iter().any(|&norm| norm != 0.0) {
            let residuals = iterate.residual(system, current, room)?;
            let is_useful = |column: usize| {
                residuals[column].plain * epsilon::<S::Scalar>() < b_norms[column].plain
            };
            iterate.scale(system, current, |column| f64::from(is_useful(column)))?;
        }
        Ok((iterate, b_norms))
    }

    /// Sets the columns that begin another attempt back to their best.
    ///
    /// A new method starts from zero where that iterate is so large that its rounding is all of its
    /// residual. CG leaves such on a singular matrix.
    pub fn go_back<S: Space<V>>(
        &self,
        system: &System<'_, S, V>,
        monitor: &Monitor<'_, '_>,
        current: &mut V,
    ) -> Result<()> {
        let bests: Vec<_> = monitor.columns.iter().map(Column::best_if_reopened).collect();
        if bests.iter().all(Option::is_none) {
            return Ok(());
        }
        let coefficients = |column: usize| match bests[column] {
            Some(_) => (self.shifts[column].into(), ZERO),
            None => (ZERO, ONE),
        };
        system.combine(&coefficients, self.best, current)?;
        if monitor.is_careful {
            return Ok(());
        }
        let roundings = roundings(system, current)?;
        let is_useful = |at: usize| {
            let is_above_rounding = |best: f64| best * monitor.columns[at].b.scaled > roundings[at];
            bests[at]
                .is_none_or(|it| it.scaled <= monitor.tolerance || is_above_rounding(it.scaled))
        };
        self.scale(system, current, |column| f64::from(is_useful(column)))
    }

    /// Writes the true `residual`, has it judged, and hands the best iterates to the caller.
    pub fn judge<S: Space<V>>(
        &mut self,
        system: &System<'_, S, V>,
        monitor: &mut Monitor<'_, '_>,
        [current, residual]: [&mut V; 2],
    ) -> Result<()> {
        if self.shifts.iter().any(|&shift| shift != 1.0) {
            // What is judged must be what the caller gets, even if that is subnormal or infinite.
            self.scale(system, current, |column| self.shifts[column].recip())?;
            self.scale(system, current, |column| self.shifts[column])?;
        }
        let are_best =
            monitor.judge(&self.residual(system, current, residual)?, &roundings(system, current)?);
        let coefficients = |column: usize| match are_best[column] {
            true => (self.shifts[column].recip().into(), ZERO),
            false => (ZERO, ONE),
        };
        system.combine(&coefficients, current, self.best)
    }

    fn residual<S: Space<V>>(
        &self,
        system: &System<'_, S, V>,
        current: &V,
        to: &mut V,
    ) -> Result<Vec<Norms>> {
        system.multiply(current, to)?;
        system.combine(&|column| (self.shifts[column].into(), -ONE), self.b, to)?;
        system.all_norms(to, false)
    }

    fn scale<S: Space<V>>(
        &self,
        system: &System<'_, S, V>,
        current: &mut V,
        factor: impl Fn(usize) -> f64,
    ) -> Result<()> {
        let coefficients = |column| (ZERO, Complex64::from(factor(column)));
        system.combine(&coefficients, self.best, current)
    }
}

/// How much of each scaled residual may be the rounding of the iterate `x`. Without scales, that is
/// not known, and counts as zero.
fn roundings<S: Space<V>, V>(system: &System<'_, S, V>, x: &V) -> Result<Vec<f64>> {
    if !system.has_scales() {
        return Ok(vec![0.0; system.space.column_count(x)]);
    }
    Ok(system.norms(x)?.into_iter().map(|size| ROUNDINGS * epsilon::<S::Scalar>() * size).collect())
}

/// Each column's shift, and the norms of `b` times that. `room` is overwritten.
fn choose_shifts<S: Space<V>, V>(
    system: &System<'_, S, V>,
    b: &V,
    room: &mut V,
) -> Result<(Vec<f64>, Vec<Norms>)> {
    let given = system.all_norms(b, false)?;
    let mut shifts: Vec<_> = given.iter().map(least_shift::<S::Scalar>).collect();
    if shifts.iter().all(|&shift| shift == 1.0) {
        return Ok((shifts, given));
    }
    // Shifting down must not wipe out the side of an equation whose scale is tiny.
    system.combine(&|column| (shifts[column].into(), ZERO), b, room)?;
    system.combine(&|column| (ONE, (-shifts[column].recip()).into()), b, room)?;
    for ((shift, lost), given) in shifts.iter_mut().zip(system.all_norms(room, false)?).zip(given) {
        if lost.scaled > epsilon::<S::Scalar>() * given.scaled {
            *shift = 1.0;
        }
    }
    system.combine(&|column| (shifts[column].into(), ZERO), b, room)?;
    Ok((shifts, system.all_norms(room, false)?))
}

/// The power of two nearest to one that leaves room for sums above `b`, and for small residuals
/// below it. The scaled norm of `b` stands for the size of `x`.
fn least_shift<T: Scalar>(b: &Norms) -> f64 {
    let ([least, most], epsilon) = (normal_range::<T>(), epsilon::<T>());
    let down = most * epsilon / b.plain.max(b.scaled).min(most);
    let up = least / epsilon.powi(2) / b.plain.min(b.scaled).max(least * epsilon);
    let shift = if down < 1.0 { down } else { up.clamp(1.0, down) };
    if b.plain > 0.0 { shift.log2().round().exp2() } else { 1.0 }
}
