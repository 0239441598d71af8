//! Thresholds, with their reasons. None changes which entries a result has.

/// Vectors in a row of a sampled product's factors up to which eight lanes would leave some idle.
pub(super) const VECTORS_OF_FOUR_LANES: usize = 4;
