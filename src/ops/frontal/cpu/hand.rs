//! How one thread does an update: in the tiles of a dense product, which are added to their places in the front.

use std::mem::MaybeUninit;
use std::ops::Range;

use num_traits::{One, Zero};

use super::super::contract::Pivoting;
use super::tuning::{BANDS_WORTH_A_COPY, MOST_COLUMNS, TINY_BORDER, TINY_PANEL};
use super::update::Update;
use crate::base::{Lanes, Scalar};
use crate::device::cpu::simd::{Dispatch, Isa, Kernel};
use crate::host::memory::cache_line_slack;
use crate::host::ranges::pieces;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::prefetch;
use crate::ops::common::cpu::tile::lanes;
use crate::ops::dense::cpu::gemm::tile::{MOST_BYTES, ROWS, Tile, width};
use crate::ops::dense::cpu::vectors::{copy_block, for_each_vector, load, store};

/// A thread's room for the factors of an update: the weights `D·Uᵀ` of some columns, and a strip of L.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    terms: usize,
    columns: usize,
    strip_start: usize,
    pub len: usize,
}

impl Packing {
    /// For panels of at most so many `terms`, and about so many `columns` at once.
    pub fn new<T: Scalar>(terms: usize, columns: usize) -> Self {
        let columns = columns.next_multiple_of(ROWS).clamp(ROWS, MOST_COLUMNS / T::PARTS);
        let strip = if is_worth_a_copy::<T>(columns) { MOST_BYTES / size_of::<T>() } else { 0 };
        let strip_start = (terms * columns).next_multiple_of(cache_line_slack::<T>());
        Self { terms, columns, strip_start, len: strip_start + terms * strip }
    }
}

/// The columns of C in one tile. Tiles are real, so the two parts of a complex weight count as two columns.
const fn band<T: Scalar>() -> usize {
    ROWS / T::PARTS
}

fn is_worth_a_copy<T: Scalar>(columns: usize) -> bool {
    columns >= BANDS_WORTH_A_COPY * band::<T>()
}

/// One thread of a crew. Invariant: its room has the packing's length.
pub(super) struct Hand<'a, T> {
    pub simd: Dispatch,
    pub packing: Packing,
    pub room: &'a mut [T],
}

impl<T: Scalar> Hand<'_, T> {
    /// Each element gets the same bits, however the area was cut.
    ///
    /// # Safety
    /// The update's invariant must hold.
    #[inline(always)]
    pub unsafe fn subtract(&mut self, update: &Update<'_, T>) {
        if update.area.iter().any(Range::is_empty) {
            return;
        }
        assert!(update.terms <= self.packing.terms);
        let is_short = update.places.is_some_and(|it| it.border.len() <= TINY_BORDER);
        // SAFETY: the caller's promise.
        unsafe {
            match update.terms {
                1 if is_short => update.subtract_tiny::<1>(),
                2 if is_short => update.subtract_tiny::<2>(),
                3 if is_short => update.subtract_tiny::<3>(),
                TINY_PANEL if is_short => update.subtract_tiny::<TINY_PANEL>(),
                _ => self.simd.run(Tiled { update, hand: self }),
            }
        }
    }
}

/// Invariant: the update's.
struct Tiled<'a, 'h, T> {
    update: &'a Update<'a, T>,
    hand: &'a mut Hand<'h, T>,
}

/// The places ascend, so they are a run if the last is far enough from the first.
#[inline(always)]
fn is_run(places: &[u32]) -> bool {
    (places[places.len() - 1] - places[0]) as usize == places.len() - 1
}

