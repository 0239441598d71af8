//! Who sends how many items to whom. All bulk data travels on one of these.

use std::ops::Range;
use std::sync::mpsc;
use std::time::Duration;

use bytemuck::{cast_slice, cast_slice_mut};
use mpi::request::{Request, scope};
use mpi::traits::{Destination, Source};

use super::Cluster;
use super::ranks::Ranks;
use crate::api::Backend;
use crate::base::{Plain, Result};
use crate::host::limit::HOST;

/// MPI counts in 32 bits. Messages between two ranks keep their order, so longer ones are split.
const LONGEST_MESSAGE: usize = 1 << 30;

/// MPI libraries send about this much without waiting for the receiver.
const SENT_AT_ONCE: usize = 4 << 10;

/// The caller sleeps that long, which leaves its core to the work.
const BETWEEN_POLLS: Duration = Duration::from_micros(100);

/// A rank, and where its items lie among all that are sent, or received.
pub(super) type Leg = (usize, Range<usize>);

/// Items lie rank after rank. Ranks that exchange none are not listed.
#[derive(Clone)]
pub(super) struct Route {
    pub sends: Vec<Leg>,
    pub receives: Vec<Leg>,
}

fn legs(counts: &[usize]) -> Vec<Leg> {
    let mut end = 0;
    let place = |(rank, &count): (usize, &usize)| {
        end += count;
        (count > 0).then_some((rank, end - count..end))
    };
    counts.iter().enumerate().filter_map(place).collect()
}

fn total(legs: &[Leg]) -> usize {
    legs.last().map_or(0, |(_, items)| items.end)
}

impl Route {
    /// From the number of items for each rank.
    pub fn new(ranks: &Ranks, counts: &[usize]) -> Self {
        Self { sends: legs(counts), receives: legs(&ranks.transpose(counts)) }
    }

    /// This route, where each item that is sent stands for `size(its number)` others.
    pub fn expanded(&self, ranks: &Ranks, size: impl Fn(usize) -> usize) -> Self {
        let mut counts = vec![0; ranks.count];
        for (rank, items) in &self.sends {
            counts[*rank] = items.clone().map(&size).sum();
        }
        Self::new(ranks, &counts)
    }

    pub fn reversed(self) -> Self {
        Self { sends: self.receives, receives: self.sends }
    }

    pub fn sent(&self) -> usize {
        total(&self.sends)
    }

    pub fn received(&self) -> usize {
        total(&self.receives)
    }

    /// Exchanges items of `width` elements each, while this rank's threads do some `work`.
    pub fn run_beside<P: Plain, B: Backend>(
        &self,
        cluster: &Cluster<B>,
        width: usize,
        items: (&[P], &mut [P]),
        work: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        let is_short = size_of_val(items.0).max(size_of_val(items.1)) <= SENT_AT_ONCE;
        self.run(&cluster.ranks, width, items, |is_complete| {
            if is_short {
                return work();
            }
            let (sender, receiver) = mpsc::sync_channel(1);
            let polled = cluster.share.pool.in_place_scope(|scope| {
                scope.spawn(move |_| _ = sender.send(work()));
                // Most MPI libraries move a long message only while they are being called.
                while !is_complete() {
                    if let Ok(outcome) = receiver.recv_timeout(BETWEEN_POLLS) {
                        return Some(outcome);
                    }
                }
                None
            });
            polled.unwrap_or_else(|| receiver.recv().expect("the scope has waited for the work"))
        })
    }

    /// `meanwhile` can ask whether the exchange is complete. No rank but those on the route takes part.
    fn run<P: Plain, R>(
        &self,
        ranks: &Ranks,
        width: usize,
        (from, to): (&[P], &mut [P]),
        meanwhile: impl FnOnce(&mut dyn FnMut() -> bool) -> R,
    ) -> R {
        let (from, mut unclaimed) = (cast_slice::<P, u8>(from), cast_slice_mut::<P, u8>(to));
        let item_bytes = width * size_of::<P>();
        let outgoing =
            |items: &Range<usize>| &from[items.start * item_bytes..items.end * item_bytes];
        scope(|scope| {
            let mut pending = Vec::with_capacity(self.receives.len() + self.sends.len());
            for (rank, items) in &self.receives {
                let to = unclaimed.split_off_mut(..items.len() * item_bytes).expect("room for all");
                if let Some((_, own)) =
                    self.sends.iter().find(|it| it.0 == *rank && it.0 == ranks.own)
                {
                    to.copy_from_slice(outgoing(own));
                    continue;
                }
                ranks.count_received(to.len());
                for message in to.chunks_mut(LONGEST_MESSAGE) {
                    pending.push(ranks.process(*rank).immediate_receive_into(scope, message));
                }
            }
            for (rank, items) in self.sends.iter().filter(|(rank, _)| *rank != ranks.own) {
                for message in outgoing(items).chunks(LONGEST_MESSAGE) {
                    ranks.count_sent(message.len());
                    pending.push(ranks.process(*rank).immediate_send(scope, message));
                }
            }
            let outcome = meanwhile(&mut || {
                pending = pending.drain(..).filter_map(|request| request.test().err()).collect();
                pending.is_empty()
            });
            pending.into_iter().for_each(Request::wait_without_status);
            outcome
        })
    }

    /// Exchanges items in set-up, where some rank may have failed to make its own.
    pub fn carry<P: Plain>(&self, ranks: &Ranks, from: Result<Vec<P>>) -> Result<Vec<P>> {
        let both = from.and_then(|from| Ok((from, HOST.zeros(self.received())?)));
        let (from, mut to) = ranks.agree(both)?;
        self.run(ranks, 1, (&from, &mut to), |_| ());
        Ok(to)
    }
}
