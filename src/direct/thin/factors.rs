//! The numbers of thin factors, row by row, and substitution with them.

use std::sync::Arc;

use super::super::Options;
use super::super::rows::{Rows, larger, scaled};
use super::super::scaling::are_in_range;
use super::steps::Steps;
use crate::base::{Error, Result, Scalar, magnitude};
use crate::device::{Cpu, Storage};
use crate::host::lists::Lists;
use crate::ops::frontal::contract::Pivoting;
use crate::ops::frontal::contract::has_inverse;
use crate::ops::frontal::progress::Progress;
use crate::ops::frontal::source::{Sequence, Source};

pub(in super::super) struct Factors<T> {
    steps: Arc<Steps>,
    /// L has a unit diagonal. U has the pivots, of which the reciprocals are kept.
    lower: Vec<T>,
    upper: Vec<T>,
    inverses: Vec<T>,
}

/// A planned pivot is kept down to this share of the threshold, or nearly any new values would be refused.
const LENIENCE: f64 = 0.1;

/// A substitution works in A's own scale, which must leave the rest of the exponents to the unknowns.
const SHARE_OF_EXPONENTS: f64 = 0.7;

fn entries<'a, T: Copy>(
    pattern: &'a Lists<u32>,
    values: &'a [T],
    row: usize,
) -> impl Iterator<Item = (usize, T)> {
    pattern[row]
        .iter()
        .zip(&values[pattern.range(row)])
        .map(|(&column, &value)| (column as usize, value))
}

impl<T: Scalar> Factors<T> {
    pub fn new(steps: Arc<Steps>) -> Self {
        Self { steps, lower: Vec::new(), upper: Vec::new(), inverses: Vec::new() }
    }

    pub fn sequence(&self) -> &Sequence {
        &self.steps.sequence
    }

    pub fn inverses(&self) -> &[T] {
        &self.inverses
    }

    /// Returns the elements of the factors. A planned pivot that is too small counts as zero.
    pub fn eliminate(&mut self, cpu: &Cpu, a: Source<'_, T>, options: &Options) -> Result<usize> {
        if !are_in_range::<T>(a.scales, SHARE_OF_EXPONENTS) {
            return Err(Error::Inaccurate { backward_error: 1.0, row: None });
        }
        let (Self { steps, lower, upper, inverses }, threshold) =
            (self, LENIENCE * options.threshold);
        let Sequence { rows, places } = &steps.sequence;
        cpu.memory.ensure_len(lower, steps.lower.items.len())?;
        cpu.memory.ensure_len(upper, steps.upper.items.len())?;
        cpu.memory.ensure_len(inverses, rows.len())?;
        let progress = Progress::new(steps.multiplications(), options.watcher.as_deref());
        let (mut scratch, mut tally) = (cpu.scratch::<T>(rows.len())?, progress.tally());
        let line = scratch.as_mut_slice();
        line.fill(T::zero());
        let take = |element: &mut T| std::mem::replace(element, T::zero());
        for step in 0..rows.len() {
            let (row, mut work) = (rows[step] as usize, 0);
            a.prefetch(rows[step..].iter());
            // Entries left of the block land where nothing is read any more.
            a.row(row).for_each(|(column, value)| line[places[column] as usize] = value);
            for (&earlier, factor) in
                steps.lower[step].iter().zip(&mut lower[steps.lower.range(step)])
            {
                let earlier = earlier as usize;
                *factor = take(&mut line[earlier]) * inverses[earlier];
                entries(&steps.upper, upper, earlier)
                    .for_each(|(column, it)| line[column] -= *factor * it);
                work += 1 + steps.upper[earlier].len();
            }
            let (pivot, mut peak) = (take(&mut line[step]), 0.0);
            for (&column, value) in
                steps.upper[step].iter().zip(&mut upper[steps.upper.range(step)])
            {
                *value = take(&mut line[column as usize]);
                peak = larger(peak, magnitude(*value));
            }
            if !has_inverse(pivot) || magnitude(pivot) < threshold * peak {
                return Err(Pivoting::General.failure(row as u32));
            }
            inverses[step] = T::one().over(pivot);
            tally.add(work as u64)?;
        }
        tally.report().map(|()| steps.factor_len())
    }

