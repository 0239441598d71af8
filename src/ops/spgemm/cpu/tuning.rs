//! Thresholds, with their reasons. None changes which entries a result has.

/// The widest range of columns that a row of a product sums in a dense array. It bounds each
/// thread's scratch; wider rows are sorted instead.
pub(super) const DENSE_WINDOW: usize = 1 << 21;

/// Columns of a result up to which a whole bitmap is read back faster than a list is sorted.
pub(super) const FEW_COLUMNS: usize = 512;

/// Terms and rows up to which a product with so few columns is formed in one pass, with room for
/// every term.
pub(super) const SMALL_PRODUCT: usize = 8192;

/// Terms that take about a second to count. With more, a product too large for memory is refused as
/// soon as that is certain, and its size is estimated.
pub(super) const TERMS_TO_COUNT_ANYWAY: usize = 1 << 30;

/// Rows that such a count takes between two looks at its total.
pub(super) const ROWS_PER_TALLY: usize = 256;

/// Uses of each row of B from which packing its columns pays.
pub(super) const USES_TO_PACK: usize = 6;

/// Tenths of a column in a bitmap's word from which marking it beats listing them one by one.
pub(super) const TENTHS_TO_MASK: usize = 40;

/// Tenths of an entry in a segment from which adding it whole beats adding them one by one: if
/// the cost of packing counts, and if it does not.
pub(super) const TENTHS_TO_SEGMENT: [usize; 2] = [19, 14];

/// Uses of each row of B from which the cost of packing it does not count.
pub(super) const USES_TO_IGNORE_PACKING: usize = 100;

/// Entries of B that the second-level cache holds, so that prefetching gains nothing.
pub(super) const CACHED_ENTRIES: usize = 32_768;

/// Entries of A from which looking for rows that are alike can pay for itself.
pub(super) const ENTRIES_TO_FIND_LIKENESS: usize = 2048;

/// The most entries of a row whose sums, four abreast, stay in the second-level cache.
pub(super) const LONGEST_BUNDLED_ROW: usize = 4096;

/// The most terms for each entry of a result at which an analysis keeps their destinations. At two
/// bytes each, this caps them at 16 bytes an entry.
pub(super) const TERMS_TO_RECORD: usize = 8;

/// Terms for each entry up to which recording their destinations beats bundling rows, which gains
/// the more, the more terms an entry has.
pub(super) const TERMS_TO_BUNDLE: usize = 4;

/// Terms for each entry of A from which a loop over each row of B beats copying them to one batch.
pub(super) const TERMS_TO_GO_DIRECTLY: usize = 4;
