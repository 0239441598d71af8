//! Krylov solvers for `A·X = B`: conjugate gradients, BiCGStab and restarted GMRES.
//!
//! They are written over three open traits: a [`Space`], an [`Operator`] and a [`Preconditioner`].
//! Every backend is a space of its dense matrices, whose columns are solved side by side.
//!
//! ```
//! use sparlin::solvers::{Incomplete, Solver};
//! use sparlin::{Cpu, Csr, Dense, Layout, gallery, io::Reader};
//!
//! let cpu = Cpu::new();
//! let a: Csr<f64> = Reader::open("data/poisson.mtx")?.read_csr()?;
//! let b = gallery::random_dense((64, 3), Layout::RowMajor)?;
//! let mut x = Dense::zeros(&cpu, (64, 3), Layout::RowMajor)?;
//!
//! let m = Incomplete::ic0(&cpu, 0.0, &a)?;
//! let report = Solver::cg().tolerance(1e-10).solve(&cpu, &a, &m, &b, &mut x)?;
//! assert!(report.converged() && report.iterations() < 20);
//! # Ok::<(), sparlin::Error>(())
//! ```

mod bicgstab;
mod cg;
mod gmres;
mod monitor;
mod preconditioners;
mod report;
mod run;
mod space;

use std::fmt;
use std::ops::ControlFlow;

use num_traits::{Float, ToPrimitive};

use crate::error::{Error, Result, check_tolerance};
use crate::scalar::Element;
use monitor::{Callback, Monitor};
pub use preconditioners::{Identity, Incomplete, Jacobi, Preconditioner};
pub use report::{Outcome, Progress, Report, Status};
use run::Run;
pub use space::{Operator, Space};

type UsersCallback<'p> = dyn FnMut(Progress<'_>) -> ControlFlow<()> + Send + 'p;

/// A method, and when it stops.
#[must_use]
pub struct Solver<'p> {
    method: Method,
    tolerance: Option<f64>,
    max_iterations: usize,
    on_progress: Option<Box<UsersCallback<'p>>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Method {
    Cg,
    Bicgstab,
    Gmres { restart: usize },
}

impl<'p> Solver<'p> {
    /// Conjugate gradients, for a Hermitian definite matrix and preconditioner.
    pub fn cg() -> Self {
        Self { method: Method::Cg, tolerance: None, max_iterations: 10_000, on_progress: None }
    }

    /// BiCGStab, for any matrix. An iteration applies the matrix and the preconditioner twice.
    pub fn bicgstab() -> Self {
        Self { method: Method::Bicgstab, ..Self::cg() }
    }

    /// GMRES, for any matrix. It keeps a vector for each iteration, and starts afresh after `restart`
    /// of them, for which 30 is usual.
    pub fn gmres(restart: usize) -> Self {
        Self { method: Method::Gmres { restart }, ..Self::cg() }
    }

    /// A column has converged once `‖b − A·x‖ ≤ tolerance·‖b‖`. By default that is 10⁻⁸, or in single
    /// precision 10⁻⁵.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// By default, 10,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Calls `callback` after each iteration. If it breaks, the solve ends as [`Status::Stopped`].
    pub fn on_progress(
        self,
        callback: impl FnMut(Progress<'_>) -> ControlFlow<()> + Send + 'p,
    ) -> Self {
        Self { on_progress: Some(Box::new(callback)), ..self }
    }

    /// Improves the guess in `x`. A method that fails to converge is no error: the report tells.
    ///
    /// The vectors stay in their backend's memory. Only inner products and norms, one number for each
    /// column, come to the host.
    ///
    /// # Errors
    /// If the tolerance is negative or NaN, `restart` is zero, the shapes do not fit, or a call to
    /// one of the traits fails. After such a call, `x` holds the last iterate.
    pub fn solve<S: Space<V>, V>(
        &mut self,
        space: &S,
        a: &dyn Operator<S, V>,
        m: &dyn Preconditioner<S, V>,
        b: &V,
        x: &mut V,
    ) -> Result<Report> {
        let epsilon = <S::Scalar as Element>::Real::epsilon().to_f64().unwrap_or(f64::EPSILON);
        let tolerance = self.tolerance.unwrap_or(if epsilon > f64::EPSILON { 1e-5 } else { 1e-8 });
        check_tolerance(tolerance)?;
        if self.method == (Method::Gmres { restart: 0 }) {
            return Err(Error::invalid("GMRES needs at least one iteration between restarts"));
        }
        let is_watched = space.any(self.on_progress.is_some());
        let mut watch = |progress: Progress<'_>| {
            let stops = self.on_progress.as_mut().is_some_and(|it| it(progress).is_break());
            space.any(stops)
        };
        let callback = is_watched.then_some(&mut watch as &mut Callback<'_>);
        let monitor =
            Monitor::new(space.norms(b)?, (tolerance, epsilon), self.max_iterations, callback);
        let (mut run, mut vectors) = (Run { space, a, m, monitor }, Vec::new());

        // A method only estimates its residual, so each of its cycles is judged by the true one.
        while run.begin_cycle(b, x, &mut vectors)? {
            match self.method {
                Method::Cg => cg::cycle(&mut run, x, &mut vectors)?,
                Method::Bicgstab => bicgstab::cycle(&mut run, x, &mut vectors)?,
                Method::Gmres { restart } => gmres::cycle(&mut run, x, &mut vectors, restart)?,
            }
        }
        Ok(run.monitor.into_report())
    }
}

impl fmt::Debug for Solver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver")
            .field("method", &self.method)
            .field("tolerance", &self.tolerance)
            .field("max_iterations", &self.max_iterations)
            .finish_non_exhaustive()
    }
}
