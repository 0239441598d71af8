//! Matrices: storage, views and checked construction. Nothing here computes with them.

mod assembly;
mod band;
mod batch;
mod bsr;
#[expect(unsafe_code, reason = "tasks share an output")]
pub(crate) mod compress;
mod coo;
mod csr;
mod dense;
#[expect(unsafe_code, reason = "a view does not own its padding, so it is no slice")]
mod dense_host;
pub mod format;
mod frame;
mod geometry;
mod offsets;
mod operand;
#[expect(unsafe_code, reason = "whoever makes a pattern vouches for it")]
mod pattern;
mod permutation;
mod selection;
mod sparse;
mod sparse_views;
mod sparsity;
mod structured;
#[expect(unsafe_code, reason = "it vouches for the patterns that it has checked")]
pub(crate) mod validate;

pub use assembly::Assembly;
pub(crate) use assembly::Runs;
pub(crate) use band::Band;
pub use batch::{Batch, BatchMut, BatchRef};
pub use bsr::{Bsr, BsrRef};
pub use coo::{Coo, CooRef};
pub use csr::{Csr, CsrRef};
pub use dense::{Dense, DenseMut, DenseRef};
pub(crate) use frame::Frame;
pub use frame::Layout;
pub use geometry::Direction;
pub(crate) use geometry::Geometry;
pub use offsets::RowOffsets;
pub(crate) use operand::{Operand, PatternAndValues, Reading, StoredMatrix, Target};
pub(crate) use pattern::{Pattern, PatternRef};
pub use permutation::Permutation;
pub(crate) use permutation::check_permutation;
pub(crate) use selection::Lines;
pub use selection::Selection;
pub(crate) use sparse::Untyped;
pub use sparse::{Sparse, SparseRef};
pub use sparsity::SparsityPattern;
pub use structured::{Structured, StructuredMut, StructuredRef};
