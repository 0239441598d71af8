//! How much memory may be asked for.
//!
//! Systems that overcommit grant far more than they have, and kill the process that uses it. So a
//! large request is checked before it is made.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Error, Result};

/// Asking the system takes tens of microseconds, which only a request this large hides.
const SMALLEST_WEIGHED: usize = 64 << 20;

static CHOSEN: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Caps the memory that sparlin lets the whole process reach. `None` restores the default, which is
/// the least of the machine's memory and swap, the control group's limit, and `ulimit -v` or `-d`.
///
/// A matrix or work array is refused if it exceeds the cap. On the host, one of 64 MiB or more is
/// also refused if it would with what the process holds already. The default does not apply to GPUs.
/// A refusal is an [`Error::OutOfMemory`], which gives the size.
pub fn set_memory_limit(bytes: Option<usize>) {
    CHOSEN.store(bytes.map_or(usize::MAX, |bytes| bytes.min(usize::MAX - 1)), Relaxed);
}

/// The cap that was set, or else the largest number.
pub(crate) fn chosen() -> usize {
    CHOSEN.load(Relaxed)
}

/// The size of `count` items, unless that is too much for any backend.
pub(crate) fn check_size(count: u128, item_bytes: usize) -> Result<usize> {
    let bytes = count.saturating_mul(item_bytes as u128);
    if bytes > isize::MAX as u128 {
        return Err(Error::OutOfMemory { bytes, reason: "more than can be addressed".into() });
    }
    if bytes > chosen() as u128 {
        return Err(Error::OutOfMemory { bytes, reason: "more than the memory limit".into() });
    }
    Ok(bytes as usize)
}

/// The size of `count` items, unless the host has no room for them now.
pub(crate) fn check_room(count: u128, item_bytes: usize) -> Result<usize> {
    let bytes = check_size(count, item_bytes)?;
    if bytes >= SMALLEST_WEIGHED && bytes > room() {
        let reason = "more than is left of the memory that this process may use".into();
        return Err(Error::OutOfMemory { bytes: bytes as u128, reason });
    }
    Ok(bytes)
}

/// The bytes that the process may still take.
pub(crate) fn room() -> usize {
    static DEFAULT: OnceLock<usize> = OnceLock::new();
    let limit = match chosen() {
        usize::MAX => *DEFAULT.get_or_init(default_limit),
        chosen => chosen,
    };
    limit.saturating_sub(ask_own_process(|process| Some(process.memory())).unwrap_or(0) as usize)
}

fn default_limit() -> usize {
    let (installed, swap) = System::new().map_or((0, 0), |mut system| {
        system.refresh_memory();
        (system.total_memory(), system.total_swap())
    });
    let group = ask_own_process(Process::cgroup_limits).map(|limits| limits.total_memory);
    let limits = [
        (installed > 0).then(|| installed + swap),
        group.filter(|&limit| limit < installed),
        #[cfg(target_os = "linux")]
        rustix::process::getrlimit(rustix::process::Resource::As).current,
        #[cfg(target_os = "linux")]
        rustix::process::getrlimit(rustix::process::Resource::Data).current,
    ];
    limits.into_iter().flatten().min().map_or(usize::MAX, |limit| limit as usize)
}

fn ask_own_process<R>(ask: impl FnOnce(&Process) -> Option<R>) -> Option<R> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, wanted);
    system.process(own).and_then(ask)
}
