//! Thresholds, with their reasons. None changes which entries a result has.

/// Multiply-adds that justify one more thread: waking it takes some tens of microseconds.
pub(crate) const WORK_PER_THREAD: usize = 24_000;

/// Tasks for each thread, so that one slow task or one slow core does not hold up the rest.
pub(crate) const TASKS_PER_THREAD: usize = 16;

/// Looks at another thread's progress before yielding the core, in case it needs that core.
pub(crate) const SPINS_BEFORE_YIELD: u32 = 200;
