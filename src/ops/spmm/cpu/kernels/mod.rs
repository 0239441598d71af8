//! The inner loops. They know nothing of threads.

pub(crate) mod bands;
mod blocks;
pub(crate) mod rows;
pub(crate) mod scatter;
pub(crate) mod slices;
