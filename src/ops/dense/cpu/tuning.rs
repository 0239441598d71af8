//! Thresholds, with their reasons. None changes which entries a result has.

/// Elements that are worked on together: they stay in the first-level cache. It sets where long sums
/// are cut, so changing it changes their last bits.
pub(super) const DENSE_TILE: usize = 4096;

/// Rows and columns of a piece of a product: enough to pay for packing its factors.
pub(super) const GEMM_TILE: usize = 256;

/// The most pieces into which the sums of a small product are cut: some for each of 64 threads.
pub(super) const MOST_GEMM_SPLITS: usize = 256;
