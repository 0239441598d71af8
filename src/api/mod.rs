//! The documented calls. Each hands its operands to a family of `ops`.

mod backend;
mod batched;
mod blas;
mod build;
mod elementwise;
mod factorize;
mod reduce;
mod rotations;
mod structure;
pub mod sweep;

pub use backend::Backend;
pub use batched::Batched;
pub use blas::Blas;
pub use build::Build;
pub use elementwise::Elementwise;
pub use factorize::Factorize;
pub use reduce::Reduce;
pub use rotations::{Rotation, rotmg};
pub use structure::Structure;
