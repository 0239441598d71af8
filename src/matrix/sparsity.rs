//! A pattern as users see it.

use std::fmt;
use std::marker::PhantomData;

use super::{Csr, Geometry, Pattern, RowOffsets};
use crate::base::{Index, IndexBase, Result, Value, check_length};
use crate::device::{Cpu, Device};

/// The positions of a matrix's entries, without their values. It is valid and immutable.
///
/// Clones share the arrays, and so do the matrices that are made from it. An info handle therefore
/// knows them at once, without comparing their indices.
///
/// ```
/// use sparlin::{Cpu, IndexBase, SparsityPattern};
///
/// let pattern = SparsityPattern::new((2, 3), vec![0, 2, 3], vec![0, 2, 1], IndexBase::Zero)?;
/// let a = pattern.with_values(vec![1.0, 2.0, 3.0])?;
/// let b = pattern.zeros::<f32>(&Cpu::new())?;
/// assert_eq!(a.get(0, 2), Some(2.0));
/// assert_eq!(a.pattern(), b.pattern());
/// # Ok::<(), sparlin::Error>(())
/// ```
pub struct SparsityPattern<I = i32, B: Device = Cpu> {
    pattern: Pattern<B>,
    index: PhantomData<fn() -> I>,
}

impl<I: Index, B: Device> SparsityPattern<I, B> {
    /// The columns must have the width of `I`.
    pub(crate) fn sharing(pattern: &Pattern<B>) -> Self {
        Self { pattern: pattern.clone(), index: PhantomData }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.pattern.view().rows, self.pattern.view().cols)
    }

    /// The number of entries.
    pub fn nnz(&self) -> usize {
        self.pattern.view().nnz()
    }

    /// A matrix that stores a zero at each position.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros<T: Value>(&self, on: &B) -> Result<Csr<T, I, B>> {
        Csr::zeros_on(on, self.pattern.clone(), Geometry::scalar(self.shape()))
    }

    /// Copies the pattern to the host, and waits for it.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn download(&self, on: &B) -> Result<SparsityPattern<I>> {
        Ok(SparsityPattern::sharing(&self.pattern.view().download(on)?))
    }
}

impl<I: Index> SparsityPattern<I> {
    /// Takes over the two arrays of compressed sparse rows.
    ///
    /// # Errors
    /// As for [`Csr::new`].
    pub fn new<O: Index>(
        shape: (usize, usize),
        row_offsets: Vec<O>,
        columns: Vec<I>,
        base: IndexBase,
    ) -> Result<Self> {
        Ok(Self::sharing(&Pattern::checked(shape, row_offsets, columns, base)?))
    }

    /// A matrix with these values, in storage order.
    ///
    /// # Errors
    /// Unless there is one for each entry.
    pub fn with_values<T: Value>(&self, values: Vec<T>) -> Result<Csr<T, I>> {
        check_length("values", values.len(), self.nnz())?;
        Ok(Csr::from_parts(self.pattern.clone(), Geometry::scalar(self.shape()), values))
    }

    /// Where each row starts among the entries, from zero, followed by their number.
    pub fn row_offsets(&self) -> RowOffsets<'_> {
        RowOffsets::new(self.pattern.view().offsets)
    }

    /// The column of each entry, from zero.
    pub fn column_indices(&self) -> &[I] {
        bytemuck::cast_slice(self.pattern.view().columns.stored::<I::Width>())
    }

    /// A row's columns, or `None` past the last row.
    pub fn row(&self, row: usize) -> Option<&[I]> {
        (row < self.shape().0).then(|| &self.column_indices()[self.pattern.view().row(row)])
    }

    /// Copies the pattern to a backend's memory.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn upload<B: Device>(&self, on: &B) -> Result<SparsityPattern<I, B>> {
        Ok(SparsityPattern::sharing(&self.pattern.view().upload(on)?))
    }
}

impl<I: Index, B: Device> Clone for SparsityPattern<I, B> {
    fn clone(&self) -> Self {
        Self::sharing(&self.pattern)
    }
}

impl<I: Index> PartialEq for SparsityPattern<I> {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape()
            && self.row_offsets().eq(other.row_offsets())
            && self.column_indices() == other.column_indices()
    }
}

impl<I: Index> Eq for SparsityPattern<I> {}

impl<I: Index, B: Device> fmt::Debug for SparsityPattern<I, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SparsityPattern")
            .field("shape", &self.shape())
            .field("nnz", &self.nnz())
            .finish_non_exhaustive()
    }
}
