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

struct Workers(Vec<JoinHandle<()>>);

impl Threads {
    pub fn shared() -> Outcome<Arc<Self>> {
        static SHARED: Mutex<Weak<Threads>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let threads = shared.upgrade().map_or_else(|| Self::start().map(Arc::new), Ok)?;
        *shared = Arc::downgrade(&threads);
        Ok(threads)
    }

    fn start() -> Outcome<Self> {
        let mut workers = Workers(Vec::new());
        let builder = ThreadPoolBuilder::new().spawn_handler(|worker| {
            let named = thread::Builder::new().name("sparlin".into());
            named.spawn(|| worker.run()).map(|started| workers.0.push(started))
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
        self.0.drain(..).for_each(|worker| _ = worker.join());
        // Unlinks what rayon's queues keep of ended threads, which leak checkers take for lost.
        crossbeam_epoch::pin().flush();
    }
}
