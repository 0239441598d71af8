//! Thresholds, with their reasons. None changes which entries a result has.

/// Consecutive rows that a solve reorders among themselves: enough to find independent ones,
/// and few enough that their unknowns stay in the first-level cache.
pub(super) const SOLVE_WINDOW: usize = 1024;

/// Entries that a solve handles between two looks at another thread's progress.
pub(super) const SOLVE_STEP: usize = 512;

/// Entries from which a row of a solve is summed in several parts, to hide the additions' latency.
pub(super) const ENTRIES_TO_SPLIT_A_SUM: usize = 12;

/// Slots between prefetching their sides and using them. Level order defeats the hardware's own
/// prefetcher.
pub(super) const PREFETCH_SLOTS: usize = 8;

/// Entries between prefetching a short row of a solve and using it. Long rows need no help.
pub(super) const PREFETCH_SHORT_ROWS: usize = 256;
