//! Starting thread pools, and finding one that works after a `fork`.
//!
//! A child has only the thread that forked. A pool of its parent's would take work and never do it.

use std::process;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::workers::{self, Workers};
use crate::base::{Error, Result};

/// Idle workers search each other's queues, so a pool far beyond this takes minutes to start.
pub(crate) const MOST_THREADS: usize = 1024;

/// Asking the system for the process's number would cost a small job a tenth of its time.
static IS_FORKED: AtomicBool = AtomicBool::new(false);

#[cfg(unix)]
ctor::declarative::ctor! {
    /// The parent may start rayon's global pool and fork before its first call to us. This runs
    /// before `main`, which is sound since it only registers a function with the C library.
    #[ctor(unsafe)]
    fn watch_for_forks() {
        extern "C" fn in_child() {
            IS_FORKED.store(true, Relaxed);
        }
        // SAFETY: the handler only stores to an atomic, which a child may do.
        if unsafe { libc::pthread_atfork(None, None, Some(in_child)) } != 0 {
            // The way that a child takes is safe in any process.
            in_child();
        }
    }
}

pub(crate) fn from_environment() -> Result<Option<usize>> {
    match std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok()) {
        Some(threads) if threads > MOST_THREADS => Err(Error::invalid(format!(
            "RAYON_NUM_THREADS must be at most {MOST_THREADS}, but is {threads}"
        ))),
        threads => Ok(threads.filter(|&threads| threads > 0)),
    }
}

pub(crate) fn new_pool(threads: usize) -> Result<Arc<ThreadPool>> {
    if !(1..=MOST_THREADS).contains(&threads) {
        return Err(Error::invalid(format!(
            "a CPU handle needs at least one thread and at most {MOST_THREADS}, not {threads}"
        )));
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    Ok(Arc::new(pool.map_err(std::io::Error::other)?))
}

pub(super) fn is_forked() -> bool {
    IS_FORKED.load(Relaxed)
}

/// The pool to work on in place of `wanted`, where `None` is rayon's current one, and how many of
/// its threads to use.
pub(super) fn usable(wanted: Option<&Workers>) -> (Option<&Workers>, usize) {
    let size =
        || wanted.map_or_else(rayon::current_num_threads, |it| it.pool.current_num_threads());
    // A worker does what it spawns itself if no other takes it, so its own pool is always safe.
    if workers::is_among(wanted) || !is_forked() {
        return (wanted, size());
    }
    let Some(own) = pool_of_child() else { return (None, 1) };
    (Some(own), own.pool.current_num_threads().min(wanted.map_or(usize::MAX, |_| size())))
}

/// The pools of a line of forked processes, from the oldest down.
struct Generation {
    process: u32,
    /// `None` if the system refused the threads.
    pool: Option<Workers>,
    next: OnceLock<Box<Self>>,
}

fn pool_of_child() -> Option<&'static Workers> {
    static OLDEST: OnceLock<Box<Generation>> = OnceLock::new();
    let (mut place, process) = (&OLDEST, process::id());
    loop {
        let generation = place.get_or_init(|| {
            let pool = ThreadPoolBuilder::new().build().ok().map(Arc::new).map(Workers::new);
            Box::new(Generation { process, pool, next: OnceLock::new() })
        });
        if generation.process == process {
            return generation.pool.as_ref();
        }
        place = &generation.next;
    }
}