impl<T: Scalar> Kernel for Tiled<'_, '_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let (update, Hand { packing, room, .. }) = (self.update, self.hand);
        let (&Update { terms, l, c, .. }, all) = (update, update.area[1].clone());
        let (band, width, weights) = (band::<T>(), width::<T, S>(), room.as_mut_ptr());
        let copy =
            Grid { origin: weights.wrapping_add(packing.strip_start), down: width, across: 1 };
        let (mut of_columns, mut of_rows) = ([0; MOST_COLUMNS], [0; MOST_BYTES / 4]);
        let at_once = match all.len() <= packing.columns {
            true => packing.columns,
            false => all.len().div_ceil(all.len().div_ceil(packing.columns)).next_multiple_of(band),
        };
        for columns in pieces(all, at_once) {
            let rows = update.rows_from(columns.start);
            if rows.is_empty() {
                return;
            }
            let of_columns = update.locate(columns.clone(), &mut of_columns);
            // SAFETY: the invariant, and the packing has room for so many columns.
            unsafe { update.pack_weights(columns.clone(), band, weights) };
            for strip in pieces(rows, width) {
                let of_rows = update.locate(strip.clone(), &mut of_rows);
                let wanted = match update.pivoting {
                    Pivoting::General => columns.len(),
                    _ => columns.len().min(strip.end - columns.start),
                };
                let in_place = l.skip_rows(strip.start).transposed();
                let is_direct = !T::IS_COMPLEX && is_run(of_rows);
                let source = if is_worth_a_copy::<T>(wanted) { copy } else { in_place };
                // SAFETY: the invariant. The packing has room for a strip if so many columns are packed.
                unsafe {
                    if source.origin != in_place.origin {
                        copy_block(simd, in_place, copy, (terms, strip.len()));
                    }
                    for (number, of_band) in of_columns[..wanted].chunks(band).enumerate() {
                        // Each of the first tiles fetches one line of each column of the next strip.
                        let line = number.min(width * size_of::<T>() / 64);
                        let ahead = in_place.at(0, width).wrapping_byte_add(64 * line);
                        let tile = Tile {
                            shape: (of_band.len() * T::PARTS, strip.len() * T::PARTS),
                            terms,
                            alpha: -T::Real::one(),
                            a: (weights.add(number * terms * band).cast(), 1, ROWS),
                            b: (source.origin.cast(), source.down * T::PARTS),
                            beta: One::one(),
                            c: (c.at(of_rows[0] as usize, of_band[0] as usize).cast(), c.across),
                            ahead: (ahead.cast(), in_place.down * size_of::<T>()),
                            is_streamed: false,
                        };
                        match is_direct && is_run(of_band) {
                            true => tile.multiply(simd),
                            false => scatter(simd, tile, c, [of_rows, of_band]),
                        }
                    }
                }
            }
        }
    }
}

/// Adds a tile's product to these rows and columns of C, which must be this thread's alone.
#[inline(always)]
unsafe fn scatter<T: Scalar, S: Isa>(
    simd: S,
    tile: Tile<T::Real>,
    c: Grid<T>,
    [rows, columns]: [&[u32]; 2],
) {
    #[repr(align(64))]
    struct Sums(#[expect(dead_code, reason = "it is used by address")] [[u8; MOST_BYTES]; ROWS]);

    let (mut room, width, lanes) =
        (MaybeUninit::<Sums>::uninit(), width::<T, S>(), lanes::<T, S>());
    let sums = Grid { origin: room.as_mut_ptr().cast::<T>(), down: 1, across: width * T::PARTS };
    for &column in columns {
        rows.iter()
            .step_by(cache_line_slack::<T>())
            .for_each(|&row| prefetch(c.at(row as usize, column as usize)));
    }
    let turn = T::Real::alternate(simd, -T::Real::one(), T::Real::one());
    // SAFETY: the caller's promise, and the tile writes all the sums that are read.
    unsafe {
        Tile { beta: Zero::zero(), c: (sums.origin.cast(), width * T::PARTS), ..tile }
            .multiply(simd);
        for_each_vector!(at, left in rows.len(), lanes => {
            let rows = &rows[at..at + left];
            let is_whole = left == lanes && is_run(rows);
            for (number, &column) in columns.iter().enumerate() {
                let (from, to) = (sums.at(at, number), c.at(0, column as usize));
                let mut sum = load(simd, from, left);
                if T::IS_COMPLEX {
                    // The sums of the weights' imaginary parts follow, and lack a factor of i.
                    let turned = T::Real::swap_pairs(simd, load(simd, from.add(width), left));
                    sum = T::Real::plus(simd, sum, T::Real::times(simd, turned, turn));
                    store(simd, from, lanes, sum);
                }
                if is_whole {
                    let to = to.wrapping_add(rows[0] as usize);
                    store(simd, to, lanes, T::Real::plus(simd, sum, load(simd, to, lanes)));
                } else {
                    for (lane, &row) in rows.iter().enumerate() {
                        *to.wrapping_add(row as usize) += *from.add(lane);
                    }
                }
            }
        });
    }
}
