//! The coarse matrix `Pᴴ·A·P`, and how much of it is rounding.

use super::super::host::{entries, for_each_row};
use super::super::smoother::{RowWeights, checked_diagonal};
use crate::api::{Backend, Structure};
use crate::base::{Result, Scalar, Side, epsilon, magnitude};
use crate::device::Cpu;
use crate::matrix::Csr;
use crate::ops::rearrange::MaterializeInfo;
use crate::ops::spgemm::SpgemmInfo;

/// A level's matrix on the host.
pub(crate) struct Grid<T: Scalar> {
    /// With its [`RowWeights`].
    pub a: Csr<T>,
    /// What its rows were divided by.
    pub divisors: Vec<T>,
    /// What each diagonal entry would be if none of its terms had cancelled. Where a singular matrix has
    /// shrunk to its null space, only rounding is left of that, and must not be divided by.
    pub gross: Vec<f64>,
    /// Whether it is the matrix that was given.
    pub is_finest: bool,
}

/// The share of a gross size that may be rounding.
pub(super) fn noise<T: Scalar>() -> f64 {
    4.0 * epsilon::<T>()
}

impl<T: Scalar> Grid<T> {
    /// Also returns the weights of its rows.
    pub fn finest(cpu: &Cpu, a: Csr<T>) -> Result<(Self, Vec<T>)> {
        let gross = checked_diagonal(cpu, &a)?;
        Self::new(cpu, a, gross).map(|(grid, weights)| (Self { is_finest: true, ..grid }, weights))
    }

    pub fn new(cpu: &Cpu, mut a: Csr<T>, gross: Vec<f64>) -> Result<(Self, Vec<T>)> {
        let RowWeights { weights, reciprocals } =
            RowWeights::apply(cpu, &mut a, |row| noise::<T>() * gross[row])?;
        Ok((Self { a, divisors: reciprocals, gross, is_finest: false }, weights))
    }
}

pub(super) struct Galerkin<T: Scalar> {
    pub interpolation: Csr<T>,
    /// Of Pᴴ, A·P and the whole, once they have been needed twice.
    analyses: Option<(MaterializeInfo, [SpgemmInfo; 2])>,
}

impl<T: Scalar> Galerkin<T> {
    pub fn new(interpolation: Csr<T>) -> Self {
        Self { interpolation, analyses: None }
    }

    /// The next level, and the restriction to it.
    pub fn coarsen(&self, cpu: &Cpu, fine: &Grid<T>) -> Result<(Grid<T>, Csr<T>)> {
        let p = &self.interpolation;
        self.with_products(cpu, fine, cpu.materialize(p.adjoint())?, |restriction| {
            cpu.spgemm(T::one(), restriction, &cpu.spgemm(T::one(), &fine.a, p)?)
        })
    }

    /// The same for new values, on the patterns that there are.
    pub fn coarsen_again(&mut self, cpu: &Cpu, fine: &Grid<T>) -> Result<(Grid<T>, Csr<T>)> {
        let p = &self.interpolation;
        if self.analyses.is_none() {
            let (turning, right) =
                (cpu.analyze_materialize(p.adjoint())?, cpu.analyze_spgemm(&fine.a, p)?);
            let left = cpu.analyze_spgemm(&turning.zeros::<T>(cpu)?, &right.zeros::<T>(cpu)?)?;
            self.analyses = Some((turning, [right, left]));
        }
        let (turning, [right, left]) = self.analyses.as_ref().expect("they were just made");
        let mut adjoint = turning.zeros(cpu)?;
        cpu.materialize_into(turning, p.adjoint(), &mut adjoint)?;
        self.with_products(cpu, fine, adjoint, |restriction| {
            let (mut half, mut whole) = (right.zeros(cpu)?, left.zeros(cpu)?);
            cpu.spgemm_into(right, T::one(), &fine.a, p, &mut half)?;
            cpu.spgemm_into(left, T::one(), restriction, &half, &mut whole).map(|()| whole)
        })
    }

    /// `restriction` starts as Pᴴ.
    fn with_products(
        &self,
        cpu: &Cpu,
        fine: &Grid<T>,
        mut restriction: Csr<T>,
        multiply: impl FnOnce(&Csr<T>) -> Result<Csr<T>>,
    ) -> Result<(Grid<T>, Csr<T>)> {
        let p = &self.interpolation;
        let shares = for_each_row(cpu, p, |row| {
            fine.gross[row] * entries(p, row).map(|(_, weight)| magnitude(weight)).sum::<f64>()
        })?;
        let gross = for_each_row(cpu, &restriction, |row| {
            entries(&restriction, row).map(|(fine, weight)| magnitude(weight) * shares[fine]).sum()
        })?;
        drop(shares);
        cpu.scale_by_diagonal(Side::Right, &fine.divisors, &mut restriction)?;
        let (coarse, weights) = Grid::new(cpu, multiply(&restriction)?, gross)?;
        cpu.scale_by_diagonal(Side::Left, &weights, &mut restriction)?;
        Ok((coarse, restriction))
    }
}
