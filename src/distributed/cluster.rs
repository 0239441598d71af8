//! The handle of distributed calls.

use std::fmt;
use std::num::NonZeroUsize;

use mpi::traits::Communicator;

use super::ranks::Ranks;
use super::{Share, Traffic};
use crate::cpu::Cpu;
use crate::error::{Error, Result};
use crate::ops::Backend;

/// The ranks of a communicator, each with a backend of its own.
///
/// MPI is called only on the thread that has the cluster, so funnelled threading is enough. If that
/// thread panics, dropping the cluster aborts the job.
pub struct Cluster<B: Backend = Cpu> {
    pub(super) ranks: Ranks,
    pub(super) on: B,
    share: Share,
}

impl Cluster {
    /// Runs on the CPU. Ranks on one machine divide its cores.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn cpu(communicator: &impl Communicator) -> Result<Self> {
        Self::new(communicator, None, |share| Ok(share.cpu()))
    }
}

impl<B: Backend> Cluster<B> {
    /// Runs on the `backend` that each rank makes of its share of the machine, such as
    /// `Share::cuda`. That share has `threads`, or by default its part of the cores.
    ///
    /// # Errors
    /// If the communicator joins two groups, or threads or a backend cannot be had on some rank.
    pub fn new(
        communicator: &impl Communicator,
        threads: Option<NonZeroUsize>,
        backend: impl FnOnce(&Share) -> Result<B>,
    ) -> Result<Self> {
        if communicator.test_inter() {
            return Err(Error::invalid(
                "an intercommunicator cannot hold a matrix; merge it first",
            ));
        }
        let ranks = Ranks::new(communicator);
        let made = Share::new(&ranks, threads).and_then(|share| Ok((backend(&share)?, share)));
        let (on, share) = ranks.agree(made)?;
        Ok(Self { ranks, on, share })
    }

    /// This rank's number. Not collective.
    pub fn rank(&self) -> usize {
        self.ranks.own
    }

    /// The number of ranks. Not collective.
    pub fn size(&self) -> usize {
        self.ranks.count
    }

    /// This rank's backend. Not collective.
    pub fn backend(&self) -> &B {
        &self.on
    }

    /// What this rank has exchanged so far. Not collective.
    pub fn traffic(&self) -> Traffic {
        self.ranks.traffic()
    }

    /// Passes on each rank's own `result` if all are fine. Give it whatever can fail on some ranks
    /// alone, so that the others do not wait for those in their next call.
    ///
    /// # Errors
    /// Otherwise the same on all ranks: a zero pivot, a fault in a file or an error of the system as
    /// it is, and any other as [`Error::OnRank`].
    pub fn agree<R>(&self, result: Result<R>) -> Result<R> {
        self.ranks.agree(result)
    }

    /// Does host work on this rank's threads, and not on rayon's current ones.
    pub(super) fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.share.pool.install(work)
    }

    /// Does each rank's part of a set-up, and agrees on its outcome.
    pub(super) fn locally<R>(&self, work: impl FnOnce(&B) -> Result<R>) -> Result<R> {
        self.agree(work(&self.on))
    }
}

impl<B: Backend> fmt::Debug for Cluster<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster")
            .field("rank", &self.rank())
            .field("size", &self.size())
            .finish_non_exhaustive()
    }
}
