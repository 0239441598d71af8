//! Thresholds, with their reasons. None changes which entries a result has.

/// Levels whose warps run at once, so that those ahead have loaded their entries in time.
pub(super) const LEVELS_IN_FLIGHT: usize = 8;

/// Blocks of a solve that one multiprocessor can hold at once. More would only wait.
pub(super) const MOST_BLOCKS_PER_MULTIPROCESSOR: usize = 8;

/// Levels ahead from which a warp polls one unknown only, so as not to slow the level being solved.
pub(super) const GATE_LAG: usize = 6;

/// Lanes of a warp that a block solve spreads over a block's rows and the columns. The others
/// share each row's sum, which is what the next level waits for.
pub(super) const BLOCK_LANES_ACROSS: usize = 16;

/// Columns of a warp's panel with blocks of up to four rows. Its other lanes share the blocks.
pub(super) const SMALL_BLOCK_COLUMNS: usize = 8;

/// Levels in flight with such blocks. They have no gates, so warps far ahead would poll in the way.
pub(super) const SMALL_BLOCK_LEVELS: usize = 4;

/// Unknowns of an average level from which a launch for each level beats waiting within one.
pub(super) const UNKNOWNS_TO_LAUNCH_A_LEVEL: usize = 128 << 10;

/// Rows of an average level below which hardly any solve has so many unknowns.
pub(super) const ROWS_TO_LIST_A_LEVEL: usize = 2048;

/// In such a launch a thread takes a whole row, so a longer one would hold up its level.
pub(super) const LONGEST_ROW_OF_A_LEVEL_LAUNCH: usize = 48;

/// Unknowns from which waiting on X itself saves more than its own fill's launch costs.
pub(super) const UNKNOWNS_TO_SPARE_A_COPY: usize = 1 << 20;

/// Entries that one lane takes when finding levels. Fewer lanes let more rows wait at once.
pub(super) const ENTRIES_PER_LANE_OF_A_SEARCH: usize = 8;

/// Entries from which a row holds up its level, unless its warp has many more loads in flight.
pub(super) const ENTRIES_OF_A_HUB: usize = 4096;
