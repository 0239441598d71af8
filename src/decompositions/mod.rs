//! Factorisations of dense matrices, for the small problems inside block and eigenvalue methods.
//!
//! [`Cholesky`], [`Lu`], [`Ldl`] and [`Qr`] run on the backend, mostly as products, and wait for it a
//! few times in each column. [`Eigh`] and [`Svd`] run on the host. All leave their input as it is,
//! and refuse one that holds NaN or infinity.
//!
//! ```
//! use sparlin::decompositions::Lu;
//! use sparlin::{Cpu, Dense, Layout};
//!
//! let cpu = Cpu::new();
//! let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![0.0, 2.0, 4.0, 1.0])?;
//! let mut x = [6.0, 7.0];
//! Lu::new(&cpu, &a)?.solve(&cpu, &mut x)?;
//! assert_eq!(x, [1.0, 3.0]);
//! # Ok::<(), sparlin::Error>(())
//! ```

mod cholesky;
mod eigh;
mod host;
mod ldl;
mod lu;
mod qr;
mod steps;
mod svd;

pub use cholesky::Cholesky;
pub use eigh::Eigh;
pub use ldl::{Inertia, Ldl};
pub use lu::Lu;
pub use qr::Qr;
pub use svd::Svd;
