//! Thresholds, with their reasons. None changes which entries a result has.

/// Columns that one SIMD pass handles for about the price of one scalar multiply-add.
pub(crate) const COLUMNS_PER_UNIT_OF_WORK: usize = 4;

/// Entries up to which a row is never cut: its pieces would not be worth a thread each.
pub(crate) const LONG_ROW: usize = 16_384;

/// A row is cut only if it has more than one in this many entries, which would hold up 64 threads.
pub(super) const MOST_LONG_ROWS: usize = 256;

/// Rows that change layout together, so that both forms stay in the first-level cache.
pub(crate) const ROWS_PER_STRIP: usize = 64;

/// Rows of a transposed copy that get a strip each before any gets its next. Their sources are then
/// runs long enough for the hardware to prefetch.
pub(super) const TRANSPOSED_LINES: usize = 512;

/// Bytes of a transposed copy from which it bypasses the caches.
pub(super) const STREAMED_COPY_BYTES: usize = 16 << 20;

/// Bytes of a dense operand that stay in the caches, where out-of-order execution hides the wait.
pub(crate) const CACHED_BYTES: usize = 4 << 20;

/// Uses of each row of B from which nearly all of them hit the cache, and prefetches only cost.
pub(crate) const USES_TO_SKIP_PREFETCH: usize = 16;

/// Entries between prefetching a row of a dense operand and using it. Most hit the cache, so it
/// takes this many to keep enough misses in flight.
pub(crate) const PREFETCH_ENTRIES: usize = 32;

/// Entries of A between prefetching the row of B that one names and using it.
pub(crate) const PREFETCH_SUMMANDS: usize = 8;

/// How many times longer than another a sorted list must be for searching it to beat reading it.
pub(crate) const LENGTHS_TO_SEARCH: usize = 16;
