//! Solving in one call: looking at the matrix, picking a method, and trying the next if that fails.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Identity, Incomplete, Preconditioner, Report, Solver, Status};
use crate::base::{Error, Index, Result, Scalar, check_shape, check_square, check_tolerance};
use crate::direct::{self, Accuracy, Factorization, Method};
use crate::{Backend, Cpu, CsrRef, Dense, DenseRef, Layout, Reduce};

/// Operations of a factorisation that take about a second, which is never worth trying to save.
const AFFORDABLE_OPERATIONS: f64 = 1e11;

/// Operations of a factorisation that take as long as an iteration does for one entry of the matrix.
const OPERATIONS_PER_ITERATED_ENTRY: f64 = 150.0;

/// Iterations that are tried first if a factorisation would take longer, and the most that are tried.
const FEW_ITERATIONS: f64 = 400.0;
const MANY_ITERATIONS: f64 = 10_000.0;

/// The threshold of a second factorisation, after the usual one has proved unstable.
const CAREFUL_THRESHOLD: f64 = 0.9;

/// The solution of a system, and how it was found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Solution<T: Scalar> {
    /// It has B's shape, and is row-major.
    pub x: Dense<T>,
    /// The method that succeeded.
    pub route: Route,
    /// The [backward error](direct::backward_error), or after a factorisation [its own](Accuracy).
    pub backward_error: f64,
    /// The part of the call's time that came before the last substitution or iterations began.
    pub setup_time: Duration,
}

/// How a system was solved. It is displayed as its method.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Route {
    /// The matrix is triangular.
    Substitution,
    /// The matrix was factorised.
    #[non_exhaustive]
    Factors {
        /// How.
        method: Method,
        /// As [`Factorization::factor_nnz`].
        nnz: usize,
        /// What the solve reported.
        accuracy: Accuracy,
    },
    /// A factorisation would have been slower, or the matrix is singular and B in its range.
    #[non_exhaustive]
    Iterations {
        /// What the solver reported.
        report: Report,
        /// `"ic0"`, `"ilu0"` or `"none"`.
        preconditioner: &'static str,
    },
}

/// What a solve is doing.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Stage {
    /// Factorising, of which this share is done.
    Factorizing(f64),
    /// Iterating, with this many done.
    Iterating(usize),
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

    /// The [tolerance](Solver::tolerance) of iterations, if it comes to those.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Calls `callback` now and then, from any thread. If it breaks, the call ends with
    /// [`Error::Cancelled`].
    pub fn on_progress(
        self,
        callback: impl Fn(Stage) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { on_progress: Some(Arc::new(callback)), ..self }
    }
}

/// Solves `op(A)·X = B` for a square A, by whichever method suits it.
///
/// A triangular matrix needs only a substitution. Any other is [factorised](direct), unless its
/// factors would be so large that a few hundred iterations cost less. Then those are tried first.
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
#[doc(alias("spsolve", "mldivide", "backslash"))]
pub fn solve<'a, 'b, T: Scalar, I: Index>(
    cpu: &Cpu,
    a: impl Into<CsrRef<'a, T, I>>,
    b: impl Into<DenseRef<'b, T>>,
) -> Result<Solution<T>> {
    solve_with(cpu, a, b, &SolveOptions::new())
}

/// As [`solve`], with settings.
///
/// # Errors
/// As for [`solve`].
pub fn solve_with<'a, 'b, T: Scalar, I: Index>(
    cpu: &Cpu,
    a: impl Into<CsrRef<'a, T, I>>,
    b: impl Into<DenseRef<'b, T>>,
    options: &SolveOptions,
) -> Result<Solution<T>> {
    let (a, b) = (a.into(), b.into());
    check_square("a solve", a.shape())?;
    check_shape("B", b.shape(), (a.shape().0, b.shape().1))?;
    options.tolerance.map_or(Ok(()), check_tolerance)?;
    let problem = Problem { cpu, a, b, options, start: Instant::now() };
    if options.method.is_some() {
        return problem.factorize(f64::INFINITY);
    }
    if let Some(solution) = problem.substitute()? {
        return Ok(solution);
    }

    let iteration = OPERATIONS_PER_ITERATED_ENTRY * a.nnz() as f64;
    let mut outcome = problem.factorize(AFFORDABLE_OPERATIONS.max(FEW_ITERATIONS * iteration));
    if let Err(Error::TooMuchWork { operations }) = outcome {
        let most = (operations / iteration).min(MANY_ITERATIONS) as usize;
        if let Some(solution) = problem.iterate(Solver::auto().max_iterations(most), true)? {
            return Ok(solution);
        }
        outcome = problem.factorize(f64::INFINITY);
    }
    let last_resorts: &[bool] = match outcome {
        Err(Error::OutOfMemory { .. }) => &[true, false],
        Err(Error::InvalidArgument { .. }) if i32::try_from(a.nnz()).is_err() => &[true, false],
        Err(Error::ZeroPivot(_) | Error::Inaccurate { .. }) => &[false],
        _ => &[],
    };
    let found = last_resorts.iter().find_map(|&is_preconditioned| {
        problem.iterate(Solver::auto(), is_preconditioned).transpose()
    });
    found.unwrap_or(outcome)
}

