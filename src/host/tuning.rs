//! Thresholds, with their reasons. None changes which entries a result has.

use std::time::Duration;

/// Multiply-adds that justify one more thread. The caller starts without it, so it loses only the few
/// microseconds that the wake-up call takes.
pub(crate) const WORK_PER_THREAD: usize = 4000;

/// Tasks for each thread, so that one slow task or one slow core does not hold up the rest.
pub(crate) const TASKS_PER_THREAD: usize = 16;

/// Multiply-adds that hide the cost of claiming a task and finding its rows.
pub(crate) const WORK_PER_TASK: usize = 8000;

/// Looks at another thread's progress before yielding the core, in case it needs that core.
pub(crate) const SPINS_BEFORE_YIELD: u32 = 200;

/// How long a helper waits for an outside caller's next job before it goes back to its pool. That
/// bridges a solver's serial steps, and costs other work no more than a few wake-ups would.
pub(crate) const WATCH: Duration = Duration::from_micros(200);

/// How long a helper stays at most, so that a loop of calls cannot starve the pool's other work.
pub(crate) const SHIFT: Duration = Duration::from_millis(5);
