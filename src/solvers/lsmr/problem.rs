//! The vectors of LSMR. Damping is a multiple of the identity below A, so a left vector has a lower
//! part too. That lets a cycle start from any guess.

use super::recurrence::{Recurrence, Updates};
use crate::base::{Result, RowScaling, epsilon};
use crate::solvers::monitor::Norms;
use crate::solvers::system::System;
use crate::solvers::{Operator, Space};

/// `Aᴴ·r` cannot be told from zero within so many roundings of b.
const ROUNDINGS: f64 = 16.0;

/// A cycle aims this much beyond the need, since the norms that it sees are not quite those that count.
const MARGIN: f64 = 2.0;

/// How good an iterate is.
#[derive(Clone, Copy)]
pub(super) struct Judgement {
    pub residual: f64,
    pub scaled_residual: f64,
    /// The norm of the residual with its lower part.
    pub objective: f64,
    /// The worst of the residual's relative norms, and `‖Aᴴ·r‖` with scaled columns.
    measures: [f64; 2],
    /// The nearer measure over its bound.
    pub distance: f64,
}

pub(super) struct Problem<'a, S, V> {
    /// A among the left vectors, and its adjoint among the right ones.
    left: System<'a, S, V>,
    right: System<'a, S, V>,
    b: &'a V,
    b_norms: Vec<Norms>,
    damping: f64,
    tolerance: f64,
    /// Stands for the scales of the columns, if the operator offers none.
    size: f64,
    x: V,
    /// The left vector, its lower part and the right vector, with room for their next products.
    u: V,
    lower: V,
    v: V,
    image: V,
    coimage: V,
    h: V,
    h_bar: V,
}

/// Each column's recurrence if it goes on, and what it started from.
pub(super) struct Cycle {
    recurrences: Vec<Option<Recurrence>>,
    starts: Vec<(Judgement, f64)>,
    estimates: Vec<f64>,
}

impl Cycle {
    pub fn goes_on(&self, column: usize) -> bool {
        self.recurrences[column].is_some()
    }
}

/// `y ← α·x + β·y`, with real coefficients for each column.
fn mix<S: Space<V>, V>(
    system: &System<'_, S, V>,
    both: impl Fn(usize) -> (f64, f64),
    x: &V,
    y: &mut V,
) -> Result<()> {
    system.combine(&|column| (both(column).0.into(), both(column).1.into()), x, y)
}

fn reciprocal(length: f64) -> f64 {
    if length > 0.0 { length.recip() } else { 0.0 }
}

/// Zero over zero is zero here.
fn share(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}

