//! The operations and their info handles. All checking happens here, once for every backend.

mod add;
mod backend;
mod convert;
mod resolve;
pub(crate) mod spgemm;
pub(crate) mod spmm;
pub(crate) mod triangular;

pub use add::AddInfo;
pub use backend::Backend;
pub(crate) use resolve::Outcome;
pub use spgemm::SpgemmInfo;
pub use spmm::PreparedSpmm;
pub use triangular::{PreparedTriangular, TriangularInfo};
