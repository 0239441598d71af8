//! One task's share of a dense product, cut into blocks that stay in the caches.

use std::ops::Range;

use num_traits::{One, Zero};

use super::super::tuning::{
    COMPACT_BYTES, PACKED_ROWS, PACKED_VECTORS, PREFETCH_BYTES, ROWS_TO_SKIP_PACKING, TERM_BYTES,
    VECTORS_TO_SKIP_PACKING,
};
use super::block::{Ahead, Block};
use super::pack::{a_in_place, b_in_place, pack_a, pack_b, widened};
use super::tile::{ROWS, vectors, width};
use crate::base::{Element, Triangle, Value};
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::ranges::pieces;
use crate::ops::common::cpu::end_streaming;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::dense::contract::Spacing;

/// A `Gemm` whose C has contiguous rows.
#[derive(Clone, Copy)]
pub(super) struct Product<'a, T: Value> {
    pub shape: (usize, usize),
    pub inner: usize,
    pub alpha: T::Wide,
    pub a: Grid<T>,
    pub b: Grid<T>,
    pub conjugated: [bool; 2],
    pub beta: T::Wide,
    pub c: Grid<T::Wide>,
    pub spacings: [Spacing<'a, Cpu>; 3],
    pub triangle: Option<Triangle>,
    pub has_real_diagonal: bool,
    pub is_large: bool,
}

/// The sizes of blocks. Only that of their sums has a say in the bits.
#[derive(Clone, Copy, Default)]
pub(super) struct Blocking {
    rows: usize,
    columns: usize,
    terms: usize,
    packs_a: bool,
    packs_b: bool,
    /// Elements for the copies of A and of B, and for a block that is widened on its way to one.
    rooms: [usize; 3],
}

impl Blocking {
    pub fn room(&self) -> usize {
        self.rooms.iter().sum()
    }
}

/// Finds the blocking of a product, for an instruction set.
pub(super) struct Plan<'a, T: Value>(pub &'a Product<'a, T>, pub &'a mut Blocking);

impl<T: Value> Kernel for Plan<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Product { shape: (rows, cols), inner, a, b, .. } = *self.0;
        let (size, parts, width) = (size_of::<T::Wide>(), T::Wide::PARTS, width::<T::Wide, S>());
        let (is_narrow, is_compact) =
            (size_of::<T>() < size, |apart| apart * size <= COMPACT_BYTES);
        let terms = inner.div_ceil(inner.div_ceil(TERM_BYTES / size).max(1));

        let is_thin = cols.div_ceil(width) * vectors::<S>() <= VECTORS_TO_SKIP_PACKING;
        let packs_a = !a.has_contiguous_rows() && (parts > 1 || !(is_thin && is_compact(a.across)));
        let packs_b = parts > 1
            || !b.has_contiguous_rows()
            || !(rows <= ROWS_TO_SKIP_PACKING || is_compact(b.down));
        let panels = PACKED_VECTORS / (vectors::<S>() * terms.max(1) * parts);
        let columns = (panels * width).min(cols.next_multiple_of(width));
        let rows = match (is_narrow, packs_a) {
            (true, _) if is_thin => ROWS_TO_SKIP_PACKING * ROWS,
            (false, false) => usize::MAX,
            _ => PACKED_ROWS,
        }
        .min(rows.next_multiple_of(ROWS));

        let (of_a, of_b) = (rows.saturating_mul(terms), columns * terms * parts);
        let rooms = [(packs_a, of_a), (packs_b, of_b)]
            .map(|(packs, len)| if packs || is_narrow { len.next_multiple_of(16) } else { 0 });
        let rooms = [rooms[0], rooms[1], if is_narrow { of_a.max(of_b) } else { 0 }];
        *self.1 = Blocking { rows, columns, terms, packs_a, packs_b, rooms };
    }
}

/// Invariant: the operands of these items have the product's shapes, these parts of their C are this
/// task's alone, the blocking is the product's, and `room` has its room.
pub(super) struct Region<'a, T: Value> {
    pub product: &'a Product<'a, T>,
    pub blocking: &'a Blocking,
    pub items: Range<usize>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub room: *mut T::Wide,
}

