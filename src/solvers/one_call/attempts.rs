//! The single methods that a solve in one call can try.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::{Route, Solution, SolveOptions, Stage};
use crate::base::{Error, Index, PivotKind, Result, Scalar, epsilon, magnitude, real};
use crate::direct::{self, Method, Summary};
use crate::solvers::report::UsersCallback;
use crate::solvers::solver::{USUAL_ITERATIONS, tolerance_for};
use crate::solvers::{
    Identity, Ilut, IlutOptions, Incomplete, Lsmr, Multigrid, Preconditioner, Progress, Report,
    Solver, WithAdjoint,
};
use crate::{Backend, Blas, Build, Csr, CsrRef, Dense, DenseRef, Layout};

/// The threshold of a second factorisation, after the usual one has proved unstable.
const CAREFUL_THRESHOLD: f64 = 0.9;

/// α in `[αI, A; Aᴴ, 0]` is first this share of A's largest entry, and then that of the last α. Björck shows
/// that the best is about A's least singular value.
const RESIDUAL_WEIGHT: f64 = 1e-3;

/// From this share of its iterations on, an attempt ends if it has gained under a third of the digits
/// that it should have by then.
const PROBATION: f64 = 0.25;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Iteration {
    Multigrid,
    Ic0,
    Ilu0,
    Ilut,
    Plain,
    Lsmr,
}

pub(super) struct Problem<'a, T: Scalar, I: Index, B: Backend> {
    pub on: &'a B,
    pub a: CsrRef<'a, T, I, B>,
    pub b: DenseRef<'a, T, B>,
    pub options: &'a SolveOptions,
    pub start: Instant,
}

