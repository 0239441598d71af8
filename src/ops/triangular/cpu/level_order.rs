//! The order in which a window's rows are solved: by level, then by length, then as they were.

use super::tuning::SOLVE_WINDOW;
use crate::base::Width;

/// Rows of one level are sorted by length, up to this, so that the kernel's loops are predictable.
const LONGEST_CLASS: usize = 31;

/// A radix sort, whose digits are as wide as the window is long.
#[derive(Default)]
pub(crate) struct Sorter {
    ranks: Vec<usize>,
    order: Vec<u16>,
    spare: Vec<u16>,
    next: Vec<u16>,
}

impl Sorter {
    /// The positions of up to [`SOLVE_WINDOW`] rows, in order.
    pub fn sort<W: Width>(&mut self, levels: &[W], lengths: impl Iterator<Item = usize>) -> &[u16] {
        const { assert!(SOLVE_WINDOW <= u16::MAX as usize) };
        let Self { ranks, order, spare, next } = self;
        ranks.clear();
        ranks.extend(lengths.map(|length| length.min(LONGEST_CLASS)));
        let (shortest, classes) = span(ranks.iter().copied());
        let (lowest, level_count) = span(levels.iter().map(|level| level.get()));
        for (rank, level) in ranks.iter_mut().zip(levels) {
            *rank = (level.get() - lowest) * classes + *rank - shortest;
        }

        let bits = (level_count * classes).next_power_of_two().ilog2();
        let passes = bits.div_ceil(levels.len().max(16).ilog2() + 2);
        let digit_bits = bits.div_ceil(passes.max(1));
        order.clear();
        order.extend(0..levels.len() as u16);
        spare.resize(levels.len(), 0);
        for shift in (0..passes).map(|pass| pass * digit_bits) {
            let digit = |rank: usize| rank >> shift & ((1 << digit_bits) - 1);
            next.clear();
            next.resize(1 << digit_bits, 0);
            ranks.iter().for_each(|&rank| next[digit(rank)] += 1);
            next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
            for &row in order.iter() {
                let place = &mut next[digit(ranks[usize::from(row)])];
                spare[usize::from(*place)] = row;
                *place += 1;
            }
            std::mem::swap(order, spare);
        }
        order
    }
}

/// The least of some numbers, and how many there could be from it to the greatest.
fn span(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let (low, high) = numbers.fold((usize::MAX, 0), |(low, high), it| (it.min(low), it.max(high)));
    (low, high - low + 1)
}
