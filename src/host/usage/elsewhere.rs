//! The memory of a process on other systems than Linux.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::Amounts;

pub fn used() -> Option<Amounts> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, wanted);
    Some(Amounts { held: system.process(own)?.memory() as usize, ..Amounts::default() })
}

pub fn allowed() -> Amounts {
    let held = System::new().ok().map(|mut system| {
        system.refresh_memory();
        (system.total_memory() + system.total_swap()) as usize
    });
    Amounts {
        held: held.filter(|&held| held > 0).unwrap_or(usize::MAX),
        mapped: usize::MAX,
        data: usize::MAX,
    }
}
