//! Turning counts into offsets.

use crate::base::{Result, needs_wide};
use crate::device::{IndexBuffer, Offsets};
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
