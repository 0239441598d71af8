//! Matching rows to columns so that the product of the matched entries is largest, after Duff and
//! Koster. The dual variables of that problem scale those entries to one, and no other above it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::NONE;
use super::rows::{Narrowed, Rows, larger};
use super::scaling::{Scales, are_in_range, power_of_two};
use super::skeleton::positions_in;
use crate::base::{Division, Pivot, PivotKind, Result, Scalar, magnitude, real};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::host::memory::refused;
use crate::matrix::Csr;
use crate::ops::frontal::contract::Pivoting;
use crate::ops::frontal::source::Columns;

/// Scales beyond two to this power are dropped, since they would take most vectors out of range.
const WIDEST_EXPONENT: f64 = 900.0;

/// The bits that a cost has after the point. With few, searches end early on the many ties. The second is all that
/// an `f32` holds.
const COST_BITS: [u32; 2] = [3, 12];

/// Powers of two by which the columns' scales may lie further apart than the entries of any row.
const MOST_DRIFT: f64 = 16.0;

/// Putting off one pivot in so many adds little to the factors.
const ROWS_PER_WEAK_PIVOT: usize = 32;

pub(super) struct Matching {
    pub column_of_row: Vec<u32>,
    pub scales: Scales,
}

/// Whether nearly all of the diagonal will pass as pivots. A matching would then only spoil the
/// symmetry of the pattern.
pub(super) fn is_needless<T: Scalar>(a: Rows<'_, T>, threshold: f64) -> bool {
    let mut weak = 0;
    (0..a.len()).all(|row| {
        let diagonal = magnitude(a.diagonal(row));
        weak += usize::from(diagonal < threshold * a.peak(row, |_| 1.0));
        diagonal > 0.0 && weak <= a.len() / ROWS_PER_WEAK_PIVOT
    })
}

/// About the negated logarithm, with so many bits after the point. So all sums are exact.
#[inline]
fn cost_of<T: Scalar>(entry: T, bits: u32) -> f32 {
    let steps = ((magnitude(entry).to_bits() >> (51 - bits)) as i32 + 1) >> 1;
    if entry.is_zero() { f32::INFINITY } else { 1023.0 - steps as f32 / (1 << bits) as f32 }
}

/// Fails with a row that no matching can cover.
pub(super) fn largest_product<T: Scalar>(cpu: &Cpu, a: Rows<'_, T>) -> Result<Matching> {
    let mut costs = cpu.memory.zeros::<f32>(a.values.len())?;
    let [mut bits, finest] = COST_BITS;
    loop {
        a.team(cpu).run_chunks(&mut costs, |first, costs| {
            let entries = costs.iter_mut().zip(&a.values[first..]);
            entries.for_each(|(cost, &it)| *cost = cost_of(it, bits));
        });
        let mut assignment = Assignment::new(cpu.memory, a.pattern, &costs)?;
        assignment.complete()?;
        if bits == finest || !assignment.has_drifted() {
            return assignment.into_matching();
        }
        bits = finest;
    }
}

/// E and F, with one entry in each row and column, such that `E·A·F` has the matched entries on its
/// diagonal. They are about one, and no other is far above that.
pub(crate) fn equilibrate<T: Scalar>(cpu: &Cpu, a: &Csr<T>) -> Result<[Csr<T>; 2]> {
    let narrowed = Narrowed::new(cpu.memory, a.stored().pattern)?;
    let rows = Rows { pattern: narrowed.of(a.stored().pattern), values: a.values() };
    let Matching { column_of_row, scales: planned } = largest_product(cpu, rows)?;
    let mut scales = Scales::ones(cpu.memory, rows.len(), Pivoting::General)?;
    scales.balance(cpu, rows, Pivoting::General, Some(&planned.0[1]));
    if !are_in_range::<T>(scales.sides(), 1.0) {
        scales.balance(cpu, rows, Pivoting::General, None);
    }
    let [of_rows, of_columns] = scales.0.map(|it| it.into_iter().map(real::<T>).enumerate());
    let equations = of_rows.map(|(row, scale)| (column_of_row[row] as usize, row, scale));
    let unknowns = of_columns.map(|(column, scale)| (column, column, scale));
    Ok([Csr::from_triplets(a.shape(), equations)?, Csr::from_triplets(a.shape(), unknowns)?])
}