    /// B and X are in the order of the steps, row by row. B is used up.
    pub fn substitute(
        &self,
        a: Source<'_, T>,
        transposed: bool,
        columns: usize,
        [b, x]: [&mut [T]; 2],
    ) {
        x.fill(T::zero());
        match (transposed, columns) {
            // The constant makes a version for one column.
            (false, 1) => self.solve(a, Block(b, 1), Block(x, 1)),
            (false, _) => self.solve(a, Block(b, columns), Block(x, columns)),
            (true, 1) => self.solve_transposed(a, Block(b, 1), Block(x, 1)),
            (true, _) => self.solve_transposed(a, Block(b, columns), Block(x, columns)),
        }
        x.copy_from_slice(b);
    }

    /// The `known` unknowns are in A's own order and scale, and the others are zero there. So A's rows serve whole.
    #[inline(always)]
    fn solve(&self, a: Source<'_, T>, mut x: Block<'_, T>, mut known: Block<'_, T>) {
        let (steps, unscaled) = (&*self.steps, Rows { pattern: a.pattern, values: a.values });
        for block in steps.blocks() {
            for step in block.clone() {
                let row = steps.sequence.rows[step] as usize;
                a.prefetch(steps.sequence.rows[step..].iter());
                for (column, element) in x.row(step).iter_mut().enumerate() {
                    let mut sum = T::zero();
                    for (other, it) in unscaled.row(row) {
                        sum += it * known.0[other * known.1 + column];
                    }
                    *element -= scaled(sum, a.scales[0][row]);
                }
                x.gather(step, entries(&steps.lower, &self.lower, step));
            }
            for step in block.rev() {
                x.gather(step, entries(&steps.upper, &self.upper, step));
                x.scale(step, self.inverses[step]);
                let own = steps.columns[step] as usize;
                for (to, &element) in known.row(own).iter_mut().zip(&*x.row(step)) {
                    *to = scaled(element, a.scales[1][own]);
                }
            }
        }
    }

    /// What the known unknowns have `added` to each equation is in A's own order and scale.
    #[inline(always)]
    fn solve_transposed(&self, a: Source<'_, T>, mut x: Block<'_, T>, mut added: Block<'_, T>) {
        let (steps, unscaled) = (&*self.steps, Rows { pattern: a.pattern, values: a.values });
        for block in steps.blocks().rev() {
            for step in block.clone() {
                let own = steps.columns[step] as usize;
                for (element, &sum) in x.row(step).iter_mut().zip(&*added.row(own)) {
                    *element -= scaled(sum, a.scales[1][own]);
                }
                x.scale(step, self.inverses[step]);
                entries(&steps.upper, &self.upper, step)
                    .for_each(|(later, it)| x.subtract(later, it, step));
            }
            for step in block.clone().rev() {
                entries(&steps.lower, &self.lower, step)
                    .for_each(|(earlier, it)| x.subtract(earlier, it, step));
                let row = steps.sequence.rows[step] as usize;
                a.prefetch(steps.sequence.rows[..step].iter().rev());
                for (column, &element) in x.row(step).iter().enumerate() {
                    let unknown: T = scaled(element, a.scales[0][row]);
                    unscaled
                        .row(row)
                        .for_each(|(other, it)| added.0[other * added.1 + column] += it * unknown);
                }
            }
        }
    }
}

/// Vectors row by row, and their number.
struct Block<'a, T>(&'a mut [T], usize);

impl<T: Scalar> Block<'_, T> {
    #[inline(always)]
    fn row(&mut self, row: usize) -> &mut [T] {
        &mut self.0[row * self.1..][..self.1]
    }

    #[inline(always)]
    fn subtract(&mut self, from: usize, factor: T, row: usize) {
        for column in 0..self.1 {
            let product = factor * self.0[row * self.1 + column];
            self.0[from * self.1 + column] -= product;
        }
    }

    /// Subtracts multiples of other rows from one.
    #[inline(always)]
    fn gather(&mut self, to: usize, terms: impl Iterator<Item = (usize, T)>) {
        if self.1 == 1 {
            self.0[to] = terms.fold(self.0[to], |sum, (row, factor)| sum - factor * self.0[row]);
        } else {
            terms.for_each(|(row, factor)| self.subtract(to, factor, row));
        }
    }

    #[inline(always)]
    fn scale(&mut self, row: usize, factor: T) {
        self.row(row).iter_mut().for_each(|it| *it *= factor);
    }
}
