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

/// The smallest blocks that fill enough of a tensor core's eight rows.
pub(super) const DIM_FOR_TENSOR_CORES: usize = 3;

pub(super) const COLUMNS_FOR_TENSOR_CORES: usize = 8;

/// From blocks of this size, a warp takes sixteen rows, which share its loads of B.
pub(super) const DIM_FOR_TWO_BANDS: usize = 9;

/// Blocks that each lane along a block row takes before that is cut. Fewer would not repay a launch.
pub(super) const SHORTEST_PIECE: usize = 32;

/// A block row is cut only if it is longer than one in this many of all blocks.
pub(super) const PIECES_TO_FILL_A_GPU: usize = 8192;

/// It is fixed, so that the order of a sum depends on the matrix alone.
pub(super) const LANES_TO_FILL_A_GPU: usize = 100_000;

/// The steps that a slice's lanes may have, in the smallest matrices and in the largest.
pub(super) const FEWEST_STEPS: usize = 8;

pub(super) const MOST_STEPS: usize = 32;

/// With more padding, sorted rows beat rows in order, though their stores are scattered.
pub(super) const MOST_PADDING_PERCENT: usize = 25;

/// Threads in a block of slices.
pub(super) const SLICE_BLOCK: usize = 64;

/// Steps that must be runs, for slices to read a column-major B as it is.
pub(super) const RUNS_PERCENT_FOR_COLUMNS: usize = 50;

/// Columns of such a product for which a warp reads its slice from memory once.
pub(super) const COLUMNS_PER_SLICE: usize = 32;

/// Bytes of a row of C from which a group of lanes is busy enough with it.
pub(super) const BYTES_FOR_GROUPS: usize = 32;

/// How many times longer than the average a group's row may be.
pub(super) const MOST_SPREAD_OF_LENGTHS: usize = 2;

/// Panels of the same rows that run side by side, and so read those rows from memory once.
pub(super) const PANELS_ABREAST: usize = 4;

/// With fewer lanes in all, several groups share a row.
pub(super) const GROUP_LANES_TO_FILL: usize = 256 << 10;

/// Entries that each of those groups must have.
pub(super) const ENTRIES_PER_GROUP: usize = 6;

/// About the rows that a GPU has in flight, beyond which A is prefetched.
pub(super) const ROWS_AHEAD: usize = 12_000;
