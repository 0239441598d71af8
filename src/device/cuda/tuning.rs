//! Thresholds, with their reasons. None changes which entries a result has.

/// The most entries of any row, for a matrix to have a group of lanes for each row and no tiles.
pub(crate) const LONGEST_ROW_OF_ONE_GROUP: usize = 128;

/// A longer row would hold up its warp, where each thread has a row of a column-major product.
pub(crate) const LONGEST_ROW_OF_ONE_THREAD: usize = 64;
