//! Joining the columns of a factor into fronts, at the price of a few stored zeros.

use super::NONE;
use super::skeleton::Skeleton;
use crate::base::Result;
use crate::host::limit::Memory;
use crate::host::lists::Lists;

/// New zeros that always cost less than one more front does. Thin factors get fewer, so that they do not swell.
const FREE_ZEROS: usize = 8;
const COLUMN_PER_FREE_ZERO: usize = 4;

/// Otherwise at most one entry in so many of a front is a zero.
const ENTRIES_PER_ZERO: usize = 14;

/// Multiplications that take as long as a front's fixed costs, and as adding an element of its update to a later front.
const COST_OF_A_FRONT: usize = 4000;
const COST_OF_AN_ELEMENT: usize = 24;

/// Fronts, in postorder.
pub(super) struct Supernodes {
    /// The graph's vertices that are the pivots of each.
    pub pivots: Lists<u32>,
    pub parents: Vec<u32>,
    pub border_lens: Vec<u32>,
}

/// A front so far. It is known by its last column, whose rows are its border.
#[derive(Clone, Copy)]
struct Growing {
    pivots: usize,
    border: usize,
    zeros: usize,
}

impl Growing {
    /// This front with a child's pivots before its own, and the zeros that this adds.
    fn with(self, child: Self) -> (Self, usize) {
        let added = child.pivots * (self.pivots + self.border - child.border);
        (
            Self {
                pivots: self.pivots + child.pivots,
                zeros: self.zeros + child.zeros + added,
                ..self
            },
            added,
        )
    }

    fn gains_by(self, child: Self, free_zeros: usize) -> bool {
        let (joined, added) = self.with(child);
        let entries = joined.pivots * (joined.pivots + 1) / 2 + joined.pivots * joined.border;
        let saved = COST_OF_A_FRONT + COST_OF_AN_ELEMENT * (child.border * child.border / 2);
        let is_faster = added.saturating_mul(joined.pivots + joined.border) <= saved;
        added <= free_zeros || (is_faster && joined.zeros <= entries / ENTRIES_PER_ZERO)
    }
}

/// Partners, if there are any, share a front.
pub(super) fn amalgamate(
    memory: Memory,
    skeleton: Skeleton,
    partners: &[u32],
) -> Result<Supernodes> {
    let Skeleton { order, parents, counts } = &skeleton;
    let n = order.len();
    let mut fronts = memory.collect(counts.iter().map(|&it| Growing {
        pivots: 1,
        border: it as usize,
        zeros: 0,
    }))?;
    // The later column that each has been joined to, and in the end the last of its front.
    let mut tops = memory.collect(0..n as u32)?;
    let settle = |tops: &mut [u32]| {
        (0..n).rev().for_each(|column| tops[column] = tops[tops[column] as usize])
    };

    for column in (0..n).filter(|&column| parents[column] as usize == column + 1) {
        let is_paired = partners.get(order[column] as usize) == Some(&order[column + 1]);
        if is_paired || counts[column] == counts[column + 1] + 1 {
            (fronts[column + 1], tops[column]) =
                (fronts[column + 1].with(fronts[column]).0, parents[column]);
        }
    }
    settle(&mut tops);
    let usual_column = counts.iter().map(|&it| it as usize).sum::<usize>() / n.max(1);
    let free_zeros = FREE_ZEROS.min(usual_column / COLUMN_PER_FREE_ZERO);
    for column in 0..n {
        if tops[column] as usize == column && parents[column] != NONE {
            let parent = tops[parents[column] as usize] as usize;
            if fronts[parent].gains_by(fronts[column], free_zeros) {
                (fronts[parent], tops[column]) =
                    (fronts[parent].with(fronts[column]).0, parent as u32);
            }
        }
    }
    settle(&mut tops);
    drop(fronts);

    let (mut numbers, mut last_columns) = (memory.zeros::<u32>(n)?, memory.with_capacity(n)?);
    for column in (0..n).filter(|&column| tops[column] as usize == column) {
        numbers[column] = last_columns.len() as u32;
        last_columns.push(column);
    }
    let front_of = |column: usize| tops.get(column).map_or(NONE, |&top| numbers[top as usize]);
    let all = || (0..n).map(|column| (front_of(column) as usize, order[column]));
    Ok(Supernodes {
        pivots: Lists::grouped(memory, last_columns.len(), all)?,
        parents: memory.collect(last_columns.iter().map(|&it| front_of(parents[it] as usize)))?,
        border_lens: memory.collect(last_columns.iter().map(|&it| counts[it]))?,
    })
}
