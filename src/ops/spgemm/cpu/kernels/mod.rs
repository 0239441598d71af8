//! The inner loops. They know nothing of threads.

pub(crate) mod blocks;
mod bundles;
pub(crate) mod destinations;
mod marks;
pub(crate) mod masked;
pub(crate) mod product_pattern;
pub(crate) mod product_values;
pub(crate) mod segments;
pub(crate) mod small_product;
pub(crate) mod terms;
