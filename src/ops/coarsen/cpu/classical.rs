//! Classical coarsening: an independent set of coarse unknowns, and the extended+e interpolation of Li,
//! Sjögreen and Yang (2021). The matrices here have scaled rows, and so a positive diagonal.

use super::super::rules::{LEAST_WEIGHT, MOST_TIES, MOST_WEIGHTS, STRENGTH, TIE};
use super::weights::is_settled;
use crate::base::{Result, Scalar, magnitude, real};
use crate::device::Cpu;
use crate::matrix::Csr;
use crate::ops::common::cpu::growing::{element, entries, for_each_row, from_rows};

/// The entries of an average row, and of the longest, up to which the finest level is a thin mesh. Plain
/// coarsening would keep half of that, so coarse unknowns are set three steps apart.
const THIN_MESH: [f64; 2] = [7.5, 32.0];

/// An unknown's role is its number on the coarse level, or one of these. Only a thin mesh has unknowns
/// that count as near a coarse one.
const NEAR: u32 = u32::MAX - 3;
const OPEN: u32 = u32::MAX - 2;
const FINE: u32 = u32::MAX - 1;
const SETTLED: u32 = u32::MAX;

/// Which unknowns are coarse. A may have columns beyond its rows. Those are another process's unknowns,
/// and count as fine.
pub(crate) struct Splitting<'a, T: Scalar> {
    a: &'a Csr<T>,
    coarse_rows: usize,
    roles: Vec<u32>,
    /// The least pull that is strong in each row.
    limits: Vec<f64>,
}

#[inline(always)]
fn pull<T: Scalar>(coupling: T) -> f64 {
    -coupling.to_complex64().re
}

pub(super) fn strongest_only<T: Scalar>(cpu: &Cpu, p: &Csr<T>) -> Result<Csr<T>> {
    from_rows(cpu, p.shape(), [1, MOST_WEIGHTS], |row, weights| {
        let strongest =
            entries(p, row).max_by(|one, other| magnitude(one.1).total_cmp(&magnitude(other.1)));
        weights.entries.extend(strongest.map(|(column, _)| (column as u32, T::one())));
    })
}

impl<'a, T: Scalar> Splitting<'a, T> {
    pub fn new(cpu: &Cpu, a: &'a Csr<T>, is_finest: bool) -> Result<Self> {
        let (rows, cols) = a.shape();
        let mut roles =
            for_each_row(cpu, a, |row| if is_settled(a, row) { SETTLED } else { OPEN })?;
        cpu.memory.make_room(&mut roles, cols - rows)?;
        roles.resize(cols, FINE);
        let limits = for_each_row(cpu, a, |row| {
            let open = entries(a, row).filter(|&(column, _)| roles[column] != SETTLED);
            let strongest = open
                .fold(0.0, |most, (_, value)| if pull(value) > most { pull(value) } else { most });
            if roles[row] == OPEN && strongest > 0.0 { STRENGTH * strongest } else { f64::INFINITY }
        })?;
        let lengths = [a.nnz() as f64 / rows as f64, a.stored().pattern.longest_row as f64];
        let mut made = Self { a, coarse_rows: 0, roles, limits };
        made.coarse_rows = made
            .choose_coarse(is_finest && lengths[0] <= THIN_MESH[0] && lengths[1] <= THIN_MESH[1]);
        Ok(made)
    }

    /// The unknowns that a row depends on strongly, with their couplings.
    #[inline(always)]
    fn strong(&self, row: usize) -> impl Iterator<Item = (usize, T)> + Clone {
        let limit = self.limits[row];
        entries(self.a, row)
            .filter(move |&(column, value)| pull(value) >= limit && self.roles[column] != SETTLED)
    }

    #[inline(always)]
    fn depends(&self, row: usize, on: usize) -> bool {
        self.limits.get(row).is_some_and(|&limit| pull(element(self.a, row, on)) >= limit)
    }

    /// Goes through the rows in order, which gives a regular grid a regular coarse one. Returns the
    /// number of coarse unknowns.
    fn choose_coarse(&mut self, is_thin: bool) -> usize {
        let mut count = 0;
        for row in 0..self.limits.len() {
            if self.roles[row] != OPEN {
                continue;
            }
            let is_served = self.strong(row).any(|(column, _)| self.roles[column] < OPEN);
            let chosen = (!is_served && self.limits[row].is_finite()).then(|| self.leader(row));
            self.roles[row] = FINE;
            if let Some(chosen) = chosen {
                self.roles[chosen] = count;
                count += 1;
                for (other, _) in entries(self.a, chosen).take_while(|_| is_thin) {
                    if matches!(self.roles[other], OPEN | FINE) && self.depends(other, chosen) {
                        self.roles[other] = NEAR;
                    }
                }
            }
        }
        count as usize
    }

