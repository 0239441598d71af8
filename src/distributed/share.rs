//! What a rank may use of a machine that it shares with others.

use std::num::NonZeroUsize;
use std::sync::Arc;

use mpi::traits::Communicator;
use rayon::ThreadPool;

use super::ranks::Ranks;
use crate::base::Result;
use crate::device::Cpu;
#[cfg(feature = "cuda")]
use crate::device::Cuda;
use crate::host::threads::new_pool;

/// Where launchers tell a process its number on its machine, and how many are there.
const LAUNCHED_HERE: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"],
    ["MPI_LOCALRANKID", "MPI_LOCALNRANKS"],
    ["MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"],
];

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
        let (machine, own) =
            (Ranks::new(&ranks.communicator().split_shared(0)), allowed_cores(None));
        let overlaps = |other: &&Cores| own.iter().zip(*other).any(|(own, other)| own & other != 0);
        let all = machine.gather(&[own]);
        let [earlier, sharers] =
            [&all[..machine.own], &all].map(|it| it.iter().filter(overlaps).count());
        // Ranks of other communicators cannot be asked. They are taken to be bound as this one is.
        let (rank_on_machine, earlier, sharers) = match launched_here() {
            Some((rank, count)) if count > machine.count => {
                let sharers = (count * size(own)).div_ceil(size(launchers_cores())).clamp(1, count);
                (rank, rank * sharers / count, sharers)
            }
            _ => (machine.own, earlier, sharers),
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let fair = cores / sharers + usize::from(earlier < cores % sharers);
        let threads = threads.map_or(fair.clamp(1, Cpu::MOST_THREADS), usize::from);
        Ok(Self { pool: new_pool(threads)?, rank_on_machine })
    }

    /// A handle on this rank's threads.
    pub fn cpu(&self) -> Cpu {
        Cpu::with_pool(Arc::clone(&self.pool))
    }

    /// A handle on one of the machine's GPUs, which its ranks take in turn.
    ///
    /// # Errors
    /// As for [`Cuda::new`](Cuda::new).
    #[cfg(feature = "cuda")]
    pub fn cuda(&self) -> Result<Cuda> {
        Cuda::new(self.rank_on_machine % Cuda::count()?.max(1))
    }

    /// This rank's number among all those of the job on its machine.
    pub fn rank_on_machine(&self) -> usize {
        self.rank_on_machine
    }
}

fn launched_here() -> Option<(usize, usize)> {
    let number = |name| std::env::var(name).ok()?.parse().ok();
    LAUNCHED_HERE.into_iter().find_map(|[rank, count]| number(rank).zip(number(count)))
}

fn size(cores: Cores) -> usize {
    cores.iter().map(|word| word.count_ones() as usize).sum::<usize>().max(1)
}

/// Those that the job's ranks on this machine have among them.
fn launchers_cores() -> Cores {
    #[cfg(unix)]
    return allowed_cores(Some(std::os::unix::process::parent_id()));
    #[cfg(not(unix))]
    allowed_cores(None)
}

/// Of a process, or else of this thread. All of them, where the system does not say.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn allowed_cores(process: Option<u32>) -> Cores {
    #[cfg(target_os = "linux")]
    if let Ok(allowed) = rustix::thread::sched_getaffinity(
        process.and_then(|id| rustix::process::Pid::from_raw(id as i32)),
    ) {
        let bit = |core: usize| u64::from(allowed.is_set(core)) << (core % 64);
        return std::array::from_fn(|word| (64 * word..64 * word + 64).map(bit).sum());
    }
    [u64::MAX; _]
}