/// Invariant: no cost is below the prices of its row and column together, and a matched one equals them.
struct Assignment<'a> {
    memory: Memory,
    pattern: Columns<'a>,
    /// Infinite for a stored zero.
    costs: &'a [f32],
    row_prices: Vec<f64>,
    column_prices: Vec<f64>,
    column_of_row: Vec<u32>,
    row_of_column: Vec<u32>,
}

/// The state of Dijkstra's search from an unmatched row.
struct Search {
    distances: Vec<f64>,
    reached_from: Vec<u32>,
    reached: Vec<u32>,
    /// Columns at the distance that the search has come to, which need no place in the queue.
    level: VecDeque<u32>,
    /// Distances are not negative, so their bits are in their order.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
}

impl<'a> Assignment<'a> {
    fn new(memory: Memory, pattern: Columns<'a>, costs: &'a [f32]) -> Result<Self> {
        let n = pattern.len();
        let least_in = |row| {
            -costs[pattern.range(row)]
                .iter()
                .fold(f64::NEG_INFINITY, |most, &it| larger(most, -f64::from(it)))
        };
        let row_prices = memory.collect((0..n).map(least_in))?;
        let mut column_prices = memory.collect(std::iter::repeat_n(f64::INFINITY, n))?;
        for (row, price) in row_prices.iter().enumerate() {
            for (&column, &cost) in pattern[row].iter().zip(&costs[pattern.range(row)]) {
                let least = &mut column_prices[column as usize];
                *least = least.min(f64::from(cost) - price);
            }
        }
        let unmatched = || memory.collect(std::iter::repeat_n(NONE, n));
        let (column_of_row, row_of_column) = (unmatched()?, unmatched()?);
        Ok(Self { memory, pattern, costs, row_prices, column_prices, column_of_row, row_of_column })
    }

    /// What an entry costs beyond its prices. It is infinite or NaN for a zero.
    fn slack(&self, row: usize, at: usize) -> f64 {
        f64::from(self.costs[at])
            - self.row_prices[row]
            - self.column_prices[self.pattern.items[at] as usize]
    }

    fn complete(&mut self) -> Result<()> {
        let (memory, n) = (self.memory, self.pattern.len());
        // The diagonal goes first, which keeps a symmetric pattern so wherever that costs nothing.
        for row in 0..n {
            if self.pattern[row]
                .binary_search(&(row as u32))
                .is_ok_and(|at| self.slack(row, self.pattern.range(row).start + at) <= 0.0)
            {
                (self.column_of_row[row], self.row_of_column[row]) = (row as u32, row as u32);
            }
        }
        // Searches are far shorter once every row that can has taken a column at no cost.
        for row in 0..n {
            let is_free = |at: &usize| self.row_of_column[self.pattern.items[*at] as usize] == NONE;
            if self.column_of_row[row] == NONE
                && let Some(at) =
                    self.pattern.range(row).filter(is_free).find(|&at| self.slack(row, at) <= 0.0)
            {
                let column = self.pattern.items[at];
                (self.column_of_row[row], self.row_of_column[column as usize]) =
                    (column, row as u32);
            }
        }
        let mut search = Search {
            distances: memory.collect(std::iter::repeat_n(f64::INFINITY, n))?,
            reached_from: memory.zeros(n)?,
            reached: memory.with_capacity(n)?,
            level: memory.with_capacity(n)?.into(),
            queue: BinaryHeap::new(),
        };
        for row in 0..n {
            if self.column_of_row[row] == NONE {
                self.augment(row, &mut search)?;
            }
        }
        Ok(())
    }

