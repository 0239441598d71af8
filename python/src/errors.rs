//! Failures, as Python's usual exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyMemoryError, PyOverflowError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use sparlin::Error;

pyo3::import_exception!(numpy.linalg, LinAlgError);

pub type Outcome<R> = Result<R, Failure>;

/// It takes the library's errors and Python's, and needs no interpreter until it is raised.
pub struct Failure(PyErr);

impl Failure {
    pub fn invalid(reason: impl Into<String>) -> Self {
        Self(PyValueError::new_err(reason.into()))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self(match error {
            Error::Io(error) => error.into(),
            Error::ZeroPivot(_) | Error::Inaccurate { .. } => LinAlgError::new_err(message),
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::IndexOverflow { needed, .. } => PyOverflowError::new_err(format!(
                "a matrix must have fewer than 2³¹ rows and columns, but {needed} are needed"
            )),
            Error::Device { .. } => PyRuntimeError::new_err(message),
            _ => PyValueError::new_err(message),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// Works without the interpreter's lock. A panic becomes an exception that `except Exception` catches.
pub fn detached<R: Send>(py: Python<'_>, work: impl FnOnce() -> Outcome<R> + Send) -> Outcome<R> {
    py.detach(|| catch_unwind(AssertUnwindSafe(work))).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(PyRuntimeError::new_err(format!("a fault in sparlin; please report it: {text}")).into())
    })
}
