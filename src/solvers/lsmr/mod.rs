//! Least squares and least norm.

mod problem;
mod recurrence;

use std::fmt;
use std::ops::ControlFlow;

use super::report::UsersCallback;
use super::solver::{USUAL_ITERATIONS, tolerance_for};
use super::{KrylovMethod, Operator, Outcome, Progress, Report, Space, Status, Vectors};
use crate::base::{Error, Result};
use problem::{Judgement, Problem};

/// A cycle that leaves more than this share of the distance to the goal has made no progress.
const STAGNATION: f64 = 0.9;

/// LSMR (Fong and Saunders, 2011), which makes `‖b − A·x‖² + damping²·‖x‖²` least.
///
/// A may have any shape and rank. Of the solutions, it finds the one that is nearest to the guess, and so
/// from zero the one of least norm. The host waits for a GPU in each iteration.
///
/// ```
/// use sparlin::solvers::Lsmr;
/// use sparlin::{Cpu, Csr};
///
/// let a = Csr::<f64>::from_triplets((2, 1), [(0, 0, 1.0), (1, 0, 1.0)])?;
/// let mut x = vec![0.0];
/// let report = Lsmr::new().solve(&Cpu::new(), &a, &vec![1.0, 3.0], &mut x)?;
/// assert!(report.converged() && (x[0] - 2.0).abs() < 1e-12);
/// # Ok::<(), sparlin::Error>(())
/// ```
#[derive(Default)]
#[must_use]
#[doc(alias("lsqr", "lsqminnorm", "least_squares", "ridge"))]
pub struct Lsmr<'p> {
    damping: f64,
    tolerance: Option<f64>,
    max_iterations: Option<usize>,
    on_progress: Option<Box<UsersCallback<'p>>>,
}

/// What is known of one right-hand side.
struct Column {
    best: Option<Judgement>,
    /// `None` while it goes on.
    status: Option<Status>,
    iterations: usize,
}

impl<'p> Lsmr<'p> {
    /// With no damping.
    pub fn new() -> Self {
        Self::default()
    }

    /// The weight of `‖x‖`, as in ridge regression.
    #[doc(alias("damp"))]
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    /// A column has converged once its residual r is small, as for a [`Solver`](super::Solver::tolerance).
    /// It also has once r is at right angles to A: `‖Aᴴ·r‖ ≤ tolerance·‖r‖` after dividing each column of A
    /// by its largest magnitude, or that is as small as rounding allows. The defaults are a `Solver`'s.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// By default, 10,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations: Some(max_iterations), ..self }
    }

    /// Calls `callback` after each iteration, with the lesser of the two measures that the
    /// [tolerance](Self::tolerance) bounds. If it breaks, the solve ends as [`Status::Stopped`].
    pub fn on_progress(
        self,
        callback: impl FnMut(Progress<'_>) -> ControlFlow<()> + Send + 'p,
    ) -> Self {
        Self { on_progress: Some(Box::new(callback)), ..self }
    }

    /// Improves the guess in `x`. A solve that fails to converge is no error: the report tells, and `x` is
    /// the best iterate that was checked. A matrix is multiplied fastest as [`WithAdjoint`](super::WithAdjoint).
    ///
    /// # Errors
    /// If the operator offers no [adjoint](Operator::adjoint_operator), the tolerance or the damping is
    /// negative or NaN, the shapes do not fit, or a call to one of the traits fails.
    pub fn solve<S: Space<V::Block>, V: Vectors<S> + ?Sized>(
        &mut self,
        space: &S,
        a: &dyn Operator<S, V::Block>,
        b: &V,
        x: &mut V,
    ) -> Result<Report> {
        V::as_blocks(space, (b, x), |b, x| self.solve_alone(space, a, b, x))
            .map_err(|error| space.share_failure(error))
    }

    fn solve_alone<S: Space<V>, V>(
        &mut self,
        space: &S,
        a: &dyn Operator<S, V>,
        b: &V,
        best: &mut V,
    ) -> Result<Report> {
        let (damping, limit) = (self.damping, self.max_iterations.unwrap_or(USUAL_ITERATIONS));
        if !(0.0..f64::INFINITY).contains(&damping) {
            return Err(Error::invalid(format!(
                "damping must be finite and zero or more, but is {damping}"
            )));
        }
        let adjoint = a.adjoint_operator().ok_or_else(|| {
            Error::invalid("LSMR needs the adjoint, which this operator does not offer; pass a matrix, or `WithAdjoint`")
        })?;
        let tolerance = tolerance_for::<S::Scalar>(self.tolerance)?;
        let mut problem = Problem::new(space, [a, &*adjoint], (b, best), [damping, tolerance])?;
        let fresh = |_| Column { best: None, status: None, iterations: 0 };
        let mut columns: Vec<_> = (0..space.column_count(b)).map(fresh).collect();
        let mut is_stopped = false;
        // The recurrences only estimate, so each cycle of them is judged by the true residuals.
        loop {
            let found = problem.judge()?;
            let pairs = columns.iter_mut().zip(&found);
            let are_best: Vec<_> =
                pairs.map(|(column, &found)| column.take(found, limit, is_stopped)).collect();
            problem.hand_over(&are_best, best)?;
            if columns.iter().all(|column| column.status.is_some()) {
                return Ok(Report {
                    columns: columns.iter().map(Column::outcome).collect(),
                    method: KrylovMethod::Lsmr,
                });
            }
            let mut cycle = problem.begin_cycle(&found, |at| columns[at].status.is_none())?;
            while !is_stopped && (0..columns.len()).any(|at| cycle.goes_on(at)) {
                (0..columns.len())
                    .for_each(|at| columns[at].iterations += usize::from(cycle.goes_on(at)));
                let residuals = problem.iterate(&mut cycle, |at| columns[at].iterations < limit)?;
                let iteration = columns.iter().map(|it| it.iterations).max().unwrap_or(0);
                let progress = Progress { iteration, residuals: &residuals };
                is_stopped =
                    space.any(self.on_progress.as_mut().is_some_and(|it| it(progress).is_break()));
            }
        }
    }
}

impl Column {
    /// Returns whether the iterate is the best so far.
    fn take(&mut self, found: Judgement, limit: usize, is_stopped: bool) -> bool {
        if self.status.is_some() {
            return false;
        }
        let best = self.best.unwrap_or(found);
        let is_stuck = found.distance > STAGNATION * best.distance
            && found.objective > STAGNATION * best.objective;
        self.status = match found.distance {
            _ if !found.objective.is_finite() || found.distance.is_nan() => Some(Status::Breakdown),
            ..=1.0 => Some(Status::Converged),
            _ if is_stopped => Some(Status::Stopped),
            _ if self.iterations >= limit => Some(Status::IterationLimit),
            _ if is_stuck && self.best.is_some() => Some(Status::Stagnated),
            _ => None,
        };
        let is_best = found.distance <= best.distance || found.objective < best.objective;
        self.best = Some(if is_best { found } else { best });
        is_best
    }

    fn outcome(&self) -> Outcome {
        let (Some(status), Some(Judgement { residual, scaled_residual, .. })) =
            (self.status, self.best)
        else {
            unreachable!("the last judgement ended all")
        };
        Outcome { status, iterations: self.iterations, residual, scaled_residual }
    }
}

impl fmt::Debug for Lsmr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lsmr")
            .field("damping", &self.damping)
            .field("tolerance", &self.tolerance)
            .field("max_iterations", &self.max_iterations)
            .finish_non_exhaustive()
    }
}
