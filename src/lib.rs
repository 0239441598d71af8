//! Sparse products, linear solvers and eigenvalues, with one API on CPUs and CUDA GPUs.
//!
//! Every operation is a method of a [`Backend`]. Matrices live in their backend's memory. [`Build`],
//! [`Structure`], [`Elementwise`] and [`Reduce`] add the everyday work on matrices to a backend, and
//! [`Factorize`] what the [`solvers`] need. [`solvers::solve`] solves a system in one call, [`direct`]
//! has the sparse factorisations, and [`solvers::eigen`] finds eigenvalues. [`Blas`], [`Batched`] and the [`decompositions`] are for
//! dense matrices. [`graph`] and [`ordering`] run on the host.
//!
//! ```
//! use sparlin::{Backend, Cpu, Csr, Dense, Layout, gallery};
//!
//! let cpu = Cpu::new();
//! let a: Csr<f64> = gallery::stencil7(10)?;
//! let x = gallery::random_dense((1000, 8), Layout::RowMajor)?;
//! let mut y = Dense::zeros(&cpu, (1000, 8), Layout::RowMajor)?;
//!
//! cpu.spmm(2.0, a.transpose(), &x, 0.0, &mut y)?;             // Y = 2·Aᵀ·X
//! let square = cpu.spgemm(1.0, &a, &a)?;                      // A·A
//! let info = cpu.analyze_triangular(a.lower())?;
//! cpu.solve_triangular(&info, 1.0, a.lower(), &x, &mut y)?;   // L·Y = X
//! assert_eq!(square.shape(), (1000, 1000));
//! # Ok::<(), sparlin::Error>(())
//! ```
//!
#![doc = include_str!("../docs/contract.md")]

#[cfg(not(target_pointer_width = "64"))]
compile_error!("sparlin needs a 64-bit target: its counts and offsets are `usize`");

mod api;
mod base;
pub mod decompositions;
#[expect(unsafe_code, reason = "views of any backend's memory, SIMD, and calls to the driver")]
mod device;
#[forbid(unsafe_code)]
pub mod direct;
#[cfg(feature = "mpi")]
pub mod distributed;
pub mod gallery;
pub mod graph;
mod host;
pub mod interop;
pub mod io;
pub mod level3;
mod matrix;
#[expect(private_bounds, reason = "an info handle needs only its family's part of `Backend`")]
mod ops;
pub mod ordering;
#[forbid(unsafe_code)]
mod preconditioners;
#[forbid(unsafe_code)]
pub mod solvers;

pub use api::{
    Backend, Batched, Blas, Build, Elementwise, Factorize, Reduce, Rotation, Structure, rotmg,
    sweep,
};
pub use base::{
    Byte, Descriptor, Diagonal, Error, Index, IndexBase, Operation, Pivot, PivotKind, Result,
    RowScaling, Scalar, Side, Storable, Triangle, Value,
};
pub use device::cpu::simd::SimdLevel;
#[cfg(feature = "cuda")]
pub use device::cuda::{Cuda, foreign::ForeignStreams};
pub use device::{Cpu, Device, Recording};
#[cfg(feature = "half")]
pub use half::{bf16, f16};
pub use host::limit::set_memory_limit;
pub use matrix::{
    Assembly, Batch, BatchMut, BatchRef, Bsr, BsrRef, Coo, CooRef, Csr, CsrRef, Dense, DenseMut,
    DenseRef, Direction, Layout, Permutation, RowOffsets, Selection, Sparse, SparseRef,
    SparsityPattern, Structured, StructuredMut, StructuredRef, format,
};
pub use num_complex::{Complex32, Complex64};
pub use ops::elementwise::AddInfo;
pub use ops::incomplete::FactorInfo;
pub use ops::rearrange::MaterializeInfo;
pub use ops::reduce::semiring::{Semiring, Winners};
pub use ops::reduce::{Norm, Reduction};
pub use ops::spgemm::SpgemmInfo;
pub use ops::spmm::{PreparedSpmm, Stacking};
pub use ops::triangular::{PreparedTriangular, TriangularInfo};

/// Runs the manual's programs as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/concepts.md")]
    struct Concepts;
    #[doc = include_str!("../docs/iterative.md")]
    struct Iterative;
    #[doc = include_str!("../docs/eigenvalues.md")]
    struct Eigenvalues;
    #[doc = include_str!("../docs/dense.md")]
    struct Dense;
    #[doc = include_str!("../docs/scipy-and-matlab.md")]
    struct ScipyAndMatlab;
}
