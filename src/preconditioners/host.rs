//! Moving matrices to the host and back, and checking them there.

use std::any::Any;

use crate::api::{Backend, Elementwise};
use crate::base::{Error, Index, Result, Scalar, check_square};
use crate::matrix::{Csr, CsrRef};
use crate::ops::spmm::PreparedSpmm;

/// A copy of op(A), which must be square. `what` needs it, and starts the messages.
pub(super) fn narrow_copy<T: Scalar, I: Index, B: Backend>(
    on: &B,
    what: &str,
    a: CsrRef<'_, T, I, B>,
) -> Result<Csr<T, i32, B>> {
    check_square(what, a.shape())?;
    if i32::try_from(a.shape().0).is_err() {
        return Err(Error::invalid(format!("{what} counts rows in 32 bits; use fewer than 2³¹")));
    }
    on.cast(a)
}

/// The same on the host, where it must be finite too.
pub(super) fn download<T: Scalar, I: Index, B: Backend>(
    on: &B,
    what: &str,
    a: CsrRef<'_, T, I, B>,
) -> Result<Csr<T>> {
    let a = narrow_copy(on, what, a)?.into_host(on)?;
    check_finite(what, &a, 0).map(|()| a)
}

/// The rows are counted from `first`.
pub(crate) fn check_finite<T: Scalar, I: Index>(
    what: &str,
    a: &Csr<T, I>,
    first: usize,
) -> Result<()> {
    let is_finite = |value: &T| value.to_complex64().is_finite();
    if a.values().iter().fold(true, |all, value| all & is_finite(value)) {
        return Ok(());
    }
    let (row, column, _) = a.triplets().find(|it| !is_finite(&it.2)).expect("there is one");
    Err(Error::invalid(format!(
        "row {}, column {column} (from zero) is NaN or infinite; {what} needs a finite matrix",
        first + row
    )))
}

/// Lets `work` see a matrix on a backend, which for the CPU takes no copy.
pub(super) fn with_uploaded<T: Scalar, B: Backend, R>(
    on: &B,
    a: &Csr<T>,
    work: impl FnOnce(&Csr<T, i32, B>) -> Result<R>,
) -> Result<R> {
    match (a as &dyn Any).downcast_ref() {
        Some(a) => work(a),
        None => work(&a.upload(on)?),
    }
}

pub(super) fn prepared<T: Scalar, B: Backend>(
    on: &B,
    a: &Csr<T>,
) -> Result<PreparedSpmm<T, i32, B>> {
    with_uploaded(on, a, |a| on.prepare_spmm(a))
}
