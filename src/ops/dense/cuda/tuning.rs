//! Thresholds, with their reasons. None changes which entries a result has.

/// Elements that a thread of a reduction takes before another block is worth its joining.
pub(super) const ELEMENTS_PER_THREAD: usize = 8;

/// Terms of a dense product's sum that a block takes before another is worth its joining.
pub(super) const TERMS_PER_SPLIT: usize = 64;

/// Blocks that fill any GPU. It is fixed, so that the order of a sum depends on shapes alone.
pub(super) const MOST_SPLITS: usize = 1024;
