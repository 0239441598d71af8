//! Solvers for `A·X = B`, for least squares, and for a few [eigenvalues](eigen).
//!
//! [`solve`] picks a method by itself, from the [`direct`](crate::direct) ones and the iterative ones
//! here. A [`Solver`] runs a Krylov method on a square system, best with [`Multigrid`] or another
//! preconditioner, and [`Lsmr`] takes any shape.
//!
//! Those two are written over three open traits: a [`Space`], an [`Operator`] and a [`Preconditioner`].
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

mod definite;
pub mod eigen;
mod engine;
mod incomplete;
mod iterate;
mod jacobi_sweeps;
mod krylov;
mod lsmr;
mod monitor;
mod one_call;
mod operator;
mod preconditioners;
mod registers;
mod report;
mod run;
mod solver;
mod space;
mod system;
mod vectors;
mod work;

pub use crate::preconditioners::{
    BlockJacobi, Chebyshev, Coarsening, Cycle, Ilut, IlutOptions, LevelSize, Multigrid,
    MultigridOptions,
};
pub use incomplete::Incomplete;
pub use jacobi_sweeps::JacobiSweeps;
pub use lsmr::Lsmr;
pub use one_call::{Route, Solution, SolveOptions, Stage, solve, solve_with};
pub use operator::{Operator, WithAdjoint};
pub use preconditioners::{Identity, Jacobi, Preconditioner};
pub use report::{KrylovMethod, Outcome, Progress, Report, Status};
pub use solver::Solver;
pub use space::Space;
#[cfg(feature = "mpi")]
pub(crate) use space::first_hashed;
pub use vectors::Vectors;
