//! A BSR matrix, read without bounds checks.

use std::ops::Range;

use crate::base::Scalar;
use crate::device::{Cpu, Indices};
use crate::matrix::{Geometry, StoredMatrix};

/// Indices keep their run-time width here: a branch for each block costs next to nothing.
#[derive(Clone, Copy)]
pub(crate) struct Blocks<'a, T> {
    pub offsets: Indices<'a, Cpu>,
    pub columns: Indices<'a, Cpu>,
    pub values: &'a [T],
    pub geometry: Geometry,
    /// Whether the rows are a schedule's slots, whose last block names the row and is left out.
    pub slots: bool,
}

/// The values of one block.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a, T> {
    values: &'a [T],
    strides: (usize, usize),
}

impl<'a, T: Scalar> Blocks<'a, T> {
    pub fn new(matrix: StoredMatrix<'a, T, Cpu>) -> Self {
        let StoredMatrix { pattern, geometry, values } = matrix;
        Self {
            offsets: pattern.offsets,
            columns: pattern.columns,
            values: values.as_slice(),
            geometry,
            slots: false,
        }
    }

    /// The block row that a row or a slot stands for, and its entries.
    #[inline(always)]
    pub fn row(&self, number: usize) -> (usize, Range<usize>) {
        let Range { start, end } = self.offsets.range(number);
        if self.slots { (self.columns.get(end - 1), start..end - 1) } else { (number, start..end) }
    }

    #[inline(always)]
    pub fn block(&self, entry: usize) -> Block<'a, T> {
        let len = self.geometry.block_len();
        Block { values: &self.values[entry * len..][..len], strides: self.geometry.block_strides() }
    }
}

impl<T: Scalar> Block<'_, T> {
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> T {
        self.values[row * self.strides.0 + column * self.strides.1]
    }

    /// # Safety
    /// Both numbers must be below the block's dimension.
    #[inline(always)]
    pub unsafe fn get_unchecked(&self, row: usize, column: usize) -> T {
        // SAFETY: the caller's promise, since the block has the square of that many values.
        unsafe { *self.values.get_unchecked(row * self.strides.0 + column * self.strides.1) }
    }
}

/// Sets each of a block's first `height` × `width` elements to `update(row, column, old value)`.
#[inline(always)]
pub(crate) fn update_block<T: Scalar>(
    block: &mut [T],
    (down, across): (usize, usize),
    (height, width): (usize, usize),
    update: impl Fn(usize, usize, T) -> T,
) {
    for row in 0..height {
        for column in 0..width {
            let element = &mut block[row * down + column * across];
            *element = update(row, column, *element);
        }
    }
}
