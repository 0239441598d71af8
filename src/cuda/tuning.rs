//! Every threshold of the CUDA backend that is not built into a kernel, with its reason.

/// The most entries of any row, for a matrix to have a group of lanes for each row and no tiles.
pub(super) const LONGEST_ROW_OF_ONE_GROUP: usize = 128;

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

/// A longer row would hold up its warp, where each thread has a row of a column-major product.
pub(super) const LONGEST_ROW_OF_ONE_THREAD: usize = 64;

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

/// Blocks for each multiprocessor when the amount of work is known only on the device.
pub(super) const BLIND_BLOCKS: usize = 64;

/// Large rows of a product get this many times fewer, since each of their blocks holds a bitmap.
pub(super) const FEWER_FOR_LARGE_ROWS: usize = 4;

/// Entries of a row of B, on average, from which it pays to look for rows that repeat.
pub(super) const ENTRIES_TO_FIND_REPEATS: usize = 20;

/// Terms in a tile of the lists that an analysis keeps for a product: a little less than a block
/// forms at once, so that it seldom needs a second batch.
pub(super) const PAIR_STRIDE: usize = 2048 - 64;

/// The lists that an analysis keeps for a product take at most one in this many bytes of the device.
pub(super) const SHARE_FOR_PAIRS: usize = 8;

/// Entries that one lane takes when finding levels, or in a softmax.
pub(super) const ENTRIES_PER_LANE: usize = 4;

/// A row this long would hold those up unless a whole warp took it.
pub(super) const LONG_ROW: usize = 1024;

/// Levels whose warps run at once, so that those ahead have loaded their entries in time.
pub(super) const LEVELS_IN_FLIGHT: usize = 8;

/// Blocks of a solve that one multiprocessor can hold at once. More would only wait.
pub(super) const MOST_BLOCKS_PER_MULTIPROCESSOR: usize = 8;

/// Levels ahead from which a warp polls one unknown only, so as not to slow the level being solved.
pub(super) const GATE_LAG: usize = 3;

/// Lanes of a warp that a block solve spreads over a block's rows and the columns. The others
/// share each row's sum, which is what the next level waits for.
pub(super) const BLOCK_LANES_ACROSS: usize = 16;

/// Columns of a warp's panel with blocks of up to four rows. Its other lanes share the blocks.
pub(super) const SMALL_BLOCK_COLUMNS: usize = 8;

/// Levels in flight with such blocks. They have no gates, so warps far ahead would poll in the way.
pub(super) const SMALL_BLOCK_LEVELS: usize = 4;

/// Vectors in a row of a sampled product's factors up to which eight lanes would leave some idle.
pub(super) const VECTORS_OF_FOUR_LANES: usize = 4;

/// Elements that a thread of a reduction takes before another block is worth its joining.
pub(super) const ELEMENTS_PER_THREAD: usize = 8;

/// The same in terms of a dense product's sum.
pub(super) const TERMS_PER_SPLIT: usize = 64;

/// Blocks that fill any GPU. It is fixed, so that the order of a sum depends on shapes alone.
pub(super) const MOST_SPLITS: usize = 1024;
