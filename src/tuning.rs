//! The main thresholds of the CPU backend, with their reasons. None changes which entries a result has.

// Threads

/// Multiply-adds that justify one more thread: waking it takes some tens of microseconds.
pub(crate) const WORK_PER_THREAD: usize = 24_000;

/// Tasks for each thread, so that one slow task or one slow core does not hold up the rest.
pub(crate) const TASKS_PER_THREAD: usize = 16;

/// Columns that one SIMD pass handles for about the price of one scalar multiply-add.
pub(crate) const COLUMNS_PER_UNIT_OF_WORK: usize = 4;

/// Entries up to which a row is never cut: its pieces would not be worth a thread each.
pub(crate) const LONG_ROW: usize = 16_384;

/// A row is cut only if it has more than one in this many entries, which would hold up 64 threads.
pub(crate) const MOST_LONG_ROWS: usize = 256;

/// Bytes of zeros that all threads write. Fewer are not worth it, and more come as untouched pages.
pub(crate) const ZEROED_IN_PARALLEL: std::ops::Range<usize> = 512 << 10..32 << 20;

// Sparse × dense

/// Rows that are taken through every panel of columns before moving on, so that their entries and
/// their rows of B stay in the first-level cache.
pub(crate) const ROWS_PER_PANEL: usize = 8;

/// Bytes of a dense row up to which a prepared matrix goes slice by slice. With more, it matters
/// most that neighbouring rows share their rows of B.
pub(crate) const NARROW_BYTES: usize = 64;

/// Entries of an average row from which it does so with any number of columns, given 32 vector
/// registers: the values are then read in order, and shifted rows share their loads of B.
pub(crate) const ENTRIES_TO_GO_ABREAST: usize = 20;

/// Rows that change layout together, so that both forms stay in the first-level cache.
pub(crate) const ROWS_PER_STRIP: usize = 64;

/// Rows of a transposed copy that get a strip each before any gets its next. Their sources are then
/// runs long enough for the hardware to prefetch.
pub(crate) const TRANSPOSED_LINES: usize = 512;

/// Bytes of a transposed copy from which it bypasses the caches.
pub(crate) const STREAMED_COPY_BYTES: usize = 16 << 20;

/// The most columns of a column-major C that are summed at once before they are transposed.
pub(crate) const STAGED_COLUMNS: usize = 32;

/// Uses of each row of a column-major operand from which copying it to row-major order pays.
pub(crate) const USES_TO_PACK: usize = 2;

/// Bytes of such a copy that stay in the caches. A larger one is made a few columns at a time, if
/// those fit and A is sparse enough to be read again for each.
pub(crate) const PACKED_BYTES: usize = 12 << 20;

/// Uses of each row of B up to which A is that sparse.
pub(crate) const USES_TO_PACK_WHOLE: usize = 12;

/// Bytes of a dense operand that stay in the caches, where out-of-order execution hides the wait.
pub(crate) const CACHED_BYTES: usize = 4 << 20;

/// Uses of each row of B from which nearly all of them hit the cache, and prefetches only cost.
pub(crate) const USES_TO_SKIP_PREFETCH: usize = 16;

/// Entries between prefetching a row of a dense operand and using it. Most hit the cache, so it
/// takes this many to keep enough misses in flight.
pub(crate) const PREFETCH_ENTRIES: usize = 32;

/// The same in blocks.
pub(crate) const PREFETCH_BLOCKS: usize = 24;

/// Bytes of operands from which the result bypasses the caches, which could not hold them anyway.
/// That saves reading each line before it is overwritten.
pub(crate) const STREAMED_BYTES: usize = 32 << 20;

/// The most consecutive rows that a prepared matrix groups by length: enough to find equal ones,
/// and few enough that their entries stay in the second-level cache.
pub(crate) const SLICE_WINDOW: usize = 1024;

/// Entries in such a window, if its rows are long.
pub(crate) const WINDOW_ENTRIES: usize = 32_768;

/// Longer rows seldom find seven more of their length, and have no need to.
pub(crate) const LONGEST_GATHERED_ROW: usize = 127;

/// The most columns for which scattering along a stored matrix beats transposing it first.
pub(crate) const MOST_COLUMNS_TO_SCATTER: usize = 4;

