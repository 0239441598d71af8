//! What the system says of this process's memory, and of its limits.

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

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

/// `sysinfo` does not tell the pages of files from the others.
#[cfg(target_os = "linux")]
pub(super) fn used() -> Option<Amounts> {
    use std::io::Read;

    let mut text = [0; 160];
    let len = std::fs::File::open("/proc/self/statm").ok()?.read(&mut text).ok()?;
    let bytes = |field: usize| {
        let pages: usize =
            str::from_utf8(&text[..len]).ok()?.split(' ').nth(field)?.parse().ok()?;
        Some(pages * rustix::param::page_size())
    };
    Some(Amounts { held: bytes(1)?.saturating_sub(bytes(2)?), mapped: bytes(0)?, data: bytes(5)? })
}

#[cfg(not(target_os = "linux"))]
pub(super) fn used() -> Option<Amounts> {
    let held = ask_own_process(|process| Some(process.memory()))? as usize;
    Some(Amounts { held, ..Amounts::default() })
}

/// The largest number stands for no limit.
pub(super) fn allowed() -> Amounts {
    let (installed, swap) = System::new().map_or((0, 0), |mut system| {
        system.refresh_memory();
        (system.total_memory(), system.total_swap())
    });
    let group = ask_own_process(Process::cgroup_limits).map(|limits| limits.total_memory);
    let held =
        group.filter(|&limit| limit < installed).or((installed > 0).then(|| installed + swap));
    #[cfg(target_os = "linux")]
    let [mapped, data] = [rustix::process::Resource::As, rustix::process::Resource::Data]
        .map(|resource| rustix::process::getrlimit(resource).current);
    #[cfg(not(target_os = "linux"))]
    let [mapped, data] = [None; 2];
    let [held, mapped, data] = [held, mapped, data].map(|it| it.unwrap_or(u64::MAX) as usize);
    Amounts { held, mapped, data }
}

fn ask_own_process<R>(ask: impl FnOnce(&Process) -> Option<R>) -> Option<R> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, wanted);
    system.process(own).and_then(ask)
}
