//! Dealing tasks out so that a thread gets the same ones call after call, and finds their data in
//! its own cache.
//!
//! The tasks are cut into consecutive shares. A thread does one share, and then helps with the others.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::ranges::even_part;

/// They lie on the caller's stack. A larger team has several threads on each share.
const MOST_SHARES: usize = 64;

thread_local! {
    static LAST_SHARE: Cell<usize> = const { Cell::new(0) };
}

/// How many tasks of a share are claimed. In a cache line of its own, its thread counts at no cost
/// to the others.
#[repr(align(128))]
struct Claimed(AtomicUsize);

pub(super) struct Shares<'a> {
    claimed: &'a [Claimed],
    tasks: usize,
    /// Whether each share is taken from its end.
    backwards: bool,
}

impl Shares<'_> {
    /// Lends `job` the shares of so many threads, which must not outnumber the tasks.
    pub fn with(threads: usize, tasks: usize, backwards: bool, job: &dyn Fn(&Shares<'_>)) {
        // Clearing them all would cost a small job a tenth of its time.
        fn lend<const N: usize>(count: usize, job: impl FnOnce(&[Claimed])) {
            job(&[const { Claimed(AtomicUsize::new(0)) }; N][..count.min(N)]);
        }
        let job = |claimed: &[Claimed]| job(&Shares { claimed, tasks, backwards });
        if threads <= 4 { lend::<4>(threads, job) } else { lend::<MOST_SHARES>(threads, job) }
    }

    /// Gives `task` numbers that no other thread gets, until none is left.
    pub fn work(&self, mut task: impl FnMut(usize)) {
        let (count, last) = (self.claimed.len(), LAST_SHARE.get());
        let from = |first: usize| (first..first + count).map(|share| share % count);
        let begin = |&share: &usize| self.claimed[share].0.compare_exchange(0, 1, Relaxed, Relaxed);
        let own = from(last).find(|share| begin(share).is_ok());
        if let Some(share) = own {
            // A small team must not make a thread forget its place in a large one.
            if last < count {
                LAST_SHARE.set(share);
            }
            task(self.in_turn(self.tasks_of(share), 0));
        }
        for share in from(own.unwrap_or(last)) {
            let (tasks, claimed) = (self.tasks_of(share), &self.claimed[share].0);
            let claim = |turn| (turn < tasks.len()).then_some(turn + 1);
            while let Ok(turn) = claimed.try_update(Relaxed, Relaxed, claim) {
                task(self.in_turn(tasks.clone(), turn));
            }
        }
    }

    fn tasks_of(&self, share: usize) -> Range<usize> {
        even_part(self.tasks, self.claimed.len(), share)
    }

    fn in_turn(&self, tasks: Range<usize>, turn: usize) -> usize {
        if self.backwards { tasks.end - 1 - turn } else { tasks.start + turn }
    }
}