impl<'a, S: Space<V>, V> Problem<'a, S, V> {
    pub fn new(
        space: &'a S,
        [a, adjoint]: [&'a dyn Operator<S, V>; 2],
        (b, guess): (&'a V, &V),
        [damping, tolerance]: [f64; 2],
    ) -> Result<Self> {
        let (left, right) = (System::new(space, a, b)?, System::new(space, adjoint, guess)?);
        let (tall, short) = (|| space.zeros_like(b), || space.zeros_like(guess));
        let (mut x, mut image, b_norms) = (short()?, tall()?, left.all_norms(b, false)?);
        left.multiply(guess, &mut image)?;
        // A guess whose mere rounding outweighs b is worse than none.
        let lengths = left.norms(&image)?;
        let is_useful = |at: usize| lengths[at] * epsilon::<S::Scalar>() < b_norms[at].plain;
        mix(&right, |at| (is_useful(at).into(), 0.0), guess, &mut x)?;
        let (u, lower, v, coimage, h, h_bar) =
            (tall()?, short()?, short()?, short()?, short()?, short()?);
        Ok(Self {
            left,
            right,
            b,
            b_norms,
            damping,
            tolerance,
            size: 0.0,
            x,
            u,
            lower,
            v,
            image,
            coimage,
            h,
            h_bar,
        })
    }

    /// Finds the true residuals, and leaves them as the first vectors of a cycle.
    pub fn judge(&mut self) -> Result<Vec<Judgement>> {
        self.left.multiply(&self.x, &mut self.u)?;
        mix(&self.left, |_| (1.0, -1.0), self.b, &mut self.u)?;
        mix(&self.right, |_| (-self.damping, 0.0), &self.x, &mut self.lower)?;
        let norms = self.left.all_norms(&self.u, false)?;
        let objectives = self.normalize_left()?;
        self.pull_back(|_| 0.0)?;
        let mut slopes =
            self.right.with_rows_scaled(RowScaling::Divide, &self.v, |it| self.right.norms(it))?;
        if !self.right.has_scales() {
            self.size = slopes.iter().copied().fold(self.size, f64::max);
            slopes.iter_mut().for_each(|slope| *slope = share(*slope, self.size));
        }
        let judge = |at: usize| {
            let (b, objective) = (self.b_norms[at], objectives[at]);
            let (residual, scaled_residual) =
                (share(norms[at].plain, b.plain), share(norms[at].scaled, b.scaled));
            let measures = [share(objective, b.plain).max(scaled_residual), slopes[at] * objective];
            let distance = self.distance(at, measures, objective);
            Judgement { residual, scaled_residual, objective, measures, distance }
        };
        Ok((0..norms.len()).map(judge).collect())
    }

    fn distance(&self, column: usize, [residual, slope]: [f64; 2], objective: f64) -> f64 {
        let b = self.b_norms[column].plain;
        // A residual that is small only in the plain norm hides rows of a small scale from both tests.
        let hides_rows = objective <= self.tolerance * b && self.damping == 0.0;
        let flat = (self.tolerance * objective).max(ROUNDINGS * epsilon::<S::Scalar>() * b);
        share(residual, self.tolerance).min(if hides_rows {
            f64::INFINITY
        } else {
            share(slope, flat)
        })
    }

    pub fn hand_over(&self, are_best: &[bool], best: &mut V) -> Result<()> {
        mix(&self.right, |at| if are_best[at] { (1.0, 0.0) } else { (0.0, 1.0) }, &self.x, best)
    }

    /// Returns the lengths.
    fn normalize_left(&mut self) -> Result<Vec<f64>> {
        let mut lengths = self.left.norms(&self.u)?;
        if self.damping > 0.0 {
            let lower = self.right.norms(&self.lower)?;
            lengths.iter_mut().zip(lower).for_each(|(length, lower)| *length = length.hypot(lower));
            mix(&self.right, |at| (0.0, reciprocal(lengths[at])), &self.x, &mut self.lower)?;
        }
        mix(&self.left, |at| (0.0, reciprocal(lengths[at])), self.b, &mut self.u).map(|()| lengths)
    }

    /// `v ← Aᴴ·u + kept·v`.
    fn pull_back(&mut self, kept: impl Fn(usize) -> f64) -> Result<()> {
        self.right.multiply(&self.u, &mut self.coimage)?;
        if self.damping > 0.0 {
            mix(&self.right, |_| (self.damping, 1.0), &self.lower, &mut self.coimage)?;
        }
        mix(&self.right, |at| (1.0, kept(at)), &self.coimage, &mut self.v)
    }

    /// Returns the lengths.
    fn normalize_right(&mut self) -> Result<Vec<f64>> {
        let lengths = self.right.norms(&self.v)?;
        self.size = lengths.iter().copied().fold(self.size, f64::max);
        mix(&self.right, |at| (0.0, reciprocal(lengths[at])), &self.x, &mut self.v)
            .map(|()| lengths)
    }

    pub fn begin_cycle(
        &mut self,
        found: &[Judgement],
        goes_on: impl Fn(usize) -> bool,
    ) -> Result<Cycle> {
        let alphas = self.normalize_right()?;
        mix(&self.right, |_| (1.0, 0.0), &self.v, &mut self.h)?;
        let recurrence =
            |at: usize| (goes_on(at) && alphas[at] > 0.0).then(|| Recurrence::new(alphas[at]));
        Ok(Cycle {
            recurrences: (0..found.len()).map(recurrence).collect(),
            estimates: found
                .iter()
                .map(|it| it.measures[0].min(share(it.measures[1], it.objective)))
                .collect(),
            starts: found.iter().copied().zip(alphas).collect(),
        })
    }

    /// Returns each column's estimate of its nearer measure.
    pub fn iterate(
        &mut self,
        cycle: &mut Cycle,
        may_go_on: impl Fn(usize) -> bool,
    ) -> Result<Vec<f64>> {
        let kept = |at: usize| cycle.recurrences[at].as_ref().map_or(0.0, |it| -it.alpha);
        self.left.multiply(&self.v, &mut self.image)?;
        mix(&self.left, |at| (1.0, kept(at)), &self.image, &mut self.u)?;
        if self.damping > 0.0 {
            mix(&self.right, |at| (self.damping, kept(at)), &self.v, &mut self.lower)?;
        }
        let betas = self.normalize_left()?;
        self.pull_back(|at| -betas[at])?;
        let alphas = self.normalize_right()?;

        let mut updates = vec![Updates::default(); betas.len()];
        for (at, slot) in cycle.recurrences.iter_mut().enumerate() {
            let (Some(recurrence), (start, alpha)) = (slot.as_mut(), cycle.starts[at]) else {
                continue;
            };
            let made = recurrence.advance(betas[at], alphas[at]);
            updates[at] = Updates { step: made.step * start.objective, ..made };
            let [left, slope] = recurrence.norms();
            let (objective, flatness) = (left * start.objective, slope / alpha);
            let measures = [left * start.measures[0], flatness * start.measures[1]];
            cycle.estimates[at] = measures[0].min(share(measures[1], objective));
            // Below the rounding of the cycle's start, an estimate no longer means anything.
            let is_far = MARGIN * self.distance(at, measures, objective) > 1.0
                && flatness > epsilon::<S::Scalar>();
            slot.take_if(|_| !is_far || !may_go_on(at));
        }
        mix(&self.right, |at| (1.0, -updates[at].turn), &self.h, &mut self.h_bar)?;
        mix(&self.right, |at| (updates[at].step, 1.0), &self.h_bar, &mut self.x)?;
        mix(&self.right, |at| (1.0, -updates[at].back), &self.v, &mut self.h)?;
        Ok(cycle.estimates.clone())
    }
}
