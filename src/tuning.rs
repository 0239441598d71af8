//! Every threshold of the CPU backend, with its reason. None changes which entries a result has.

/// Multiply-adds that justify one more thread: waking it takes some tens of microseconds.
pub(crate) const WORK_PER_THREAD: usize = 24_000;

/// Tasks for each thread, so that one slow task or one slow core does not hold up the rest.
pub(crate) const TASKS_PER_THREAD: usize = 16;

/// Columns that one SIMD pass handles for about the price of one scalar multiply-add.
pub(crate) const COLUMNS_PER_UNIT_OF_WORK: usize = 4;

/// Rows that are taken through every panel of columns before moving on, so that their entries,
/// and their part of a column-major result, stay in the first-level cache.
pub(crate) const ROWS_PER_STRIP: usize = 64;

/// Uses of each row of a column-major operand from which copying it to row-major order pays.
pub(crate) const USES_TO_PACK: usize = 6;

/// The distance between neighbouring rows' columns from which the hardware's prefetcher is lost.
pub(crate) const SCATTERED_JUMP: usize = 1024;

/// Entries between prefetching a scattered row and using it: about a memory access's worth.
pub(crate) const PREFETCH_ENTRIES: usize = 8;

/// Bytes of a result from which it bypasses the caches, which could not hold it anyway. That saves
/// reading each line before it is overwritten.
pub(crate) const STREAMED_BYTES: usize = 32 << 20;

/// Consecutive rows that a prepared SpMV groups by length: enough to find equal ones, and few
/// enough that a small matrix still makes several tasks.
pub(crate) const SLICE_WINDOW: usize = 512;

/// The most columns for which scattering along a stored matrix beats transposing it first.
pub(crate) const MOST_COLUMNS_TO_SCATTER: usize = 4;

/// The widest range of columns that a row of a product sums in a dense array. It bounds each
/// thread's scratch; wider rows are sorted instead.
pub(crate) const DENSE_WINDOW: usize = 1 << 21;

/// Uses of each row of B from which packing its columns into bit masks pays.
pub(crate) const USES_TO_MASK: usize = 6;

/// Consecutive rows that a solve reorders among themselves: enough to find independent ones,
/// and few enough that their unknowns stay in the second-level cache.
pub(crate) const SOLVE_WINDOW: usize = 2048;

/// Entries that a solve handles between two looks at another thread's progress.
pub(crate) const SOLVE_STEP: usize = 512;

/// Looks at another thread's progress before yielding the core, in case it needs that core.
pub(crate) const SPINS_BEFORE_YIELD: u32 = 200;
