//! Telling a watcher how far a factorisation is, and stopping all threads if it asks.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::contract::Watcher;
use crate::base::{Error, Result};

/// Multiplications between two calls of a watcher, which are a few milliseconds of a thread's work.
const WORK_BETWEEN_REPORTS: u64 = 1 << 24;

pub(crate) struct Progress<'a> {
    watcher: Option<&'a Watcher>,
    planned: f64,
    done: AtomicU64,
    is_cancelled: AtomicBool,
}

/// One thread's work that it has not reported yet.
pub(crate) struct Tally<'a> {
    pub progress: &'a Progress<'a>,
    pub unreported: u64,
}

impl<'a> Progress<'a> {
    pub fn new(multiplications: f64, watcher: Option<&'a Watcher>) -> Self {
        Self {
            watcher,
            planned: multiplications.max(1.0),
            done: 0.into(),
            is_cancelled: false.into(),
        }
    }

    pub fn tally(&'a self) -> Tally<'a> {
        Tally { progress: self, unreported: 0 }
    }

    /// Fails if a watcher has asked any thread to stop.
    pub fn check_cancelled(&self) -> Result<()> {
        if self.is_cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

impl Tally<'_> {
    /// If not, the work need not be counted.
    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.progress.watcher.is_some()
    }

    pub fn add(&mut self, multiplications: u64) -> Result<()> {
        self.unreported += multiplications;
        if self.unreported < WORK_BETWEEN_REPORTS { Ok(()) } else { self.report() }
    }

    pub fn report(&mut self) -> Result<()> {
        let (progress, more) = (self.progress, std::mem::take(&mut self.unreported));
        let Some(watcher) = progress.watcher else { return Ok(()) };
        let done = (progress.done.fetch_add(more, Relaxed) + more) as f64;
        // Pivots that are put off add to the planned work.
        if progress.is_cancelled.load(Relaxed)
            || watcher((done / progress.planned).min(1.0)).is_break()
        {
            progress.is_cancelled.store(true, Relaxed);
            return Err(Error::Cancelled);
        }
        Ok(())
    }
}
