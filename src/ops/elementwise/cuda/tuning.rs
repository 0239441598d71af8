//! Thresholds, with their reasons. None changes which entries a result has.

/// Tiles of a sum from which a launch that finds their starts costs less than each block's search.
pub(super) const TILES_TO_LIST_PLACES: usize = 1000;
