//! The inner loops. They know nothing of threads.

pub(crate) mod bands;
mod blocks;
#[cfg(target_arch = "x86_64")]
pub(crate) mod planning;
pub(crate) mod rows;
pub(crate) mod scatter;
pub(crate) mod slices;
#[cfg(target_arch = "x86_64")]
pub(crate) mod steps;
