//! How a pattern's entries map to a matrix's elements.

use super::validate;
use crate::base::{Error, Index, Result};
use crate::host::limit::HOST;

/// The order of the values within a block, and the lines that [`level3::nnz`](crate::level3::nnz)
/// counts along.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Direction {
    /// Row after row.
    #[default]
    Row,
    /// Column after column.
    Column,
}

/// A matrix's true shape, and the square block that each entry of its pattern stands for.
///
/// CSR has blocks of one element. Blocks on the last row and column may reach past the true
/// shape; that padding is neither read nor written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub shape: (usize, usize),
    pub block_dim: usize,
    pub column_major_blocks: bool,
}

impl Geometry {
    pub fn scalar(shape: (usize, usize)) -> Self {
        Self { shape, block_dim: 1, column_major_blocks: false }
    }

    pub fn blocked<I: Index>(
        shape: (usize, usize),
        block_dim: usize,
        direction: Direction,
    ) -> Result<Self> {
        validate::dimensions::<I>(shape)?;
        if !(1..=i32::MAX as usize).contains(&block_dim) {
            return Err(Error::invalid(format!(
                "a block's dimension must be from 1 to 2³¹ − 1, but is {block_dim}"
            )));
        }
        Ok(Self {
            shape,
            block_dim,
            column_major_blocks: block_dim > 1 && direction == Direction::Column,
        })
    }

    /// With no block stored, memory puts no bound on a block's size. It is then cut to the matrix's height.
    pub fn bounded(self, blocks: usize) -> Self {
        let most = if blocks == 0 { self.shape.0.max(1) } else { self.block_dim };
        Self { block_dim: self.block_dim.min(most), ..self }
    }

    pub fn is_blocked(self) -> bool {
        self.block_dim > 1
    }

    pub fn shape_in_blocks(self) -> (usize, usize) {
        (self.shape.0.div_ceil(self.block_dim), self.shape.1.div_ceil(self.block_dim))
    }

    /// How many of a block row's rows are inside the true shape.
    #[inline(always)]
    pub fn height(self, block_row: usize) -> usize {
        self.block_dim.min(self.shape.0 - block_row * self.block_dim)
    }

    /// How many of a block column's columns are inside the true shape.
    #[inline(always)]
    pub fn width(self, block_column: usize) -> usize {
        self.block_dim.min(self.shape.1 - block_column * self.block_dim)
    }

    /// How far apart a block's neighbouring rows are, and its neighbouring columns.
    #[inline(always)]
    pub fn block_strides(self) -> (usize, usize) {
        if self.column_major_blocks { (1, self.block_dim) } else { (self.block_dim, 1) }
    }

    /// The geometry of the transpose, if every block's values stay as they are.
    pub fn transposed(self) -> Self {
        let column_major_blocks = self.block_dim > 1 && !self.column_major_blocks;
        Self { shape: (self.shape.1, self.shape.0), column_major_blocks, ..self }
    }

    #[inline(always)]
    pub fn block_len(self) -> usize {
        self.block_dim * self.block_dim
    }

    /// How many values of type `T` go with `entries` entries, if they can be allocated.
    pub fn value_count<T>(self, entries: usize) -> Result<usize> {
        let count = entries as u128 * self.block_len() as u128;
        HOST.check_size(count, size_of::<T>())?;
        Ok(count as usize)
    }
}
