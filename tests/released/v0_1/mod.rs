#[cfg(feature = "mpi")]
mod cluster;
#[cfg(feature = "cli")]
mod command;
mod files;
#[cfg(feature = "cuda")]
mod gpu;
#[cfg(feature = "sprs")]
mod interop;
mod library;
mod own_space;

/// MPI changes the environment as it starts, behind Rust's lock, and starting a program reads it.
#[cfg(any(feature = "cli", feature = "mpi"))]
static ENVIRONMENT: std::sync::Mutex<()> = std::sync::Mutex::new(());
