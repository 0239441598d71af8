//! The plan of thin factors: the blocks, the order of the pivots, and the patterns of L and U.

use std::ops::Range;

use super::super::Options;
use super::super::matching::Matched;
use super::super::skeleton::positions_in;
use super::markowitz::Remainder;
use crate::base::{Result, Scalar};
use crate::graph::strong;
use crate::host::limit::Memory;
use crate::host::lists::Lists;
use crate::ops::frontal::source::{Sequence, Source};

/// Entries that the search for pivots may touch, for each of the matrix's. Fronts are much faster from there on.
const WORK_PER_ENTRY: usize = 160;

/// Entries that are touched between two looks at the watcher.
const WORK_BETWEEN_LOOKS: usize = 1 << 20;

/// Rows and columns are numbered by their steps. No entry lies to the right of its row's block.
pub(in super::super) struct Steps {
    pub(super) sequence: Sequence,
    /// The matrix's column at each step.
    pub(super) columns: Vec<u32>,
    /// The first step of each block, and then the number of rows.
    starts: Vec<usize>,
    /// The columns of each row of L, ascending, and of U, without the diagonal.
    pub(super) lower: Lists<u32>,
    pub(super) upper: Lists<u32>,
    /// The entries of A that lie in no block.
    outside: usize,
    multiplications: usize,
}

impl Steps {
    /// `None` if the factors are not thin, or a block of several rows lacks a pivot. Each row has an entry in its own column.
    pub fn if_thin<T: Scalar>(
        memory: Memory,
        a: Source<'_, T>,
        Matched { column_of_row, row_of_column }: &Matched,
        options: &Options,
    ) -> Result<Option<Self>> {
        let n = a.pattern.len();
        let needed_by =
            |row| a.pattern.row(row).iter().map(|&it| row_of_column[it as usize] as usize);
        let blocks = strong::search::<u32, _>(memory, n, needed_by).and_then(|groups| {
            Lists::grouped(memory, groups.count(), || groups.labels().iter().copied().zip(0..))
        })?;
        let mut places = memory.zeros(n)?;
        blocks
            .items
            .iter()
            .zip(0..)
            .for_each(|(&row, at): (&u32, _)| places[column_of_row[row as usize] as usize] = at);
        Self::in_blocks(
            memory,
            a,
            (&Sequence { rows: blocks.items, places }, blocks.offsets),
            options,
        )
    }

    /// The `given` order has the blocks.
    fn in_blocks<T: Scalar>(
        memory: Memory,
        a: Source<'_, T>,
        (given, starts): (&Sequence, Vec<usize>),
        options: &Options,
    ) -> Result<Option<Self>> {
        let (n, most_work) =
            (a.pattern.len(), (WORK_PER_ENTRY * a.values.len()) >> usize::from(T::IS_COMPLEX));
        // The step of each given row and column, and each step's other rows and columns.
        let (mut step_of_row, mut step_of_column) =
            (memory.collect(0..n as u32)?, memory.collect(0..n as u32)?);
        let empty =
            || memory.zeros(n + 1).map(|offsets| Lists { offsets, items: Vec::<u32>::new() });
        let (mut below, mut upper, mut remainder) = (empty()?, empty()?, Remainder::new());
        let (mut work, mut next_look, mut multiplications, mut inside) =
            (0, WORK_BETWEEN_LOOKS, 0, 0);
        for block in starts.windows(2).map(|ends| ends[0]..ends[1]) {
            let first = block.start as u32;
            if block.len() == 1 {
                (below.offsets[block.end], upper.offsets[block.end]) =
                    (below.items.len(), upper.items.len());
                inside += 1;
                continue;
            }
            inside += remainder.load(memory, block.len(), |row| {
                a.row(given.rows[block.start + row] as usize).filter_map(move |(column, value)| {
                    Some((given.places[column].checked_sub(first)?, value))
                })
            })?;
            for step in block.clone() {
                let Some(pivot) = remainder.find_pivot(options.threshold, &mut work) else {
                    return Ok(None);
                };
                // Later pivots seldom cost less, until the rest is dense.
                let foreseen = pivot
                    .cost
                    .saturating_mul((block.end - step).saturating_sub(pivot.cost.isqrt()));
                if work.saturating_add(foreseen) > most_work {
                    return Ok(None);
                }
                if work > next_look {
                    options.check_cancelled()?;
                    next_look = work + WORK_BETWEEN_LOOKS;
                }
                let (rows, columns) = remainder.eliminate(memory, pivot, &mut work)?;
                memory.make_little_room(&mut below.items, rows.len())?;
                memory.make_little_room(&mut upper.items, columns.len())?;
                below.items.extend(rows.iter().map(|row| first + row));
                upper.items.extend(columns.map(|column| first + column));
                (below.offsets[step + 1], upper.offsets[step + 1]) =
                    (below.items.len(), upper.items.len());
                step_of_row[(first + pivot.row) as usize] = step as u32;
                step_of_column[(first + pivot.column) as usize] = step as u32;
                multiplications += pivot.cost + rows.len();
            }
        }
        drop(remainder);

        let lower = Lists::filled(memory, n, |lists| {
            for step in 0..n {
                below[step]
                    .iter()
                    .for_each(|&row| lists.put(step_of_row[row as usize] as usize, step as u32));
            }
        })?;
        upper.items =
            memory.collect(upper.items.iter().map(|&column| step_of_column[column as usize]))?;
        let mut rows = memory.zeros(n)?;
        given.rows.iter().zip(&step_of_row).for_each(|(&row, &step)| rows[step as usize] = row);
        let places =
            memory.collect(given.places.iter().map(|&place| step_of_column[place as usize]))?;
        let outside = a.values.len() - inside;
        Ok(Some(Self {
            columns: positions_in(memory, &places)?,
            sequence: Sequence { rows, places },
            starts,
            lower,
            upper,
            outside,
            multiplications,
        }))
    }

    pub(super) fn blocks(&self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The elements of the blocks' L, D and U.
    pub fn stored_len(&self) -> usize {
        self.lower.items.len() + self.upper.items.len() + self.sequence.rows.len()
    }

    /// With the entries outside the blocks, which are part of L.
    pub fn factor_len(&self) -> usize {
        self.stored_len() + self.outside
    }

    pub fn multiplications(&self) -> f64 {
        self.multiplications as f64
    }
}
