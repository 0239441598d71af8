//! The operations and their info handles. All checking happens here, once for every backend.

mod add;
mod backend;
pub(crate) mod blas;
#[expect(unsafe_code, reason = "it vouches for a pattern that a backend has listed")]
pub(crate) mod convert;
mod factor;
mod long_products;
mod resolve;
mod sampled;
pub(crate) mod spgemm;
pub(crate) mod spmm;
mod structure;
pub(crate) mod triangular;

pub use add::AddInfo;
pub use backend::Backend;
pub use blas::Blas;
pub use factor::{FactorInfo, Factorize};
pub(crate) use resolve::Outcome;
pub use spgemm::SpgemmInfo;
pub use spmm::{PreparedSpmm, Stacking};
pub use structure::{MaterializeInfo, Structure};
pub use triangular::{PreparedTriangular, TriangularInfo};
