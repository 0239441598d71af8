//! Other crates' matrices, each behind a feature of its name.
//!
//! - `sprs`: `CsrRef::try_from(&matrix)` borrows CSR or CSC, and `CsMat::try_from(result)` moves a
//!   result back.
//! - `ndarray`: the `ndarray_0_17` module borrows arrays, and `Array2::from(dense)` moves one back.
//! - `approx`: its traits, for [`Dense`](crate::Dense) and [`Sparse`](crate::Sparse).

#[cfg(feature = "approx")]
mod approx;
mod display;
#[cfg(feature = "ndarray")]
#[expect(unsafe_code, reason = "strided views come as addresses")]
pub mod ndarray_0_17;
mod operators;
#[cfg(feature = "sprs")]
#[expect(unsafe_code, reason = "a valid pattern need not be checked again")]
mod sprs;
