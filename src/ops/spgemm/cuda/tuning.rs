//! Thresholds, with their reasons. None changes which entries a result has.

use crate::device::cuda::kernels::spgemm::PAIR_BATCH;

/// Blocks for each multiprocessor when the amount of work is known only on the device.
pub(super) const BLIND_BLOCKS: usize = 64;

/// Large rows of a product get this many times fewer, since each of their blocks holds a bitmap.
pub(super) const FEWER_FOR_LARGE_ROWS: usize = 4;

/// Entries of a row, on average, from which it pays to look for rows that repeat.
pub(super) const ENTRIES_TO_FIND_REPEATS: usize = 20;

/// Terms in a tile of the lists that an analysis keeps for a product: a little less than a block
/// forms at once, so that it seldom needs a second batch.
pub(super) const PAIR_STRIDE: usize = PAIR_BATCH - 64;

/// The lists that an analysis keeps for a product take at most one in this many bytes of the device.
pub(super) const SHARE_FOR_LISTS: usize = 8;

/// Terms of an average summand from which a warp for each row beats forming pairs side by side.
pub(super) const SUMMAND_TO_PLACE: usize = 22;

/// The sums of a block's rows must fit its shared memory in the widest type, and the terms of a warp's
/// summands must fit 16 bits.
pub(super) const LONGEST_PLACED_ROW: usize = 640;