    /// The row itself, unless it hangs on a hub, or only on unknowns that do not depend on it.
    fn leader(&self, row: usize) -> usize {
        let length = |row: usize| self.a.row(row).map_or(0, |(columns, _)| columns.len());
        let is_mutual = |other: usize| self.depends(other, row);
        let mut others = self.strong(row).map(|(column, _)| column);
        let longest =
            others.clone().filter(|&it| self.roles[it] == OPEN).max_by_key(|&it| length(it));
        longest.filter(|&it| length(it) > 3 * length(row) || !others.any(is_mutual)).unwrap_or(row)
    }

    /// How an unknown stands for its coarse neighbours. What is left of its weight is for one average
    /// fine neighbour, which is whoever asks.
    pub fn nearest(&self, cpu: &Cpu) -> Result<Csr<T>> {
        let (roles, shape) = (&self.roles, (self.a.shape().0, self.coarse_rows));
        from_rows(cpu, shape, [MOST_WEIGHTS, self.a.nnz() / (2 * shape.0 + 1)], |row, weights| {
            if roles[row] < NEAR {
                return weights.entries.push((roles[row], T::one()));
            }
            let (mut coarse, mut fine, mut count) = (T::zero(), T::zero(), 0.0);
            for (column, value) in self.strong(row) {
                if roles[column] < NEAR {
                    coarse += value;
                    weights.entries.push((roles[column], value));
                } else {
                    (fine, count) = (fine + value, count + 1.0);
                }
            }
            let share = T::one().over(coarse + fine * real(f64::max(count, 1.0).recip()));
            weights.entries.iter_mut().for_each(|entry| entry.1 *= share);
        })
    }

    /// `nearest` has a row for each column of A, and may go on to other processes' coarse unknowns.
    pub fn interpolate(&self, cpu: &Cpu, nearest: &Csr<T>) -> Result<Csr<T>> {
        let (a, roles, shape) = (self.a, &self.roles, (self.a.shape().0, nearest.shape().1));
        from_rows(cpu, shape, [MOST_WEIGHTS, a.nnz() / (shape.0 + 1)], |row, weights| {
            if roles[row] < NEAR {
                return weights.entries.push((roles[row], T::one()));
            }
            let mut pivot = T::zero();
            for (column, value) in entries(a, row).filter(|&(column, _)| roles[column] != SETTLED) {
                pivot += value;
                if pull(value) >= self.limits[row] {
                    entries(nearest, column)
                        .for_each(|(coarse, share)| _ = weights.add(coarse, value * share));
                }
            }
            truncate(&mut weights.entries, pivot);
        })
    }
}

/// Turns a row's couplings to coarse unknowns into a few weights with the same sum. All of its other
/// couplings go to the diagonal.
#[inline(always)]
fn truncate<T: Scalar>(couplings: &mut Vec<(u32, T)>, row_sum: T) {
    let total =
        |couplings: &[(u32, T)]| couplings.iter().fold(T::zero(), |sum, entry| sum + entry.1);
    let (all, size) = (total(couplings), |entry: &(u32, T)| pull(entry.1));
    let least = LEAST_WEIGHT * couplings.iter().map(size).fold(0.0, f64::max);
    couplings.retain(|entry| size(entry) > least);
    if couplings.len() > MOST_WEIGHTS {
        couplings.sort_unstable_by(|one, other| size(other).total_cmp(&size(one)));
        let tie = TIE * size(&couplings[MOST_WEIGHTS - 1]);
        let ties = couplings[MOST_WEIGHTS..].iter().take_while(|it| size(it) >= tie).count();
        couplings.truncate(MOST_WEIGHTS + ties.min(MOST_TIES));
    }
    // A negative row sum must not make the weights add up to more than one.
    let sum = if pull(row_sum) < 0.0 { all.over(all - row_sum) } else { T::one() };
    let factor = sum.over(total(couplings));
    couplings.iter_mut().for_each(|entry| entry.1 *= factor);
}
