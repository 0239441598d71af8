//! Matrices whose rows are spread over the ranks of an MPI communicator.
//!
//! Each rank runs its own backend on its part. Calls that take a [`Cluster`] are collective: all
//! its ranks must make them, in the same order and with the same distributed operands. If one fails
//! on a rank, it gives the same error on all of them. Only the arithmetic of products, reused sums
//! and solvers does not look for failures, and aborts the job if it meets one.
//!
//! ```
//! use sparlin::distributed::{Cluster, Csr, Dense, Reader, mpi};
//! use sparlin::solvers::{Incomplete, Solver};
//!
//! let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
//! let cluster = Cluster::cpu(&universe.world())?;
//! let a: Csr<f64> = Reader::open(&cluster, "data/poisson.mtx")?.read_csr(None, None)?;
//! let b = Dense::from_fn(&cluster, a.row_partition(), 1, |_, _| 1.0)?;
//! let mut x = Dense::zeros(&cluster, a.row_partition(), 1)?;
//!
//! let m = cluster.block_jacobi(&a, |on, block| Incomplete::ic0(on, 0.0, block))?;
//! let report = Solver::cg().solve(&cluster, &cluster.prepare_spmm(&a)?, &m, &b, &mut x)?;
//! assert!(report.converged());
//! # Ok::<(), sparlin::Error>(())
//! ```

mod add;
mod agreement;
mod analysed;
mod assembly;
#[expect(unsafe_code, reason = "it vouches for the patterns that it has checked")]
mod blocks;
mod cluster;
mod csr;
mod dense;
pub mod gallery;
mod halo;
#[expect(unsafe_code, reason = "calls to MPI")]
mod library;
mod multigrid;
mod partition;
mod ranks;
mod reader;
mod redistribute;
mod route;
mod share;
mod solvers;
mod spgemm;
mod spmm;
mod writer;

pub use add::AddInfo;
pub use cluster::{Cluster, Communicator};
pub use csr::{Csr, CsrRef};
pub use dense::Dense;
/// Version 0.8 of the `mpi` crate.
pub use mpi;
pub use multigrid::Multigrid;
pub use partition::Partition;
pub use ranks::Traffic;
pub use reader::Reader;
pub use share::Share;
pub use solvers::BlockJacobi;
pub use spgemm::SpgemmInfo;
pub use spmm::PreparedSpmm;
