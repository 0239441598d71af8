//! Telling how a solve ended.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;
use sparlin::solvers::{KrylovMethod, Report, Route, Status};

use super::Solve;
use crate::args::spelling;

pub enum Way {
    Iterated,
    Direct(Route),
    /// The factorisation failed, and X is zero.
    Refused {
        status: &'static str,
        message: String,
    },
}

pub struct Summary {
    /// Unless the system was iterated on, it has only judged the solution.
    pub report: Report,
    pub way: Way,
    pub precond: String,
    pub sweeps: usize,
    pub backward_error: Option<f64>,
    /// Of the set-up, and of the solve.
    pub seconds: [f64; 2],
}

impl Summary {
    /// From the time of the set-up, and that of the whole.
    pub fn iterated(
        report: Report,
        args: &Solve,
        sweeps: usize,
        [setup, whole]: [Duration; 2],
    ) -> Self {
        let (precond, seconds) =
            (spelling(args.precond()), [setup, whole - setup].map(|it| it.as_secs_f64()));
        Self { report, way: Way::Iterated, precond, sweeps, backward_error: None, seconds }
    }

    fn method(&self, args: &Solve) -> String {
        match &self.way {
            Way::Iterated => self.report.method.to_string(),
            Way::Direct(route) => route.to_string(),
            Way::Refused { .. } => spelling(args.method),
        }
    }

    /// The method, with its preconditioner if the caller has not named that.
    pub fn title(&self, args: &Solve) -> String {
        let (method, is_news) = (self.method(args), self.precond != spelling(args.precond()));
        if is_news { format!("{method} with {}", self.precond) } else { method }
    }

    /// A direct solution is as good as rounding allows, which can leave any residual.
    pub fn is_solved(&self, args: &Solve) -> bool {
        match self.way {
            Way::Direct(_) if args.tol.is_none() => true,
            Way::Refused { .. } => false,
            _ => self.report.converged(),
        }
    }

    /// Fails unless the system is solved.
    pub fn tell(&self, mut out: impl Write, args: &Solve) -> Result<()> {
        let (report, is_solved) = (&self.report, self.is_solved(args));
        let (residual, scaled) = (report.residual(), report.scaled_residual());
        let (method, title) = (self.method(args), self.title(args));
        let factors = match self.way {
            Way::Direct(Route::Factors { nnz, accuracy, .. }) => Some((nnz, accuracy)),
            _ => None,
        };
        let iterations = factors.map_or(report.iterations(), |(_, accuracy)| accuracy.refinements);
        let mut figures =
            format!("{iterations} iterations, with a relative residual of {residual:.2e}");
        if !is_solved && scaled > 2.0 * residual {
            figures += &format!(", or {scaled:.2e} with each row in its own scale");
        }
        let (status, advice) = if is_solved { ("converged", "") } else { self.failure() };

        if args.json {
            let object = json!({
                "converged": is_solved, "iterations": iterations, "residual": residual,
                "setup_s": self.seconds[0], "solve_s": self.seconds[1], "status": status,
                "method": method, "precond": self.precond, "scaled_residual": scaled,
                "sweeps": self.sweeps, "backward_error": self.backward_error,
                "factor_nnz": factors.map(|it| it.0), "condition": factors.map(|it| it.1.condition),
            });
            writeln!(out, "{object}")?;
        } else if is_solved && args.output.is_none() {
            match self.way {
                Way::Direct(_) => {
                    writeln!(out, "solved by {title}, with a relative residual of {residual:.2e}")?
                }
                _ => writeln!(out, "{title} converged in {figures}")?,
            }
            if let Some((nnz, accuracy)) = factors {
                let (error, condition) = (accuracy.backward_error, accuracy.condition);
                writeln!(
                    out,
                    "backward error {error:.1e}, condition about {condition:.0e}, {nnz} entries in the factors"
                )?;
            }
        }
        match &self.way {
            Way::Refused { message, .. } => bail!("{message}"),
            _ if is_solved => Ok(()),
            _ => bail!("{method} did not converge: {status} after {figures}; {advice}"),
        }
    }

    fn failure(&self) -> (&'static str, &'static str) {
        let is_lsmr = self.report.method == KrylovMethod::Lsmr;
        let mut statuses = self.report.columns.iter().map(|column| column.status);
        match statuses.find(|&status| status != Status::Converged) {
            _ if let Way::Refused { status, .. } = self.way => (status, ""),
            _ if let Way::Direct(_) = self.way => {
                ("stagnation", "rounding allows no less, so raise --tol")
            }
            Some(Status::Stagnated) if is_lsmr => {
                ("stagnation", "raise --tol, pass --damp, or scale A's columns")
            }
            Some(Status::Stagnated) => {
                ("stagnation", "raise --tol or --restart, or try another --precond")
            }
            Some(Status::Breakdown) => {
                ("breakdown", "try another --method or --precond, and check that A is regular")
            }
            Some(Status::NotHermitian) => (
                "not symmetric",
                "cg, minres and ic0 need a symmetric (Hermitian) matrix, but A is not; pass --method gmres, and \
                 --precond ilu0",
            ),
            _ if is_lsmr => {
                ("iteration limit", "raise --max-iterations, pass --damp, or scale A's columns")
            }
            _ => (
                "iteration limit",
                "raise --max-iterations, or try another --precond; if A is singular, try --method lsmr",
            ),
        }
    }
}
