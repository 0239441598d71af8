//! Running numbered tasks on a rayon pool. Only waking its threads from outside allocates.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::handoff::Unclaimed;
use super::limit::{HOST, Memory};
use super::ranges::even_part;
use super::shared::Shared;
use super::shares::Shares;
use super::threads;
use super::tuning::{TASKS_PER_THREAD, WORK_PER_TASK, WORK_PER_THREAD};
use super::workers::{self, Workers};
use crate::base::Result;

/// How a team's threads take their tasks. No result depends on it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    /// Each thread has a run of consecutive tasks, and the same run in the next job.
    Forwards,
    /// Each thread takes its run from the end, which a job that went forwards left in its cache.
    Backwards,
    /// All threads claim from one ascending queue, each while it runs. So a task may wait for an
    /// earlier one, whatever the pool is doing, as long as no task calls rayon.
    Queued,
}

/// The threads that one job is worth.
#[derive(Clone, Copy)]
pub(crate) struct Team<'a> {
    workers: Option<&'a Workers>,
    size: usize,
    work: usize,
    order: Order,
    /// Where the job's arrays come from.
    pub memory: Memory,
}

impl<'a> Team<'a> {
    /// A team for about `work` multiply-adds, from `workers` or else from rayon's current pool.
    pub fn new(workers: Option<&'a Workers>, work: usize) -> Self {
        let worth = work / WORK_PER_THREAD;
        let (workers, threads) = if worth > 1 { threads::usable(workers) } else { (workers, 1) };
        Self {
            workers,
            size: threads.min(worth.max(1)),
            work,
            order: Order::Forwards,
            memory: HOST,
        }
    }

    pub fn with_memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    pub fn in_order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    pub fn size(self) -> usize {
        self.size
    }

    pub fn at_most(self, size: usize) -> Self {
        Self { size: self.size.min(size).max(1), ..self }
    }

    /// How many tasks to cut a job into, so that threads that finish early find more.
    pub fn tasks(self) -> usize {
        if self.size == 1 {
            return 1;
        }
        self.size * (self.work / WORK_PER_TASK / self.size).clamp(1, TASKS_PER_THREAD)
    }

    pub fn run(self, tasks: usize, task: impl Fn(usize) + Sync) {
        self.run_as_members(tasks, &|_, number| task(number));
    }

    /// Lends each thread one of `states`, of which there must be one for each.
    pub fn run_with<S: Send>(
        self,
        states: &mut [S],
        tasks: usize,
        task: impl Fn(&mut S, usize) + Sync,
    ) {
        let states = Shared::new(states);
        self.run_as_members(tasks, &|member, number| {
            // SAFETY: a member's tasks run one after another, and no two members share a number.
            task(unsafe { &mut states.slice(member..member + 1)[0] }, number);
        });
    }

    /// Runs `task` on even parts of `0..len`.
    pub fn run_ranges(self, len: usize, task: impl Fn(Range<usize>) + Sync) {
        let tasks = self.tasks();
        self.run(tasks, |number| task(even_part(len, tasks, number)));
    }

    /// Shares out `0..len` for a task that can fail. Every part runs, and one of the failures is
    /// returned.
    pub fn try_ranges(
        self,
        len: usize,
        task: impl Fn(Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let failure = OnceLock::new();
        self.run_ranges(len, |range| _ = task(range).map_err(|error| failure.set(error)));
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Runs `task` on even parts of `items`, with the position at which each starts.
    pub fn run_chunks<T: Send>(self, items: &mut [T], task: impl Fn(usize, &mut [T]) + Sync) {
        let len = items.len();
        let items = Shared::new(items);
        // SAFETY: the ranges are disjoint.
        self.run_ranges(len, |range| task(range.start, unsafe { items.slice(range) }));
    }

    /// Runs `task` on each of `items`, with its position.
    pub fn run_each<T: Send>(self, items: &mut [T], task: impl Fn(usize, &mut T) + Sync) {
        let len = items.len();
        let items = Shared::new(items);
        // SAFETY: each position is one task's.
        self.run(len, |at| task(at, unsafe { &mut items.slice(at..at + 1)[0] }));
    }

    /// Runs `task` on each of `items`, with one of `states` as [`run_with`](Self::run_with) lends them.
    pub fn run_each_with<S: Send, T: Send>(
        self,
        states: &mut [S],
        items: &mut [T],
        task: impl Fn(&mut S, &mut T) + Sync,
    ) {
        let len = items.len();
        let items = Shared::new(items);
        self.run_with(states, len, |state, at| {
            // SAFETY: each position is one task's.
            task(state, unsafe { &mut items.slice(at..at + 1)[0] })
        });
    }

    /// The lowest number in `0..len` that `matches`.
    pub fn find_first(self, len: usize, matches: impl Fn(usize) -> bool + Sync) -> Option<usize> {
        let first = AtomicUsize::new(len);
        self.run_ranges(len, |mut range| {
            if let Some(found) = range.find(|&number| matches(number)) {
                first.fetch_min(found, Ordering::Relaxed);
            }
        });
        Some(first.into_inner()).filter(|&found| found < len)
    }

    /// Tells each task its member, which is below the size and runs one task at a time, and its own number.
    pub fn run_as_members(self, tasks: usize, task: &(dyn Fn(usize, usize) + Sync)) {
        let members = self.size.min(tasks);
        if members <= 1 {
            return (0..tasks).for_each(|number| task(0, number));
        }
        if self.order != Order::Queued {
            return Shares::with(members, tasks, self.order == Order::Backwards, &|shares| {
                let work = |member| shares.work(|number| task(member, number));
                workers::run(self.workers, members, &work);
            });
        }
        let unclaimed = Unclaimed::new(tasks);
        let work = |member| {
            while let Some(number) = unclaimed.claim() {
                task(member, number);
            }
        };
        workers::run(self.workers, members, &work);
    }
}
