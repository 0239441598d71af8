//! Which columns the blocks of a run of rows touch.

use std::ops::Range;

use super::rows::Rows;
use crate::base::Width;
use crate::device::Cpu;
use crate::host::team::Team;
use crate::matrix::PatternRef;

pub(crate) const BLOCKS: usize = 256;

/// The columns from the lowest to the highest of each block. An empty one ends before it starts.
pub(crate) struct Reach([Range<usize>; BLOCKS]);

const NOTHING: Range<usize> = Range { start: usize::MAX, end: 0 };

pub(crate) fn hull(a: Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}

impl Reach {
    /// `block` lists the rows of each.
    pub fn new<W: Width, R: Iterator<Item = usize>>(
        team: Team<'_>,
        pattern: PatternRef<'_, Cpu>,
        block: impl Fn(usize) -> R + Sync,
    ) -> Self {
        let (Rows { columns, base, .. }, mut blocks) = (Rows::<W>::new(pattern), [NOTHING; BLOCKS]);
        team.run_each(&mut blocks, |number, reach| {
            *reach = block(number).fold(NOTHING, |reach, row| match &columns[pattern.row(row)] {
                [] => reach,
                own => hull(reach, &(own[0].get() - base..own[own.len() - 1].get() - base + 1)),
            });
        });
        Self(blocks)
    }

    pub fn of(&self, blocks: Range<usize>) -> Range<usize> {
        self.0[blocks].iter().fold(NOTHING, hull)
    }

    /// From the first block that touches `columns` to the last.
    pub fn blocks_touching(&self, columns: &Range<usize>) -> Range<usize> {
        let touches = |reach: &Range<usize>| reach.start < columns.end && columns.start < reach.end;
        let first = self.0.iter().position(touches).unwrap_or(0);
        first..self.0.iter().rposition(touches).map_or(0, |last| last + 1)
    }
}