struct Problem<'a, T: Scalar, I: Index> {
    cpu: &'a Cpu,
    a: CsrRef<'a, T, I>,
    b: DenseRef<'a, T>,
    options: &'a SolveOptions,
    start: Instant,
}

impl<T: Scalar, I: Index> Problem<'_, T, I> {
    fn zeros(&self) -> Result<Dense<T>> {
        Dense::zeros(self.cpu, self.b.shape(), Layout::RowMajor)
    }

    fn judged(&self, x: Dense<T>, route: Route, setup_time: Duration) -> Result<Solution<T>> {
        let backward_error = direct::backward_error(self.cpu, self.a, self.b, &x)?;
        Ok(Solution { x, route, backward_error, setup_time })
    }

    /// Whatever goes wrong is left for the factorisation to meet, and to name.
    fn substitute(&self) -> Result<Option<Solution<T>>> {
        let triangle = match self.cpu.bandwidth(self.a)? {
            _ if !self.a.is_as_stored() => return Ok(None),
            (_, 0) => self.a.lower(),
            (0, _) => self.a.upper(),
            _ => return Ok(None),
        };
        let (info, mut x, setup_time) =
            (self.cpu.analyze_triangular(triangle), self.zeros()?, self.start.elapsed());
        if info
            .and_then(|info| self.cpu.solve_triangular(&info, T::one(), triangle, self.b, &mut x))
            .is_err()
        {
            return Ok(None);
        }
        let solution = self.judged(x, Route::Substitution, setup_time)?;
        Ok((solution.backward_error <= 4096.0 * super::epsilon::<T>()).then_some(solution))
    }

    fn factorize(&self, most_operations: f64) -> Result<Solution<T>> {
        let mut options = direct::Options::new().max_operations(most_operations);
        if let Some(method) = self.options.method {
            options = options.method(method);
        }
        if let Some(callback) = self.options.on_progress.clone() {
            options = options.on_progress(move |share| callback(Stage::Factorizing(share)));
        }
        let attempt = |options: &direct::Options| {
            let (factors, mut x) = (Factorization::new(self.cpu, self.a, options)?, self.zeros()?);
            let setup_time = self.start.elapsed();
            let accuracy = factors.solve(self.cpu, self.b, &mut x)?;
            let route =
                Route::Factors { method: factors.method(), nnz: factors.factor_nnz(), accuracy };
            Ok(Solution { x, route, backward_error: accuracy.backward_error, setup_time })
        };
        match attempt(&options) {
            // The matching's scales can be extreme, and are then the cause, so they go too.
            Err(Error::Inaccurate { .. }) => {
                let careful = options.pivot_threshold(CAREFUL_THRESHOLD).matching(false);
                attempt(&careful.method(self.options.method.unwrap_or(Method::Lu)))
            }
            outcome => outcome,
        }
    }

    fn iterate<'s>(
        &'s self,
        mut solver: Solver<'s>,
        is_preconditioned: bool,
    ) -> Result<Option<Solution<T>>> {
        let (cpu, a) = (self.cpu, self.a);
        let factors = match is_preconditioned.then(|| Method::suiting(cpu, a)) {
            Some(Ok(Method::Cholesky)) => {
                Incomplete::ic0(cpu, T::zero(), a).ok().map(|it| (it, "ic0"))
            }
            Some(_) => Incomplete::ilu0(cpu, T::zero(), a).ok().map(|it| (it, "ilu0")),
            None => None,
        };
        let (m, preconditioner): (&dyn Preconditioner<Cpu, Dense<T>>, _) = match &factors {
            Some((factors, name)) => (factors, *name),
            None => (&Identity, "none"),
        };
        if let Some(tolerance) = self.options.tolerance {
            solver = solver.tolerance(tolerance);
        }
        if let Some(callback) = &self.options.on_progress {
            solver = solver.on_checkpoint(|now| callback(Stage::Iterating(now.iteration)));
        }
        let (prepared, b, mut x) =
            (cpu.prepare_spmm(a)?, self.b.to_dense(Layout::RowMajor)?, self.zeros()?);
        let setup_time = self.start.elapsed();
        let report = solver.solve(cpu, &prepared, m, &b, &mut x)?;
        if report.columns.iter().any(|column| column.status == Status::Stopped) {
            return Err(Error::Cancelled);
        }
        report
            .converged()
            .then(|| self.judged(x, Route::Iterations { report, preconditioner }, setup_time))
            .transpose()
    }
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
