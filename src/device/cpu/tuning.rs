//! Thresholds, with their reasons. None changes which entries a result has.

/// Bytes of zeros that all threads write. Fewer are not worth it, and more come as untouched pages.
pub(super) const ZEROED_IN_PARALLEL: std::ops::Range<usize> = 512 << 10..32 << 20;
