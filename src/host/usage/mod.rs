//! What the system says of this process's memory, and of its limits.
//!
//! `used` is what the process holds now. In `allowed`, the largest number stands for no limit.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;

pub(super) use system::{allowed, used};

/// Bytes, by the three measures that limits apply to.
#[derive(Clone, Copy, Default)]
pub(super) struct Amounts {
    /// In memory, less the pages of files, which the system can drop.
    pub held: usize,
    /// All address space, as for `ulimit -v`.
    pub mapped: usize,
    /// Writable address space, as for `ulimit -d`.
    pub data: usize,
}
