//! What the `mpi` crate does not wrap: error handlers, and which thread may call.

use std::ffi::c_int;

use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator};
use mpi::{Threading, ffi};

use crate::base::{Error, Result};

/// A duplicate on which a failure ends the job. It would inherit a handler that returns errors, and
/// the `mpi` crate drops those.
pub(super) fn strict_duplicate(communicator: &impl Communicator) -> SimpleCommunicator {
    let duplicate = communicator.duplicate();
    // SAFETY: the communicator is alive, and the handler is one of MPI's own.
    unsafe { ffi::MPI_Comm_set_errhandler(duplicate.as_raw(), ffi::RSMPI_ERRORS_ARE_FATAL) };
    duplicate
}

/// Errors unless this thread may call MPI while others compute. Any thread may ask.
pub(super) fn check_threading() -> Result<()> {
    let mut is_main: c_int = 0;
    // SAFETY: a communicator exists, so MPI has started. The flag is writable.
    unsafe { ffi::MPI_Is_thread_main(&raw mut is_main) };
    match mpi::environment::threading_support() {
        Threading::Single => Err(Error::invalid(
            "MPI was started for a single thread, but a cluster has more; start it with \
             `initialize_with_threading(Threading::Funneled)`",
        )),
        Threading::Funneled if is_main == 0 => Err(Error::invalid(
            "MPI was started for calls from its main thread alone; make the cluster there, or start \
             it with `Threading::Serialized`",
        )),
        _ => Ok(()),
    }
}
