//! The threads of the CPU backend. All handles share them, and the last one to go joins them, so
//! that a program can unload the library.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread::{self, JoinHandle};

use rayon::ThreadPoolBuilder;
use sparlin::Cpu;

use crate::status::{Outcome, Status};

pub(crate) struct Threads {
    /// Dropped first, which tells the workers to end.
    cpu: Cpu,
    _workers: Workers,
}

struct Workers {
    threads: Vec<JoinHandle<()>>,
    /// A child of this process inherits the handles, but not their threads.
    process: u32,
}

impl Threads {
    pub fn shared() -> Outcome<Arc<Self>> {
        static SHARED: Mutex<Weak<Threads>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let threads = shared.upgrade().map_or_else(|| Self::start().map(Arc::new), Ok)?;
        *shared = Arc::downgrade(&threads);
        Ok(threads)
    }

    fn start() -> Outcome<Self> {
        let mut workers = Workers { threads: Vec::new(), process: std::process::id() };
        let threads = Cpu::threads_from_environment()?.unwrap_or(0);
        let builder = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
            let named = thread::Builder::new().name("sparlin".into());
            named.spawn(|| worker.run()).map(|started| workers.threads.push(started))
        });
        let refused = |error| Status::AllocFailed.because(format!("no threads: {error}"));
        let pool = builder.build().map_err(refused)?;
        Ok(Self { cpu: Cpu::with_pool(Arc::new(pool)), _workers: workers })
    }

    pub fn cpu(&self) -> &Cpu {
        &self.cpu
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            return self.threads.drain(..).for_each(std::mem::forget);
        }
        self.threads.drain(..).for_each(|worker| _ = worker.join());
        // Unlinks what rayon's queues keep of ended threads, which leak checkers take for lost.
        crossbeam_epoch::pin().flush();
    }
}
