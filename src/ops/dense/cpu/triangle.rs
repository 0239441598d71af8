//! `X ← A·X` and `X ← A⁻¹·X` for a small triangle, on a row-major copy of one strip of X at a time.
//!
//! The strip is laid out as a packed panel of B. So for each few rows, a tile of a product does all
//! the work but that among themselves.

use std::ops::Range;

use bytemuck::Zeroable;
use num_traits::One;

use super::gemm::aligned_part;
use super::gemm::pack::add_turned_row;
use super::gemm::tile::{MOST_BYTES, ROWS, Tile, vectors, width};
use super::tuning::{COLUMNS_TO_PACK_A_TRIANGLE, PRODUCTS_PER_UNIT_OF_WORK, SMALL_TRIANGLE};
use super::vectors::copy_block;
use crate::base::{Diagonal, Lanes, Result, Scalar, Triangle};
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::memory::{cache_line_offset, cache_line_slack};
use crate::host::ranges::{even_part, pieces};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tile::{self, Vector};
use crate::ops::common::cpu::unrolled;
use crate::ops::dense::contract::{SmallTriangle, TriangleKernel};

impl<T: Scalar> TriangleKernel<T, Cpu> for Cpu {
    fn apply_small(&self, call: SmallTriangle<'_, T, Cpu>) -> Result<()> {
        let SmallTriangle { a, triangle, diagonal, inverts, mut x, items } = call;
        let ((n, cols), conjugated, count) = (x.shape(), a.conjugated, items.count);
        let (a, x, widest) = (Grid::reading(a), Grid::writing(&mut x), MOST_BYTES / size_of::<T>());
        let team =
            self.team(n * (n + 64) * cols.max(widest) * count / PRODUCTS_PER_UNIT_OF_WORK / 2);
        let copies =
            cols >= COLUMNS_TO_PACK_A_TRIANGLE || (T::IS_COMPLEX && !a.has_contiguous_rows());
        let (strip_len, apart) = (n * widest * T::PARTS, n + cache_line_slack::<T>() + 1);
        let len = cache_line_slack::<T>() + strip_len + if copies { n * apart } else { 0 };
        let mut rooms = self.states(team, |room: &mut Vec<T>| self.memory.ensure_len(room, len))?;

        let (runs, cuts) = (team.tasks().min(count), team.size().div_ceil(count));
        team.run_with(&mut rooms, runs * cuts, |room, task| {
            let strip = room.as_mut_ptr().wrapping_add(cache_line_offset(room.as_ptr()));
            let copy = copies.then_some(Grid {
                origin: strip.wrapping_add(strip_len),
                down: apart,
                across: 1,
            });
            let columns = aligned_part(cols, widest, cuts, task % cuts);
            for item in even_part(count, runs, task / cuts).filter(|_| !columns.is_empty()) {
                let (a, x) = (items.spacings[0].moved(a, item), items.spacings[2].moved(x, item));
                let (is_lower, is_unit) = (triangle == Triangle::Lower, diagonal == Diagonal::Unit);
                let columns = columns.clone();
                let strips = Strips {
                    n,
                    a,
                    conjugated,
                    is_lower,
                    is_unit,
                    inverts,
                    x,
                    columns,
                    strip,
                    copy,
                };
                // SAFETY: `ops` checked the shapes, the columns are disjoint, and the room was just made.
                unsafe { self.simd.run(strips) };
            }
        });
        Ok(())
    }
}

/// Invariant: A is n × n and small, X has n rows, its `columns` are this task's alone, and there is
/// room for a `strip` and any `copy` of A. A complex A has contiguous rows, or such a copy.
struct Strips<T> {
    n: usize,
    a: Grid<T>,
    conjugated: bool,
    is_lower: bool,
    is_unit: bool,
    inverts: bool,
    x: Grid<T>,
    columns: Range<usize>,
    strip: *mut T,
    copy: Option<Grid<T>>,
}

impl<T: Scalar> Kernel for Strips<T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(mut self, simd: S) {
        let (n, width) = (self.n, width::<T, S>());
        let strip = Grid { origin: self.strip, down: width * T::PARTS, across: 1 };
        // SAFETY: the invariant.
        unsafe {
            if let Some(copy) = self.copy {
                for rows in pieces(0..n, 32) {
                    let own = if self.is_lower { 0..rows.end } else { rows.start..n };
                    let [from, to] =
                        [self.a, copy].map(|it| it.skip_rows(rows.start).skip_columns(own.start));
                    copy_block(simd, from, to, (rows.len(), own.len()));
                }
                self.a = copy;
            }
            let mut factors = [None; SMALL_TRIANGLE];
            for (row, factor) in factors.iter_mut().enumerate().take(n).filter(|_| !self.is_unit) {
                *factor = if self.inverts {
                    self.pivot(row).safe_reciprocal()
                } else {
                    Some(self.pivot(row))
                };
            }

            for columns in pieces(self.columns.clone(), width) {
                let (x, shape) = (self.x.skip_columns(columns.start), (n, columns.len()));
                if self.inverts && shape.1 == width && x.has_contiguous_rows() {
                    self.apply(simd, [x, strip], width, &factors);
                    continue;
                }
                if shape.1 < width {
                    self.strip.write_bytes(0, n * strip.down);
                }
                copy_block(simd, x, strip, shape);
                for row in (0..n).filter(|_| T::IS_COMPLEX && !self.inverts) {
                    add_turned_row(simd, strip.at(row, 0), width, [self.conjugated, false]);
                }
                self.apply(simd, [strip; 2], shape.1, &factors);
                copy_block(simd, strip, x, shape);
            }
        }
    }
}

