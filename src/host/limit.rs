//! How much memory may be asked for.
//!
//! Systems that overcommit grant far more than they have, and kill the process that uses it. So
//! requests are weighed against what the process holds before they are made.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::usage::{self, Amounts};
use crate::base::{Error, Result};

/// Asking the system takes microseconds, so small requests are weighed only once they add up to this.
const WEIGHED_TOGETHER: usize = 4 << 20;

/// Address space that is left for stacks and bookkeeping, whose refusal would abort the process.
const SPARE_ADDRESSES: usize = 16 << 20;

static CHOSEN: AtomicUsize = AtomicUsize::new(usize::MAX);

static UNWEIGHED: AtomicUsize = AtomicUsize::new(0);

/// Caps the memory that sparlin lets the whole process reach. `None` restores the default, which is
/// the least of the machine's memory and swap, and the control group's limit. `ulimit -v` and `-d`
/// always hold too.
///
/// A matrix or work array is refused if it exceeds the cap, or on the host if it would with what the
/// process holds already. The default does not apply to GPUs. A refusal is an
/// [`Error::OutOfMemory`], which gives the size. Each handle can have a cap of its own too: see
/// [`Cpu::with_memory_limit`](crate::Cpu::with_memory_limit).
pub fn set_memory_limit(bytes: Option<usize>) {
    CHOSEN.store(bytes.map_or(usize::MAX, |bytes| bytes.min(usize::MAX - 1)), Relaxed);
    UNWEIGHED.store(0, Relaxed);
}

/// The host's memory, under the process's cap and perhaps a handle's.
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    own_cap: usize,
}

/// For work that belongs to no handle.
pub(crate) const HOST: Memory = Memory { own_cap: usize::MAX };

impl Memory {
    pub fn capped_at(bytes: usize) -> Self {
        Self { own_cap: bytes }
    }

    /// The least cap that was set, or else the largest number.
    pub fn cap(self) -> usize {
        self.own_cap.min(CHOSEN.load(Relaxed))
    }

    pub(super) fn is_capped(self) -> bool {
        self.cap() != usize::MAX
    }

    /// The size of `count` items, unless that is too much for any backend.
    pub fn check_size(self, count: u128, item_bytes: usize) -> Result<usize> {
        let bytes = count.saturating_mul(item_bytes as u128);
        if bytes > isize::MAX as u128 {
            return Err(Error::OutOfMemory { bytes, reason: "more than can be addressed".into() });
        }
        if bytes > self.cap() as u128 {
            return Err(Error::OutOfMemory { bytes, reason: "more than the memory limit".into() });
        }
        Ok(bytes as usize)
    }

    /// The size of `count` items, unless the host has no room for them now.
    pub fn check_room(self, count: u128, item_bytes: usize) -> Result<usize> {
        let bytes = self.check_size(count, item_bytes)?;
        if UNWEIGHED.fetch_add(bytes.min(WEIGHED_TOGETHER), Relaxed) + bytes < WEIGHED_TOGETHER {
            return Ok(bytes);
        }
        // The requests that follow unweighed must fit too.
        if bytes + WEIGHED_TOGETHER > self.room() {
            let reason = "more than is left of the memory that this process may use".into();
            return Err(Error::OutOfMemory { bytes: bytes as u128, reason });
        }
        UNWEIGHED.store(0, Relaxed);
        Ok(bytes)
    }

    /// The bytes that the process may still take.
    pub fn room(self) -> usize {
        static ALLOWED: OnceLock<Amounts> = OnceLock::new();
        let (allowed, used) =
            (ALLOWED.get_or_init(usage::allowed), usage::used().unwrap_or_default());
        let shared_cap = if HOST.is_capped() { HOST.cap() } else { allowed.held };
        let addresses =
            allowed.mapped.saturating_sub(used.mapped).min(allowed.data.saturating_sub(used.data));
        let left = shared_cap.min(self.own_cap).saturating_sub(used.held);
        left.min(addresses.saturating_sub(SPARE_ADDRESSES))
    }
}
