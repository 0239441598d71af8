//! Thresholds, with their reasons. None changes which entries a result has.

/// Entries and rows in a task: enough to hide the search for its start.
pub(super) const SUM_PIECE: usize = 32_768;

/// Entries of two rows up to which they are merged one by one.
pub(super) const SHORT_SUM: usize = 4;
