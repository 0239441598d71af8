//! The exact solution on the last level, whose matrix may be singular.

use super::super::host::element;
use super::galerkin::{Grid, noise};
use crate::api::Blas;
use crate::base::{Result, Scalar, real};
use crate::decompositions::Svd;
use crate::device::Cpu;
use crate::matrix::{Csr, Dense, Layout};

/// It takes a right-hand side with the grid's weights. Directions that are mere rounding get nothing.
pub(super) fn pseudoinverse<T: Scalar>(cpu: &Cpu, grid: &Grid<T>) -> Result<Csr<T>> {
    let (shape, layout) = (grid.a.shape(), Layout::RowMajor);
    let unit = |at: usize| {
        real::<T>(if grid.gross[at] > 0.0 { grid.gross[at].sqrt().recip() } else { 0.0 })
    };
    let of_equation = |at: usize| unit(at) * grid.divisors[at];
    let balanced = Dense::from_fn(shape, layout, |row, column| {
        of_equation(row) * element(&grid.a, row, column) * unit(column)
    })?;

    let Svd { u, values, v, .. } = Svd::new(cpu, &balanced)?;
    let gain =
        |at: usize| real::<T>(if values[at] > noise::<T>() { values[at].recip() } else { 0.0 });
    let left = Dense::from_fn(shape, layout, |row, at| unit(row) * v[(row, at)] * gain(at))?;
    let right = Dense::from_fn(shape, layout, |at, column| {
        u[(column, at)].conjugate() * of_equation(column)
    })?;
    let mut inverse = balanced;
    cpu.gemm(T::one(), &left, &right, T::zero(), &mut inverse)?;
    inverse.view().to_csr()
}
