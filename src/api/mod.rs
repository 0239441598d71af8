//! The documented calls. Each hands its operands to a family of `ops`.

mod backend;
mod blas;
mod factorize;
mod structure;
pub mod sweep;

pub use backend::Backend;
pub use blas::Blas;
pub use factorize::Factorize;
pub use structure::Structure;
