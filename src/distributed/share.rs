//! What a rank may use of a machine that it shares with others.

use std::num::NonZeroUsize;
use std::sync::Arc;

use mpi::traits::Communicator;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::ranks::Ranks;
use crate::cpu::Cpu;
use crate::error::Result;

/// A bit for each core that a rank may run on.
type Cores = [u64; 16];

/// A rank's part of its machine, from which [`Cluster::new`](super::Cluster::new) has a backend made.
#[derive(Debug)]
pub struct Share {
    pub(super) pool: Arc<ThreadPool>,
    rank_on_machine: usize,
}

impl Share {
    /// Without `threads`, a rank's cores are divided among the ranks that may run on any of them.
    pub(super) fn new(ranks: &Ranks, threads: Option<NonZeroUsize>) -> Result<Self> {
        let (machine, own) = (Ranks::new(&ranks.communicator().split_shared(0)), allowed_cores());
        let overlaps = |other: &&Cores| own.iter().zip(*other).any(|(own, other)| own & other != 0);
        let all = machine.gather(&[own]);
        let [earlier, sharers] =
            [&all[..machine.own], &all].map(|it| it.iter().filter(overlaps).count());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let fair = cores / sharers + usize::from(earlier < cores % sharers);

        let threads = threads.map_or(fair.max(1), usize::from);
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Self {
            pool: Arc::new(pool.map_err(std::io::Error::other)?),
            rank_on_machine: machine.own,
        })
    }

    /// A handle on this rank's threads.
    pub fn cpu(&self) -> Cpu {
        Cpu::with_pool(Arc::clone(&self.pool))
    }

    /// A handle on one of the machine's GPUs, which its ranks take in turn.
    ///
    /// # Errors
    /// As for [`Cuda::new`](crate::Cuda::new).
    #[cfg(feature = "cuda")]
    pub fn cuda(&self) -> Result<crate::Cuda> {
        crate::Cuda::new(self.rank_on_machine % crate::Cuda::count()?.max(1))
    }

    /// This rank's number among those on its machine.
    pub fn rank_on_machine(&self) -> usize {
        self.rank_on_machine
    }
}

/// All of them, where the system does not say.
fn allowed_cores() -> Cores {
    #[cfg(target_os = "linux")]
    if let Ok(allowed) = rustix::thread::sched_getaffinity(None) {
        let bit = |core: usize| u64::from(allowed.is_set(core)) << (core % 64);
        return std::array::from_fn(|word| (64 * word..64 * word + 64).map(bit).sum());
    }
    [u64::MAX; _]
}
