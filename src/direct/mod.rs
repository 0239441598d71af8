//! Direct solvers for a sparse `A·X = B`: Cholesky, LDLᵀ and LU.
//!
//! An [`Analysis`] orders a matrix and plans its factors. A [`Factorization`] holds them, solves with
//! them, and takes new values on the same pattern. [`solve_once`] keeps nothing, and
//! [`solvers::solve`](crate::solvers::solve) also chooses between factors and iterations.
//!
//! On a GPU, the factors are computed, kept and solved with on the device. Ordering, scaling and the
//! residuals of refinement are the host's work, so every call copies its operands there and waits.
//!
//! ```
//! use sparlin::direct::{Analysis, Options};
//! use sparlin::{Cpu, Csr};
//!
//! let cpu = Cpu::new();
//! let mut a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 4.0), (1, 1, 1.0)])?;
//! let analysis = Analysis::new(&cpu, &a, &Options::new())?;
//! assert!(analysis.bytes::<f64>(&cpu)? < 1 << 20);
//!
//! let (mut factors, mut x) = (analysis.factor(&cpu, &a)?, [0.0; 2]);
//! let accuracy = factors.solve(&cpu, &[6.0, 7.0], &mut x)?;
//! assert_eq!((x, accuracy.backward_error), ([1.0, 3.0], 0.0));
//!
//! a.values_mut()[0] = 6.0;
//! factors.refactor(&cpu, &a)?;
//! factors.solve(&cpu, &[6.0, 7.0], &mut x)?;
//! assert_eq!(x, [1.5, 1.0]);
//! # Ok::<(), sparlin::Error>(())
//! ```

mod amalgamate;
mod analysis;
mod chains;
mod condition;
mod determinant;
mod engine;
mod factored;
mod factorization;
mod inverse;
pub(crate) mod matching;
mod once;
mod options;
mod order;
mod parts;
mod plan;
mod refine;
mod residual;
mod rows;
mod scaling;
mod skeleton;
mod stand_in;
mod symmetry;
mod thin;

pub use analysis::Analysis;
pub use determinant::LogDeterminant;
pub use factorization::Factorization;
pub use once::{Summary, solve_once};
pub use options::{Method, Options, Ordering};
pub use refine::Accuracy;
pub use residual::backward_error;

/// Stands for a missing row or column.
const NONE: u32 = u32::MAX;
