//! The handle of distributed calls.

use std::fmt;
use std::num::NonZeroUsize;

use mpi::topology::{CartesianCommunicator, SimpleCommunicator};

use super::library::check_threading;
use super::ranks::Ranks;
use super::{Share, Traffic};
use crate::api::Backend;
use crate::base::Result;
use crate::device::Cpu;

/// A communicator of the [`mpi`] crate, over one group of processes. Sealed.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Communicator: Joinable {}

trait Joinable {
    fn join(&self) -> Ranks;
}

impl Communicator for SimpleCommunicator {}

impl Joinable for SimpleCommunicator {
    fn join(&self) -> Ranks {
        Ranks::new(self)
    }
}

impl Communicator for CartesianCommunicator {}

impl Joinable for CartesianCommunicator {
    fn join(&self) -> Ranks {
        Ranks::new(self)
    }
}

/// The ranks of a communicator, each with a backend of its own.
///
/// MPI is called only on the thread that has the cluster, so funnelled threading is enough. If that
/// thread panics, dropping the cluster aborts the job.
pub struct Cluster<B: Backend = Cpu> {
    pub(super) ranks: Ranks,
    /// A second communicator, on which ranks that have failed meet, whatever the others are waiting in.
    pub(super) failed: Ranks,
    pub(super) on: B,
    pub(super) share: Share,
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
    /// If MPI was started with less than funnelled threading, or this thread may not call it. If
    /// threads or a backend cannot be had on some rank.
    pub fn new(
        communicator: &impl Communicator,
        threads: Option<NonZeroUsize>,
        backend: impl FnOnce(&Share) -> Result<B>,
    ) -> Result<Self> {
        check_threading()?;
        let (ranks, failed) = (communicator.join(), communicator.join());
        let made = Share::new(&ranks, threads).and_then(|share| Ok((backend(&share)?, share)));
        let (on, share) = ranks.agree(made)?;
        Ok(Self { ranks, failed, on, share })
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
    /// Otherwise the same on all ranks: a zero pivot, a lack of memory, or a fault in a file, the
    /// system or a device keeps its variant. Any other is an [`OnRank`](crate::Error::OnRank).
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
