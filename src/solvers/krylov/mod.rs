//! The Krylov methods for a square system. Each is one cycle, from a true residual to the next.

pub(super) mod bicgstab;
pub(super) mod cg;
pub(super) mod gmres;
mod hessenberg;
pub(super) mod minres;
