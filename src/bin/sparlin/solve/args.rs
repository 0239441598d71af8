//! The options of `solve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use sparlin::Complex64;

use crate::args::{OPERANDS, Spread, scalar, spelling, tolerance};

#[derive(Args)]
#[command(after_help = OPERANDS)]
pub struct Solve {
    /// The matrix. If it is not square, X is the solution in the sense of least squares
    pub a: String,
    /// The right-hand sides [default: A times a column of ones]
    pub b: Option<String>,
    /// Where to write X, or - for standard output [default: print a summary]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// With auto, A's values choose it, and the next is tried if one fails
    #[arg(long, value_enum, default_value_t = Method::Auto)]
    pub method: Method,
    /// The preconditioner. With it, auto picks among the iterative methods [default: none]
    #[arg(long, value_enum)]
    pub precond: Option<Precond>,
    /// The relative residual to reach [default: 1e-8 for iterations, or 1e-5 in single precision]
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = tolerance)]
    pub tol: Option<f64>,
    /// With it, auto picks among the iterative methods [default: 10000, for each attempt of auto]
    #[arg(long, value_name = "N")]
    pub max_iterations: Option<usize>,
    /// Iterations after which gmres starts afresh. With it, auto picks among the iterative methods [default: 30]
    #[arg(long, value_name = "N")]
    pub restart: Option<NonZeroUsize>,
    /// What ilu0 and ic0 add to the diagonal first
    #[arg(long, value_name = "X", default_value = "0", allow_hyphen_values = true, value_parser = scalar)]
    pub shift: Complex64,
    /// Jacobi sweeps in place of each triangular solve of ilu0 and ic0, or 0 for the solves
    /// [default: whichever is faster, and with --distributed the solves]
    #[arg(long, value_name = "N")]
    pub sweeps: Option<usize>,
    /// For lsmr, the weight of ‖X‖ beside the residual. With it, auto picks lsmr [default: 0]
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = tolerance)]
    pub damp: Option<f64>,
    /// A first guess at X. With it, auto picks among the iterative methods [default: zero]
    #[arg(long, value_name = "X0", conflicts_with = "distributed")]
    pub guess: Option<String>,
    /// Vectors that A nearly takes to zero, such as rigid motions, for --precond amg
    #[arg(long, value_name = "FILE", requires = "precond", conflicts_with = "distributed")]
    pub near_null_space: Option<String>,
    /// Draw the residual against the iteration
    #[arg(long, value_name = "FILE.svg", conflicts_with = "distributed")]
    pub history: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub spread: Spread,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Method {
    Auto,
    Lu,
    Cholesky,
    Ldlt,
    Cg,
    Minres,
    Bicgstab,
    Gmres,
    Fgmres,
    Lsmr,
}

impl Method {
    pub fn direct(self) -> Option<sparlin::direct::Method> {
        match self {
            Self::Lu => Some(sparlin::direct::Method::Lu),
            Self::Cholesky => Some(sparlin::direct::Method::Cholesky),
            Self::Ldlt => Some(sparlin::direct::Method::Ldlt),
            _ => None,
        }
    }
}

impl Solve {
    pub fn precond(&self) -> Precond {
        self.precond.unwrap_or(Precond::None)
    }

    pub fn restart(&self) -> usize {
        self.restart.map_or(30, NonZeroUsize::get)
    }

    /// The names of the matrices that it reads, with A first.
    pub fn inputs(&self) -> Vec<&str> {
        let others = [&self.b, &self.guess, &self.near_null_space].into_iter().flatten();
        [&self.a].into_iter().chain(others).map(String::as_str).collect()
    }

    fn has_iterative_options(&self) -> bool {
        self.precond.is_some()
            || self.max_iterations.is_some()
            || self.restart.is_some()
            || self.damp.is_some()
            || self.guess.is_some()
    }

    pub fn is_iterative(&self) -> bool {
        self.method.direct().is_none()
            && (self.method != Method::Auto || self.has_iterative_options())
    }

    /// Whether iterations on a matrix of this shape are those of LSMR.
    pub fn wants_lsmr(&self, (rows, cols): (usize, usize)) -> bool {
        self.method == Method::Lsmr
            || (self.method == Method::Auto && (rows != cols || self.damp.is_some()))
    }

    pub fn check(&self, is_one_process: bool) -> Result<()> {
        let method = spelling(self.method);
        if self.method.direct().is_some() {
            ensure!(
                is_one_process,
                "{method} runs only in one process; leave out --distributed, or pass --method auto"
            );
            ensure!(
                !self.has_iterative_options(),
                "{method} does not iterate; leave out --precond, --max-iterations, --restart, --damp and --guess"
            );
        }
        let may_damp = matches!(self.method, Method::Auto | Method::Lsmr);
        ensure!(self.damp.is_none() || may_damp, "{method} takes no --damp; pass --method lsmr");
        ensure!(
            self.near_null_space.is_none() || self.precond() == Precond::Amg,
            "--near-null-space is for --precond amg"
        );
        Ok(())
    }

    pub fn check_shape(&self, shape @ (rows, cols): (usize, usize)) -> Result<()> {
        if self.wants_lsmr(shape) {
            ensure!(
                !self.spread.distributed,
                "ranks solve only a square system, and not by lsmr; A is {rows}×{cols}"
            );
            ensure!(
                self.precond() == Precond::None,
                "least squares takes no preconditioner; leave out --precond"
            );
        } else {
            ensure!(
                rows == cols,
                "{} needs a square matrix, but A is {rows}×{cols}; pass --method auto for least squares",
                spelling(self.method)
            );
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Precond {
    None,
    Jacobi,
    Chebyshev,
    Ilu0,
    Ic0,
    Ilut,
    Amg,
}
