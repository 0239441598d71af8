//! Distributed sparse matrices.

use std::fmt;
use std::sync::Arc;

use super::blocks::{Blocks, OWN};
use super::{Cluster, Partition};
use crate::api::Backend;
use crate::base::{Error, Index, IndexBase, Result, Scalar, check_length};
use crate::device::{Array, Cpu};
use crate::host::limit::HOST;
use crate::matrix::{self, StoredMatrix};

/// A sparse matrix of which each rank holds a run of rows, with 32-bit local indices.
///
/// Its columns have a partition too: that of the rows of what it multiplies.
pub struct Csr<T: Scalar, B: Backend = Cpu> {
    pub(super) pattern: Arc<Pattern<B>>,
    pub(super) values: B::Buffer<T>,
}

/// Made by all ranks together, so whether two matrices share one is the same on each of them.
pub(super) struct Pattern<B: Backend> {
    pub rows: Partition,
    pub columns: Partition,
    /// On all ranks.
    nnz: usize,
    pub blocks: Blocks<B>,
}

/// A borrowed [`Csr`], perhaps transposed.
pub struct CsrRef<'a, T: Scalar, B: Backend = Cpu> {
    pub(super) matrix: &'a Csr<T, B>,
    pub(super) is_transposed: bool,
    pub(super) is_conjugated: bool,
}

impl<B: Backend> Pattern<B> {
    pub fn new(
        cluster: &Cluster<B>,
        [rows, columns]: [&Partition; 2],
        blocks: Blocks<B>,
    ) -> Arc<Self> {
        let (_, nnz) = cluster.ranks.scan(blocks.nnz());
        Arc::new(Self { rows: rows.clone(), columns: columns.clone(), nnz, blocks })
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows.total(), self.columns.total())
    }

    pub fn zeros<T: Scalar>(self: &Arc<Self>, cluster: &Cluster<B>) -> Result<Csr<T, B>> {
        self.rows.check_on(&cluster.ranks)?;
        let values = cluster.locally(|on| on.zeros(self.blocks.nnz()))?;
        Ok(Csr { pattern: Arc::clone(self), values })
    }

    /// Errors unless `other` has the same entries on the same ranks. Only if it is not this very
    /// pattern do the ranks need to talk.
    pub fn check(
        self: &Arc<Self>,
        cluster: &Cluster<B>,
        operand: &'static str,
        other: &Arc<Self>,
    ) -> Result<()> {
        self.rows.check_on(&cluster.ranks)?;
        if Arc::ptr_eq(self, other) {
            return Ok(());
        }
        let is_spread_alike = (&self.rows, &self.columns) == (&other.rows, &other.columns);
        let same =
            cluster.locally(|on| Ok(is_spread_alike && self.blocks.matches(on, &other.blocks)?))?;
        if cluster.ranks.any(!same) { Err(Error::AnalysisMismatch { operand }) } else { Ok(()) }
    }
}

/// The caller's partition of `cols` columns, or else the rows' if they are as many, or an even one.
pub(super) fn chosen_columns<B: Backend>(
    cluster: &Cluster<B>,
    (rows, cols): (&Partition, usize),
    chosen: Option<&Partition>,
) -> Result<Partition> {
    cluster
        .ranks
        .check_same("columns, and choice of their partition", &[cols, chosen.iter().count()])?;
    match chosen {
        Some(chosen) => {
            chosen.check_shared(&cluster.ranks, "columns", cols).map(|()| chosen.clone())
        }
        None if rows.total() == cols => Ok(rows.clone()),
        None => Partition::even(cluster, cols),
    }
}

