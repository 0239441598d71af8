//! Deciding, column by column, whether a solve goes on.

use super::engine::Table;
use super::registers::{AT_GOAL, BROKEN, GOAL, GOES_ON, LIMIT, NORM, RESTS, SCALE, TAKEN};
use super::{Outcome, Progress, Status};
use crate::sweep::Register;

/// Returns whether to stop.
pub(super) type Callback<'p> = dyn FnMut(Progress<'_>) -> bool + 'p;

/// A cycle that leaves more than this share of the true residual has made no progress.
const STAGNATION: f64 = 0.999;

/// Rows of a small scale that lag by more than this factor are left to the careful attempt.
const MOST_LAG: f64 = 1000.0;

/// A cycle that must lower a norm which it does not watch aims this much beyond the need.
const MARGIN: f64 = 2.0;

/// The norms that a residual is judged by.
#[derive(Clone, Copy)]
pub(super) struct Norms {
    pub plain: f64,
    /// After dividing each row by its scale.
    pub scaled: f64,
    /// After dividing each row by the root of its scale. Where the unknowns have different units,
    /// a row's largest entry overstates its scale, and only this norm may see the row.
    pub balanced: f64,
}

/// A method's attempts, in order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Attempt {
    /// On the equations as they are given.
    Plain,
    /// On the equations divided by their scales.
    Careful,
    /// On those given again, if only they are left unsolved.
    Finishing,
}

pub(super) struct Monitor<'a, 'p> {
    pub tolerance: f64,
    /// Of the scalar type.
    pub epsilon: f64,
    /// Whether the attempt works on the scaled rows.
    pub is_careful: bool,
    callback: Option<&'a mut Callback<'p>>,
    pub iteration: usize,
    is_stopped: bool,
    pub columns: Vec<Column>,
    /// Each column's relative residual, in the norm that the method watches.
    estimates: Vec<f64>,
}

pub(super) struct Column {
    pub b: Norms,
    /// The relative residual of the best iterate so far.
    best: Option<Norms>,
    /// The norm of the residual with which the cycle began. The cycle works on that divided by it.
    pub scale: f64,
    /// The least that the worst of the relative residuals has been in this attempt.
    least_worst: f64,
    /// The estimate at which the cycle ends.
    goal: f64,
    phase: Phase,
    pub iterations: usize,
    limit: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Unseen,
    Iterating,
    /// Waits for the cycle's end, and then has this status unless it made progress.
    Resting(Status),
    Ended(Status),
}

impl Norms {
    /// The norm that an attempt's method watches.
    fn watched(self, is_careful: bool) -> f64 {
        if is_careful { self.scaled } else { self.plain }
    }

    fn worst(self) -> f64 {
        self.plain.max(self.scaled).max(self.balanced)
    }

    fn times(self, factor: f64) -> Self {
        let Self { plain, scaled, balanced } = self;
        Self { plain: plain * factor, scaled: scaled * factor, balanced: balanced * factor }
    }

    fn is_finite(self) -> bool {
        self.plain.is_finite() && self.scaled.is_finite()
    }

    fn relative_to(self, b: Self) -> Self {
        match b.plain {
            0.0 => b,
            _ if !b.is_finite() => b.times(f64::NAN),
            _ => Self {
                plain: self.plain / b.plain,
                scaled: self.scaled / b.scaled,
                balanced: self.balanced / b.balanced,
            },
        }
    }

    /// The estimate at which all of these relative residuals will be within the tolerance, if they
    /// fall at one rate.
    fn goal(self, tolerance: f64, is_careful: bool, margin: f64) -> f64 {
        let lag = self.worst() / self.watched(is_careful);
        let must_wait = self.worst() > tolerance && lag > 1.0 && (is_careful || lag <= MOST_LAG);
        if must_wait { tolerance / (margin * lag) } else { tolerance }
    }
}

impl Column {
    pub fn is_iterating(&self) -> bool {
        self.phase == Phase::Iterating
    }

    /// The relative residual of the best iterate, if another attempt is about to begin.
    pub fn best_if_reopened(&self) -> Option<Norms> {
        self.best.filter(|_| self.phase == Phase::Unseen)
    }

    /// Whether the method is at fault, and not the caller or a system that is not finite.
    fn has_failed(&self) -> bool {
        !matches!(self.phase, Phase::Ended(Status::Converged | Status::Stopped))
            && self.best.is_none_or(Norms::is_finite)
    }

