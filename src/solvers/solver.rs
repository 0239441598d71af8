//! Choosing a Krylov method, and running its attempts.

use std::fmt;
use std::ops::ControlFlow;

use super::iterate::Iterate;
use super::krylov::{bicgstab, cg, gmres, minres};
use super::monitor::{Attempt, Callback, Monitor};
use super::registers::SOLUTION;
use super::report::UsersCallback;
use super::run::Run;
use super::system::System;
use super::{KrylovMethod, Operator, Preconditioner, Progress, Report, Space, Status, Vectors};
use crate::base::{Error, Result, Scalar, check_tolerance, epsilon};

/// What a solve may take, unless the caller sets a limit.
pub(super) const USUAL_ITERATIONS: usize = 10_000;

/// The tolerance that was asked for, or else the usual one.
pub(super) fn tolerance_for<T: Scalar>(chosen: Option<f64>) -> Result<f64> {
    let tolerance = chosen.unwrap_or(if epsilon::<T>() > f64::EPSILON { 1e-5 } else { 1e-8 });
    check_tolerance(tolerance).map(|()| tolerance)
}

/// A method, and when it stops.
#[must_use]
pub struct Solver<'p> {
    /// `None` to choose from the matrix.
    method: Option<KrylovMethod>,
    restart: usize,
    tolerance: Option<f64>,
    max_iterations: Option<usize>,
    on_progress: Option<Box<UsersCallback<'p>>>,
    /// Whether that callback is due after each iteration.
    hears_each_iteration: bool,
}

impl<'p> Solver<'p> {
    /// Chooses from the matrix's values: conjugate gradients and MINRES if it is Hermitian, then GMRES,
    /// then BiCGStab. Where one fails, the next goes on from its best iterate.
    ///
    /// ```
    /// use sparlin::solvers::{Identity, KrylovMethod, Solver};
    /// use sparlin::{Cpu, Csr};
    ///
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// let (b, mut x) = (vec![2.0, 9.0], vec![0.0; 2]);
    /// let report = Solver::auto().solve(&Cpu::new(), &a, &Identity, &b, &mut x)?;
    /// assert!(report.converged() && report.method == KrylovMethod::Gmres);
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    pub fn auto() -> Self {
        Self {
            method: None,
            restart: 30,
            tolerance: None,
            max_iterations: None,
            on_progress: None,
            hears_each_iteration: false,
        }
    }

    /// Conjugate gradients, for a Hermitian definite matrix and preconditioner.
    #[doc(alias("pcg"))]
    pub fn cg() -> Self {
        Self { method: Some(KrylovMethod::Cg), ..Self::auto() }
    }

    /// MINRES, for a Hermitian matrix that may be indefinite or singular. The preconditioner must be
    /// Hermitian and positive definite.
    pub fn minres() -> Self {
        Self { method: Some(KrylovMethod::Minres), ..Self::auto() }
    }

    /// BiCGStab, for any matrix. An iteration applies the matrix and the preconditioner twice.
    pub fn bicgstab() -> Self {
        Self { method: Some(KrylovMethod::Bicgstab), ..Self::auto() }
    }

    /// GMRES, for any matrix. It keeps a vector for each iteration, and starts afresh after `restart`
    /// of them, for which 30 is usual.
    pub fn gmres(restart: usize) -> Self {
        Self { method: Some(KrylovMethod::Gmres), restart, ..Self::auto() }
    }

    /// Flexible GMRES, for a preconditioner that is not the same map each time, such as an inner solve.
    /// It keeps twice the vectors of [`gmres`](Self::gmres).
    #[doc(alias("flexible"))]
    pub fn fgmres(restart: usize) -> Self {
        Self { method: Some(KrylovMethod::Fgmres), restart, ..Self::auto() }
    }

    /// The iterations after which GMRES starts afresh, if [`auto`](Self::auto) comes to it. By
    /// default, 30.
    pub fn restart(self, restart: usize) -> Self {
        Self { restart, ..self }
    }

