//! Thresholds, with their reasons. None changes which entries a result has.

/// Entries that one lane takes when a row is reduced.
pub(super) const ENTRIES_PER_LANE: usize = 4;

/// A row this long would hold those up unless a whole warp took it.
pub(crate) const LONG_ROW: usize = 1024;
