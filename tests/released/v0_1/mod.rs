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