impl<T: Value> Kernel for Region<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let (product, blocking) = (self.product, self.blocking);
        let Product { inner, spacings, .. } = *product;
        let sizes = product.c.origin.addr()
            | ((product.c.down | product.shape.1 | self.columns.start) * size_of::<T::Wide>());
        let is_streamed = product.is_large
            && product.beta.is_zero()
            && blocking.terms == inner
            && sizes.is_multiple_of(64);
        let mut block = Block {
            rows: self.rows.clone(),
            columns: self.columns.clone(),
            terms: inner,
            alpha: product.alpha,
            a: a_in_place(product.c),
            b: b_in_place(product.c),
            beta: product.beta,
            c: product.c,
            triangle: product.triangle,
            has_real_diagonal: product.has_real_diagonal,
            ahead: Ahead { first: self.room.cast(), steps: [0; 3] },
            is_streamed,
        };

        let is_one_block = blocking.room() == 0 && blocking.terms == inner;
        let per_band =
            inner * product.b.down * size_of::<T>() / self.rows.len().div_ceil(ROWS).max(1);
        let steps_over_b = Ahead::evenly(
            std::ptr::null(),
            per_band,
            self.columns.len().div_ceil(width::<T::Wide, S>()),
            inner,
        )
        .steps;
        for item in self.items.clone() {
            let a = spacings[0].moved(product.a, item).skip_rows(self.rows.start);
            let b = spacings[1].moved(product.b, item).skip_columns(self.columns.start);
            block.c = spacings[2].moved(product.c, item);
            // SAFETY: the invariant. With no room, the factors have the type of sums.
            unsafe {
                if is_one_block && self.items.len() > 1 {
                    let whole = |grid| widened(simd, grid, (0, 0), self.room);
                    (block.a, block.b) = (a_in_place(whole(a)), b_in_place(whole(b)));
                    // The first tile needs all of B at once, so the next item's is fetched meanwhile.
                    let next = spacings[1].moved(product.b, (item + 1).min(self.items.end - 1));
                    block.ahead = Ahead { first: next.origin.cast(), steps: steps_over_b };
                    block.multiply(simd);
                } else {
                    self.multiply_in_blocks(simd, [a, b], &mut block);
                }
            }
        }
        if is_streamed {
            end_streaming();
        }
    }
}

impl<T: Value> Region<'_, T> {
    /// A and B start at the region's rows and columns.
    #[inline(always)]
    unsafe fn multiply_in_blocks<S: Isa>(
        &self,
        simd: S,
        [a, b]: [Grid<T>; 2],
        block: &mut Block<T::Wide>,
    ) {
        let (product, blocking) = (self.product, self.blocking);
        let for_b = self.room.wrapping_add(blocking.rooms[0]);
        let staging = |packs, own| if packs { for_b.wrapping_add(blocking.rooms[1]) } else { own };
        block.beta = product.beta;
        for terms in pieces(0..product.inner.max(1), blocking.terms.max(1)) {
            let (a, b) = (a.skip_columns(terms.start), b.skip_rows(terms.start));
            block.terms = terms.len().min(product.inner);
            for rows in pieces(self.rows.clone(), blocking.rows) {
                let (a, shape) =
                    (a.skip_rows(rows.start - self.rows.start), (rows.len(), block.terms));
                // SAFETY: the invariant.
                unsafe {
                    let a = widened(simd, a, shape, staging(blocking.packs_a, self.room));
                    block.a = if blocking.packs_a {
                        pack_a(simd, a, shape, self.room)
                    } else {
                        a_in_place(a)
                    };
                }
                let wanted = match product.triangle {
                    None => self.columns.clone(),
                    Some(Triangle::Lower) => self.columns.start..self.columns.end.min(rows.end),
                    // Tiles that are streamed must start on a cache line.
                    Some(Triangle::Upper) => {
                        self.columns.start.max(rows.start / 16 * 16)..self.columns.end
                    }
                };
                block.rows = rows;
                for columns in pieces(wanted, blocking.columns) {
                    let b = b.skip_columns(columns.start - self.columns.start);
                    let shape = (block.terms, columns.len());
                    block.columns = columns;
                    // SAFETY: the invariant.
                    unsafe {
                        let wide = widened(simd, b, shape, staging(blocking.packs_b, for_b));
                        block.b = match blocking.packs_b {
                            true => pack_b(simd, (wide, product.conjugated), shape, for_b),
                            false => b_in_place(wide),
                        };
                        let is_streamed = blocking.terms < product.inner && !blocking.packs_b;
                        block.ahead = ahead::<_, S>(block, is_streamed.then_some(b));
                        block.multiply(simd);
                    }
                }
            }
            block.beta = One::one();
        }
    }
}

/// While a block is worked on, its tiles fetch the next block of a B that is read as one stream,
/// and otherwise the next rows of A.
#[inline(always)]
fn ahead<T: Value, S: Isa>(block: &Block<T::Wide>, stream: Option<Grid<T>>) -> Ahead {
    let (a, real) = (block.a, size_of::<<T::Wide as Element>::Real>());
    let (tiles, terms) =
        (block.columns.len().div_ceil(width::<T::Wide, S>()), block.terms.max(1) * T::Wide::PARTS);
    let evenly = |first, per_band| Ahead::evenly(first, per_band, tiles, terms);
    if let Some(b) = stream.filter(|b| b.down * size_of::<T>() <= COMPACT_BYTES) {
        let bytes = block.terms * b.down * size_of::<T>();
        return evenly(b.at(block.terms, 0).cast(), bytes / block.rows.len().div_ceil(ROWS));
    }
    let (origin, per_band) = (a.origin.cast::<u8>(), ROWS * a.per_line * real);
    if a.per_line <= 2 * terms {
        return evenly(origin.wrapping_add(per_band.max(PREFETCH_BYTES)), per_band);
    }
    Ahead { first: origin.wrapping_add(per_band), steps: [per_band, a.down * real, real] }
}
