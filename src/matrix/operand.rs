//! Sparse matrices with their index type and format erased, as operations see them.

use super::pattern::Pattern;
use super::{Geometry, PatternRef};
use crate::base::{Descriptor, Error, Result};
use crate::device::{Cpu, Span, SpanMut, Storage};

/// A matrix that means exactly its stored entries. Kernels take nothing else.
///
/// Invariant: there is one block of values for each entry of the pattern.
pub(crate) struct StoredMatrix<'a, T, B: Storage> {
    pub pattern: PatternRef<'a, B>,
    pub geometry: Geometry,
    pub values: Span<'a, T, B>,
}

/// How stored entries become an operand: first the descriptor, then the other two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Reading {
    pub descriptor: Descriptor,
    pub transposed: bool,
    pub conjugated: bool,
}

/// A stored matrix, and how it is to be read.
pub(crate) struct Operand<'a, T, B: Storage> {
    pub stored: StoredMatrix<'a, T, B>,
    pub reading: Reading,
}

impl<'a, T, B: Storage> Operand<'a, T, B> {
    /// The stored entries, for a call that takes them as they are; `what` names them in the error.
    pub fn as_stored(&self, what: &str) -> Result<StoredMatrix<'a, T, B>> {
        if self.reading == Reading::default() {
            return Ok(self.stored);
        }
        Err(Error::invalid(format!(
            "{what} can have no transposition or descriptor; `materialize` it first"
        )))
    }

    /// For a call that can turn its question round instead of the matrix. Returns whether it was
    /// transposed.
    pub fn drop_transposition(&mut self) -> bool {
        std::mem::take(&mut self.reading.transposed)
    }

    /// Whether its descriptor reads only part of each diagonal block.
    pub fn cuts_blocks(&self) -> bool {
        self.stored.geometry.is_blocked() && self.reading.descriptor != Descriptor::General
    }

    pub fn shape(&self) -> (usize, usize) {
        let (rows, cols) = self.stored.geometry.shape;
        if self.reading.transposed { (cols, rows) } else { (rows, cols) }
    }
}

impl<T> StoredMatrix<'_, T, Cpu> {
    /// Where an element is among the values, if it is stored.
    pub fn position(&self, row: usize, column: usize) -> Option<usize> {
        let (Geometry { shape, block_dim: dim, .. }, (down, across)) =
            (self.geometry, self.geometry.block_strides());
        if row >= shape.0 || column >= shape.1 {
            return None;
        }
        let entry = self.pattern.find(row / dim, column / dim)?;
        Some(entry * self.geometry.block_len() + row % dim * down + column % dim * across)
    }
}

impl<T, B: Storage> Copy for StoredMatrix<'_, T, B> {}

impl<T, B: Storage> Clone for StoredMatrix<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, B: Storage> Copy for Operand<'_, T, B> {}

impl<T, B: Storage> Clone for Operand<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

/// A sparse result whose pattern is known, and whose values are to be overwritten.
pub(crate) struct Target<'a, T, B: Storage> {
    pub pattern: PatternRef<'a, B>,
    pub geometry: Geometry,
    pub values: SpanMut<'a, T, B>,
}

/// A new matrix's pattern and values.
pub(crate) type PatternAndValues<T, B> = (Pattern<B>, <B as Storage>::Buffer<T>);
