//! Cutting wide fronts into chains of narrower ones, so that none takes much room beside the factor.

use std::ops::Range;

use super::NONE;
use super::amalgamate::Supernodes;
use crate::base::Result;
use crate::host::limit::Memory;
use crate::host::lists::Lists;
use crate::host::ranges::even_part;

/// Products of fewer terms are slow.
const LEAST_PIVOTS: usize = 32;

/// A front's children become those of its first piece, and partners stay together.
pub(super) fn cut_into_chains(
    memory: Memory,
    fronts: Supernodes,
    partners: &[u32],
    fronts_per_factor: usize,
) -> Result<Supernodes> {
    let Supernodes { pivots, parents, border_lens } = &fronts;
    let sizes = |front: usize| (pivots[front].len(), border_lens[front] as usize);
    let entries = (0..pivots.len()).map(sizes).map(|(own, border)| own * (own / 2 + border));
    let factor = entries.sum::<usize>().max(1);
    let pieces_of = |front: usize| {
        let (own, border) = sizes(front);
        let weight = (own * (own + border)).saturating_mul(fronts_per_factor);
        if weight <= factor { 1 } else { weight.div_ceil(factor).min(own.div_ceil(LEAST_PIVOTS)) }
    };
    let count: usize = (0..pivots.len()).map(pieces_of).sum();
    if count == pivots.len() {
        return Ok(fronts);
    }

    let mut firsts = memory.zeros::<u32>(pivots.len())?;
    (1..pivots.len())
        .for_each(|front| firsts[front] = firsts[front - 1] + pieces_of(front - 1) as u32);
    let mut offsets = memory.with_capacity(count + 1)?;
    let [mut new_parents, mut new_lens] =
        [memory.with_capacity(count)?, memory.with_capacity(count)?];
    offsets.push(0);
    for front in 0..pivots.len() {
        let (Range { start, end }, pieces) = (pivots.range(front), pieces_of(front));
        for piece in 0..pieces - 1 {
            let cut = start + even_part(end - start, pieces, piece).end;
            let parts_a_pair =
                partners.get(pivots.items[cut - 1] as usize) == Some(&pivots.items[cut]);
            let cut = cut + usize::from(parts_a_pair);
            new_parents.push(offsets.len() as u32);
            new_lens.push(border_lens[front] + (end - cut) as u32);
            offsets.push(cut);
        }
        new_parents.push(firsts.get(parents[front] as usize).copied().unwrap_or(NONE));
        new_lens.push(border_lens[front]);
        offsets.push(end);
    }
    let pivots = Lists { offsets, items: fronts.pivots.items };
    Ok(Supernodes { pivots, parents: new_parents, border_lens: new_lens })
}
