//! A handle's cap on device memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::base::{Error, Result};

/// Clones count together.
#[derive(Clone)]
pub(super) struct Budget {
    pub cap: usize,
    /// The bytes that the handle has allocated, and that are still alive.
    held: Arc<AtomicUsize>,
}

/// An allocation's share of a budget, which it gives back when it is dropped.
pub(super) struct Charge {
    held: Arc<AtomicUsize>,
    bytes: usize,
}

impl Budget {
    pub fn unlimited() -> Self {
        Self { cap: usize::MAX, held: Arc::default() }
    }

    pub fn charge(&self, bytes: usize) -> Result<Charge> {
        let add = |held: usize| held.checked_add(bytes).filter(|&held| held <= self.cap);
        match self.held.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(Charge { held: Arc::clone(&self.held), bytes }),
            Err(held) => Err(Error::OutOfMemory {
                bytes: bytes as u128,
                reason: format!(
                    "which the handle's memory limit does not allow beside the {held} in use"
                ),
            }),
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.held.fetch_sub(self.bytes, Relaxed);
    }
}
