//! Thresholds, with their reasons. The first three set the order of sums, and so the last bits.

/// Pivots whose update of a front is one product. Many hide the traffic of its result. A small front stays in
/// the caches, so it gets one for so many rows, and then needs less room for copies of them.
pub(super) const PANEL: [usize; 2] = [32, 128];
pub(super) const ROWS_PER_PIVOT_OF_A_PANEL: usize = 8;

/// Columns that are eliminated one by one, since a product of fewer terms does not pay.
pub(super) const LEAF: usize = 8;

/// Rows of a symmetric update from which skipping its upper half saves more than it costs.
pub(super) const ROWS_TO_SKIP_A_HALF: usize = 40;

/// Columns of U that are solved for together, so that their rows stay in the second-level cache.
pub(super) const COLUMNS_OF_U: usize = 256;

/// Elements that are copied or added for one unit of a team's work.
pub(super) const ELEMENTS_PER_UNIT_OF_WORK: usize = 4;

/// The steps of a large symmetric update. More would save more memory, but each packs its panel anew.
pub(super) const STEPS: usize = 10;

/// Whole cache lines and whole tiles of a product, and enough columns to pay for packing a panel.
pub(super) const LEAST_STEP: usize = 192;

/// A longer wave evens out the threads' work, but holds more memory. So between these lengths, it ends once its
/// updates would be such a share of the factor, unless they are few.
pub(super) const BRANCHES_PER_THREAD: [usize; 2] = [2, 8];
pub(super) const FACTOR_PER_WAVE: usize = 12;
pub(super) const SMALL_WAVE: usize = 1 << 17;