    /// A column has converged once `‖b − A·x‖ ≤ tolerance·‖b‖`, as the equations are given, after
    /// dividing each by its [row's scale](Operator::row_scales), and after dividing each by the root
    /// of that. By default the tolerance is
    /// 10⁻⁸, or in single precision 10⁻⁵.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// The most iterations in all. By default that is 10,000, which [`auto`](Self::auto) grants anew
    /// to each of its attempts.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations: Some(max_iterations), ..self }
    }

    /// Calls `callback` after each iteration. If it breaks, the solve ends as [`Status::Stopped`].
    ///
    /// The host must then wait for a GPU in each iteration, which [`on_checkpoint`](Self::on_checkpoint)
    /// avoids.
    pub fn on_progress(
        self,
        callback: impl FnMut(Progress<'_>) -> ControlFlow<()> + Send + 'p,
    ) -> Self {
        Self { on_progress: Some(Box::new(callback)), hears_each_iteration: true, ..self }
    }

    /// The same, but only when the host sees the solve's state anyway: after each iteration on the
    /// CPU, and at least once in 256 on a GPU. A solver has one callback, of either kind.
    pub fn on_checkpoint(
        self,
        callback: impl FnMut(Progress<'_>) -> ControlFlow<()> + Send + 'p,
    ) -> Self {
        Self { hears_each_iteration: false, ..self.on_progress(callback) }
    }

    /// Improves the guess in `x`. A method that fails to converge is no error: the report tells, and
    /// `x` is the best iterate that was checked, so never worse than the guess. On the CPU, `b` and `x`
    /// may also be slices, `Vec`s or arrays.
    ///
    /// On a backend, the vectors, the method's coefficients and its stop test stay in that backend's
    /// memory. A GPU runs many iterations for each time that the host waits, if the operator and the
    /// preconditioner are [replayable](Operator::is_replayable). The result is the same either way.
    ///
    /// # Errors
    /// If the tolerance is negative or NaN, `restart` is zero, the shapes do not fit, or a call to
    /// one of the traits fails.
    pub fn solve<S: Space<V::Block>, V: Vectors<S> + ?Sized>(
        &mut self,
        space: &S,
        a: &dyn Operator<S, V::Block>,
        m: &dyn Preconditioner<S, V::Block>,
        b: &V,
        x: &mut V,
    ) -> Result<Report> {
        V::as_blocks(space, (b, x), |b, x| self.solve_alone(space, a, m, b, x))
            .map_err(|error| space.share_failure(error))
    }

    fn solve_alone<S: Space<V>, V>(
        &mut self,
        space: &S,
        a: &dyn Operator<S, V>,
        m: &dyn Preconditioner<S, V>,
        b: &V,
        x: &mut V,
    ) -> Result<Report> {
        let Self { method: chosen, restart, max_iterations, hears_each_iteration, .. } = *self;
        let epsilon = epsilon::<S::Scalar>();
        let tolerance = tolerance_for::<S::Scalar>(self.tolerance)?;
        if restart == 0 {
            return Err(Error::invalid("GMRES needs at least one iteration between restarts"));
        }
        if let Some((rows, cols)) = a.shape().filter(|(rows, cols)| rows != cols) {
            return Err(Error::invalid(format!(
                "shape mismatch: a solver needs a square matrix, but A is {rows}×{cols}; use LSMR"
            )));
        }
        let is_watched = space.any(self.on_progress.is_some());
        let mut watch = |progress: Progress<'_>| {
            let stops = self.on_progress.as_mut().is_some_and(|it| it(progress).is_break());
            space.any(stops)
        };
        let callback = is_watched.then_some(&mut watch as &mut Callback<'_>);

        let (system, mut blocks) =
            (System::new(space, a, b)?, [space.zeros_like(x)?, space.zeros_like(b)?]);
        let (mut iterate, b_norms) = Iterate::new(&system, (b, x), blocks.each_mut())?;
        let methods = match &chosen {
            Some(method) => std::slice::from_ref(method),
            None if system.is_hermitian(b)? => &[
                KrylovMethod::Cg,
                KrylovMethod::Minres,
                KrylovMethod::Gmres,
                KrylovMethod::Bicgstab,
            ],
            None => &[KrylovMethod::Gmres, KrylovMethod::Bicgstab],
        };
        let monitor = Monitor::new(&b_norms, (tolerance, epsilon), callback);
        let mut run = Run::new((system, m), monitor, blocks.into(), hears_each_iteration);
        let mut last = methods[0];
        let limit = |taken: usize| {
            max_iterations.unwrap_or(USUAL_ITERATIONS + if chosen.is_none() { taken } else { 0 })
        };
        for &method in methods {
            let attempts: &[_] = match method {
                _ if run.system.has_scales() => {
                    &[Attempt::Plain, Attempt::Careful, Attempt::Finishing]
                }
                KrylovMethod::Bicgstab => &[Attempt::Plain, Attempt::Careful],
                _ => &[Attempt::Plain],
            };
            for &kind in attempts {
                if run.monitor.begin_attempt(kind, limit) {
                    attempt(&mut run, (method, restart), &mut iterate)?;
                    last = method;
                }
            }
        }
        run.forget_recordings();
        run.blocks.clear();
        let needs_symmetry = matches!(chosen, Some(KrylovMethod::Cg | KrylovMethod::Minres));
        if needs_symmetry && run.monitor.has_failure() && !run.system.is_hermitian(b)? {
            run.monitor.blame(Status::NotHermitian);
        }
        Ok(Report { columns: run.monitor.into_outcomes(), method: last })
    }
}

/// Runs a method until it has ended all the columns that are open.
fn attempt<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    (method, restart): (KrylovMethod, usize),
    iterate: &mut Iterate<'_, V>,
) -> Result<()> {
    run.forget_recordings();
    iterate.go_back(&run.system, &run.monitor, &mut run.blocks[SOLUTION.position])?;
    // A method only estimates its residual, so each of its cycles is judged by the true one.
    let mut number = 0;
    while run.begin_cycle(iterate)? {
        match method {
            KrylovMethod::Cg => cg::cycle(run)?,
            KrylovMethod::Bicgstab => bicgstab::cycle(run, number)?,
            KrylovMethod::Minres => minres::cycle(run)?,
            KrylovMethod::Gmres | KrylovMethod::Fgmres => {
                gmres::cycle(run, restart, method == KrylovMethod::Fgmres)?
            }
            KrylovMethod::Lsmr => unreachable!("it has a solver of its own"),
        }
        number += 1;
    }
    Ok(())
}

impl fmt::Debug for Solver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver")
            .field("method", &self.method)
            .field("restart", &self.restart)
            .field("tolerance", &self.tolerance)
            .field("max_iterations", &self.max_iterations)
            .finish_non_exhaustive()
    }
}
