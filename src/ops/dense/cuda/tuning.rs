//! Thresholds, with their reasons. None changes which entries a result has.

/// Elements that a thread of a reduction takes before another block is worth its joining.
pub(super) const ELEMENTS_PER_THREAD: usize = 8;

/// Terms of a dense product's sum that a block takes before another is worth its joining.
pub(super) const TERMS_PER_SPLIT: usize = 64;

/// Blocks that fill any GPU. It is fixed, so that the order of a sum depends on shapes alone.
pub(super) const MOST_SPLITS: usize = 1024;

/// The same in warps, for the tensor cores' kernels, of which a GPU holds fewer at once.
pub(super) const MOST_WARP_SPLITS: usize = 1584;

/// Columns of a result from which it fills enough of a tensor core's tile.
pub(super) const COLUMNS_FOR_DOUBLE_CORES: usize = 3;

pub(super) const COLUMNS_FOR_HALF_CORES: usize = 64;

/// Rows from which a thin result has enough tall tiles.
pub(super) const ROWS_OF_A_TALL_RESULT: usize = 512;

/// The largest tiles take a multiprocessor each, so with fewer than this too many would idle.
pub(super) const LARGE_TILES_TO_FILL: usize = 200;

/// Rows and columns from which a full matrix fills enough of a band's tile.
pub(super) const THINNEST_BAND: usize = 64;

/// Sums of tiles that one lane adds up for an element of a band's product.
pub(super) const TILES_PER_LANE: usize = 32;

/// Rows within which a band with a dominant diagonal forgets how a solve began, to the last bit.
pub(super) const LEAST_OVERLAP: usize = 1024;

pub(super) const OVERLAP_IN_REACHES: usize = 32;

/// Stretches of a solve lie so far apart that the rows which are solved twice cost little.
pub(super) const STRIDE_IN_OVERLAPS: usize = 7;

/// With fewer, stretches that fail to agree would have wasted over a quarter of the time.
pub(super) const FEWEST_STRETCHES: usize = 4;
