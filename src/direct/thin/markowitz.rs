//! Choosing a block's pivots while eliminating it. Among the entries that are large in their rows, Markowitz's rule
//! takes one with few others in its row and its column.

use super::super::NONE;
use super::super::rows::larger;
use super::buckets::Buckets;
use super::lines::Lines;
use crate::base::{Result, Scalar, magnitude};
use crate::host::limit::Memory;
use crate::ops::frontal::contract::has_inverse;

/// Lines with a possible pivot that are searched. More give hardly less fill.
const LINES_SEARCHED: usize = 4;

/// The slots of the columns that are not in the pivot's row, and of the pivot's own. The row's others follow.
const ELSEWHERE: u32 = 0;
const OF_PIVOT: u32 = 1;
const FIRST_OTHER: usize = 2;

/// What is left of a block. Rows and columns are numbered within it. It keeps its memory for the next block.
pub(super) struct Remainder<T> {
    rows: Lines<T>,
    /// The largest magnitude in each row, or NaN until it is needed.
    peaks: Vec<f64>,
    /// The rows of each column, some of which may have been pivots since, and how many have not.
    columns: Lines<()>,
    counts: Vec<u32>,
    /// The rows and the columns by length.
    buckets: [Buckets; 2],
    /// The slot of each column, and the place of each slot in the row that is being changed.
    slots: Vec<u32>,
    places: Vec<u32>,
    /// The entries of the pivot's row that the changed row lacks.
    missing: Vec<u32>,
    /// The last pivot's row and column, without the pivot.
    pivot_row: Vec<(u32, T)>,
    targets: Vec<u32>,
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

/// Drops the rows that have been pivots from a column, and returns the others.
#[inline]
fn open_rows<'a, T: Scalar>(columns: &'a mut Lines<()>, column: u32, rows: &Lines<T>) -> &'a [u32] {
    let ((listed, _), mut kept) = (columns.get_mut(column), 0);
    for at in 0..listed.len() {
        listed[kept] = listed[at];
        kept += usize::from(rows.len_of(listed[kept]) > 0);
    }
    columns.truncate(column, kept);
    columns.get(column).0
}

impl<T: Scalar> Remainder<T> {
    pub fn new() -> Self {
        Self {
            rows: Lines::new(),
            peaks: Vec::new(),
            columns: Lines::new(),
            counts: Vec::new(),
            buckets: Default::default(),
            slots: Vec::new(),
            places: Vec::new(),
            missing: Vec::new(),
            pivot_row: Vec::new(),
            targets: Vec::new(),
        }
    }

    /// Starts on a block, and returns the number of its entries.
    pub fn load<Row: Iterator<Item = (u32, T)>>(
        &mut self,
        memory: Memory,
        size: usize,
        entries_of: impl Fn(usize) -> Row,
    ) -> Result<usize> {
        let Self { rows, peaks, columns, counts, buckets, slots, .. } = self;
        memory.ensure_len(peaks, size)?;
        memory.ensure_len(counts, size)?;
        memory.ensure_len(slots, size)?;
        buckets.iter_mut().try_for_each(|it| it.reset(memory, size))?;
        peaks[..size].fill(f64::NAN);
        counts[..size].fill(0);
        let room_of = |row| entries_of(row).size_hint().1.unwrap_or(size).min(size);
        rows.reset(memory, (0..size).map(room_of))?;
        for row in 0..size as u32 {
            entries_of(row as usize).for_each(|(column, value)| {
                counts[column as usize] += 1;
                rows.push(row, column, value);
            });
        }
        columns.reset(memory, counts[..size].iter().map(|&count| count as usize))?;
        for row in 0..size as u32 {
            rows.get(row).0.iter().for_each(|&column| columns.push(column, row, ()));
        }
        for line in (0..size as u32).rev() {
            buckets[0].set(line, rows.len_of(line));
            buckets[1].set(line, counts[line as usize] as usize);
        }
        Ok(counts[..size].iter().map(|&count| count as usize).sum())
    }

