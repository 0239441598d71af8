//! What a solver tells of its progress and its end.

use std::fmt;
use std::ops::ControlFlow;

pub(super) type UsersCallback<'p> = dyn FnMut(Progress<'_>) -> ControlFlow<()> + Send + 'p;

/// How a solve ended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[must_use = "the solve may not have converged"]
pub struct Report {
    /// One for each right-hand side.
    pub columns: Vec<Outcome>,
    /// The last method that was tried.
    pub method: KrylovMethod,
}

/// A Krylov method. It is displayed as the command spells it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KrylovMethod {
    /// Conjugate gradients.
    Cg,
    /// The stabilised biconjugate gradient method.
    Bicgstab,
    /// The generalised minimal residual method, with restarts.
    Gmres,
    /// The same for a preconditioner that changes.
    Fgmres,
    /// The minimal residual method.
    Minres,
    /// MINRES on the normal equations, without forming them.
    Lsmr,
}

/// How the solve of one right-hand side ended.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Why it ended.
    pub status: Status,
    /// The iterations that this column took part in.
    pub iterations: usize,
    /// `‖b − A·x‖ / ‖b‖`, computed afresh from the result.
    pub residual: f64,
    /// That ratio after dividing each equation by its row's scale, if the operator offers those.
    pub scaled_residual: f64,
}

/// Why a solve ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// The true residual is within the tolerance, and so are the scaled ones. For
    /// [least squares](super::Lsmr::tolerance), it may also be as small as it can be.
    Converged,
    /// The iterations ran out.
    IterationLimit,
    /// Starting afresh no longer lowers the true residual. The tolerance may be below what rounding
    /// allows, or GMRES may restart too soon.
    Stagnated,
    /// The method met a division by zero or a number that is not finite, or CG a matrix or MINRES a
    /// preconditioner that is not definite, and starting afresh did not help.
    Breakdown,
    /// The callback asked to stop.
    Stopped,
    /// CG or MINRES failed, and the matrix is not symmetric, or if complex not Hermitian. Use another method.
    NotHermitian,
}

/// The state after an iteration.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// Counted from one.
    pub iteration: usize,
    /// The method's estimate of each column's relative residual.
    pub residuals: &'a [f64],
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Converged => "converged",
            Self::IterationLimit => "out of iterations",
            Self::Stagnated => "stagnated",
            Self::Breakdown => "broken down",
            Self::Stopped => "stopped",
            Self::NotHermitian => "failed, since the matrix is not symmetric (Hermitian)",
        })
    }
}

impl fmt::Display for KrylovMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cg => "cg",
            Self::Bicgstab => "bicgstab",
            Self::Gmres => "gmres",
            Self::Fgmres => "fgmres",
            Self::Minres => "minres",
            Self::Lsmr => "lsmr",
        })
    }
}

impl Report {
    /// Whether every column has.
    pub fn converged(&self) -> bool {
        self.columns.iter().all(|column| column.status == Status::Converged)
    }

    /// The most that any column took.
    pub fn iterations(&self) -> usize {
        self.columns.iter().map(|column| column.iterations).max().unwrap_or(0)
    }

    /// The largest [`Outcome::residual`] of any column, or NaN if one is.
    pub fn residual(&self) -> f64 {
        self.largest(|column| column.residual)
    }

    /// The largest [`Outcome::scaled_residual`] of any column, or NaN if one is.
    pub fn scaled_residual(&self) -> f64 {
        self.largest(|column| column.scaled_residual)
    }

    fn largest(&self, figure: impl Fn(&Outcome) -> f64) -> f64 {
        self.columns.iter().map(|it| figure(it).abs()).max_by(f64::total_cmp).unwrap_or(0.0)
    }
}
