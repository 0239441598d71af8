//! What `handoff` is made of. The model checker puts its own in their place.

pub(super) use std::sync::atomic::AtomicUsize;

use super::tuning::SPINS_BEFORE_YIELD;

/// Passes a moment between two looks at another thread's progress.
pub(super) fn pause(looks: &mut u32) {
    if *looks < SPINS_BEFORE_YIELD {
        *looks += 1;
        std::hint::spin_loop();
    } else {
        std::thread::yield_now();
    }
}
