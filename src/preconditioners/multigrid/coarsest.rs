//! The exact solution on the last level, whose matrix may be singular. The host works it out.

use super::super::host::prepared;
use super::galerkin::{Grid, noise};
use crate::api::{Backend, Blas};
use crate::base::{Result, Scalar, real};
use crate::decompositions::Svd;
use crate::device::Array;
use crate::matrix::{Dense, Layout};
use crate::ops::common::cpu::growing::element;
use crate::ops::spmm::PreparedSpmm;

/// It takes a right-hand side with the grid's weights. Directions that are mere rounding get nothing.
pub(super) fn pseudoinverse<T: Scalar, B: Backend>(
    on: &B,
    grid: &Grid<T, B>,
) -> Result<PreparedSpmm<T, i32, B>> {
    let (gross, divisors) = (on.download(grid.gross.span())?, on.download(grid.divisors.span())?);
    let (cpu, a, shape, layout) =
        (on.host(), grid.a.download(on)?, grid.a.shape(), Layout::RowMajor);
    let unit = |at: usize| real::<T>(if gross[at] > 0.0 { gross[at].sqrt().recip() } else { 0.0 });
    let of_equation = |at: usize| unit(at) * divisors[at];
    let balanced = Dense::from_fn(shape, layout, |row, column| {
        of_equation(row) * element(&a, row, column) * unit(column)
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
    prepared(on, &inverse.view().to_csr()?)
}
