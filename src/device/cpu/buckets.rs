//! A stable, parallel counting sort.
//!
//! Each thread needs a counter for every bucket, which only well-filled buckets justify. So with
//! many threads the items go to groups of buckets first, and each group is then sorted by itself.

use std::ops::Range;

use super::prefix;
use crate::base::{Plain, Result, Width};
use crate::device::Offsets;
use crate::host::ranges::even_part;
use crate::host::shared::Shared;
use crate::host::team::Team;

/// Groups of buckets: enough to balance the threads, and few enough to be written side by side.
const GROUPS: usize = 1024;

/// Inputs that each make some items, in order. An item has a bucket, an index and a payload.
pub(crate) trait Items<W, P>: Sync {
    fn inputs(&self) -> usize;

    fn for_each(&self, inputs: Range<usize>, visit: impl FnMut(usize, W, P));

    /// Visits only the items' buckets.
    fn for_each_bucket(&self, inputs: Range<usize>, mut visit: impl FnMut(usize)) {
        self.for_each(inputs, |bucket, _, _| visit(bucket));
    }
}

/// Items bucket by bucket. Within each they keep their order, however many threads sorted them.
pub(crate) struct Bucketed<W, P> {
    pub offsets: Offsets,
    pub indices: Vec<W>,
    pub payload: Vec<P>,
}

pub(crate) fn sort<W: Width, P: Plain>(
    team: Team<'_>,
    items: &impl Items<W, P>,
    buckets: usize,
) -> Result<Bucketed<W, P>> {
    let parts = (items.inputs() / buckets.max(1)).clamp(1, team.size());
    // Each array alone may fit, and none takes up memory until it is written.
    let counters = buckets as u128 * (parts * size_of::<usize>() + size_of::<W>()) as u128;
    team.memory.check_room(
        counters + items.inputs() as u128 * (size_of::<W>() + size_of::<P>()) as u128,
        1,
    )?;
    let shift = buckets.div_ceil(GROUPS).next_power_of_two().ilog2();
    if 2 * parts >= team.size() || shift > u32::BITS {
        return Ok(distribute(team, parts, items, buckets, 0)?.0);
    }
    let (grouped, within_group) = distribute(team, team.size(), items, buckets, shift)?;
    let (total, group_offsets) = (grouped.offsets.total, grouped.offsets.buffer.view());
    let mut ends = team.memory.zeros::<usize>(buckets)?;
    let (mut indices, mut payload) = (team.memory.zeros(total)?, team.memory.zeros(total)?);
    let (to_ends, to_indices, to_payload) =
        (Shared::new(&mut ends), Shared::new(&mut indices), Shared::new(&mut payload));
    team.run(group_offsets.len() - 1, |group| {
        let own = group_offsets.range(group);
        // SAFETY: the groups' buckets do not overlap.
        let cursors = unsafe { to_ends.slice(group << shift..buckets.min((group + 1) << shift)) };
        let bucket = |at: usize| if shift == 0 { 0 } else { within_group[at] as usize };
        own.clone().for_each(|at| cursors[bucket(at)] += 1);
        cursors.iter_mut().fold(own.start, |start, count| start + std::mem::replace(count, start));
        for at in own {
            let position = take(&mut cursors[bucket(at)]);
            // SAFETY: no position is given out twice.
            unsafe {
                to_indices.write(position, grouped.indices[at]);
                to_payload.write(position, grouped.payload[at]);
            }
        }
    });
    Ok(Bucketed { offsets: offsets_from_ends(team, &ends, W::WIDE)?, indices, payload })
}

fn offsets_from_ends(team: Team<'_>, ends: &[usize], wide: bool) -> Result<Offsets> {
    let size = |bucket: usize| ends[bucket] - ends[..bucket].last().unwrap_or(&0);
    prefix::offsets(team, ends.len(), wide, size)
}

#[inline(always)]
fn take(cursor: &mut usize) -> usize {
    std::mem::replace(cursor, *cursor + 1)
}

/// Sorts by group of 2^`shift` buckets. If those are several, also lists each item's among them.
fn distribute<W: Width, P: Plain>(
    team: Team<'_>,
    parts: usize,
    items: &impl Items<W, P>,
    buckets: usize,
    shift: u32,
) -> Result<(Bucketed<W, P>, Vec<u32>)> {
    let (groups, inputs) =
        (buckets.div_ceil(1 << shift), |part| even_part(items.inputs(), parts, part));
    let mut cursors: Vec<Vec<usize>> =
        (0..parts).map(|_| team.memory.zeros(groups)).collect::<Result<_>>()?;
    team.run_each(&mut cursors, |part, counts| {
        items.for_each_bucket(inputs(part), |bucket| counts[bucket >> shift] += 1);
    });
    let offsets = counts_to_cursors(team, &mut cursors, groups, W::WIDE)?;

    let total = offsets.total;
    let (mut indices, mut payload) =
        (team.memory.with_capacity(total)?, team.memory.with_capacity(total)?);
    let mut within_group = team.memory.zeros(if shift > 0 { total } else { 0 })?;
    let (to_indices, to_payload) =
        (Shared::spare(&mut indices, total), Shared::spare(&mut payload, total));
    let to_within = Shared::new(&mut within_group);
    team.run_each(&mut cursors, |part, cursors| {
        items.for_each(inputs(part), |bucket, index, item| {
            let position = take(&mut cursors[bucket >> shift]);
            // SAFETY: no position is given out twice.
            unsafe {
                to_indices.write(position, index);
                to_payload.write(position, item);
                if shift > 0 {
                    to_within.write(position, (bucket & ((1 << shift) - 1)) as u32);
                }
            }
        });
    });
    // SAFETY: the same items were counted, so every position was given out.
    unsafe {
        indices.set_len(total);
        payload.set_len(total);
    }
    Ok((Bucketed { offsets, indices, payload }, within_group))
}

/// Turns each part's count of each group into the position of its first item there.
fn counts_to_cursors(
    team: Team<'_>,
    cursors: &mut [Vec<usize>],
    groups: usize,
    wide: bool,
) -> Result<Offsets> {
    let size = |group: usize| cursors.iter().map(|counts| counts[group]).sum();
    let offsets = prefix::offsets(team, groups, wide, size)?;

    let shared: Vec<_> = cursors.iter_mut().map(|counts| Shared::new(counts)).collect();
    team.run_ranges(groups, |range| {
        for group in range {
            let mut next = offsets.buffer.view().get(group);
            for counts in &shared {
                // SAFETY: each group lies in one task's range.
                let count = unsafe { &mut counts.slice(group..group + 1)[0] };
                next += std::mem::replace(count, next);
            }
        }
    });
    Ok(offsets)
}
