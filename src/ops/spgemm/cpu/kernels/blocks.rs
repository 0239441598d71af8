//! The values of a product of BSR matrices.

use std::ops::Range;

use crate::base::Scalar;
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::shared::Shared;
use crate::matrix::Geometry;
use crate::ops::common::cpu::blocks::{Block, Blocks, update_block};
use crate::ops::common::cpu::mul_add;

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