impl<T: Scalar, B: Backend> Csr<T, B> {
    /// Stacks the `rows` of all ranks, which have the whole matrix's columns.
    ///
    /// Without a partition, the `columns` of a square matrix are spread as its rows, and those of
    /// others evenly.
    ///
    /// # Errors
    /// If the ranks' numbers of columns differ or do not fit `columns`, a view is transposed or has
    /// a descriptor, or memory runs out.
    pub fn from_rows<'a, I: Index>(
        cluster: &Cluster<B>,
        rows: impl Into<matrix::CsrRef<'a, T, I>>,
        columns: Option<&Partition>,
    ) -> Result<Self> {
        let StoredMatrix { pattern, values, .. } =
            cluster.agree(rows.into().operand.as_stored("a rank's rows"))?;
        let (height, cols) = (pattern.rows, pattern.cols);
        let partition = Partition::new(cluster, height)?;
        let columns = chosen_columns(cluster, (&partition, cols), columns)?;
        let row = |row| pattern.row(row).map(|entry| pattern.columns.get(entry));
        let split = Blocks::split(height, columns.range(cluster.rank()), row).and_then(|blocks| {
            Ok((
                blocks.arrange(values.as_slice().iter().copied()).map(|it| [it, Vec::new()])?,
                blocks,
            ))
        });
        Self::upload(cluster, [&partition, &columns], split)
    }

    /// From each rank's values, in two runs, and its blocks.
    pub(super) fn upload(
        cluster: &Cluster<B>,
        partitions: [&Partition; 2],
        host: Result<([Vec<T>; 2], Blocks<Cpu>)>,
    ) -> Result<Self> {
        let (blocks, values) = cluster.locally(|on| {
            let ([first, second], blocks) = host?;
            let mut values: B::Buffer<T> = on.zeros(blocks.nnz())?;
            on.write(&first, values.span_mut())?;
            on.write(&second, values.span_mut().skip(first.len()))?;
            drop((first, second));
            Ok((blocks.upload(on)?, values))
        })?;
        Ok(Self { pattern: Pattern::new(cluster, partitions, blocks), values })
    }

    pub(super) fn download(&self, cluster: &Cluster<B>) -> Result<(Blocks<Cpu>, Vec<T>)> {
        self.row_partition().check_on(&cluster.ranks)?;
        let Self { pattern, values } = self;
        cluster.locally(|on| Ok((pattern.blocks.download(on)?, on.download(values.span())?)))
    }

    /// A copy on the host of this rank's rows, with the whole matrix's columns.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn to_rows(&self, cluster: &Cluster<B>) -> Result<matrix::Csr<T, i64>> {
        let (blocks, stored) = self.download(cluster)?;
        cluster.locally(|_| {
            let mut offsets = HOST.with_capacity(blocks.rows() + 1)?;
            let mut columns = HOST.with_capacity(blocks.nnz())?;
            let mut values = HOST.with_capacity(blocks.nnz())?;
            offsets.push(0);
            for row in 0..blocks.rows() {
                for (column, position) in blocks.row(row) {
                    columns.push(column as i64);
                    values.push(stored[position]);
                }
                offsets.push(columns.len());
            }
            let shape = (blocks.rows(), self.shape().1);
            cluster.install(|| matrix::Csr::new(shape, offsets, columns, values, IndexBase::Zero))
        })
    }

    /// Replaces the values of this rank's rows with new ones, listed row after row.
    ///
    /// # Errors
    /// If their number differs on some rank, or memory runs out.
    pub fn set_values(&mut self, cluster: &Cluster<B>, values: &[T]) -> Result<()> {
        self.row_partition().check_on(&cluster.ranks)?;
        let arranged = cluster.locally(|on| {
            check_length("values", values.len(), self.pattern.blocks.nnz())?;
            self.pattern.blocks.download(on)?.arrange(values.iter().copied())
        })?;
        cluster.locally(|on| on.write(&arranged, self.values.span_mut()))
    }

    /// The numbers of rows and columns of the whole matrix.
    pub fn shape(&self) -> (usize, usize) {
        self.pattern.shape()
    }

    /// The number of entries on all ranks.
    pub fn nnz(&self) -> usize {
        self.pattern.nnz
    }

    /// Which rank holds which rows.
    pub fn row_partition(&self) -> &Partition {
        &self.pattern.rows
    }

    /// Which rank owns which columns.
    pub fn column_partition(&self) -> &Partition {
        &self.pattern.columns
    }

    /// This rank's rows on the columns that it owns.
    pub fn diagonal_block(&self) -> matrix::CsrRef<'_, T, i32, B> {
        self.pattern.blocks.block(OWN, self.values.span())
    }

    /// A view of the transpose.
    pub fn transpose(&self) -> CsrRef<'_, T, B> {
        CsrRef { is_transposed: true, ..self.into() }
    }

    /// A view of the conjugate transpose.
    pub fn adjoint(&self) -> CsrRef<'_, T, B> {
        CsrRef { is_conjugated: true, ..self.transpose() }
    }
}

impl<'a, T: Scalar, B: Backend> CsrRef<'a, T, B> {
    /// The numbers of rows and columns, after any transposition.
    pub fn shape(&self) -> (usize, usize) {
        (self.row_partition().total(), self.column_partition().total())
    }

    /// The partition of the view's rows.
    pub fn row_partition(&self) -> &'a Partition {
        if self.is_transposed {
            self.matrix.column_partition()
        } else {
            self.matrix.row_partition()
        }
    }

    /// The partition of the view's columns.
    pub fn column_partition(&self) -> &'a Partition {
        if self.is_transposed {
            self.matrix.row_partition()
        } else {
            self.matrix.column_partition()
        }
    }

    /// An entry of the stored matrix, as this view reads it.
    pub(super) fn entry(&self, row: usize, column: usize, value: T) -> (usize, usize, T) {
        let value = if self.is_conjugated { value.conjugate() } else { value };
        if self.is_transposed { (column, row, value) } else { (row, column, value) }
    }

    /// A block of the stored matrix, as this view reads it.
    pub(super) fn read<'b>(
        &self,
        block: matrix::CsrRef<'b, T, i32, B>,
    ) -> matrix::CsrRef<'b, T, i32, B> {
        match (self.is_transposed, self.is_conjugated) {
            (false, _) => block,
            (true, false) => block.transpose(),
            (true, true) => block.adjoint(),
        }
    }
}

impl<'a, T: Scalar, B: Backend> From<&'a Csr<T, B>> for CsrRef<'a, T, B> {
    fn from(matrix: &'a Csr<T, B>) -> Self {
        Self { matrix, is_transposed: false, is_conjugated: false }
    }
}

impl<T: Scalar, B: Backend> Copy for CsrRef<'_, T, B> {}

impl<T: Scalar, B: Backend> Clone for CsrRef<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Scalar, B: Backend> fmt::Debug for Csr<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Csr")
            .field("shape", &self.shape())
            .field("nnz", &self.nnz())
            .finish_non_exhaustive()
    }
}

impl<T: Scalar, B: Backend> fmt::Debug for CsrRef<'_, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CsrRef")
            .field("matrix", self.matrix)
            .field("is_transposed", &self.is_transposed)
            .field("is_conjugated", &self.is_conjugated)
            .finish()
    }
}
