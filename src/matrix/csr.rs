//! Compressed sparse rows.

use std::ops::Range;

use super::compress::{self, Triplets};
use super::format::Rows;
use super::validate::{self, Compressed};
use super::{CooRef, Geometry, Sparse, SparseRef};
use crate::base::{Index, IndexBase, Result, Scalar, Value, Width};
use crate::device::Cpu;
use crate::host::limit::HOST;

/// An owned matrix in compressed sparse rows.
///
/// ```
/// use sparlin::{Csr, IndexBase};
///
/// let a = Csr::new((2, 3), vec![0, 2, 3], vec![0, 2, 1], vec![1.0, 2.0, 3.0], IndexBase::Zero)?;
/// assert_eq!(a, Csr::from_triplets((2, 3), [(1, 1, 3.0), (0, 2, 2.0), (0, 0, 1.0)])?);
/// assert_eq!(a.row(0), Some((&[0, 2][..], &[1.0, 2.0][..])));
/// # Ok::<(), sparlin::Error>(())
/// ```
pub type Csr<T, I = i32, B = Cpu> = Sparse<T, I, B, Rows>;

/// A borrowed matrix in compressed sparse rows.
pub type CsrRef<'a, T, I = i32, B = Cpu> = SparseRef<'a, T, I, B, Rows>;

impl<T: Scalar, I: Index> Csr<T, I> {
    /// Takes over the three arrays. The offsets may have another type than the columns.
    ///
    /// # Errors
    /// Unless the offsets ascend from `base` to the arrays' end, and each row's columns are in
    /// range and ascend strictly. The error names the first faulty row.
    #[doc(alias("csr_array", "csr_matrix"))]
    pub fn new<O: Index>(
        shape: (usize, usize),
        row_offsets: Vec<O>,
        columns: Vec<I>,
        values: Vec<T>,
        base: IndexBase,
    ) -> Result<Self> {
        Self::from_arrays(Geometry::scalar(shape), row_offsets, columns, values, base)
    }

    /// Copies arrays whose rows may be unsorted or repeat columns. Duplicates are summed in order.
    ///
    /// # Errors
    /// As for [`new`](Self::new), but for the order of the columns.
    pub fn from_unsorted<O: Index>(
        shape: (usize, usize),
        row_offsets: &[O],
        columns: &[I],
        values: &[T],
        base: IndexBase,
    ) -> Result<Self> {
        let rows = compress::row_of_each_entry(Compressed::new(shape, row_offsets, columns, base))?;
        CooRef::new(shape, &rows, columns, values, base)?.to_csr()
    }

    /// Builds a matrix from zero-based `(row, column, value)` in any order. Duplicates are summed
    /// in order.
    ///
    /// # Errors
    /// If an entry is outside `shape`, or `shape` does not fit `I`.
    #[doc(alias("sparse", "coo_array", "spconvert"))]
    pub fn from_triplets(
        shape: (usize, usize),
        triplets: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self> {
        super::Coo::from_triplets(shape, triplets)?.to_csr()
    }

    /// The `n`×`n` identity.
    ///
    /// # Errors
    /// If `n` does not fit `I`, or memory runs out.
    pub fn identity(n: usize) -> Result<Self> {
        validate::dimensions::<I>((n, n))?;
        let positions = HOST.collect((0..n).map(I::Width::new))?;
        let ones = HOST.collect(std::iter::repeat_n(T::one(), n))?;
        let diagonal = Triplets { rows: &positions, columns: &positions, payload: &ones, base: 0 };
        compress::to_csr((n, n), &[diagonal], None)
    }
}

impl<T: Value, I: Index> Csr<T, I> {
    /// A row's columns and values, or `None` past the last row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Option<(&[I], &[T])> {
        let entries = (row < self.shape().0).then(|| self.pattern.view().row(row))?;
        Some((&self.column_indices()[entries.clone()], &self.values[entries]))
    }

    /// Every stored `(row, column, value)`, in row order.
    #[doc(alias("find", "tocoo", "nonzero"))]
    pub fn triplets(&self) -> impl Iterator<Item = (usize, usize, T)> {
        self.triplets_within(0..self.nnz())
    }

    pub(crate) fn triplets_within(
        &self,
        entries: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize, T)> {
        let (offsets, columns) = (self.pattern.view().offsets, self.column_indices());
        let mut row = offsets.lower_bound(0..offsets.len(), entries.start).saturating_sub(1);
        entries.map(move |entry| {
            while offsets.get(row + 1) <= entry {
                row += 1;
            }
            (row, columns[entry].to_usize(), self.values[entry])
        })
    }

    /// A matrix that shares this pattern, with each value mapped. This is how a matrix gets half
    /// precision.
    ///
    /// # Errors
    /// If memory runs out.
    #[doc(alias = "spfun")]
    pub fn map<U: Value>(&self, map: impl FnMut(T) -> U) -> Result<Csr<U, I>> {
        self.view().map(map)
    }
}

impl<'a, T: Scalar, I: Index> CsrRef<'a, T, I> {
    /// Borrows the three arrays, without a copy.
    ///
    /// # Errors
    /// As for [`Csr::new`].
    pub fn new<O: Index>(
        shape: (usize, usize),
        row_offsets: &'a [O],
        columns: &'a [I],
        values: &'a [T],
        base: IndexBase,
    ) -> Result<Self> {
        let arrays = Compressed::new(shape, row_offsets, columns, base);
        Self::from_compressed(arrays, Geometry::scalar(shape), values)
    }

    /// Borrows compressed sparse *columns*, without a copy: they are the rows of the transpose.
    ///
    /// # Errors
    /// As for [`Csr::new`] on the transpose, so "row" in a message means a column.
    #[doc(alias("csc_array", "csc_matrix"))]
    pub fn from_csc<O: Index>(
        shape: (usize, usize),
        column_offsets: &'a [O],
        rows: &'a [I],
        values: &'a [T],
        base: IndexBase,
    ) -> Result<Self> {
        Ok(Self::new((shape.1, shape.0), column_offsets, rows, values, base)?.transpose())
    }
}
