//! Solving in one call: looking at the matrix, picking a method, and trying the next if that fails.

mod attempts;
mod choice;

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Report;
use crate::base::{Index, Result, Scalar, check_shape, check_tolerance};
use crate::direct::{Accuracy, Method};
use crate::{Backend, Cpu, CsrRef, Dense, DenseRef, Device};
use attempts::Problem;

/// The solution of a system, and how it was found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Solution<T: Scalar, B: Device = Cpu> {
    /// It has B's shape, and is row-major.
    pub x: Dense<T, B>,
    /// The method that succeeded.
    pub route: Route,
    /// The [backward error](crate::direct::backward_error), or after a factorisation [its own](Accuracy).
    /// Where iterations have solved least squares, it is as large as the residual makes it.
    pub backward_error: f64,
    /// The part of the call's time that came before the last substitution or iterations began.
    pub setup_time: Duration,
}

impl<T: Scalar> Clone for Solution<T> {
    fn clone(&self) -> Self {
        Self { x: self.x.clone(), route: self.route.clone(), ..*self }
    }
}

/// How a system was solved. It is displayed as its method.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Route {
    /// The matrix is triangular.
    Substitution,
    /// The matrix was factorised, or if it is not square, `[αI, A; Aᴴ, 0]` was.
    #[non_exhaustive]
    Factors {
        /// How.
        method: Method,
        /// As [`Factorization::factor_nnz`](crate::direct::Factorization::factor_nnz).
        nnz: usize,
        /// What the solve reported.
        accuracy: Accuracy,
    },
    /// A factorisation would have been slower, or the matrix lacks full rank.
    #[non_exhaustive]
    Iterations {
        /// What the solver reported.
        report: Report,
        /// `"amg"`, `"ic0"`, `"ilu0"`, `"ilut"` or `"none"`.
        preconditioner: &'static str,
    },
}

/// What a solve is doing.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Stage {
    /// Analysing or factorising.
    #[non_exhaustive]
    Factorizing {
        /// The share of the factorisation that is done.
        share: f64,
    },
    /// Iterating. The count starts again with each method that is tried.
    #[non_exhaustive]
    Iterating {
        /// The iterations that are done.
        done: usize,
        /// The largest of the columns' [estimates](super::Progress::residuals).
        residual: f64,
    },
}

/// The settings of [`solve_with`].
#[derive(Clone, Default)]
#[must_use]
pub struct SolveOptions {
    method: Option<Method>,
    tolerance: Option<f64>,
    on_progress: Option<Arc<dyn Fn(Stage) -> ControlFlow<()> + Send + Sync>>,
}

impl SolveOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Insists on a factorisation, and on this one.
    pub fn method(self, method: Method) -> Self {
        Self { method: Some(method), ..self }
    }

    /// The [tolerance](super::Solver::tolerance) of iterations, if it comes to those.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Calls `callback` now and then, from any thread. If it breaks, the call ends with
    /// [`Error::Cancelled`](crate::Error::Cancelled).
    pub fn on_progress(
        self,
        callback: impl Fn(Stage) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { on_progress: Some(Arc::new(callback)), ..self }
    }
}

/// Solves `op(A)·X = B`, by whichever method suits it. If A is not square, X is the solution in the sense
/// of least squares, and of those the one of least norm.
///
/// A triangular matrix needs only a substitution, and a large definite one is tried with
/// [`Multigrid`](super::Multigrid). Any other is [factorised](crate::direct), unless its factors would be
/// so large that a few hundred iterations cost less. Then those are tried first.
///
/// ```
/// use sparlin::{Cpu, Csr, solvers};
///
/// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 2.0), (1, 1, 1.0)])?;
/// let solution = solvers::solve(&Cpu::new(), &a, &[6.0, 5.0])?;
/// assert_eq!(solution.x.as_slice(), [1.0, 3.0]);
/// assert_eq!(solution.route.to_string(), "ldlt");
/// # Ok::<(), sparlin::Error>(())
/// ```
///
/// # Errors
/// If the shapes do not fit, a number is not finite, or no method succeeds. The error is then the
/// factorisation's: a singular matrix is a zero pivot that names a row, and factors that do not fit
/// give their size. A singular system that has solutions gets one of them, if iterations find it.
#[doc(alias("spsolve", "mldivide", "backslash", "lstsq"))]
pub fn solve<'a, 'b, T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: impl Into<CsrRef<'a, T, I, B>>,
    b: impl Into<DenseRef<'b, T, B>>,
) -> Result<Solution<T, B>> {
    solve_with(on, a, b, &SolveOptions::new())
}

/// As [`solve`], with settings.
///
/// # Errors
/// As for [`solve`].
pub fn solve_with<'a, 'b, T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: impl Into<CsrRef<'a, T, I, B>>,
    b: impl Into<DenseRef<'b, T, B>>,
    options: &SolveOptions,
) -> Result<Solution<T, B>> {
    let (a, b) = (a.into(), b.into());
    check_shape("B", b.shape(), (a.shape().0, b.shape().1))?;
    options.tolerance.map_or(Ok(()), check_tolerance)?;
    choice::solve(&Problem { on, a, b, options, start: Instant::now() })
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Substitution => f.pad("substitution"),
            Self::Factors { method, .. } => method.fmt(f),
            Self::Iterations { report, .. } => report.method.fmt(f),
        }
    }
}

impl fmt::Debug for SolveOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, tolerance, .. } = self;
        f.debug_struct("SolveOptions")
            .field("method", method)
            .field("tolerance", tolerance)
            .finish_non_exhaustive()
    }
}
