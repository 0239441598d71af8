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
    bytes: AtomicIsize,
    pub peak: AtomicIsize,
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

fn record(bytes: isize) {
    if let Some(tally) = WATCHER.get() {
        tally.allocations.fetch_add(usize::from(bytes > 0), Relaxed);
        tally.peak.fetch_max(tally.bytes.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

fn is_refused(request: Request) -> bool {
    WATCHER.get().is_some_and(|tally| {
        request.size() >= tally.large.load(Relaxed)
            && tally.until_refusal.fetch_sub(1, Relaxed) == 1
    })
}

struct Counting;

// SAFETY: every request is refused, or goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, request: Request) -> *mut u8 {
        if is_refused(request) {
            return std::ptr::null_mut();
        }
        record(request.size() as isize);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(request) }
    }

    unsafe fn alloc_zeroed(&self, request: Request) -> *mut u8 {
        if is_refused(request) {
            return std::ptr::null_mut();
        }
        record(request.size() as isize);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc_zeroed(request) }
    }

    unsafe fn dealloc(&self, address: *mut u8, request: Request) {
        record(-(request.size() as isize));
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(address, request) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;
