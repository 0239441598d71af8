//! Thresholds, with their reasons. None changes which entries a result has.

/// Vectors in a row of a sampled product's factors up to which eight lanes would leave some idle.
pub(super) const VECTORS_OF_FOUR_LANES: usize = 4;

/// Entries of an average row from which keeping A's row in registers repays the idle lanes.
pub(super) const ENTRIES_TO_HOLD_A_ROW: usize = 12;

/// How many times longer than the average such a row may be.
pub(super) const MOST_SPREAD_OF_HELD_ROWS: usize = 4;

/// Entries of such a row for each group of lanes that shares it.
pub(super) const ENTRIES_OF_A_GROUP: usize = 32;
