//! How a pattern's entries map to a matrix's elements.

use crate::error::Result;
use crate::host::memory;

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
        memory::check_limit(count, size_of::<T>())?;
        Ok(count as usize)
    }
}
