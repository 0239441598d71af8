//! A communicator, its small collectives, and a count of what passes through it.

use std::cell::Cell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

use super::library::strict_duplicate;
use crate::base::Result;

/// What one rank of a [`Cluster`](super::Cluster) has exchanged so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Traffic {
    /// Sent to single other ranks.
    pub bytes_sent: usize,
    /// Received from single other ranks.
    pub bytes_received: usize,
    /// The messages that those bytes were sent in.
    pub messages_sent: usize,
    /// Calls in which all ranks took part. Their few bytes are not counted.
    pub collectives: usize,
}

pub(super) struct Ranks {
    /// A duplicate, so that no message of the user's is mistaken for ours. `None` only in `drop`.
    communicator: Option<SimpleCommunicator>,
    pub own: usize,
    pub count: usize,
    /// A number that is equal for communicators of the same processes in the same order.
    pub group: u64,
    traffic: Cell<Traffic>,
    /// Whatever type an MPI library gives its handles.
    stays_on_its_thread: PhantomData<*const ()>,
}

/// A hash that every rank computes alike.
pub(super) fn digest(numbers: &[usize]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(numbers)
}

impl Ranks {
    pub fn new(communicator: &impl Communicator) -> Self {
        let (own, count) = (communicator.rank() as usize, communicator.size() as usize);
        let communicator = Some(strict_duplicate(communicator));
        let mut ranks = Self {
            communicator,
            own,
            count,
            group: 0,
            traffic: Cell::default(),
            stays_on_its_thread: PhantomData,
        };
        ranks.group = digest(&ranks.gather(&[SimpleCommunicator::world().rank() as usize]));
        ranks
    }

    pub fn communicator(&self) -> &SimpleCommunicator {
        self.communicator.as_ref().expect("held until the ranks are dropped")
    }

    pub fn process(&self, rank: usize) -> mpi::topology::Process<'_> {
        self.communicator().process_at_rank(rank as i32)
    }

    pub fn is_root(&self) -> bool {
        self.own == 0
    }

    pub fn traffic(&self) -> Traffic {
        self.traffic.get()
    }

    pub fn count_sent(&self, bytes: usize) {
        let old = self.traffic.get();
        let (bytes_sent, messages_sent) = (old.bytes_sent + bytes, old.messages_sent + 1);
        self.traffic.set(Traffic { bytes_sent, messages_sent, ..old });
    }

    pub fn count_received(&self, bytes: usize) {
        self.traffic.update(|old| Traffic { bytes_received: old.bytes_received + bytes, ..old });
    }

    fn count_collective(&self) {
        self.traffic.update(|old| Traffic { collectives: old.collectives + 1, ..old });
    }

    /// Every rank's equally many items, in rank order.
    pub fn gather<P: Pod>(&self, own: &[P]) -> Vec<P> {
        let mut all = vec![P::zeroed(); own.len() * self.count];
        if !own.is_empty() {
            self.count_collective();
            let (own, all) = (cast_slice::<P, u8>(own), cast_slice_mut::<P, u8>(&mut all));
            self.communicator().all_gather_into(own, all);
        }
        all
    }

    /// The sum of the earlier ranks' numbers, and that of all.
    pub fn scan(&self, number: usize) -> (usize, usize) {
        let all = self.gather(&[number]);
        (all[..self.own].iter().sum(), all.iter().sum())
    }

    pub fn largest(&self, number: usize) -> usize {
        self.gather(&[number]).into_iter().max().unwrap_or(number)
    }

    pub fn any(&self, flag: bool) -> bool {
        self.largest(flag.into()) > 0
    }

    /// The few items that `root` has.
    pub fn broadcast<P: Pod>(&self, root: usize, mut items: Vec<P>) -> Vec<P> {
        items.resize(self.gather(&[items.len()])[root], P::zeroed());
        self.count_collective();
        self.process(root).broadcast_into(cast_slice_mut::<P, u8>(&mut items));
        items
    }

    /// From a number for each rank, the number that each rank has for this one.
    pub fn transpose(&self, numbers: &[usize]) -> Vec<usize> {
        let mut theirs = vec![0; self.count];
        self.count_collective();
        self.communicator().all_to_all_into(numbers, &mut theirs[..]);
        theirs
    }

    /// Whether all ranks make this call within `patience`. If not, the job must be aborted.
    pub fn all_arrive(&self, patience: Duration) -> bool {
        let (mut barrier, start) = (self.communicator().immediate_barrier(), Instant::now());
        while start.elapsed() < patience {
            let Err(pending) = barrier.test() else { return true };
            barrier = pending;
            std::thread::sleep(Duration::from_millis(1));
        }
        std::mem::forget(barrier);
        false
    }

    /// For a failure that the other ranks cannot be told of. They would wait for this one forever.
    pub fn or_abort<R>(&self, result: Result<R>) -> R {
        result.unwrap_or_else(|error| {
            _ = writeln!(std::io::stderr(), "sparlin: rank {} ends the job: {error}", self.own);
            self.communicator().abort(1)
        })
    }
}

impl Drop for Ranks {
    fn drop(&mut self) {
        if mpi::environment::is_finalized() {
            std::mem::forget(self.communicator.take());
        } else if std::thread::panicking() {
            // Unwinding would go on to wait in MPI's finalisation, while the others wait for us.
            self.communicator().abort(101);
        }
    }
}
