//! `C ← α·A·B + β·C` over a range of block rows. Each row of B that is loaded feeds the sums of
//! up to four rows of C.

use std::ops::Range;

use super::rows::{ByColumns, ByRows, Strip};
use crate::base::Scalar;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::ops::common::cpu::blocks::{Block, Blocks};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tile::{Panel, PanelWork, Tile, for_each_panel};
use crate::ops::common::cpu::{blend, mul_add};
use crate::ops::spmm::cpu::tuning::PREFETCH_BLOCKS;

/// `R` neighbouring rows, from `first` on, within each of some block rows that all have them.
struct Band<'s, 'a, T, const R: usize> {
    strip: &'s Strip<Blocks<'a, T>, T>,
    block_rows: Range<usize>,
    first: usize,
}

/// Evaluates `$body` with `$band` naming each band of the strip in turn.
macro_rules! for_each_band {
    ($strip:expr, $band:ident => $body:expr) => {
        let (strip, geometry) = ($strip, $strip.a.geometry);
        let Range { start, end } = strip.rows;
        // Only the matrix's last block row can be short, and a strip has it last if at all.
        let last_height = (start < end).then(|| geometry.height(strip.a.row(end - 1).0));
        let whole =
            end - usize::from(last_height.is_some_and(|height| height < geometry.block_dim));
        for (rows, height) in
            [(start..whole, geometry.block_dim), (whole..end, last_height.unwrap_or(0))]
        {
            let mut first = 0;
            while first < height && !rows.is_empty() {
                let (left, block_rows) = (height - first, rows.clone());
                let band_rows = left.div_ceil(left.div_ceil(4));
                match band_rows {
                    1 => {
                        let $band = Band::<T, 1> { strip, block_rows, first };
                        $body
                    }
                    2 => {
                        let $band = Band::<T, 2> { strip, block_rows, first };
                        $body
                    }
                    3 => {
                        let $band = Band::<T, 3> { strip, block_rows, first };
                        $body
                    }
                    _ => {
                        let $band = Band::<T, 4> { strip, block_rows, first };
                        $body
                    }
                }
                first += band_rows;
            }
        }
    };
}

impl<T: Scalar> Kernel for ByRows<Blocks<'_, T>, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        for_each_band!(&self.0, band => band.by_rows(simd));
    }
}

impl<T: Scalar> Kernel for ByColumns<Blocks<'_, T>, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        for_each_band!(&self.0, band => band.by_columns::<S>());
    }
}

impl<T: Scalar, const R: usize> Band<'_, '_, T, R> {
    /// The sums, and a tile of B, must fit the registers.
    #[inline(always)]
    fn by_rows<S: Isa>(&self, simd: S) {
        if const { !T::IS_COMPLEX && (R <= 2 || S::REGISTER_COUNT >= 32) } {
            for_each_panel::<T, S, 4>(simd, self.strip.cols, self);
        } else if const { !T::IS_COMPLEX && R == 3 } {
            for_each_panel::<T, S, 3>(simd, self.strip.cols, self);
        } else {
            for_each_panel::<T, S, 2>(simd, self.strip.cols, self);
        }
    }

    /// The band's part of a block times a column. Blocks are summed apart, so that they do not
    /// wait for each other.
    ///
    /// # Safety
    /// The block must have `width` columns, and `x` as many rows.
    #[inline(always)]
    unsafe fn times<S: Isa>(&self, block: Block<'_, T>, width: usize, x: Grid<T>) -> [T; R] {
        let mut parts = [T::zero(); R];
        for within in 0..width {
            for (row, part) in parts.iter_mut().enumerate() {
                // SAFETY: the caller's promise, and the band is inside the block.
                *part = unsafe {
                    mul_add::<S, T>(
                        block.get_unchecked(self.first + row, within),
                        *x.at(within, 0),
                        *part,
                    )
                };
            }
        }
        parts
    }

