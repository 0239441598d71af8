//! Calls in a process that has forked, or has mapped a large file.

use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use sparlin::{Backend, Cpu, Csr, Dense, Layout, gallery};

use crate::support::assert_fails;

/// Whether `test` holds in a child. One that hangs is killed.
fn holds_in_a_child(test: impl FnOnce() -> bool) -> bool {
    // SAFETY: the child runs the test, and ends without returning to the harness.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let holds = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test)).unwrap_or(false);
        // SAFETY: it only ends the process.
        unsafe { libc::_exit(i32::from(!holds)) };
    }
    let (mut status, start) = (-1, Instant::now());
    // SAFETY: the child is ours, and the status is writable.
    unsafe {
        while libc::waitpid(child, &mut status, libc::WNOHANG) == 0 {
            if start.elapsed() > Duration::from_secs(120) {
                libc::kill(child, libc::SIGKILL);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    status == 0
}

#[test]
fn calls_work_after_a_fork() {
    let square = |cpu: &Cpu| {
        let a: Csr<f64> = gallery::stencil27(24).unwrap();
        cpu.spgemm(1.0, &a, &a).unwrap()
    };
    let (shared, own) = (Cpu::new(), Cpu::with_threads(3).unwrap());
    let expected = square(&shared);
    let all_work = || {
        let fresh = Cpu::with_threads(2).unwrap();
        [&shared, &own, &fresh].into_iter().all(|cpu| square(cpu) == expected)
    };
    assert!(all_work() && holds_in_a_child(|| all_work() && holds_in_a_child(all_work)));
}

#[test]
fn absurd_thread_counts_are_refused() {
    assert_fails(Cpu::with_threads(100_000), "at most 1024");
}

#[test]
fn the_pages_of_a_mapped_file_are_not_held_memory() {
    const MAPPED: usize = 400 << 20;
    let file = tempfile::tempfile().unwrap();
    file.set_len(MAPPED as u64).unwrap();
    // The cap is the whole process's, so the other tests must not share it.
    assert!(holds_in_a_child(|| {
        let status = std::fs::read_to_string("/proc/self/statm").unwrap();
        let resident = 4096 * status.split(' ').nth(1).unwrap().parse::<usize>().unwrap();
        let (flags, own) = (libc::MAP_SHARED | libc::MAP_POPULATE, file.as_raw_fd());
        // SAFETY: a new mapping, which is never read.
        let mapping =
            unsafe { libc::mmap(std::ptr::null_mut(), MAPPED, libc::PROT_READ, flags, own, 0) };
        sparlin::set_memory_limit(Some(resident + MAPPED / 2));
        let quarter = || Dense::<f32>::zeros(&Cpu::new(), (MAPPED / 16, 1), Layout::RowMajor);
        let granted: Vec<_> = (0..4).map_while(|_| quarter().ok()).collect();
        mapping != libc::MAP_FAILED && (1..=2).contains(&granted.len())
    }));
}
