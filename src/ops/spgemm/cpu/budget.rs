//! Refusing a product that is too large for memory before it has been counted to the end.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::tuning::TERMS_TO_COUNT_ANYWAY;
use crate::base::{Error, Result};
use crate::host::limit::Memory;

pub(crate) struct Budget {
    entry_bytes: usize,
    most_entries: usize,
    entries: AtomicUsize,
    /// How far the count has come, in any unit.
    work: AtomicUsize,
}

impl Budget {
    /// `None` if nothing is to be stored, or if the exact size is quickly found.
    pub fn new(memory: Memory, most_terms: usize, entry_bytes: usize) -> Option<Self> {
        (entry_bytes > 0 && most_terms > TERMS_TO_COUNT_ANYWAY).then(|| Self {
            entry_bytes,
            most_entries: memory.room() / entry_bytes,
            entries: AtomicUsize::new(0),
            work: AtomicUsize::new(0),
        })
    }

    pub fn spend(&self, entries: usize, work: usize) {
        self.entries.fetch_add(entries, Relaxed);
        self.work.fetch_add(work, Relaxed);
    }

    pub fn is_spent(&self) -> bool {
        self.entries.load(Relaxed) > self.most_entries
    }

    /// The size in the error supposes that the rest of the work would go as the part that was done.
    pub fn check(self, all_work: usize) -> Result<()> {
        if !self.is_spent() {
            return Ok(());
        }
        let counted = self.entries.into_inner() as u128 * self.entry_bytes as u128;
        Err(Error::OutOfMemory {
            bytes: counted.max(counted * all_work as u128 / self.work.into_inner().max(1) as u128),
            reason:
                "as estimated from some of the rows, which alone need more than this process may use"
                    .into(),
        })
    }
}
