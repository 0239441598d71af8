//! Thresholds, with their reasons. None changes which entries a result has.

/// Entries for each lane along such a row. One column needs many lanes to read A coalesced; more
/// columns keep lanes busy by themselves.
pub(super) const ENTRIES_PER_LANE_OF_ONE_COLUMN: usize = 3;

pub(super) const ENTRIES_PER_LANE_OF_MORE: usize = 40;

/// Entries of an average row from which tiles read A better than such lanes, with one column.
pub(super) const ENTRIES_TO_TILE_ONE_COLUMN: usize = 20;

/// Entries of an average row below which a lane needs two vectors to keep enough loads in flight.
pub(super) const ENTRIES_TO_FILL_A_LANE: usize = 12;

/// Lanes across a row, a cache line's worth, that must remain when each takes two vectors.
pub(super) const LANES_TO_DOUBLE: usize = 8;

/// Lanes across a panel of C. With more, a tile has too few runs of entries to hide their loads.
pub(super) const MOST_LANES_ACROSS: usize = 16;

/// Entries of a row from which its few stores to a column-major C cost less than a second pass.
pub(super) const ENTRIES_TO_SCATTER: usize = 24;

/// Entries of such a row, on average, beyond which the tiles' reuse of them is worth more.
pub(super) const ENTRIES_OF_ONE_THREAD: usize = 10;

/// Entries of such a row that may lie far from the neighbouring row's. With more, changing the
/// layouts costs less than their scattered loads.
pub(super) const JUMPS_PER_ROW: usize = 3;

/// Columns that such a thread takes, for which it reads its row from memory once.
pub(super) const COLUMNS_PER_THREAD: usize = 32;

/// Columns from which a warp with a lane for each beats narrower groups on a block row.
pub(super) const COLUMNS_TO_STAGE: usize = 16;

/// Blocks of an average block row that each lane along it takes. Fewer would not repay joining the sums.
pub(super) const BLOCKS_PER_LANE: usize = 2;
