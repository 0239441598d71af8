//! The inner loops. They know nothing of threads.

pub(crate) mod bands;
mod blocks;
pub(crate) mod dots;
#[cfg(target_arch = "x86_64")]
pub(crate) mod planning;
#[cfg(target_arch = "x86_64")]
mod quads;
pub(crate) mod rows;
pub(crate) mod scatter;
pub(crate) mod slices;
#[cfg(target_arch = "x86_64")]
pub(crate) mod steps;
