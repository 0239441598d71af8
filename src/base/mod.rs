//! Numbers, indices, descriptors, errors, and the descriptions of sweeps.

mod descriptor;
mod error;
mod index;
#[expect(unsafe_code, reason = "vectors are loaded through addresses")]
mod lanes;
mod scalar;
pub(crate) mod sweep;

pub use descriptor::*;
pub use error::*;
pub use index::*;
pub(crate) use lanes::*;
pub use scalar::*;
