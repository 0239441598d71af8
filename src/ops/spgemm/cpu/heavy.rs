//! Cutting a row that has too many terms for one thread into ranges of columns.
//!
//! Each entry's terms stay together and in order, so the cuts may follow the number of threads.

use std::ops::Range;

use super::kernels::terms::{Part, Piece};
use crate::base::Width;
use crate::device::Cpu;
use crate::host::ranges::even_part;
use crate::ops::common::cpu::reach::{BLOCKS, Reach};
use crate::ops::spgemm::contract::Terms;

/// Entries of A whose rows of B are sampled, and about as many columns.
const SAMPLES: usize = 4096;

/// Appends up to `count` pieces with about as many terms each. Their entries are left empty.
pub(super) fn cut<W: Width>(
    cpu: &Cpu,
    terms: Terms<'_, Cpu>,
    row: usize,
    count: usize,
    pieces: &mut Vec<Piece>,
) {
    let (Terms { a, b, .. }, factors) = (terms, terms.a.row(row));
    let factors_from = |block| factors.start + even_part(factors.len(), BLOCKS, block).start;
    let factors_in = |blocks: Range<usize>| factors_from(blocks.start)..factors_from(blocks.end);
    let named_rows = |block| factors_in(block..block + 1).map(|factor| a.columns.get(factor));
    let reach = Reach::new::<W, _>(cpu.team(factors.len()), b, named_rows);

    let mut sample = cpu.scratch.lease::<Vec<usize>>();
    sample_columns(terms, row, &mut sample);
    let mut start = 0;
    for number in 1..=count {
        let end = sample.get(sample.len() * number / count).map_or(b.cols, |&column| column);
        if start < end {
            let factors = factors_in(reach.blocks_touching(&(start..end)));
            pieces.push(Piece {
                part: Part { row, factors, columns: Some(start..end) },
                entries: 0..0,
            });
        }
        start = end;
    }
}

/// The sorted columns of evenly spaced terms.
fn sample_columns(Terms { a, b, d }: Terms<'_, Cpu>, row: usize, sample: &mut Vec<usize>) {
    let stride = a.row(row).len().div_ceil(SAMPLES).max(1);
    let summands = a.row(row).step_by(stride).map(|factor| (b, b.row(a.columns.get(factor)), 1));
    let summands = summands.chain(d.map(|d| (d, d.row(row), stride)));
    let terms: usize = summands.clone().map(|(_, entries, stride)| entries.len() / stride).sum();
    sample.clear();
    for (pattern, entries, stride) in summands {
        let step = stride * (terms / SAMPLES).max(1);
        // Starting somewhere else each time keeps short rows from all giving their first column.
        let skipped = sample.len() % step.min(entries.len()).max(1);
        sample.extend(entries.skip(skipped).step_by(step).map(|entry| pattern.columns.get(entry)));
    }
    sample.sort_unstable();
}
