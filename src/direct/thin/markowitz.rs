//! Choosing a block's pivots while eliminating it. Among the entries that are large in their rows, Markowitz's rule
//! takes one with few others in its row and its column.

use super::super::NONE;
use super::super::rows::larger;
use super::buckets::Buckets;
use crate::base::{Result, Scalar, magnitude};
use crate::host::limit::Memory;
use crate::ops::frontal::contract::has_inverse;

/// Lines with a possible pivot that are searched. More give hardly less fill.
const LINES_SEARCHED: usize = 4;

/// What is left of a block. Rows and columns are numbered within it. It keeps its memory for the next block.
pub(super) struct Remainder<T> {
    size: usize,
    rows: Vec<Vec<(u32, T)>>,
    /// The largest magnitude in each row, or NaN until it is needed.
    peaks: Vec<f64>,
    /// The rows of each column, some of which may have been pivots since, and how many have not.
    columns: Vec<Vec<u32>>,
    counts: Vec<u32>,
    /// The rows and the columns by length.
    buckets: [Buckets; 2],
    /// For each column, the last row in which it was met, and its value in the pivot's row.
    spread: Vec<(u32, T)>,
    /// The last pivot's row, without the pivot.
    pivot_row: Vec<(u32, T)>,
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub row: u32,
    pub column: u32,
    /// The entries that it changes.
    pub cost: usize,
    /// Its share of the largest in its row.
    share: f64,
}

impl<T: Scalar> Remainder<T> {
    pub fn new() -> Self {
        let (rows, columns, buckets) = (Vec::new(), Vec::new(), Default::default());
        let (peaks, counts, spread, pivot_row) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        Self { size: 0, rows, peaks, columns, counts, buckets, spread, pivot_row }
    }

    /// Starts on a block, and returns the number of its entries.
    pub fn load<Row: Iterator<Item = (u32, T)>>(
        &mut self,
        memory: Memory,
        size: usize,
        entries_of: impl Fn(usize) -> Row,
    ) -> Result<usize> {
        fn lengthen<E: Clone>(memory: Memory, all: &mut Vec<E>, len: usize, with: E) -> Result<()> {
            memory
                .make_room(all, len.saturating_sub(all.len()))
                .map(|()| all.resize(len.max(all.len()), with))
        }
        lengthen(memory, &mut self.rows, size, Vec::new())?;
        lengthen(memory, &mut self.columns, size, Vec::new())?;
        lengthen(memory, &mut self.peaks, size, f64::NAN)?;
        lengthen(memory, &mut self.counts, size, 0)?;
        lengthen(memory, &mut self.spread, size, (NONE, T::zero()))?;
        self.buckets.iter_mut().try_for_each(|it| it.reset(memory, size))?;
        self.size = size;
        self.counts[..size].fill(0);
        for (number, row) in self.rows[..size].iter_mut().enumerate().rev() {
            let entries = entries_of(number);
            row.clear();
            memory.make_room(row, entries.size_hint().1.unwrap_or(size).min(size))?;
            row.extend(entries.inspect(|entry| self.counts[entry.0 as usize] += 1));
            self.peaks[number] = f64::NAN;
            self.buckets[0].set(number as u32, row.len());
        }
        for (number, column) in self.columns[..size].iter_mut().enumerate().rev() {
            column.clear();
            memory.make_room(column, 2 * self.counts[number] as usize)?;
            self.buckets[1].set(number as u32, self.counts[number] as usize);
        }
        for (row, number) in self.rows[..size].iter().zip(0..) {
            row.iter().for_each(|entry| self.columns[entry.0 as usize].push(number));
        }
        Ok(self.rows[..size].iter().map(Vec::len).sum())
    }