    /// The relative residual that a cycle's `norm` stands for.
    fn estimate(&self, norm: f64, is_careful: bool) -> f64 {
        norm * (self.scale / self.b.watched(is_careful))
    }

    /// The cycle's norm at which the column pauses. Below the rounding of the cycle's start, an
    /// estimate no longer means anything.
    fn goal_in_cycle(&self, is_careful: bool, epsilon: f64) -> f64 {
        (self.goal / self.estimate(1.0, is_careful)).max(epsilon)
    }
}

impl<'a, 'p> Monitor<'a, 'p> {
    pub fn new(
        b: &[Norms],
        (tolerance, epsilon): (f64, f64),
        callback: Option<&'a mut Callback<'p>>,
    ) -> Self {
        let column = |&b| Column {
            b,
            best: None,
            scale: 0.0,
            least_worst: f64::INFINITY,
            goal: tolerance,
            phase: Phase::Unseen,
            iterations: 0,
            limit: 0,
        };
        Self {
            tolerance,
            epsilon,
            is_careful: false,
            callback,
            iteration: 0,
            is_stopped: false,
            columns: b.iter().map(column).collect(),
            estimates: vec![0.0; b.len()],
        }
    }

    /// Reopens the columns that another attempt may solve, and returns whether there are any.
    /// `limit` gives the most iterations of a column from those that it has taken.
    pub fn begin_attempt(&mut self, attempt: Attempt, limit: impl Fn(usize) -> usize) -> bool {
        self.is_careful = attempt == Attempt::Careful;
        for column in &mut self.columns {
            column.limit = limit(column.iterations);
            let is_due = attempt != Attempt::Finishing
                || column.best.is_some_and(|best| best.scaled <= self.tolerance);
            if is_due && column.has_failed() && column.iterations < column.limit && !self.is_stopped
            {
                (column.phase, column.least_worst) = (Phase::Unseen, f64::INFINITY);
            }
        }
        self.columns.iter().any(|column| column.phase == Phase::Unseen)
    }

    /// Takes the norms of the true residuals, and what the iterates' `roundings` may add to the scaled
    /// ones. Returns which iterates are their column's best.
    pub fn judge(&mut self, norms: &[Norms], roundings: &[f64]) -> Vec<bool> {
        let Self { tolerance, is_careful, is_stopped, .. } = *self;
        let judge = |(at, (column, estimate)): (usize, (&mut Column, &mut f64))| {
            let norms = norms[at];
            if let Phase::Ended(_) = column.phase {
                return false;
            }
            let residual = norms.relative_to(column.b);
            let norm = norms.watched(is_careful);
            let is_stuck =
                norm >= STAGNATION * column.scale && 2.0 * residual.worst() > column.least_worst;
            column.least_worst = column.least_worst.min(residual.worst());
            column.phase = match column.phase {
                _ if !residual.is_finite() => Phase::Ended(Status::Breakdown),
                _ if residual.worst() <= tolerance => Phase::Ended(Status::Converged),
                Phase::Resting(status) if is_stuck => Phase::Ended(status),
                _ if is_stopped => Phase::Ended(Status::Stopped),
                _ if column.iterations >= column.limit => Phase::Ended(Status::IterationLimit),
                Phase::Iterating if is_stuck => Phase::Ended(Status::Stagnated),
                // Only rows of a small scale are left, and the plain norm does not see them.
                _ if !is_careful && residual.plain <= tolerance => Phase::Ended(Status::Stagnated),
                _ => Phase::Iterating,
            };
            (column.scale, column.goal) = (norm, residual.goal(tolerance, is_careful, MARGIN));
            *estimate = residual.watched(is_careful);

            let rank = |residual: Norms| (residual.plain.max(tolerance), residual.worst());
            let best = *column.best.get_or_insert(residual);
            // On a singular matrix, a huge iterate can seem a little better by its rounding alone.
            let is_luck = residual.worst() > tolerance
                && roundings[at] > best.scaled * column.b.scaled
                && 2.0 * residual.plain > best.plain
                && 2.0 * residual.worst() > best.worst();
            let is_best = residual.is_finite() && rank(residual) <= rank(best) && !is_luck;
            if is_best {
                column.best = Some(residual);
            }
            is_best
        };
        self.columns.iter_mut().zip(&mut self.estimates).enumerate().map(judge).collect()
    }