/// Entries that pay for clearing and adding one more private sum when scattering.
pub(crate) const ENTRIES_PER_PRIVATE_SUM: usize = 2;

// Add

/// Entries and rows in a task: enough to hide the search for its start.
pub(crate) const SUM_PIECE: usize = 32_768;

/// Entries of two rows up to which they are merged one by one.
pub(crate) const SHORT_SUM: usize = 4;

// Sparse × sparse

/// The widest range of columns that a row of a product sums in a dense array. It bounds each
/// thread's scratch; wider rows are sorted instead.
pub(crate) const DENSE_WINDOW: usize = 1 << 21;

/// Columns of a result up to which a whole bitmap is read back faster than a list is sorted.
pub(crate) const FEW_COLUMNS: usize = 512;

/// Terms and rows up to which a product with so few columns is formed in one pass, with room for
/// every term.
pub(crate) const SMALL_PRODUCT: usize = 8192;

/// Terms that take about a second to count. With more, a product too large for memory is refused as
/// soon as that is certain, and its size is estimated.
pub(crate) const TERMS_TO_COUNT_ANYWAY: usize = 1 << 30;

/// Rows that such a count takes between two looks at its total.
pub(crate) const ROWS_PER_TALLY: usize = 256;

/// Uses of each row of B from which packing its columns into bit masks pays.
pub(crate) const USES_TO_MASK: usize = 6;

/// Columns in a mask from which marking it beats listing them one by one.
pub(crate) const COLUMNS_TO_MASK: usize = 4;

/// Entries of B that the second-level cache holds, so that prefetching gains nothing.
pub(crate) const CACHED_ENTRIES: usize = 32_768;

/// Entries of A between prefetching the row of B that one names and using it.
pub(crate) const PREFETCH_SUMMANDS: usize = 8;

/// Entries of A from which looking for rows that are alike can pay for itself.
pub(crate) const ENTRIES_TO_FIND_KIN: usize = 2048;

/// The most entries of a row whose sums, four abreast, stay in the second-level cache.
pub(crate) const LONGEST_BUNDLED_ROW: usize = 4096;

/// The most terms for each entry of a result at which an analysis keeps their destinations. At two
/// bytes each, this caps them at 16 bytes an entry.
pub(crate) const TERMS_TO_RECORD: usize = 8;

/// The same where rows can be bundled, which gains the more, the more terms an entry has.
pub(crate) const TERMS_TO_BUNDLE: usize = 4;

// Triangular solve

/// Consecutive rows that a solve reorders among themselves: enough to find independent ones,
/// and few enough that their unknowns stay in the first-level cache.
pub(crate) const SOLVE_WINDOW: usize = 1024;

/// Entries that a solve handles between two looks at another thread's progress.
pub(crate) const SOLVE_STEP: usize = 512;

/// Entries from which a row of a solve is summed in several parts, to hide the additions' latency.
pub(crate) const ENTRIES_TO_SPLIT_A_SUM: usize = 12;

/// Slots between prefetching their sides and using them. Level order defeats the hardware's own
/// prefetcher.
pub(crate) const PREFETCH_SLOTS: usize = 8;

/// Entries between prefetching a short row of a solve and using it. Long rows need no help.
pub(crate) const PREFETCH_SHORT_ROWS: usize = 256;

/// Looks at another thread's progress before yielding the core, in case it needs that core.
pub(crate) const SPINS_BEFORE_YIELD: u32 = 200;

// Factorisation and masks

/// How many times longer than another a sorted list must be for searching it to beat reading it.
pub(crate) const LENGTHS_TO_SEARCH: usize = 16;

// Dense matrices

/// Elements that are worked on together: they stay in the first-level cache. It sets where long sums
/// are cut, so changing it changes their last bits.
pub(crate) const DENSE_TILE: usize = 4096;

/// Rows and columns of a piece of a product: enough to pay for packing its factors.
pub(crate) const GEMM_TILE: usize = 256;

/// The most pieces into which the sums of a small product are cut: some for each of 64 threads.
pub(crate) const MOST_GEMM_SPLITS: usize = 256;
