//! Distributed dense matrices.

use std::fmt;

use super::{Cluster, Partition};
use crate::api::Backend;
use crate::base::{Result, Scalar};
use crate::device::{Cpu, Span};
use crate::matrix::{self, DenseMut, DenseRef, Layout};

/// A dense matrix of which each rank holds a run of rows, row-major.
pub struct Dense<T: Scalar, B: Backend = Cpu> {
    pub(super) rows: Partition,
    pub(super) local: matrix::Dense<T, B>,
}

impl<T: Scalar, B: Backend> Dense<T, B> {
    /// A matrix of zeros.
    ///
    /// # Errors
    /// If the ranks' arguments differ, or memory runs out.
    pub fn zeros(cluster: &Cluster<B>, rows: &Partition, cols: usize) -> Result<Self> {
        Self::made_by(cluster, rows, cols, |shape| {
            matrix::Dense::zeros(&cluster.on, shape, Layout::RowMajor)
        })
    }

    /// A matrix with `element(row, column)` at each global position. A rank asks only for its own.
    ///
    /// # Errors
    /// As for [`zeros`](Self::zeros).
    pub fn from_fn(
        cluster: &Cluster<B>,
        rows: &Partition,
        cols: usize,
        mut element: impl FnMut(usize, usize) -> T,
    ) -> Result<Self> {
        let first = rows.range(cluster.rank()).start;
        Self::made_by(cluster, rows, cols, |shape| {
            let zeros = || matrix::Dense::zeros(&Cpu::new(), shape, Layout::RowMajor);
            let mut host = cluster.install(zeros)?;
            host.fill(|row, column| element(first + row, column));
            host.upload(&cluster.on)
        })
    }

    /// Stacks the `rows` of all ranks.
    ///
    /// # Errors
    /// If their numbers of columns differ, or memory runs out.
    pub fn from_rows<'a>(cluster: &Cluster<B>, rows: impl Into<DenseRef<'a, T>>) -> Result<Self> {
        let rows = rows.into();
        Self::made_by(cluster, &Partition::new(cluster, rows.shape().0)?, rows.shape().1, |_| {
            cluster.install(|| rows.to_dense(Layout::RowMajor))?.upload(&cluster.on)
        })
    }

    fn made_by(
        cluster: &Cluster<B>,
        rows: &Partition,
        cols: usize,
        make: impl FnOnce((usize, usize)) -> Result<matrix::Dense<T, B>>,
    ) -> Result<Self> {
        rows.check_shared(&cluster.ranks, "rows", rows.total())?;
        cluster.ranks.check_same("number of columns", &[cols])?;
        let local = cluster.agree(make((rows.range(cluster.rank()).len(), cols)))?;
        Ok(Self { rows: rows.clone(), local })
    }

    /// The numbers of rows and columns of the whole matrix.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows.total(), self.local.shape().1)
    }

    /// Which rank holds which rows.
    pub fn row_partition(&self) -> &Partition {
        &self.rows
    }

    /// This rank's rows.
    pub fn local(&self) -> &matrix::Dense<T, B> {
        &self.local
    }

    /// This rank's rows, to be changed in place.
    pub fn local_mut(&mut self) -> DenseMut<'_, T, B> {
        self.local.view_mut()
    }

    pub(super) fn elements(&self) -> Span<'_, T, B> {
        self.local.view().span.take(self.local.frame.extent() as usize)
    }
}

impl<T: Scalar, B: Backend> fmt::Debug for Dense<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dense").field("shape", &self.shape()).finish_non_exhaustive()
    }
}