    /// Sets the registers that all methods share, for a cycle that begins.
    pub fn load(&self, table: &mut Table) {
        for (at, column) in self.columns.iter().enumerate() {
            for (register, value) in [
                (Register::STOP, if column.is_iterating() { GOES_ON } else { RESTS }),
                (TAKEN, column.iterations as f64),
                (LIMIT, column.limit as f64),
                (NORM, 1.0),
                (GOAL, column.goal_in_cycle(self.is_careful, self.epsilon)),
                (SCALE, column.scale),
            ] {
                table[(register.0, at)] = value.into();
            }
        }
    }

    fn has_paused(&self, table: &Table, at: usize) -> bool {
        self.columns[at].is_iterating() && table[(Register::STOP.0, at)].re == AT_GOAL
    }

    /// Whether some column has come to its goal since the last look.
    pub fn is_any_at_goal(&self, table: &Table) -> bool {
        (0..self.columns.len()).any(|at| self.has_paused(table, at))
    }

    /// Lets a column that is at its goal go on, if its residual's other `norms` are not.
    pub fn aim_again(&mut self, norms: &[Norms], table: &mut Table) {
        for (at, norms) in norms.iter().enumerate() {
            if !self.has_paused(table, at) {
                continue;
            }
            let column = &mut self.columns[at];
            let residual = norms.relative_to(column.b).times(column.scale);
            column.goal = residual.goal(self.tolerance, self.is_careful, 1.0);
            let goal = column.goal_in_cycle(self.is_careful, self.epsilon);
            if goal < table[(NORM.0, at)].re {
                let may_go_on = (table[(TAKEN.0, at)].re as usize) < column.limit;
                table[(Register::STOP.0, at)] = if may_go_on { GOES_ON } else { RESTS }.into();
                table[(GOAL.0, at)] = goal.into();
            }
        }
    }

    /// Takes in the iterations since the last look, and returns whether the cycle goes on.
    pub fn advance(&mut self, table: &Table) -> bool {
        let mut most_steps = 0;
        let columns = self.columns.iter_mut().zip(&mut self.estimates).enumerate();
        for (at, (column, estimate)) in columns.filter(|(_, (column, _))| column.is_iterating()) {
            let [reason, taken, norm] =
                [Register::STOP, TAKEN, NORM].map(|it| table[(it.0, at)].re);
            most_steps = most_steps.max(taken as usize - column.iterations);
            (column.iterations, *estimate) =
                (taken as usize, column.estimate(norm, self.is_careful));
            column.phase = match reason {
                BROKEN => Phase::Resting(Status::Breakdown),
                AT_GOAL => Phase::Resting(Status::Stagnated),
                _ => Phase::Iterating,
            };
        }
        self.iteration += most_steps;
        if let Some(callback) = self.callback.as_mut().filter(|_| most_steps > 0) {
            self.is_stopped =
                callback(Progress { iteration: self.iteration, residuals: &self.estimates });
        }
        for column in self.columns.iter_mut().filter(|column| column.is_iterating()) {
            if self.is_stopped {
                column.phase = Phase::Resting(Status::Stopped);
            } else if column.iterations >= column.limit {
                column.phase = Phase::Resting(Status::IterationLimit);
            }
        }
        self.columns.iter().any(Column::is_iterating)
    }

    /// A cautious guess at the iterations that the cycle still needs: half as many as the rate so far
    /// says, or all that are allowed.
    pub fn likely_to_come(&self) -> usize {
        let to_come = |(column, &estimate): (&Column, &f64)| {
            let by_rate = column.iterations as f64 * (column.goal / estimate).ln() / estimate.ln();
            let allowed = column.limit - column.iterations;
            if by_rate > 0.0 { allowed.min((by_rate / 2.0) as usize) } else { allowed }
        };
        let columns = self.columns.iter().zip(&self.estimates);
        columns.filter(|(column, _)| column.is_iterating()).map(to_come).max().unwrap_or(0)
    }

    pub fn has_failure(&self) -> bool {
        self.columns.iter().any(Column::has_failed)
    }

    /// Gives the columns that failed a `cause` that was found afterwards.
    pub fn blame(&mut self, cause: Status) {
        let failed = self.columns.iter_mut().filter(|column| column.has_failed());
        failed.for_each(|column| column.phase = Phase::Ended(cause));
    }

    pub fn into_outcomes(self) -> Vec<Outcome> {
        let outcome = |Column { phase, best, iterations, .. }| {
            let (Phase::Ended(status), Some(best)) = (phase, best) else {
                unreachable!("the last judgement ended all")
            };
            Outcome { status, iterations, residual: best.plain, scaled_residual: best.scaled }
        };
        self.columns.into_iter().map(outcome).collect()
    }
}
