//! How a thread outside a pool works on its own job, with the pool's threads as helpers.
//!
//! Handing the whole job to the pool would put the caller to sleep, and waking a thread takes as long
//! as a product with 50,000 entries. So the caller starts at once, and waits only for helpers that
//! have joined. They watch the board a little longer, in case another call follows.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::handoff::Seats;
use super::primitives::pause;
use super::tuning::{SHIFT, WATCH};

/// What each member of a team does, given its number. It returns when no task is left to claim.
pub(super) type Work<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
pub(super) struct Board {
    /// Held by the caller whose job is posted.
    turn: Mutex<()>,
    posted: Posted,
    /// Those that are in `watch`, or on their way there.
    helpers: AtomicUsize,
}

/// All that helpers look at, in one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Posted {
    /// Valid for as long as any seat is free or taken.
    job: AtomicPtr<Job<'static>>,
    seats: Seats,
}

struct Job<'a> {
    work: Work<'a>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Job<'_> {
    fn run(&self, member: usize) {
        self.guarded(|| (self.work)(member));
    }

    /// Keeps a panic for later, since the job must outlive its helpers.
    fn guarded(&self, step: impl FnOnce()) {
        if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(step)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
        }
    }
}

impl Board {
    /// Does `work` with up to `wanted` helpers, or returns false if another caller has the board.
    /// `hire` must arrange for as many calls of [`watch`](Self::watch) as it is asked for.
    pub fn try_run(&self, wanted: usize, work: Work<'_>, hire: impl FnOnce(usize)) -> bool {
        let Ok(turn) = self.turn.try_lock() else { return false };
        let job = Job { work, panic: Mutex::default() };
        let missing = wanted.saturating_sub(self.post(&job, wanted));
        if missing > 0 {
            job.guarded(|| hire(missing));
        }
        job.run(0);
        self.posted.seats.close(wanted);
        drop(turn);
        match job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            Some(panic) => panic::resume_unwind(panic),
            None => true,
        }
    }

    /// Returns how many helpers there were.
    fn post(&self, job: &Job<'_>, wanted: usize) -> usize {
        self.posted.job.store(std::ptr::from_ref(job).cast_mut().cast(), Relaxed);
        self.posted.seats.open(wanted);
        self.helpers.fetch_max(wanted, SeqCst)
    }

    /// Helps with jobs until none has come for a while, or the pool's other work is due a turn.
    pub fn watch(&self) {
        let (hired, mut looks) = (Instant::now(), 0);
        let (mut now, mut last_job) = (hired, hired);
        while now - last_job < WATCH && now - hired < SHIFT {
            let helped = self.help();
            now = Instant::now();
            if helped {
                (last_job, looks) = (now, 0);
            } else {
                pause(&mut looks);
            }
        }
        self.helpers.fetch_sub(1, SeqCst);
        // A caller may have counted on this helper just before it left.
        self.help();
    }

    /// Returns whether a job had a seat free.
    fn help(&self) -> bool {
        let Some(member) = self.posted.seats.take() else { return false };
        // SAFETY: the job was stored before the seats opened, and its caller keeps it until this seat
        // is left.
        unsafe { &*self.posted.job.load(Relaxed) }.run(member);
        self.posted.seats.leave();
        true
    }
}
