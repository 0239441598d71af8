//! The CPU handle: its threads, its work space and its instruction set.

pub(crate) mod buckets;
pub(crate) mod memory;
pub(crate) mod prefix;
pub(crate) mod simd;
mod tuning;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use rayon::ThreadPool;

use crate::base::{Error, Result};
use crate::host::limit::{HOST, Memory};
use crate::host::pool::{Lease, Pool};
use crate::host::team::Team;
use crate::host::threads;
use crate::host::workers::Workers;
use simd::{Dispatch, SimdLevel};

/// The CPU backend: rayon threads, and SIMD kernels chosen at run time.
///
/// A handle keeps the work space of its calls until it is dropped, and threads can share one.
/// A caller that is outside the pool works on its own call, in the place of one of the pool's threads.
/// In a child after `fork`, whose parent's threads are gone, calls run on a new pool.
pub struct Cpu {
    pub(crate) threads: Option<Workers>,
    pub(crate) simd: Dispatch,
    pub(crate) scratch: Pool,
    pub(crate) memory: Memory,
}

impl Cpu {
    /// The most threads that [`with_threads`](Self::with_threads) starts.
    pub const MOST_THREADS: usize = threads::MOST_THREADS;

    /// A handle that runs on whichever rayon pool is current, with the best SIMD level.
    pub fn new() -> Self {
        Self { threads: None, simd: Dispatch::best(), scratch: Pool::default(), memory: HOST }
    }

    /// A handle that runs on `pool`.
    pub fn with_pool(pool: Arc<ThreadPool>) -> Self {
        Self { threads: Some(Workers::new(pool)), ..Self::new() }
    }

    /// The threads that `RAYON_NUM_THREADS` asks for, for a program that builds its own pool.
    ///
    /// # Errors
    /// If they are more than [`MOST_THREADS`](Self::MOST_THREADS).
    pub fn threads_from_environment() -> Result<Option<usize>> {
        threads::from_environment()
    }

    /// A handle with a pool of its own.
    ///
    /// # Errors
    /// If `threads` is zero or above [`MOST_THREADS`](Self::MOST_THREADS), or the system refuses to
    /// start them.
    pub fn with_threads(threads: usize) -> Result<Self> {
        threads::new_pool(threads).map(Self::with_pool)
    }

    /// This handle, held to one SIMD level.
    ///
    /// # Errors
    /// If this processor does not have that level.
    pub fn with_simd(self, level: SimdLevel) -> Result<Self> {
        let missing = || Error::invalid(format!("this processor does not support {level:?}"));
        Ok(Self { simd: Dispatch::at(level).ok_or_else(missing)?, ..self })
    }

    /// This handle, with a cap like [`set_memory_limit`](crate::set_memory_limit)'s for its own calls.
    ///
    /// They refuse an array that would take the process past `bytes`. Other handles are not held to it.
    ///
    /// ```
    /// use sparlin::{Backend, Cpu, Csr, Error, gallery};
    ///
    /// let a: Csr<f64> = gallery::stencil27(30)?;
    /// let square = Cpu::new().with_memory_limit(1 << 20).spgemm(1.0, &a, &a);
    /// assert!(matches!(square, Err(Error::OutOfMemory { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { memory: Memory::capped_at(bytes), ..self }
    }

    /// The SIMD level in use.
    pub fn simd(&self) -> SimdLevel {
        self.simd.level()
    }

    /// The most threads that a call from here would use.
    pub fn threads(&self) -> usize {
        self.team(usize::MAX).size()
    }

    pub(crate) fn team(&self, work: usize) -> Team<'_> {
        Team::new(self.threads.as_ref(), work).with_memory(self.memory)
    }

    /// Work space for each member of a team, kept between calls.
    pub(crate) fn states<S: Any + Send + Default>(
        &self,
        team: Team<'_>,
        reserve: impl Fn(&mut S) -> Result<()>,
    ) -> Result<Lease<'_, Vec<S>>> {
        let mut states = self.scratch.lease::<Vec<S>>();
        let members = states.len().max(team.size());
        states.resize_with(members, S::default);
        states[..team.size()].iter_mut().try_for_each(reserve)?;
        Ok(states)
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cpu").field("threads", &self.threads()).field("simd", &self.simd()).finish()
    }
}