    #[inline(always)]
    fn by_columns<S: Isa>(&self) {
        let Strip { alpha, a, b, beta, c, cols, .. } = *self.strip;
        let dim = a.geometry.block_dim;
        for column in 0..cols {
            for (block_row, entries) in self.block_rows.clone().map(|number| a.row(number)) {
                let mut sums = [T::zero(); R];
                for entry in entries {
                    let (block, block_column) = (a.block(entry), a.columns.get(entry));
                    let x = b.skip_columns(column).skip_rows(block_column * dim);
                    // SAFETY: B has the block's rows that are inside the true shape.
                    let parts = unsafe {
                        // A constant width, as in blocks of two to four, unrolls the loop.
                        match a.geometry.width(block_column) {
                            width if width == R => self.times::<S>(block, R, x),
                            width => self.times::<S>(block, width, x),
                        }
                    };
                    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
                }
                for (row, sum) in (block_row * dim + self.first..).zip(sums) {
                    // SAFETY: the band's rows exist in C, and are this task's.
                    unsafe { *c.at(row, column) = blend(alpha, sum, beta, c.at(row, column)) };
                }
            }
        }
    }
}

impl<T: Scalar, S: Isa, const R: usize> PanelWork<T, S> for Band<'_, '_, T, R> {
    #[inline(always)]
    fn run<const N: usize>(&self, panel: Panel<T, S, N>, first_column: usize) {
        let (&Strip { a, b, prefetches, .. }, output) =
            (self.strip, self.strip.output(panel, first_column));
        let (b, dim) = (b.skip_columns(first_column), a.geometry.block_dim);
        let prefetched =
            if prefetches { a.columns.len().saturating_sub(PREFETCH_BLOCKS) } else { 0 };
        let whole_columns = a.geometry.shape.1 / dim;
        for number in self.block_rows.clone() {
            let ((block_row, entries), mut sums) = (a.row(number), [panel.zero(); R]);
            // SAFETY: every element is inside its block and the true shape, the panel lies within
            // `cols`, and the band's rows of C are this task's.
            unsafe {
                // Small blocks have a loop of their own, in which all strides are constants. It cannot
                // take one that reaches past the true shape: a row's last, or an upper slot's first.
                let is_cut = |entry| a.columns.get_unchecked(entry) == whole_columns;
                let unrolled = if dim != R || R == 1 || entries.is_empty() || is_cut(entries.start)
                {
                    entries.start..entries.start
                } else {
                    entries.start..entries.end - usize::from(is_cut(entries.end - 1))
                };
                let blocks = a
                    .values
                    .get_unchecked(unrolled.start * R * R..unrolled.end * R * R)
                    .as_chunks::<R>()
                    .0;
                for (entry, block) in unrolled.clone().zip(blocks.as_chunks::<R>().0) {
                    if entry < prefetched {
                        let later = a.columns.get_unchecked(entry + PREFETCH_BLOCKS) * R;
                        (later..later + R).for_each(|row| panel.prefetch(b.at(row, 0)));
                    }
                    let first = b.at(a.columns.get_unchecked(entry) * R, 0);
                    if a.geometry.column_major_blocks {
                        add_block(
                            &panel,
                            &mut sums,
                            |row, within| block[within][row],
                            first,
                            b.down,
                        );
                    } else {
                        add_block(
                            &panel,
                            &mut sums,
                            |row, within| block[row][within],
                            first,
                            b.down,
                        );
                    }
                }
                for entry in unrolled.end..entries.end {
                    let (block, block_column) = (a.block(entry), a.columns.get(entry));
                    for within in 0..a.geometry.width(block_column) {
                        let tile = panel.load(b.at(block_column * dim + within, 0));
                        for (row, sum) in sums.iter_mut().enumerate() {
                            sum.add(block.get_unchecked(self.first + row, within), tile);
                        }
                    }
                }
                for (row, &sum) in sums.iter().enumerate() {
                    output.write(block_row * dim + self.first + row, sum);
                }
            }
        }
    }
}

/// # Safety
/// The panel must be readable in `R` rows that start at `first`, and are `down` apart.
#[inline(always)]
unsafe fn add_block<T: Scalar, S: Isa, const N: usize, const R: usize>(
    panel: &Panel<T, S, N>,
    sums: &mut [Tile<T, S, N>; R],
    element: impl Fn(usize, usize) -> T,
    first: *const T,
    down: usize,
) {
    for within in 0..R {
        // SAFETY: the caller's promise.
        let tile = unsafe { panel.load(first.add(within * down)) };
        for (row, sum) in sums.iter_mut().enumerate() {
            sum.add(element(row, within), tile);
        }
    }
}
