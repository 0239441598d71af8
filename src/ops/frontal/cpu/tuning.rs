//! Thresholds, with their reasons. The first four set the order of sums, and so the last bits.

/// Pivots whose update of a front is one product. Many hide the traffic of its result, but take more room to pack.
pub(super) const PANEL: [usize; 2] = [32, 128];

/// Columns that are eliminated one by one, since a product of fewer terms does not pay.
pub(super) const LEAF: usize = 8;

/// Up to so many pivots and rows, a panel's update is done before a product's factors would be packed.
pub(super) const TINY_PANEL: usize = 4;
pub(super) const TINY_BORDER: usize = 32;

/// Real columns of an update whose weights are packed together, and stay in the second-level cache.
pub(super) const MOST_COLUMNS: usize = 192;

/// A small factor gets fewer, so that it is about so many times as large as one thread's weights.
pub(super) const FACTOR_PER_PACKING: usize = 48;

/// While weights are packed, the terms so far ahead are fetched, since the processor cannot guess their lines.
pub(super) const TERMS_AHEAD: usize = 4;

/// From so many tiles that read it, a strip of a panel is worth an aligned copy.
pub(super) const BANDS_WORTH_A_COPY: usize = 5;

/// Lines of U that are solved for together, so that they stay in the second-level cache.
pub(super) const LINES_OF_U: usize = 192;

/// Elements that are copied, and multiplications in products, for one unit of a team's work. They are many,
/// since the threads that share a front keep fetching it from each other's caches.
pub(super) const ELEMENTS_PER_UNIT_OF_WORK: usize = 16;
pub(super) const PRODUCTS_PER_UNIT_OF_WORK: usize = 128;

/// More tasks even out the threads, but each looks through all updates of its front and packs their factors anew.
/// So beyond the fewest, each must have so many elements.
pub(super) const TASKS_PER_THREAD: [usize; 2] = [2, 8];
pub(super) const ELEMENTS_OF_A_TASK: usize = 1 << 19;

/// A task packs along both of its edges, and the weights of a column cost as much as so many rows.
pub(super) const ROWS_PER_COLUMN_OF_A_TASK: usize = 4;