impl<T: Scalar, I: Index, B: Backend> Problem<'_, T, I, B> {
    fn zeros(&self, rows: usize) -> Result<Dense<T, B>> {
        Dense::zeros(self.on, (rows, self.b.shape().1), Layout::RowMajor)
    }

    fn copied(&self, columns: DenseRef<'_, T, B>) -> Result<Dense<T, B>> {
        let mut copy = self.zeros(columns.shape().0)?;
        Blas::copy(self.on, columns, &mut copy).map(|()| copy)
    }

    fn judged(&self, x: Dense<T, B>, route: Route, setup_time: Duration) -> Result<Solution<T, B>> {
        let backward_error = direct::backward_error(self.on, self.a, self.b, &x)?;
        Ok(Solution { x, route, backward_error, setup_time })
    }

    /// Whatever goes wrong is left for the factorisation to meet, and to name.
    pub fn substitute(&self, bandwidth: (usize, usize)) -> Result<Option<Solution<T, B>>> {
        let triangle = match bandwidth {
            _ if !self.a.is_as_stored() => return Ok(None),
            (_, 0) => self.a.lower(),
            (0, _) => self.a.upper(),
            _ => return Ok(None),
        };
        let (info, mut x, setup_time) = (
            self.on.analyze_triangular(triangle),
            self.zeros(self.a.shape().1)?,
            self.start.elapsed(),
        );
        if info
            .and_then(|info| self.on.solve_triangular(&info, T::one(), triangle, self.b, &mut x))
            .is_err()
        {
            return Ok(None);
        }
        let solution = self.judged(x, Route::Substitution, setup_time)?;
        Ok((solution.backward_error <= 4096.0 * epsilon::<T>()).then_some(solution))
    }

    pub fn factorize(&self, most_operations: f64) -> Result<Solution<T, B>> {
        self.factorize_with(&self.direct_options().max_operations(most_operations))
    }

    /// With the most stable pivots, which can make the factors dense.
    pub fn factorize_carefully(&self) -> Result<Solution<T, B>> {
        self.factorize_with(&self.careful(self.direct_options()))
    }

    fn direct_options(&self) -> direct::Options {
        let mut options = direct::Options::new();
        if let Some(method) = self.options.method {
            options = options.method(method);
        }
        if let Some(callback) = self.options.on_progress.clone() {
            options = options.on_progress(move |share| callback(Stage::Factorizing { share }));
        }
        options
    }

    /// The matching's scales can be extreme, and are then the cause of the trouble, so they go too.
    fn careful(&self, options: direct::Options) -> direct::Options {
        let method = self.options.method.unwrap_or(Method::Lu);
        options.pivot_threshold(CAREFUL_THRESHOLD).matching(false).method(method)
    }

    fn factorize_with(&self, options: &direct::Options) -> Result<Solution<T, B>> {
        let (on, a, (rows, cols), width) = (self.on, self.a, self.a.shape(), self.b.shape().1);
        if rows == cols {
            return self.factorize_square(a, self.b, options);
        }
        // The longer side comes first. Its unknowns are the residual, or else the solution of least norm.
        let (tall, [b_start, x_start]) =
            if rows > cols { (a, [0, rows]) } else { (a.adjoint(), [cols, 0]) };
        let (largest, identity) =
            (on.read_on_host(a, largest_entry)?, Csr::<T, I>::identity(rows.max(cols))?);
        let mut b = self.zeros(rows + cols)?;
        Blas::copy(on, self.b, b.view_mut().submatrix((b_start, 0), (rows, width))?)?;
        let mut share = RESIDUAL_WEIGHT;
        let found = loop {
            let weights = identity.map(|_| real(share * largest))?.upload(on)?;
            let whole = on
                .block_matrix([[Some(weights.view()), Some(tall)], [Some(tall.adjoint()), None]])?;
            share *= RESIDUAL_WEIGHT;
            let may_retry = share > 8.0 * epsilon::<T>();
            match self.factorize_square(whole.view(), b.view(), options) {
                Err(Error::ZeroPivot(pivot)) if pivot.kind == PivotKind::Numerical && may_retry => {
                }
                Err(Error::Inaccurate { .. }) if may_retry => {}
                outcome => break outcome?,
            }
        };
        let x = self.copied(found.x.view().submatrix((x_start, 0), (cols, width))?)?;
        Ok(Solution { x, ..found })
    }

    fn factorize_square(
        &self,
        a: CsrRef<'_, T, I, B>,
        b: DenseRef<'_, T, B>,
        options: &direct::Options,
    ) -> Result<Solution<T, B>> {
        let attempt = |options: &direct::Options| {
            let (mut x, earlier) = (self.zeros(b.shape().0)?, self.start.elapsed());
            let Summary { method, factor_nnz, accuracy, setup_time, .. } =
                direct::solve_once(self.on, a, b, &mut x, options)?;
            let (route, setup_time) =
                (Route::Factors { method, nnz: factor_nnz, accuracy }, earlier + setup_time);
            Ok(Solution { x, route, backward_error: accuracy.backward_error, setup_time })
        };
        match attempt(options) {
            Err(Error::Inaccurate { .. }) => attempt(&self.careful(options.clone())),
            outcome => outcome,
        }
    }

    /// `None` if it does not converge within the `most` iterations, or cannot even be set up.
    pub fn iterate(&self, way: Iteration, most: Option<usize>) -> Result<Option<Solution<T, B>>> {
        let (tolerance, mut is_cancelled) = (tolerance_for::<T>(self.options.tolerance)?, false);
        let mut least = f64::INFINITY;
        let watch = |now: Progress<'_>| {
            let (done, residual) =
                (now.iteration, now.residuals.iter().copied().fold(0.0, f64::max));
            let heard =
                self.options.on_progress.as_ref().map(|it| it(Stage::Iterating { done, residual }));
            (is_cancelled, least) = (heard.is_some_and(|it| it.is_break()), least.min(residual));
            let spent = most.map_or(0.0, |most| done as f64 / most as f64);
            let is_hopeless =
                spent >= PROBATION && least > tolerance.max(epsilon::<T>()).powf(spent / 3.0);
            if is_cancelled || is_hopeless {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let (b, mut x) = (self.copied(self.b)?, self.zeros(self.a.shape().1)?);
        let outcome = self.run(way, (tolerance, most), Box::new(watch), (&b, &mut x));
        match outcome {
            _ if is_cancelled => Err(Error::Cancelled),
            Ok((report, setup_time)) if report.converged() => self
                .judged(
                    x,
                    Route::Iterations { report, preconditioner: way.preconditioner() },
                    setup_time,
                )
                .map(Some),
            _ => Ok(None),
        }
    }

    /// Also returns the time at which the iterations began.
    fn run(
        &self,
        way: Iteration,
        (tolerance, most): (f64, Option<usize>),
        watch: Box<UsersCallback<'_>>,
        (b, x): (&Dense<T, B>, &mut Dense<T, B>),
    ) -> Result<(Report, Duration)> {
        let (on, a) = (self.on, self.a);
        let m: Box<dyn Preconditioner<B, Dense<T, B>>> = match way {
            Iteration::Multigrid => Box::new(Multigrid::new(on, a)?),
            Iteration::Ic0 => Box::new(Incomplete::ic0(on, T::zero(), a)?),
            Iteration::Ilu0 => Box::new(Incomplete::ilu0(on, T::zero(), a)?),
            Iteration::Ilut => Box::new(Ilut::new(on, a, &IlutOptions::new())?),
            Iteration::Plain => Box::new(Identity),
            Iteration::Lsmr => {
                let lsmr = Lsmr::new().tolerance(tolerance).on_progress(watch);
                let (a, setup_time) = (WithAdjoint::new(on, a)?, self.start.elapsed());
                return Ok((
                    lsmr.max_iterations(most.unwrap_or(USUAL_ITERATIONS)).solve(on, &a, b, x)?,
                    setup_time,
                ));
            }
        };
        let mut solver = Solver::auto().tolerance(tolerance).on_checkpoint(watch);
        if let Some(most) = most {
            solver = solver.max_iterations(most);
        }
        let (a, setup_time) = (on.prepare_spmm(a)?, self.start.elapsed());
        Ok((solver.solve(on, &a, &m, b, x)?, setup_time))
    }
}

fn largest_entry<T: Scalar, I: Index>(a: CsrRef<'_, T, I>) -> Result<f64> {
    a.triplets().try_fold(0.0, |largest, (row, column, value)| {
        match value.to_complex64().is_finite() {
            true => Ok(magnitude(value).max(largest)),
            false => Err(Error::invalid(format!(
                "row {row}, column {column} (from zero) of A is NaN or infinite"
            ))),
        }
    })
}

impl Iteration {
    fn preconditioner(self) -> &'static str {
        match self {
            Self::Multigrid => "amg",
            Self::Ic0 => "ic0",
            Self::Ilu0 => "ilu0",
            Self::Ilut => "ilut",
            Self::Plain | Self::Lsmr => "none",
        }
    }
}
