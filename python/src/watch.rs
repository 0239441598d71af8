//! Hearing Ctrl-C, and the exceptions of callbacks, in the middle of a long call.
//!
//! The library calls back from any thread. Only the one that Python has called on can get signals, so all that
//! is kept here belongs to a thread.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::errors::Outcome;

/// Each look takes the interpreter's lock, for which a busy program makes us wait.
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

thread_local! {
    /// `None` on a thread that Python has never called on.
    static LAST_LOOK: Cell<Option<Instant>> = const { Cell::new(None) };
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

/// Runs a call that may [`look`] and [`call`]. An exception goes before whatever it makes of being stopped.
pub fn watched<R>(work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
    LAST_LOOK.set(Some(Instant::now()));
    let outcome = work();
    RAISED.take().map_or(outcome, |error| Err(error.into()))
}

fn has_raised() -> bool {
    RAISED.with_borrow(Option::is_some)
}

/// Breaks once there is an exception to raise.
pub fn look() -> ControlFlow<()> {
    if LAST_LOOK.get().is_some_and(|last| last.elapsed() >= BETWEEN_LOOKS) {
        call(|py| py.check_signals());
        LAST_LOOK.set(Some(Instant::now()));
    }
    if has_raised() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Runs Python code, unless some has already failed, and keeps its exception.
pub fn call<R>(work: impl FnOnce(Python<'_>) -> PyResult<R>) -> Option<R> {
    if has_raised() {
        return None;
    }
    Python::attach(work).map_err(|error| RAISED.set(Some(error))).ok()
}
