//! Thresholds, with their reasons. None changes which entries a result has.

/// Levels whose warps run at once, so that those ahead have found their terms in time.
pub(super) const FACTOR_LEVELS_IN_FLIGHT: usize = 16;
