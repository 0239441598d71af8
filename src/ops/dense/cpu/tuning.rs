//! Thresholds, with their reasons. None changes which entries a result has.

/// Elements that are worked on together: they stay in the first-level cache. It sets where long sums
/// are cut, so changing it changes their last bits.
pub(super) const DENSE_TILE: usize = 4096;

/// Places that a long pass reads from in turn. A core fetches faster from several than from one.
pub(super) const STREAMS: usize = 8;

/// Elements of a single column that are reduced together, so that each stream has a page or more.
pub(super) const LONE_COLUMN_RUN: usize = 16_384;

/// Bytes by which a prefetch runs ahead in each of those streams.
pub(super) const STREAM_PREFETCH_BYTES: usize = 512;

/// Bytes of a row of A that a product sums at once, so that a tile's rows stay in the first-level
/// cache. It sets where sums are cut.
pub(super) const TERM_BYTES: usize = 2048;

/// Vectors of B that are packed at once. They fill about half of a second-level cache.
pub(super) const PACKED_VECTORS: usize = 8192;

/// Rows of A that are packed at once: enough to pay for packing B again.
pub(super) const PACKED_ROWS: usize = 1536;

/// Rows of C, or vectors across it, up to which the other factor is used too seldom to be packed.
pub(super) const ROWS_TO_SKIP_PACKING: usize = 24;

pub(super) const VECTORS_TO_SKIP_PACKING: usize = 8;

/// Bytes between the lines of a factor up to which it is as good as packed.
pub(super) const COMPACT_BYTES: usize = 512;

/// Bytes by which a prefetch runs ahead of a stream: a page, where the hardware's own stops.
pub(super) const PREFETCH_BYTES: usize = 4096;

/// Bytes of a result that is written once, from which it bypasses the caches.
pub(super) const STREAMED_BYTES: usize = 24 << 20;

/// Multiply-adds of a dense product that count as one unit of a team's work.
pub(super) const PRODUCTS_PER_UNIT_OF_WORK: usize = 32;

/// Elements of a result up to which long sums are shared among threads, since it cannot be.
pub(super) const SMALL_RESULT: usize = 128 * 128;

/// The most pieces into which sums are cut so that threads can share them.
pub(super) const MOST_SPLITS: usize = 64;

/// Lines or places of a band, and elements, that such a piece has at least.
pub(super) const LEAST_SIDE_OF_A_PART: usize = 64;

pub(super) const LEAST_PART: usize = 1 << 14;

/// Rows of a triangle that is applied in one pass. A strip of X then stays near the core.
pub(super) const SMALL_TRIANGLE: usize = 256;

/// Columns of X from which such a triangle is copied, in case its lines collide in the cache.
pub(super) const COLUMNS_TO_PACK_A_TRIANGLE: usize = 256;

/// The least rows of a narrow band's solve that a thread takes, and those that are first solved again.
pub(super) const ROWS_OF_A_STRETCH: usize = 8192;

pub(super) const ROWS_SOLVED_AGAIN: usize = 2 * SMALL_TRIANGLE;

/// Units of a team's work in reading one element of a diagonal, which has a cache line to itself.
pub(super) const WORK_OF_A_PIVOT: usize = 8;