    /// `None` if nothing but zeros is left. Adds the entries that it has looked at to the `work`.
    pub fn find_pivot(&mut self, threshold: f64, work: &mut usize) -> Option<Choice> {
        let Self { rows, peaks, columns, counts, buckets, .. } = self;
        let (mut best, mut searched, rows) = (None::<Choice>, 0, &*rows);
        let mut offer = |best: &mut Option<Choice>, row: u32, column: u32, known: Option<T>| {
            let cost = (rows.len_of(row) - 1) * (counts[column as usize] as usize - 1);
            *work += 1;
            // A tie is not worth a search along the row.
            if best.is_some_and(|best| cost > best.cost || (cost == best.cost && known.is_none())) {
                return;
            }
            let ((indices, values), peak) = (rows.get(row), &mut peaks[row as usize]);
            let value = known.unwrap_or_else(|| {
                *work += indices.len();
                values
                    [indices.iter().position(|&it| it == column).expect("a column lists its rows")]
            });
            if peak.is_nan() {
                *peak = values.iter().map(|&it| magnitude(it)).fold(0.0, larger);
            }
            let share = magnitude(value) / *peak;
            let is_better = best.is_none_or(|best| cost < best.cost || share > best.share);
            if is_better && share >= threshold && has_inverse(value) {
                *best = Some(Choice { row, column, cost, share });
            }
        };
        for len in 1..=buckets[0].longest() {
            let lines = buckets[1].of_len(len).map(|it| (true, it));
            for (is_column, line) in lines.chain(buckets[0].of_len(len).map(|it| (false, it))) {
                if is_column {
                    open_rows(columns, line, rows)
                        .iter()
                        .for_each(|&row| offer(&mut best, row, line, None));
                } else {
                    let (indices, values) = rows.get(line);
                    for (&column, &value) in indices.iter().zip(values) {
                        offer(&mut best, line, column, Some(value));
                    }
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
        let inverse = T::one().over(self.take_out(memory, pivot)?);
        for at in 0..self.targets.len() {
            let target = self.targets[at];
            self.subtract_pivot_row(memory, target, inverse)?;
            *work += self.rows.len_of(target);
            self.peaks[target as usize] = f64::NAN;
            self.buckets[0].set(target, self.rows.len_of(target));
        }
        self.slots[pivot.column as usize] = ELSEWHERE;
        for &(column, _) in &self.pivot_row {
            self.slots[column as usize] = ELSEWHERE;
            self.counts[column as usize] -= 1;
            self.buckets[1].set(column, self.counts[column as usize] as usize);
        }
        Ok((&self.targets, self.pivot_row.iter().map(|it| it.0)))
    }

    /// Takes the pivot's row and column out of the remainder, gives out the slots, and returns the pivot.
    fn take_out(&mut self, memory: Memory, pivot: Choice) -> Result<T> {
        let Self { rows, columns, buckets, slots, places, pivot_row, targets, .. } = self;
        let (indices, values) = rows.get(pivot.row);
        pivot_row.clear();
        memory.make_room(pivot_row, indices.len())?;
        pivot_row.extend(indices.iter().copied().zip(values.iter().copied()));
        let at = indices.iter().position(|&it| it == pivot.column).expect("the pivot is an entry");
        let (_, value) = pivot_row.swap_remove(at);
        rows.truncate(pivot.row, 0);
        buckets[0].remove(pivot.row);

        let below = open_rows(columns, pivot.column, rows);
        targets.clear();
        memory.make_room(targets, below.len())?;
        targets.extend_from_slice(below);
        columns.truncate(pivot.column, 0);
        buckets[1].remove(pivot.column);

        slots[pivot.column as usize] = OF_PIVOT;
        for (&(column, _), slot) in pivot_row.iter().zip(FIRST_OTHER as u32..) {
            slots[column as usize] = slot;
        }
        places.clear();
        memory.make_room(places, FIRST_OTHER + pivot_row.len())?;
        places.resize(FIRST_OTHER + pivot_row.len(), NONE);
        memory.ensure_len(&mut self.missing, places.capacity())?;
        Ok(value)
    }

    /// Only the row's columns are scanned, with no branch. Then the pivot's row, which is seldom as long, leads.
    #[inline(always)]
    fn subtract_pivot_row(&mut self, memory: Memory, target: u32, inverse: T) -> Result<()> {
        let Self { rows, columns, counts, pivot_row, .. } = self;
        let ((indices, values), slots, places) =
            (rows.get_mut(target), &self.slots[..], &mut self.places[..]);
        for (&column, at) in indices.iter().zip(0..) {
            places[slots[column as usize] as usize] = at;
        }
        let (hole, last) = (places[OF_PIVOT as usize] as usize, indices.len() - 1);
        let factor = values[hole] * inverse;
        (indices[hole], values[hole]) = (indices[last], values[last]);
        places[slots[indices[hole] as usize] as usize] = hole as u32;

        let (missing, mut fills) = (&mut self.missing[..], 0);
        for ((place, &(_, of_pivot)), at) in
            places[FIRST_OTHER..].iter_mut().zip(&*pivot_row).zip(0..)
        {
            match values.get_mut(std::mem::replace(place, NONE) as usize) {
                Some(value) => *value -= factor * of_pivot,
                None => (missing[fills], fills) = (at, fills + 1),
            }
        }
        rows.truncate(target, last);
        rows.make_room(memory, target, fills)?;
        for &at in &missing[..fills] {
            let (column, of_pivot) = pivot_row[at as usize];
            rows.push(target, column, -(factor * of_pivot));
            columns.make_room(memory, column, 1)?;
            columns.push(column, target, ());
            counts[column as usize] += 1;
        }
        Ok(())
    }
}
