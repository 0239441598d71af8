//! The inner loops. They know nothing of threads.

mod blocks;
pub(crate) mod rows;
pub(crate) mod scatter;
pub(crate) mod slices;
