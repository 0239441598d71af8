//! Turning counts into offsets.

use std::ops::Range;

use crate::base::{Result, needs_wide};
use crate::device::{Cpu, IndexBuffer, IndicesMut, Offsets};
use crate::host::ranges::even_part;
use crate::host::team::Team;

/// Sums `count(0)`, `count(1)`, … `count(len - 1)`, calling each twice.
///
/// The offsets are 64-bit if `wide` is set or if the total needs it.
pub(crate) fn offsets(
    team: Team<'_>,
    len: usize,
    wide: bool,
    count: impl Fn(usize) -> usize + Sync,
) -> Result<Offsets> {
    // Allocated first, so that an impossible length fails before it is counted through.
    let mut buffer = IndexBuffer::untouched(team.memory, len.saturating_add(1), wide)?;
    let parts = team.tasks().min(4 * team.size());
    let mut sums = vec![(0usize, 0); parts];
    team.run_each(&mut sums, |part, sum_and_largest| {
        *sum_and_largest = even_part(len, parts, part)
            .map(&count)
            .fold((0usize, 0), |(sum, largest), count| (sum + count, count.max(largest)));
    });
    let total = sums.iter().map(|(sum, _)| sum).sum();
    let largest_count = sums.iter().map(|&(_, largest)| largest).max().unwrap_or(0);

    if !wide && needs_wide(total) {
        buffer = IndexBuffer::untouched(team.memory, len + 1, true)?;
    }
    let offsets = buffer.view_mut();
    team.run(parts, |part| {
        let mut offset: usize = sums[..part].iter().map(|(sum, _)| sum).sum();
        for item in even_part(len, parts, part) {
            offset += count(item);
            // SAFETY: the parts are disjoint.
            unsafe { offsets.set(item + 1, offset) };
        }
    });
    Ok(Offsets { buffer, total, largest_count })
}

/// Takes the offsets of some items, in order.
pub(crate) struct List<'a> {
    offsets: &'a IndicesMut<'a, Cpu>,
    left: Range<usize>,
}

impl List<'_> {
    #[inline(always)]
    pub fn push(&mut self, offset: usize) {
        let item = self.left.next().expect("one offset for each item");
        // SAFETY: no other list has this item.
        unsafe { self.offsets.set(item, offset) };
    }
}

/// Offsets that need no summing, since `list` can tell where each of some items starts.
pub(crate) fn listed(
    team: Team<'_>,
    (len, wide): (usize, bool),
    (total, largest_count): (usize, usize),
    list: impl Fn(Range<usize>, &mut List<'_>) + Sync,
) -> Result<Offsets> {
    let mut buffer =
        IndexBuffer::untouched(team.memory, len.saturating_add(1), wide || needs_wide(total))?;
    let offsets = &buffer.view_mut();
    team.run_ranges(len, |items| list(items.clone(), &mut List { offsets, left: items }));
    List { offsets, left: len..len + 1 }.push(total);
    Ok(Offsets { buffer, total, largest_count })
}
