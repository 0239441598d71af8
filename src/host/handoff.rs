//! All the waiting that tasks do for each other. The test suite model-checks this very file.
//!
//! Tasks that wait are claimed in ascending order, each by a running thread, and wait only for the one
//! before. So some task can always go on, whatever the pool is doing.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::primitives::{AtomicUsize, pause};

pub(crate) const FINISHED: usize = usize::MAX;

/// The tasks that no thread has claimed yet.
pub(crate) struct Unclaimed {
    next: AtomicUsize,
    end: usize,
}

impl Unclaimed {
    pub fn new(tasks: usize) -> Self {
        Self { next: AtomicUsize::new(0), end: tasks }
    }

    pub fn claim(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|&task| task < self.end)
    }
}

/// The places that a job has for helpers. Its caller waits only for those that were taken.
#[derive(Default)]
pub(crate) struct Seats {
    /// It wraps below zero if helpers race for the last.
    free: AtomicUsize,
    left: AtomicUsize,
}

impl Seats {
    pub fn open(&self, count: usize) {
        self.left.store(0, Ordering::Relaxed);
        // The model checker would let a late helper's subtraction overtake a plain store.
        self.free.swap(count, Ordering::SeqCst);
    }

    /// A number from one up, which no other helper of this job gets.
    pub fn take(&self) -> Option<usize> {
        // Unlike a loop of comparisons, this costs each of many helpers one turn with the cache line.
        let is_some = |free: &usize| free.cast_signed() > 0;
        Some(self.free.load(Ordering::SeqCst)).filter(is_some)?;
        Some(self.free.fetch_sub(1, Ordering::SeqCst)).filter(is_some)
    }

    pub fn leave(&self) {
        self.left.fetch_add(1, Ordering::Release);
    }

    /// Returns when no helper has a seat, or can get one. `count` were opened.
    pub fn close(&self, count: usize) {
        let free = self.free.swap(0, Ordering::Relaxed).cast_signed().max(0);
        let (taken, mut looks) = (count - free.cast_unsigned(), 0);
        while self.left.load(Ordering::Acquire) < taken {
            pause(&mut looks);
        }
    }
}

/// A number that only grows. It has a cache line of its own, since one thread writes it while
/// another polls.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Progress(AtomicUsize);

impl Progress {
    pub fn publish(&self, reached: usize) {
        self.0.store(reached, Ordering::Release);
    }

    pub fn wait_for(&self, wanted: usize) -> usize {
        let mut looks = 0;
        loop {
            let reached = self.0.load(Ordering::Acquire);
            if reached >= wanted {
                return reached;
            }
            pause(&mut looks);
        }
    }
}

/// Slots of a solve that are done between two looks at the previous window.
pub(crate) struct Step {
    pub slots: Range<usize>,
    pub lowest_level: usize,
    pub highest_level: usize,
    pub entries: usize,
}

/// Solves a window's steps, each once the earlier windows have solved all lower levels.
///
/// A window's progress is a level below which its own rows and those of all earlier windows are
/// solved. A step therefore waits for one number only: the previous window's.
pub(crate) fn solve_window(
    progress: &[Progress],
    window: usize,
    steps: &[Step],
    mut solve: impl FnMut(Range<usize>),
) {
    let mut previous = if window == 0 { FINISHED } else { 0 };
    let mut wait_for = |level| {
        if previous < level {
            previous = progress[window - 1].wait_for(level);
        }
    };
    for step in steps {
        wait_for(step.lowest_level);
        progress[window].publish(step.lowest_level);
        wait_for(step.highest_level);
        solve(step.slots.clone());
    }
    wait_for(FINISHED);
    progress[window].publish(FINISHED);
}
