//! A stable, parallel counting sort.

use super::memory;
use super::prefix::{self, Offsets};
use super::shared::Shared;
use super::team::Team;
use crate::error::Result;

/// A counting sort between its two passes over the items.
///
/// The items come in parts. Within a bucket they keep their order, part by part, so the outcome
/// does not depend on how many parts there are.
pub(crate) struct Buckets {
    /// For each part, where its next item goes in each bucket.
    cursors: Vec<Vec<usize>>,
}

impl Buckets {
    /// How many parts to use: each needs a counter for every bucket, which the items must justify.
    pub fn parts(team: Team<'_>, items: usize, buckets: usize) -> usize {
        (items / buckets.max(1)).clamp(1, team.size())
    }

    /// The first pass: `tally(part, counts)` adds one to the count of each item's bucket.
    pub fn count(
        team: Team<'_>,
        parts: usize,
        buckets: usize,
        wide: bool,
        tally: impl Fn(usize, &mut [usize]) + Sync,
    ) -> Result<(Self, Offsets)> {
        let mut cursors: Vec<Vec<usize>> =
            (0..parts).map(|_| memory::zeros(buckets)).collect::<Result<_>>()?;
        team.run_each(&mut cursors, |part, counts| tally(part, counts));
        let size = |bucket: usize| cursors.iter().map(|counts| counts[bucket]).sum();
        let offsets = prefix::offsets(team, buckets, wide, size)?;

        let starts = offsets.buffer.view();
        let shared: Vec<_> = cursors.iter_mut().map(|counts| Shared::new(counts)).collect();
        team.run_ranges(buckets, |range| {
            for bucket in range {
                let mut next = starts.get(bucket);
                for counts in &shared {
                    // SAFETY: each bucket lies in one task's range.
                    let count = unsafe { &mut counts.slice(bucket..bucket + 1)[0] };
                    next += std::mem::replace(count, next);
                }
            }
        });
        Ok((Self { cursors }, offsets))
    }

    /// The second pass: `place(part, cursors)` visits the same items again, and takes a position
    /// for each. No position is given out twice.
    pub fn place(mut self, team: Team<'_>, place: impl Fn(usize, Cursors<'_>) + Sync) {
        team.run_each(&mut self.cursors, |part, cursors| place(part, Cursors(cursors)));
    }
}

/// One part's next position in each bucket.
pub(crate) struct Cursors<'a>(&'a mut [usize]);

impl Cursors<'_> {
    #[inline(always)]
    pub fn take(&mut self, bucket: usize) -> usize {
        self.0[bucket] += 1;
        self.0[bucket] - 1
    }
}
