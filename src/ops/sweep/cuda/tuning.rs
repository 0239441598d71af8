//! Thresholds, with their reasons. None changes which entries a result has.

/// Blocks of a sweep, which a large GPU holds all at once beside a joiner. It is fixed, so that the order of a sum
/// depends on shapes alone.
pub(super) const MOST_SWEEP_BLOCKS: usize = 527;

/// The same for a product with sums, whose threads have more registers.
pub(super) const MOST_PRODUCT_BLOCKS: usize = 395;

/// Steps of slices beyond which the faster product that has no sums saves more than their own pass.
pub(super) const MOST_STEPS_TO_FUSE: usize = 320 << 10;
