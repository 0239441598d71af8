//! Thresholds, with their reasons. None changes which entries a result has.

/// Rows that are taken through every panel of columns before moving on, so that their entries and
/// their rows of B stay in the first-level cache.
pub(super) const ROWS_PER_PANEL: usize = 8;

/// Bytes of a dense row up to which a prepared matrix goes slice by slice. With more, it matters
/// most that neighbouring rows share their rows of B.
pub(super) const NARROW_BYTES: usize = 64;

/// Entries of an average row from which it does so with any number of columns, given 32 vector
/// registers: the values are then read in order, and shifted rows share their loads of B.
pub(super) const ENTRIES_TO_GO_ABREAST: usize = 20;

/// Short rows that an average slice must have, or else the single ones cost more than the others gain.
pub(super) const ROWS_PER_USEFUL_SLICE: usize = 3;

/// The most columns of a column-major C that are summed at once before they are transposed.
pub(super) const STAGED_COLUMNS: usize = 32;

/// Uses of each row of a column-major operand from which copying it to row-major order pays.
pub(super) const USES_TO_PACK: usize = 2;

/// Bytes of such a copy that stay in the caches. A larger one is made a few columns at a time, if
/// those fit and A is sparse enough to be read again for each.
pub(super) const PACKED_BYTES: usize = 12 << 20;

/// Uses of each row of B up to which A is that sparse.
pub(super) const USES_TO_PACK_WHOLE: usize = 12;

/// Blocks between prefetching the rows of B that one names and using them.
pub(super) const PREFETCH_BLOCKS: usize = 24;

/// Bytes of operands from which the result bypasses the caches, which could not hold them anyway.
/// That saves reading each line before it is overwritten.
pub(super) const STREAMED_BYTES: usize = 32 << 20;

/// The most consecutive rows that a prepared matrix groups by length: enough to find equal ones,
/// and few enough that their entries stay in the second-level cache.
pub(super) const SLICE_WINDOW: usize = 1024;

/// Rows that a window has at least, unless they are long.
pub(super) const LEAST_WINDOW: usize = 96;

/// Entries in such a window, if its rows are long.
pub(super) const WINDOW_ENTRIES: usize = 32_768;

/// How many times an average window's entries one may have. A thread takes a window whole.
pub(super) const AVERAGES_IN_A_WINDOW: usize = 3;

/// Longer rows seldom find seven more of their length, and have no need to.
pub(super) const LONGEST_GATHERED_ROW: usize = 127;

/// The most columns for which scattering along a stored matrix beats transposing it first.
pub(super) const MOST_COLUMNS_TO_SCATTER: usize = 4;

/// Entries that pay for clearing and adding one more private sum when scattering.
pub(super) const ENTRIES_PER_PRIVATE_SUM: usize = 2;

/// Bytes of a dense row from which a prepared matrix is multiplied in bands.
pub(super) const BYTES_TO_BAND: usize = 32;

/// Bands that are taken through every panel of columns before moving on.
pub(super) const BANDS_PER_PANEL: usize = 2;

/// Loads of B for a hundred entries below which bands pay: if all columns are summed at once, and if
/// they take several panels. Those read B in pieces, which the hardware does not prefetch.
pub(super) const PERCENT_OF_LOADS_TO_BAND: [usize; 2] = [70, 38];

/// Entries that pay for the mispredicted branch at the end of a band's run.
pub(super) const ENTRIES_PER_RUN: usize = 6;

/// One band in so many is tried, to see whether a window's rows share enough. A prime keeps in step
/// with no block size.
pub(super) const BANDS_PER_SAMPLE: usize = 17;

/// Entries up to which steps are padded. A larger matrix waits for memory, so its bytes count most.
#[cfg(target_arch = "x86_64")]
pub(super) const ENTRIES_TO_PAD: usize = 600_000;

/// Cycles that a step takes, without padding and with it, and a margin for making it.
#[cfg(target_arch = "x86_64")]
pub(super) const CYCLES_PER_STEP: [f64; 2] = [4.0, 3.0];

/// One squad in so many is tried, to see whether a window's steps pay.
#[cfg(target_arch = "x86_64")]
pub(super) const SQUADS_PER_SAMPLE: usize = 13;

/// Entries from which a matrix may outgrow a cache, so that its products change direction.
pub(super) const ENTRIES_TO_TAKE_TURNS: usize = 32_768;
