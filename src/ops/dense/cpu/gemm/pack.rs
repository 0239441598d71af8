//! A block of a factor as tiles read it: in place, or from a copy in their order.
//!
//! Tiles are real. A complex A counts as two terms for each of its own, and each row b of a complex
//! B is followed by the row i·b, which is what A's imaginary part multiplies.

use super::super::vectors::{copy_block, for_each_vector, load, store};
use super::tile::{ROWS, width};
use crate::base::{Lanes, Scalar, Value};
use crate::device::cpu::simd::Isa;
use crate::host::ranges::pieces;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tile::lanes;

/// Terms that are copied for all tiles in turn, so that each line of the source is read in one run.
const TERMS_ABREAST: usize = 8;

/// All distances are in reals.
#[derive(Clone, Copy)]
pub(super) struct Panels<R> {
    pub origin: *const R,
    /// From one tile to the next, for each row or column that lies between them.
    pub per_line: usize,
    /// Between the rows of one tile of A.
    pub down: usize,
    pub per_term: usize,
}

/// A complex A must have contiguous rows.
#[inline(always)]
pub(super) fn a_in_place<T: Scalar>(a: Grid<T>) -> Panels<T::Real> {
    let down = a.down * T::PARTS;
    Panels { origin: a.origin.cast(), per_line: down, down, per_term: a.across }
}

/// B must be real, with contiguous rows.
#[inline(always)]
pub(super) fn b_in_place<T: Scalar>(b: Grid<T>) -> Panels<T::Real> {
    Panels { origin: b.origin.cast(), per_line: 1, down: 0, per_term: b.down }
}

/// # Safety
/// A must have the shape, and `room` space for it with its rows rounded up to whole tiles.
#[inline(always)]
pub(super) unsafe fn pack_a<T: Scalar, S: Isa>(
    simd: S,
    a: Grid<T>,
    (rows, terms): (usize, usize),
    room: *mut T,
) -> Panels<T::Real> {
    // SAFETY: the caller's promise.
    unsafe {
        if T::IS_COMPLEX || a.down != 1 {
            let copy = Grid { origin: room, down: terms, across: 1 };
            copy_block(simd, a, copy, (rows, terms));
            return a_in_place(copy);
        }
        for abreast in pieces(0..terms, TERMS_ABREAST) {
            for tile in 0..rows.div_ceil(ROWS) {
                let (top, height) = (tile * ROWS, ROWS.min(rows - tile * ROWS));
                for term in abreast.clone() {
                    let (from, to) = (a.at(top, term), room.add(top * terms + term * ROWS));
                    match height {
                        ROWS => to.copy_from_nonoverlapping(from, ROWS),
                        _ => to.copy_from_nonoverlapping(from, height),
                    }
                }
            }
        }
    }
    Panels { origin: room.cast(), per_line: terms, down: 1, per_term: ROWS }
}

/// `conjugated` is said of A and of B.
///
/// # Safety
/// B must have the shape, and `room` space for it with whole tiles, twice if it is complex.
#[inline(always)]
pub(super) unsafe fn pack_b<T: Scalar, S: Isa>(
    simd: S,
    (b, conjugated): (Grid<T>, [bool; 2]),
    (terms, cols): (usize, usize),
    room: *mut T,
) -> Panels<T::Real> {
    let (width, per_line) = (width::<T, S>(), terms * T::PARTS);
    let together = if b.has_contiguous_rows() { TERMS_ABREAST } else { terms.max(1) };
    for abreast in pieces(0..terms, together) {
        for left in (0..cols.div_ceil(width)).map(|tile| tile * width) {
            let panel = Grid {
                origin: room.wrapping_add(left * per_line),
                down: width * T::PARTS,
                across: 1,
            };
            let (from, to) =
                (b.skip_columns(left).skip_rows(abreast.start), panel.skip_rows(abreast.start));
            let len = width.min(cols - left);
            // SAFETY: the caller's promise.
            unsafe {
                copy_block(simd, from, to, (abreast.len(), len));
                for row in (0..abreast.len()).filter(|_| T::IS_COMPLEX) {
                    add_turned_row(simd, to.at(row, 0), len, conjugated);
                }
            }
        }
    }
    let (per_line, per_term) = (per_line * T::PARTS, width * T::PARTS);
    Panels { origin: room.cast(), per_line, down: 0, per_term }
}

/// Conjugates a complex row of a panel if B is, and writes the row that follows it.
///
/// # Safety
/// Both rows must be writable, and the first have `len` elements.
#[inline(always)]
pub(in super::super) unsafe fn add_turned_row<T: Scalar, S: Isa>(
    simd: S,
    row: *mut T,
    len: usize,
    [a_is_conjugated, b_is_conjugated]: [bool; 2],
) {
    let sign = |is_negative| if is_negative { -T::one() } else { T::one() }.re();
    let own = T::Real::alternate(simd, sign(false), sign(b_is_conjugated));
    let turn = T::Real::alternate(simd, sign(!a_is_conjugated), sign(a_is_conjugated));
    // SAFETY: the caller's promise.
    unsafe {
        for_each_vector!(at, left in len, lanes::<T, S>() => {
            let vector = T::Real::times(simd, load(simd, row.add(at), left), own);
            store(simd, row.add(at), left, vector);
            let turned = T::Real::times(simd, T::Real::swap_pairs(simd, vector), turn);
            store(simd, row.add(width::<T, S>() + at), left, turned);
        });
    }
}

/// A block in the type of sums: itself, or else a copy in `room` with the same layout.
///
/// # Safety
/// The grid must have the shape, and `room` space for it if its type is narrower.
#[inline(always)]
pub(super) unsafe fn widened<T: Value, S: Isa>(
    simd: S,
    from: Grid<T>,
    (rows, cols): (usize, usize),
    room: *mut T::Wide,
) -> Grid<T::Wide> {
    if size_of::<T>() == size_of::<T::Wide>() {
        return Grid { origin: from.origin.cast(), down: from.down, across: from.across };
    }
    let is_turned = !from.has_contiguous_rows();
    let (from, lines, len) =
        if is_turned { (from.transposed(), cols, rows) } else { (from, rows, cols) };
    let (copy, lanes) = (Grid { origin: room, down: len, across: 1 }, lanes::<T::Wide, S>());
    let whole = if cfg!(feature = "half") && from.has_contiguous_rows() { len / lanes } else { 0 };
    // SAFETY: the caller's promise, and a narrower type has half precision.
    unsafe {
        for line in 0..lines {
            #[cfg(feature = "half")]
            for at in (0..whole).map(|at| at * lanes) {
                let vector = crate::device::cpu::simd::halves::load(simd, from.at(line, at));
                copy.at(line, at).cast::<S::f32s>().write_unaligned(vector);
            }
            (whole * lanes..len).for_each(|at| *copy.at(line, at) = (*from.at(line, at)).widen());
        }
    }
    _ = simd;
    if is_turned { copy.transposed() } else { copy }
}
