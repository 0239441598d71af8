//! Covering a block of C with tiles.

use std::mem::MaybeUninit;
use std::ops::Range;

use num_traits::{One, Zero};

use super::pack::Panels;
use super::tile::{MOST_BYTES, ROWS, Tile, width};
use crate::base::{Scalar, Triangle};
use crate::device::cpu::simd::Isa;
use crate::ops::common::cpu::blend;
use crate::ops::common::cpu::grid::Grid;

/// What tiles prefetch. None of it need exist.
#[derive(Clone, Copy)]
pub(super) struct Ahead {
    pub first: *const u8,
    /// The bytes to advance with each row of tiles, each tile in it, and each term.
    pub steps: [usize; 3],
}

impl Ahead {
    /// A stream of which each row of so many `tiles` takes `per_band` bytes.
    pub fn evenly(first: *const u8, per_band: usize, tiles: usize, terms: usize) -> Self {
        Self {
            first,
            steps: [per_band, per_band / tiles.max(1), per_band.div_ceil((tiles * terms).max(1))],
        }
    }
}

/// `C ← α·A·B + β·C` on some rows and columns of C.
///
/// Invariant: the panels start at those and have so many terms, and that part of C has contiguous
/// rows and is this task's alone.
pub(super) struct Block<T: Scalar> {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub terms: usize,
    pub alpha: T,
    pub a: Panels<T::Real>,
    pub b: Panels<T::Real>,
    pub beta: T,
    pub c: Grid<T>,
    pub triangle: Option<Triangle>,
    pub has_real_diagonal: bool,
    pub ahead: Ahead,
    pub is_streamed: bool,
}

impl<T: Scalar> Block<T> {
    /// # Safety
    /// The invariant must hold.
    #[inline(always)]
    pub unsafe fn multiply<S: Isa>(&self, simd: S) {
        let (&Self { a, b, c, ahead, .. }, width) = (self, width::<T, S>());
        let is_real = self.alpha.im().is_zero() && self.beta.im().is_zero();
        let mut tile = Tile {
            shape: (0, 0),
            terms: self.terms * T::PARTS,
            alpha: self.alpha.re(),
            a: (a.origin, a.down, a.per_term),
            b: (b.origin, b.per_term),
            beta: self.beta.re(),
            c: (c.origin.cast(), c.down * T::PARTS),
            ahead: (ahead.first, ahead.steps[2]),
            is_streamed: self.is_streamed,
        };
        for band in 0..self.rows.len().div_ceil(ROWS) {
            let top = self.rows.start + band * ROWS;
            let bottom = self.rows.end.min(top + ROWS);
            let (first, end) = match self.triangle {
                None => (0, self.columns.end),
                Some(Triangle::Lower) => (0, self.columns.end.min(bottom)),
                Some(Triangle::Upper) => (top.saturating_sub(self.columns.start), self.columns.end),
            };
            tile.a.0 = a.origin.wrapping_add(band * ROWS * a.per_line);
            tile.ahead.0 = ahead.first.wrapping_add(band * ahead.steps[0]);
            for number in first / width..end.saturating_sub(self.columns.start).div_ceil(width) {
                let left = self.columns.start + number * width;
                let right = end.min(left + width);
                tile.shape = (bottom - top, (right - left) * T::PARTS);
                tile.b.0 = b.origin.wrapping_add(number * width * b.per_line);
                tile.c.0 = c.at(top, left).cast();
                let is_inside = self.triangle.is_none_or(|it| match it {
                    Triangle::Lower => right <= top,
                    Triangle::Upper => left >= bottom,
                });
                // SAFETY: the tile is a part of the block.
                unsafe {
                    match is_real && is_inside {
                        true => tile.multiply(simd),
                        false => self.multiply_aside(simd, tile, top..bottom, left..right),
                    }
                }
                tile.ahead.0 = tile.ahead.0.wrapping_add(ahead.steps[1]);
            }
        }
    }

    /// For a tile on the diagonal, or with complex coefficients. Its bits are the same as a tile's own.
    #[inline(always)]
    unsafe fn multiply_aside<S: Isa>(
        &self,
        simd: S,
        tile: Tile<T::Real>,
        rows: Range<usize>,
        columns: Range<usize>,
    ) {
        let mut room = MaybeUninit::<[[u64; MOST_BYTES / 8]; ROWS]>::uninit();
        let sums = Grid { origin: room.as_mut_ptr().cast::<T>(), down: width::<T, S>(), across: 1 };
        let (one, c) = (T::Real::one(), (sums.origin.cast(), sums.down * T::PARTS));
        let (alpha, beta) = (self.alpha, self.beta);
        // SAFETY: the tile is a part of the block, and writes all the sums that are read.
        unsafe {
            Tile { alpha: one, beta: Zero::zero(), c, is_streamed: false, ..tile }.multiply(simd);
            for row in rows.clone() {
                let wanted = match self.triangle {
                    None => columns.clone(),
                    Some(Triangle::Lower) => columns.start..columns.end.min(row + 1),
                    Some(Triangle::Upper) => columns.start.max(row)..columns.end,
                };
                let from = sums.at(row - rows.start, 0).wrapping_sub(columns.start);
                let to = self.c.at(row, 0);
                for column in wanted.clone() {
                    *to.add(column) =
                        blend(alpha, *from.wrapping_add(column), beta, to.add(column));
                }
                if self.has_real_diagonal && wanted.contains(&row) {
                    *to.add(row) = T::from_parts((*to.add(row)).re(), Zero::zero());
                }
            }
        }
    }
}
