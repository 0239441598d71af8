//! Thresholds, with their reasons. None changes which entries a result has.

/// Entries and rows in a task: enough to hide the search for its start, and few enough that a
/// small sum still makes several.
pub(super) const SUM_PIECE: usize = 8192;

/// Entries of two rows up to which they are merged one by one.
pub(super) const SHORT_SUM: usize = 4;
