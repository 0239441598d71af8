//! Other crates' matrices, each behind a feature of its name.
//!
//! - `sprs`: `CsrRef::try_from(&matrix)` borrows CSR or CSC, and `CsMat::try_from(result)` moves a
//!   result back. `Csr::try_from(&matrix)` and `CsMat::try_from(&result)` copy, between any index types.
//! - `faer` and `nalgebra`: `try_from` borrows their dense matrices as [`DenseRef`](crate::DenseRef) or
//!   [`DenseMut`](crate::DenseMut), and their sparse ones as [`CsrRef`](crate::CsrRef). Where the layout
//!   does not allow that, it copies to a [`Dense`](crate::Dense) or a [`Csr`](crate::Csr). Results go back
//!   by `from` or `try_from`.
//! - `serde`: its traits, for the host's matrices and [`Permutation`](crate::Permutation). What comes in
//!   is checked as a constructor checks it.
//! - `ndarray`: the `ndarray_0_17` module borrows arrays, and `Array2::from(dense)` moves one back.
//! - `approx`: its traits, for [`Dense`](crate::Dense) and [`Sparse`](crate::Sparse).

#[cfg(feature = "approx")]
mod approx;
mod display;
#[cfg(feature = "faer")]
#[expect(unsafe_code, reason = "strided views come as addresses")]
mod faer;
#[cfg(feature = "nalgebra")]
#[expect(unsafe_code, reason = "strided views come as addresses")]
mod nalgebra;
#[cfg(feature = "ndarray")]
#[expect(unsafe_code, reason = "strided views come as addresses")]
pub mod ndarray_0_17;
mod operators;
#[cfg(feature = "serde")]
mod serde;
#[cfg(feature = "sprs")]
#[expect(unsafe_code, reason = "a valid pattern need not be checked again")]
mod sprs;
