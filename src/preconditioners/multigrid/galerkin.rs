//! The coarse matrix `Pᴴ·A·P`, and how much of it is rounding.

use super::super::smoother::{checked_diagonal, column, weight_rows};
use crate::api::{Backend, Structure};
use crate::base::{Result, Scalar, Side, epsilon};
use crate::device::{Array, Cpu};
use crate::ops::coarsen::contract::{Matrix, RowWeights};
use crate::ops::rearrange::MaterializeInfo;
use crate::ops::spgemm::SpgemmInfo;

/// A level's matrix.
pub(crate) struct Grid<T: Scalar, B: Backend = Cpu> {
    /// With its [`RowWeights`].
    pub a: Matrix<T, B>,
    /// What its rows were divided by.
    pub divisors: B::Buffer<T>,
    /// What each diagonal entry would be if none of its terms had cancelled. Where a singular matrix has
    /// shrunk to its null space, only rounding is left of that, and must not be divided by.
    pub gross: B::Buffer<f64>,
    /// Whether it is the matrix that was given.
    pub is_finest: bool,
}

/// The share of a gross size that may be rounding.
pub(super) fn noise<T: Scalar>() -> f64 {
    4.0 * epsilon::<T>()
}

impl<T: Scalar, B: Backend> Grid<T, B> {
    /// Also returns the weights of its rows.
    pub fn finest(on: &B, a: Matrix<T, B>) -> Result<(Self, B::Buffer<T>)> {
        let gross = checked_diagonal(on, "multigrid", &a)?;
        Self::new(on, a, gross).map(|(grid, weights)| (Self { is_finest: true, ..grid }, weights))
    }

    pub fn new(on: &B, mut a: Matrix<T, B>, gross: B::Buffer<f64>) -> Result<(Self, B::Buffer<T>)> {
        let RowWeights { weights, reciprocals } = weight_rows(on, &mut a, &gross, noise::<T>())?;
        Ok((Self { a, divisors: reciprocals, gross, is_finest: false }, weights))
    }
}

type Analyses<B> = (MaterializeInfo<i32, B>, [SpgemmInfo<i32, B>; 2]);

pub(super) struct Galerkin<T: Scalar, B: Backend> {
    pub interpolation: Matrix<T, B>,
    /// Of Pᴴ, A·P and the whole, once they have been needed twice.
    analyses: Option<Analyses<B>>,
}

impl<T: Scalar, B: Backend> Galerkin<T, B> {
    pub fn new(interpolation: Matrix<T, B>) -> Self {
        Self { interpolation, analyses: None }
    }

    /// The next level, and the restriction to it.
    pub fn coarsen(&self, on: &B, fine: &Grid<T, B>) -> Result<(Grid<T, B>, Matrix<T, B>)> {
        let p = &self.interpolation;
        self.with_products(on, fine, on.materialize(p.adjoint())?, |restriction| {
            on.spgemm(T::one(), restriction, &on.spgemm(T::one(), &fine.a, p)?)
        })
    }

    /// The same for new values, on the patterns that there are.
    pub fn coarsen_again(
        &mut self,
        on: &B,
        fine: &Grid<T, B>,
    ) -> Result<(Grid<T, B>, Matrix<T, B>)> {
        let p = &self.interpolation;
        if self.analyses.is_none() {
            let (turning, right) =
                (on.analyze_materialize(p.adjoint())?, on.analyze_spgemm(&fine.a, p)?);
            let left = on.analyze_spgemm(&turning.zeros::<T>(on)?, &right.zeros::<T>(on)?)?;
            self.analyses = Some((turning, [right, left]));
        }
        let (turning, [right, left]) = self.analyses.as_ref().expect("they were just made");
        let mut adjoint = turning.zeros(on)?;
        on.materialize_into(turning, p.adjoint(), &mut adjoint)?;
        self.with_products(on, fine, adjoint, |restriction| {
            let (mut half, mut whole) = (right.zeros(on)?, left.zeros(on)?);
            on.spgemm_into(right, T::one(), &fine.a, p, &mut half)?;
            on.spgemm_into(left, T::one(), restriction, &half, &mut whole).map(|()| whole)
        })
    }

    /// `restriction` starts as Pᴴ.
    fn with_products(
        &self,
        on: &B,
        fine: &Grid<T, B>,
        mut restriction: Matrix<T, B>,
        multiply: impl FnOnce(&Matrix<T, B>) -> Result<Matrix<T, B>>,
    ) -> Result<(Grid<T, B>, Matrix<T, B>)> {
        let transfers = [&self.interpolation, &restriction];
        let gross = on.coarsen_kernels().coarse_gross(transfers, fine.gross.span())?;
        on.scale_by_diagonal(Side::Right, column(&fine.divisors), &mut restriction)?;
        let (coarse, weights) = Grid::new(on, multiply(&restriction)?, gross)?;
        on.scale_by_diagonal(Side::Left, column(&weights), &mut restriction)?;
        Ok((coarse, restriction))
    }
}
