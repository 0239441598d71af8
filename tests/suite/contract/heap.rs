//! An allocator that counts what a pool's threads allocate, and can refuse them.

use std::alloc::{GlobalAlloc, Layout as Request, System};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

pub const THREADS: usize = 3;

#[derive(Default)]
pub struct Tally {
    pub allocations: AtomicUsize,
    pub bytes: AtomicIsize,
    pub peak: AtomicIsize,
    /// The same, but a block that is resized counts once, as it does in the benchmarks.
    pub net_peak: AtomicIsize,
    /// The least size of an allocation that may be refused.
    pub large: AtomicUsize,
    /// Counts down the large allocations, and refuses the one that makes it zero.
    pub until_refusal: AtomicIsize,
}

thread_local! {
    /// Other tests run at the same time, on threads that are not watched.
    static WATCHER: Cell<Option<&'static Tally>> = const { Cell::new(None) };
}

/// Starts to count what the current pool's threads allocate.
pub fn watch() -> &'static Tally {
    /// Keeps a leak checker from reporting the tallies.
    static ALL: Mutex<Vec<&'static Tally>> = Mutex::new(Vec::new());
    let tally: &'static Tally = Box::leak(Box::default());
    ALL.lock().unwrap().push(tally);
    rayon::broadcast(|_| WATCHER.set(Some(tally)));
    tally
}

/// A block is `taken` before another is `freed`.
fn record(taken: usize, freed: usize) {
    if let Some(tally) = WATCHER.get() {
        let change = taken as isize - freed as isize;
        let before = tally.bytes.fetch_add(change, Relaxed);
        tally.allocations.fetch_add(usize::from(taken > 0), Relaxed);
        tally.peak.fetch_max(before + taken as isize, Relaxed);
        tally.net_peak.fetch_max(before + change, Relaxed);
    }
}

fn is_refused(size: usize) -> bool {
    WATCHER.get().is_some_and(|tally| {
        size >= tally.large.load(Relaxed) && tally.until_refusal.fetch_sub(1, Relaxed) == 1
    })
}

struct Counting;

// SAFETY: every request is refused, or goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, request: Request) -> *mut u8 {
        if is_refused(request.size()) {
            return std::ptr::null_mut();
        }
        record(request.size(), 0);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(request) }
    }

    unsafe fn alloc_zeroed(&self, request: Request) -> *mut u8 {
        if is_refused(request.size()) {
            return std::ptr::null_mut();
        }
        record(request.size(), 0);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc_zeroed(request) }
    }

    unsafe fn realloc(&self, address: *mut u8, request: Request, size: usize) -> *mut u8 {
        if is_refused(size) {
            return std::ptr::null_mut();
        }
        record(size, request.size());
        // SAFETY: the caller's promise is passed on.
        unsafe { System.realloc(address, request, size) }
    }

    unsafe fn dealloc(&self, address: *mut u8, request: Request) {
        record(0, request.size());
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(address, request) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;
