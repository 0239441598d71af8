//! The memory of a process on Linux.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

use super::Amounts;

pub fn used() -> Option<Amounts> {
    let mut text = [0; 160];
    let len = File::open("/proc/self/statm").ok()?.read(&mut text).ok()?;
    let bytes = |field: usize| {
        let pages: usize =
            str::from_utf8(&text[..len]).ok()?.split(' ').nth(field)?.parse().ok()?;
        Some(pages * rustix::param::page_size())
    };
    Some(Amounts { held: bytes(1)?.saturating_sub(bytes(2)?), mapped: bytes(0)?, data: bytes(5)? })
}

pub fn allowed() -> Amounts {
    let machine = rustix::system::sysinfo();
    let [installed, swap] =
        [machine.totalram, machine.totalswap].map(|it| it * u64::from(machine.mem_unit));
    let held = group_limit().filter(|&limit| limit < installed).unwrap_or(installed + swap);
    let [mapped, data] =
        [Resource::As, Resource::Data].map(|it| getrlimit(it).current.unwrap_or(u64::MAX) as usize);
    Amounts { held: held as usize, mapped, data }
}

/// The least limit of the process's control group and of those above it.
fn group_limit() -> Option<u64> {
    let of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            _ if controllers.contains("memory") => {
                ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let limit = |group| {
            fs::read_to_string(Path::new(root).join(group).join(file)).ok()?.trim().parse().ok()
        };
        Path::new(group).ancestors().filter_map(limit).min()
    };
    fs::read_to_string("/proc/self/cgroup").ok()?.lines().filter_map(of_line).min()
}