    /// `None` if nothing but zeros is left. Adds the entries that it has looked at to the `work`.
    pub fn find_pivot(&mut self, threshold: f64, work: &mut usize) -> Option<Choice> {
        let Self { rows, peaks, columns, counts, buckets, .. } = self;
        let (mut best, mut searched, rows) = (None::<Choice>, 0, &*rows);
        let mut offer = |best: &mut Option<Choice>, row: u32, column: u32, known: Option<T>| {
            let (own, peak) = (&rows[row as usize], &mut peaks[row as usize]);
            let cost = (own.len() - 1) * (counts[column as usize] as usize - 1);
            *work += 1;
            // A tie is not worth a search along the row.
            if best.is_some_and(|best| cost > best.cost || (cost == best.cost && known.is_none())) {
                return;
            }
            let value = known.unwrap_or_else(|| {
                *work += own.len();
                own.iter().find(|it| it.0 == column).expect("a column lists its rows").1
            });
            if peak.is_nan() {
                *peak = own.iter().map(|it| magnitude(it.1)).fold(0.0, larger);
            }
            let share = magnitude(value) / *peak;
            let is_better = best.is_none_or(|best| cost < best.cost || share > best.share);
            if is_better && share >= threshold && has_inverse(value) {
                *best = Some(Choice { row, column, cost, share });
            }
        };
        for len in 1..=self.size {
            let lines = buckets[1].of_len(len).map(|it| (true, it));
            for (is_column, line) in lines.chain(buckets[0].of_len(len).map(|it| (false, it))) {
                if is_column {
                    columns[line as usize].retain(|&row| !rows[row as usize].is_empty());
                    columns[line as usize]
                        .iter()
                        .for_each(|&row| offer(&mut best, row, line, None));
                } else {
                    rows[line as usize]
                        .iter()
                        .for_each(|&(column, it)| offer(&mut best, line, column, Some(it)));
                }
                searched += 1;
                if let Some(best) = best
                    && (searched >= LINES_SEARCHED || best.cost <= (len - 1) * (len - 1))
                {
                    return Some(best);
                }
            }
            if let Some(best) = best.filter(|best| best.cost <= len * len) {
                return Some(best);
            }
        }
        best
    }

    /// Returns the other rows of the pivot's column, and the other columns of its row.
    pub fn eliminate(
        &mut self,
        memory: Memory,
        pivot: Choice,
        work: &mut usize,
    ) -> Result<(&[u32], impl ExactSizeIterator<Item = u32>)> {
        let Self { rows, peaks, columns, counts, buckets, spread, pivot_row, .. } = self;
        let take_pivot_column = |row: &mut Vec<(u32, T)>| {
            row.iter().position(|it| it.0 == pivot.column).map(|at| row.swap_remove(at).1)
        };
        pivot_row.clear();
        std::mem::swap(pivot_row, &mut rows[pivot.row as usize]);
        let inverse = T::one().over(take_pivot_column(pivot_row).expect("the pivot is an entry"));
        pivot_row.iter().for_each(|&(column, value)| spread[column as usize] = (pivot.row, value));
        let mut targets = std::mem::take(&mut columns[pivot.column as usize]);
        targets.retain(|&row| !rows[row as usize].is_empty());

        for &target in &targets {
            let row = &mut rows[target as usize];
            let factor = take_pivot_column(row).expect("a column lists its rows") * inverse;
            let mut met = 0;
            for (column, value) in &mut *row {
                // Columns that are not the pivot row's have a zero there, which spares a branch.
                let (seen_in, of_pivot) = &mut spread[*column as usize];
                let is_shared = *seen_in != NONE;
                *value -= factor * *of_pivot;
                *seen_in = std::hint::select_unpredictable(is_shared, target, NONE);
                met += usize::from(is_shared);
            }
            if met < pivot_row.len() {
                memory.make_room(row, pivot_row.len() - met)?;
                for &(column, value) in
                    pivot_row.iter().filter(|it| spread[it.0 as usize].0 != target)
                {
                    memory.make_room(&mut columns[column as usize], 1)?;
                    columns[column as usize].push(target);
                    counts[column as usize] += 1;
                    row.push((column, -(factor * value)));
                }
            }
            *work += row.len();
            peaks[target as usize] = f64::NAN;
            buckets[0].set(target, row.len());
        }
        for &(column, _) in &*pivot_row {
            spread[column as usize] = (NONE, T::zero());
            counts[column as usize] -= 1;
            buckets[1].set(column, counts[column as usize] as usize);
        }
        buckets[0].remove(pivot.row);
        buckets[1].remove(pivot.column);
        columns[pivot.column as usize] = targets;
        Ok((&columns[pivot.column as usize], pivot_row.iter().map(|it| it.0)))
    }
}