impl<T: Scalar> Strips<T> {
    #[inline(always)]
    unsafe fn pivot(&self, row: usize) -> T {
        // SAFETY: the caller passes one of A's rows.
        let stored = unsafe { *self.a.at(row, row) };
        if self.conjugated { stored.conjugate() } else { stored }
    }

    /// A solve needs the rows that it has done, and a product those that it has not. Rows are read
    /// from their `home`, and go there and to the strip.
    #[inline(always)]
    unsafe fn apply<S: Isa>(
        &self,
        simd: S,
        [home, strip]: [Grid<T>; 2],
        cols: usize,
        factors: &[Option<T>],
    ) {
        let (n, bands) = (self.n, self.n.div_ceil(ROWS));
        let goes_down = self.is_lower == self.inverts;
        let in_turn = |turn: usize, len: usize| if goes_down { turn } else { len - 1 - turn };
        for top in (0..bands).map(|turn| in_turn(turn, bands) * ROWS) {
            let bottom = n.min(top + ROWS);
            let others = if self.is_lower { 0..top } else { bottom..n };
            let one = T::Real::one();
            let tile = Tile {
                shape: (bottom - top, cols * T::PARTS),
                terms: others.len() * T::PARTS,
                alpha: if self.inverts { -one } else { one },
                a: (self.a.at(top, others.start).cast(), self.a.down * T::PARTS, self.a.across),
                b: (strip.at(others.start, 0).cast(), strip.down),
                beta: one,
                c: (home.at(top, 0).cast(), home.down * T::PARTS),
                ahead: (strip.origin.cast(), 0),
                is_streamed: false,
            };
            // SAFETY: the invariant, and the tile reads other rows than it writes.
            unsafe {
                if self.inverts && tile.terms > 0 {
                    tile.multiply(simd);
                }
                for row in (0..bottom - top).map(|turn| top + in_turn(turn, bottom - top)) {
                    let others = if self.is_lower { top..row } else { row + 1..bottom };
                    self.finish_row(simd, [home, strip], (row, others), factors[row]);
                }
                if !self.inverts && tile.terms > 0 {
                    tile.multiply(simd);
                }
            }
        }
    }

    /// `factor` is `None` for a unit diagonal, and for a pivot that must be divided by.
    #[inline(always)]
    unsafe fn finish_row<S: Isa>(
        &self,
        simd: S,
        [home, strip]: [Grid<T>; 2],
        (row, others): (usize, Range<usize>),
        factor: Option<T>,
    ) {
        let [own, copy] = [home, strip].map(|it| it.at(row, 0).cast::<Vector<T, S>>());
        let mut sums = [Vector::<T, S>::zeroed(); 4];
        macro_rules! scale {
            ($method:ident($by:expr)) => {
                unrolled!(for at in 0..vectors::<S>() => {
                    sums[at] = tile::Tile::<T, S, 1>::new(simd, sums[at]).$method($by).into_vector()
                })
            };
        }
        // SAFETY: the invariant. The strip's rows are whole tiles.
        unsafe {
            unrolled!(for at in 0..vectors::<S>() => sums[at] = own.add(at).read_unaligned());
            if let (Some(factor), false) = (factor, self.inverts) {
                scale!(times(factor));
            }
            for term in others.start * T::PARTS..others.end * T::PARTS {
                let entry = *self.a.at(row, 0).cast::<T::Real>().add(term * self.a.across);
                let entry = T::Real::splat(simd, if self.inverts { -entry } else { entry });
                let other = strip.origin.cast::<Vector<T, S>>().add(term * vectors::<S>());
                unrolled!(for at in 0..vectors::<S>() => {
                    sums[at] = T::Real::times_plus(simd, entry, other.add(at).read_unaligned(), sums[at])
                });
            }
            match factor {
                _ if !self.inverts || self.is_unit => {}
                Some(reciprocal) => scale!(times(reciprocal)),
                None => scale!(over(self.pivot(row))),
            }
            unrolled!(for at in 0..vectors::<S>() => {
                copy.add(at).write_unaligned(sums[at]);
                own.add(at).write_unaligned(sums[at])
            });
            if T::IS_COMPLEX && self.inverts {
                add_turned_row(simd, strip.at(row, 0), width::<T, S>(), [self.conjugated, false]);
            }
        }
    }
}
