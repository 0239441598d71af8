//! Multigrid's set-up on the CPU.

mod aggregation;
pub(crate) mod classical;
mod weights;

use super::contract::{CoarsenBackend, CoarsenKernels, RowWeights};
use crate::base::{Result, Scalar};
use crate::device::{Cpu, Span};
use crate::matrix::{Csr, Dense};
use crate::ops::common::precompiled;
use classical::Splitting;

impl CoarsenBackend for Cpu {
    fn coarsen_kernels<T: Scalar>(&self) -> &dyn CoarsenKernels<T, Self> {
        precompiled!(self, CoarsenKernels<T: Scalar>)
    }
}

impl<T: Scalar> CoarsenKernels<T, Cpu> for Cpu {
    fn diagonal_sizes(&self, a: &Csr<T>) -> Result<Option<Vec<f64>>> {
        weights::diagonal_sizes(self, a)
    }

    fn row_weights(
        &self,
        a: &Csr<T>,
        gross: Span<'_, f64, Cpu>,
        noise: f64,
    ) -> Result<RowWeights<T>> {
        weights::row_weights(self, a, gross.as_slice(), noise)
    }

    fn coarse_gross(&self, transfers: [&Csr<T>; 2], gross: Span<'_, f64, Cpu>) -> Result<Vec<f64>> {
        weights::coarse_gross(self, transfers, gross.as_slice())
    }

    fn classical(&self, a: &Csr<T>, is_finest: bool) -> Result<Csr<T>> {
        let splitting = Splitting::new(self, a, is_finest)?;
        splitting.interpolate(self, &splitting.nearest(self)?)
    }

    fn strongest_only(&self, p: &Csr<T>) -> Result<Csr<T>> {
        classical::strongest_only(self, p)
    }

    fn count_alike(&self, a: &Csr<T>, size: usize, nodes: &[usize]) -> Result<usize> {
        Ok(nodes.iter().filter(|&&node| aggregation::has_like_rows(a, size, node)).count())
    }

    fn tentative(&self, a: &Csr<T>, size: usize, vectors: Dense<T>) -> Result<(Csr<T>, Dense<T>)> {
        aggregation::tentative(self, a, size, vectors)
    }
}
