//! Thresholds, with their reasons. None changes which entries a result has.

/// Elements of each block that a sweep takes through all its steps while they are in the first-level
/// cache. It sets where sums are cut, so changing it changes their last bits.
pub(super) const SWEEP_TILE: usize = 1024;

/// Rows of such a tile, however many columns there are. With fewer, the loops would be too short.
pub(super) const FEWEST_TILE_ROWS: usize = 64;
