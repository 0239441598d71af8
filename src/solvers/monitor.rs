//! Deciding, column by column, whether a solve goes on.

use num_complex::Complex64;

use super::{Outcome, Progress, Report, Status};

/// Returns whether to stop.
pub(super) type Callback<'p> = dyn FnMut(Progress<'_>) -> bool + 'p;

/// A cycle that leaves more than this share of the true residual has made no progress.
const STAGNATION: f64 = 0.999;

pub(super) struct Monitor<'a, 'p> {
    tolerance: f64,
    /// Of the scalar type.
    pub epsilon: f64,
    max_iterations: usize,
    callback: Option<&'a mut Callback<'p>>,
    iteration: usize,
    is_stopped: bool,
    pub columns: Vec<Column>,
    /// Each column's, relative: the true one between cycles, and an estimate within.
    residuals: Vec<f64>,
}

pub(super) struct Column {
    pub b_norm: f64,
    /// The norm of the residual with which the cycle began. The cycle works on that divided by it.
    pub scale: f64,
    phase: Phase,
    iterations: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Unseen,
    Iterating,
    /// Waits for the cycle's end, and then has this status unless it made progress.
    Resting(Status),
    Ended(Status),
}

impl Column {
    pub fn is_iterating(&self) -> bool {
        self.phase == Phase::Iterating
    }

    pub fn break_down(&mut self) {
        if self.is_iterating() {
            self.phase = Phase::Resting(Status::Breakdown);
        }
    }
}

impl<'a, 'p> Monitor<'a, 'p> {
    pub fn new(
        b_norms: Vec<f64>,
        (tolerance, epsilon): (f64, f64),
        max_iterations: usize,
        callback: Option<&'a mut Callback<'p>>,
    ) -> Self {
        let column = |&b_norm| Column { b_norm, scale: 0.0, phase: Phase::Unseen, iterations: 0 };
        let (columns, residuals) = (b_norms.iter().map(column).collect(), vec![0.0; b_norms.len()]);
        Self {
            tolerance,
            epsilon,
            max_iterations,
            callback,
            iteration: 0,
            is_stopped: false,
            columns,
            residuals,
        }
    }

    /// Takes the norms of the true residuals, and returns whether any column needs another cycle.
    pub fn judge(&mut self, norms: &[f64]) -> bool {
        for ((column, residual), &norm) in
            self.columns.iter_mut().zip(&mut self.residuals).zip(norms)
        {
            if let Phase::Ended(_) = column.phase {
                continue;
            }
            *residual = if column.b_norm == 0.0 { 0.0 } else { norm / column.b_norm };
            let is_stuck = norm >= STAGNATION * column.scale;
            column.phase = match column.phase {
                _ if !(residual.is_finite() && column.b_norm.is_finite()) => {
                    Phase::Ended(Status::Breakdown)
                }
                _ if *residual <= self.tolerance => Phase::Ended(Status::Converged),
                Phase::Resting(status) if is_stuck => Phase::Ended(status),
                _ if self.is_stopped => Phase::Ended(Status::Stopped),
                _ if column.iterations >= self.max_iterations => {
                    Phase::Ended(Status::IterationLimit)
                }
                Phase::Iterating if is_stuck => Phase::Ended(Status::Stagnated),
                _ => Phase::Iterating,
            };
            column.scale = norm;
        }
        self.columns.iter().any(Column::is_iterating)
    }

    /// Counts an iteration that left residuals of these norms, and returns whether the cycle goes on.
    pub fn advance(&mut self, norms: &[f64]) -> bool {
        if !self.columns.iter().any(Column::is_iterating) {
            return false;
        }
        self.iteration += 1;
        for ((column, residual), &norm) in
            self.columns.iter_mut().zip(&mut self.residuals).zip(norms)
        {
            if !column.is_iterating() {
                continue;
            }
            column.iterations += 1;
            *residual = norm * (column.scale / column.b_norm);
            if !norm.is_finite() {
                column.break_down();
            } else if *residual <= self.tolerance || norm <= self.epsilon {
                // Below the rounding of the cycle's start, an estimate no longer means anything.
                column.phase = Phase::Resting(Status::Stagnated);
            }
        }
        if let Some(callback) = &mut self.callback {
            self.is_stopped =
                callback(Progress { iteration: self.iteration, residuals: &self.residuals });
        }
        for column in self.columns.iter_mut().filter(|column| column.is_iterating()) {
            if self.is_stopped {
                column.phase = Phase::Resting(Status::Stopped);
            } else if column.iterations >= self.max_iterations {
                column.phase = Phase::Resting(Status::IterationLimit);
            }
        }
        self.columns.iter().any(Column::is_iterating)
    }

    /// Divides column by column. One whose quotient is zero or not finite breaks down.
    pub fn quotients(&mut self, dividends: &[Complex64], divisors: &[Complex64]) -> Vec<Complex64> {
        let divide = |(column, (&dividend, &divisor)): (&mut Column, (&Complex64, &Complex64))| {
            let quotient = dividend.fdiv(divisor);
            if !quotient.is_finite() || quotient == Complex64::ZERO {
                column.break_down();
            }
            quotient
        };
        self.columns.iter_mut().zip(dividends.iter().zip(divisors)).map(divide).collect()
    }

    pub fn into_report(self) -> Report {
        let outcome = |(column, residual): (Column, f64)| {
            let Phase::Ended(status) = column.phase else {
                unreachable!("the last judgement ended all")
            };
            Outcome { status, iterations: column.iterations, residual }
        };
        Report { columns: self.columns.into_iter().zip(self.residuals).map(outcome).collect() }
    }
}
