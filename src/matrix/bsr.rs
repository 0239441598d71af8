//! Compressed sparse rows of square, dense blocks.

use super::format::Blocks;
use super::validate::Compressed;
use super::{Direction, Geometry, Sparse, SparseRef};
use crate::base::{Index, IndexBase, Result, Scalar};
use crate::device::{Cpu, Device};

/// An owned matrix in block sparse rows: CSR whose entries are square, dense blocks.
///
/// It keeps its true shape. Where the last blocks reach past it, their padding is stored but never
/// read or written. Offsets, columns and `nnz` count blocks.
/// [`Backend::to_bsr`](crate::Backend::to_bsr) and [`Backend::to_csr`](crate::Backend::to_csr)
/// convert.
///
/// ```
/// use sparlin::{Backend, Bsr, Cpu, Direction, IndexBase};
///
/// let block = vec![1.0, 2.0, 3.0, 4.0];
/// let a = Bsr::new((2, 4), 2, Direction::Row, vec![0, 1], vec![1], block, IndexBase::Zero)?;
/// assert_eq!(Cpu::new().to_csr(&a)?.get(1, 2), Some(3.0));
/// # Ok::<(), sparlin::Error>(())
/// ```
pub type Bsr<T, I = i32, B = Cpu> = Sparse<T, I, B, Blocks>;

/// A borrowed matrix in block sparse rows.
pub type BsrRef<'a, T, I = i32, B = Cpu> = SparseRef<'a, T, I, B, Blocks>;

impl<T: Scalar, I: Index> Bsr<T, I> {
    /// Takes over the three arrays. `shape` counts elements, and need not be a multiple of
    /// `block_dim`.
    ///
    /// # Errors
    /// As for [`Csr::new`](crate::Csr::new), in blocks; and if `block_dim` is zero.
    pub fn new<O: Index>(
        shape: (usize, usize),
        block_dim: usize,
        direction: Direction,
        row_offsets: Vec<O>,
        columns: Vec<I>,
        values: Vec<T>,
        base: IndexBase,
    ) -> Result<Self> {
        let geometry = Geometry::blocked::<I>(shape, block_dim, direction)?;
        Self::from_arrays(geometry, row_offsets, columns, values, base)
    }
}

impl<T: Scalar, I: Index, B: Device> Bsr<T, I, B> {
    /// The number of rows, and of columns, in a block.
    pub fn block_dim(&self) -> usize {
        self.geometry.block_dim
    }

    /// The order of the values within a block. For blocks of one element, it is always `Row`.
    pub fn direction(&self) -> Direction {
        self.view().direction()
    }
}

impl<'a, T: Scalar, I: Index> BsrRef<'a, T, I> {
    /// Borrows the three arrays, without a copy.
    ///
    /// # Errors
    /// As for [`Bsr::new`].
    pub fn new<O: Index>(
        shape: (usize, usize),
        block_dim: usize,
        direction: Direction,
        row_offsets: &'a [O],
        columns: &'a [I],
        values: &'a [T],
        base: IndexBase,
    ) -> Result<Self> {
        let geometry = Geometry::blocked::<I>(shape, block_dim, direction)?;
        let arrays = Compressed::new(geometry.shape_in_blocks(), row_offsets, columns, base);
        Self::from_compressed(arrays, geometry, values)
    }
}
