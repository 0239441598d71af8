//! A BSR matrix as kernels read it, and arithmetic on single blocks.

use std::ops::Range;

use super::mul_add;
use crate::cpu::Cpu;
use crate::cpu::simd::{Isa, Kernel};
use crate::host::shared::Shared;
use crate::matrix::{General, Geometry};
use crate::scalar::Scalar;
use crate::storage::Indices;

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
    pub fn new(matrix: General<'a, T, Cpu>) -> Self {
        let General { pattern, geometry, values } = matrix;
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

/// Writes block rows of `α·A·B + β·D`, whose pattern is known.
///
/// Invariant, from whoever builds one: all have one block size, and `rows` are this task's alone.
pub(crate) struct BlockProduct<'a, T> {
    pub alpha: T,
    pub a: Blocks<'a, T>,
    pub b: Blocks<'a, T>,
    pub addend: Option<(T, Blocks<'a, T>)>,
    pub c: crate::matrix::PatternRef<'a, Cpu>,
    pub geometry: Geometry,
    pub values: Shared<'a, T>,
    pub rows: Range<usize>,
}

impl<T: Scalar> Kernel for BlockProduct<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { alpha, a, b, c, geometry, .. } = self;
        let (len, strides) = (geometry.block_len(), geometry.block_strides());
        for row in self.rows.clone() {
            let (entries, height) = (c.row(row), geometry.height(row));
            // SAFETY: the row is this task's alone.
            let values = unsafe { self.values.slice(entries.start * len..entries.end * len) };
            for (block, entry) in values.chunks_exact_mut(len).zip(entries.clone()) {
                update_block(
                    block,
                    strides,
                    (height, geometry.width(c.columns.get(entry))),
                    |_, _, _| T::zero(),
                );
            }
            // Columns ascend, so the next is often the one after the last found.
            let find = |from: &mut usize, column| {
                if c.columns.get(*from) != column {
                    *from = c.columns.lower_bound(*from..entries.end, column);
                }
                *from += 1;
                (*from - 1 - entries.start) * len
            };

            for (left, inner) in a.row(row).1.map(|entry| (a.block(entry), a.columns.get(entry))) {
                let (depth, mut from) = (a.geometry.width(inner), entries.start);
                for (right, column) in
                    b.row(inner).1.map(|entry| (b.block(entry), b.columns.get(entry)))
                {
                    let (block, width) =
                        (&mut values[find(&mut from, column)..][..len], geometry.width(column));
                    // Constant sizes unroll the loops.
                    match (height, depth, width) {
                        (2, 2, 2) => {
                            add_product::<S, T>(alpha, left, right, block, strides, (2, 2, 2))
                        }
                        (3, 3, 3) => {
                            add_product::<S, T>(alpha, left, right, block, strides, (3, 3, 3))
                        }
                        (4, 4, 4) => {
                            add_product::<S, T>(alpha, left, right, block, strides, (4, 4, 4))
                        }
                        sizes => add_product::<S, T>(alpha, left, right, block, strides, sizes),
                    }
                }
            }
            let Some((beta, d)) = self.addend else { continue };
            let mut from = entries.start;
            for (added, column) in d.row(row).1.map(|entry| (d.block(entry), d.columns.get(entry)))
            {
                let block = &mut values[find(&mut from, column)..][..len];
                update_block(
                    block,
                    strides,
                    (height, geometry.width(column)),
                    |row, column, sum| sum + added.get(row, column).scaled(beta),
                );
            }
        }
    }
}

/// `block += α·left·right`, over sizes that are at most the blocks' dimension.
#[inline(always)]
fn add_product<S: Isa, T: Scalar>(
    alpha: T,
    left: Block<'_, T>,
    right: Block<'_, T>,
    block: &mut [T],
    (down, across): (usize, usize),
    (height, depth, width): (usize, usize, usize),
) {
    for row in 0..height {
        for column in 0..width {
            let mut sum = T::zero();
            for inner in 0..depth {
                // SAFETY: all three sizes are at most the dimension.
                let factors =
                    unsafe { (left.get_unchecked(row, inner), right.get_unchecked(inner, column)) };
                sum = mul_add::<S, T>(factors.0, factors.1, sum);
            }
            block[row * down + column * across] += sum.scaled(alpha);
        }
    }
}