    /// Whether the rounding of the costs may have added up along a chain of rows. No column's price starts below zero.
    fn has_drifted(&self) -> bool {
        let excess =
            self.column_prices.iter().fold(0.0, |most, &it| larger(most, -it)) - MOST_DRIFT;
        let spread = |row| {
            let costs = self.costs[self.pattern.range(row)].iter().filter(|it| it.is_finite());
            let [least, most] = costs
                .fold([f32::MAX, f32::MIN], |[least, most], &it| [least.min(it), most.max(it)]);
            f64::from(most - least)
        };
        excess > 0.0 && (0..self.pattern.len()).all(|row| spread(row) < excess)
    }

    fn into_matching(self) -> Result<Matching> {
        let prices = [&self.row_prices, &self.column_prices];
        let is_in_range = prices.iter().copied().flatten().all(|it| it.abs() <= WIDEST_EXPONENT);
        let scales = |side: usize| {
            self.memory.collect(
                prices[side].iter().map(|&it| if is_in_range { power_of_two(it) } else { 1.0 }),
            )
        };
        Ok(Matching { scales: Scales([scales(0)?, scales(1)?]), column_of_row: self.column_of_row })
    }

    /// Matches one more row, along the path of least slack to a free column.
    fn augment(&mut self, start: usize, search: &mut Search) -> Result<()> {
        let Search { distances, reached_from, reached, level, queue } = search;
        let (mut free, mut shortest) = (NONE, f64::INFINITY);
        let mut next = Some((start, 0.0));
        while let Some((row, so_far)) = next.take() {
            let entries = self.pattern.range(row);
            if queue.try_reserve(entries.len()).is_err() {
                return Err(refused(size_of::<(u64, u32)>() * (queue.len() + entries.len())));
            }
            let offset = so_far - self.row_prices[row];
            for (&column, &cost) in self.pattern[row].iter().zip(&self.costs[entries]) {
                let column = column as usize;
                let distance = offset + f64::from(cost) - self.column_prices[column];
                if (distance < distances[column]) & (distance < shortest) {
                    if distances[column].is_infinite() {
                        reached.push(column as u32);
                    }
                    (distances[column], reached_from[column]) = (distance, row as u32);
                    match self.row_of_column[column] {
                        NONE => (free, shortest) = (column as u32, distance),
                        _ if distance == so_far => level.push_back(column as u32),
                        _ => queue.push(Reverse((distance.to_bits(), column as u32))),
                    }
                }
            }
            if so_far < shortest {
                next = level
                    .pop_front()
                    .map(|column| (self.row_of_column[column as usize] as usize, so_far));
            }
            while next.is_none()
                && let Some(Reverse((bits, column))) = queue.pop()
                && f64::from_bits(bits) < shortest
            {
                let distance = distances[column as usize];
                next = (distance.to_bits() == bits)
                    .then(|| (self.row_of_column[column as usize] as usize, distance));
            }
        }
        if free == NONE {
            return Err(Pivot::new(start, PivotKind::Structural).met_in(Division::Sparse));
        }

        queue.clear();
        level.clear();
        self.row_prices[start] += shortest;
        for column in reached.drain(..).map(|it| it as usize) {
            let gain = shortest - std::mem::replace(&mut distances[column], f64::INFINITY);
            if gain > 0.0 {
                self.column_prices[column] -= gain;
                self.row_prices[self.row_of_column[column] as usize] += gain;
            }
        }
        while free != NONE {
            let row = reached_from[free as usize];
            self.row_of_column[free as usize] = row;
            free = std::mem::replace(&mut self.column_of_row[row as usize], free);
        }
        Ok(())
    }
}

/// Each row's column, and the reverse.
pub(super) struct Matched {
    pub column_of_row: Vec<u32>,
    pub row_of_column: Vec<u32>,
}

impl Matched {
    pub fn new(memory: Memory, column_of_row: Vec<u32>) -> Result<Self> {
        Ok(Self { row_of_column: positions_in(memory, &column_of_row)?, column_of_row })
    }
}
