//! The product that an elimination is made of: some pivots' contribution, subtracted from a front.

use std::mem::MaybeUninit;
use std::ops::Range;

use num_traits::{One, Zero};

use super::super::contract::Pivoting;
use super::super::tree::Tree;
use super::crew::Area;
use super::inverses::{Block, Inverses};
use super::tuning::{BANDS_WORTH_A_COPY, MOST_COLUMNS, TINY_BORDER, TINY_PANEL};
use crate::base::{Lanes, Scalar};
use crate::device::cpu::simd::{Dispatch, Isa, Kernel};
use crate::host::memory::cache_line_slack;
use crate::host::ranges::pieces;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::prefetch;
use crate::ops::common::cpu::tile::lanes;
use crate::ops::dense::cpu::gemm::tile::{MOST_BYTES, ROWS, Tile, width};
use crate::ops::dense::cpu::vectors::{copy_block, for_each_vector, load, store};

/// `C ← C − L·D·Uᵀ` in an area. If the front is symmetric, U is mirrored, and some of C's upper triangle is spoiled.
///
/// Invariant: L has the area's rows and U its columns, each with so many `terms`, which fit the hand's packing. C has
/// the places of both, which are this thread's alone. The columns of L and C are contiguous.
pub(super) struct Update<'a, T> {
    pub pivoting: Pivoting,
    pub area: Area,
    pub terms: usize,
    pub l: Grid<T>,
    /// Those of D, unless U includes it.
    pub inverses: Option<Inverses<'a, T>>,
    pub u: Grid<T>,
    pub c: Grid<T>,
    /// With none, C's rows and columns are numbered as the area's.
    pub places: Option<Places<'a>>,
}

/// The way from the border of an earlier front into the one that it updates.
#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    pub tree: &'a Tree,
    pub border: &'a [u32],
    pub of_rows: &'a [u32],
}

impl Places<'_> {
    #[inline(always)]
    pub fn of(self, at: usize) -> u32 {
        self.of_rows[self.tree.row_named(self.border[at]) as usize]
    }
}

/// A thread's room for the factors of an update: the weights `D·Uᵀ` of some columns, and a strip of L.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    columns: usize,
    strip_start: usize,
    pub len: usize,
}

impl Packing {
    pub fn new<T: Scalar>(terms: usize, widest: usize) -> Self {
        // Few columns do not pay for a copy of a strip.
        let columns =
            widest.next_multiple_of(ROWS).clamp(ROWS, MOST_COLUMNS * 8 / size_of::<T>().max(8));
        let strip = if is_worth_a_copy::<T>(columns) { MOST_BYTES / size_of::<T>() } else { 0 };
        let strip_start = (terms * columns).next_multiple_of(cache_line_slack::<T>());
        Self { columns, strip_start, len: strip_start + terms * strip }
    }
}

/// The columns of C in one tile. Tiles are real, so the two parts of a complex weight count as two columns.
const fn band<T: Scalar>() -> usize {
    ROWS / T::PARTS
}

fn is_worth_a_copy<T: Scalar>(columns: usize) -> bool {
    columns >= BANDS_WORTH_A_COPY * band::<T>()
}

/// One thread of a crew.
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

impl<T: Scalar> Update<'_, T> {
    /// The area's rows that matter from a column on.
    #[inline(always)]
    fn rows_from(&self, column: usize) -> Range<usize> {
        let rows = self.area[0].clone();
        if self.pivoting == Pivoting::General { rows } else { rows.start.max(column)..rows.end }
    }

    #[inline(always)]
    fn locate<'p>(&self, lines: Range<usize>, room: &'p mut [u32]) -> &'p [u32] {
        let room = &mut room[..lines.len()];
        match self.places {
            Some(places) => room.iter_mut().zip(lines).for_each(|(to, at)| *to = places.of(at)),
            None => room.iter_mut().zip(lines).for_each(|(to, at)| *to = at as u32),
        }
        room
    }

    /// Calls `put` with the first term of each block of D, and that block.
    #[inline(always)]
    fn for_each_block(&self, mut put: impl FnMut(usize, Block<T>)) {
        let mut term = 0;
        while term < self.terms {
            let block = match self.inverses {
                Some(inverses) => inverses.block(self.pivoting, term),
                None => Block::Single(T::one()),
            };
            let next = term + if matches!(block, Block::Single(_)) { 1 } else { 2 };
            put(term, block);
            term = next;
        }
    }

    /// Writes the weights of some columns: for each `BAND` of them, term by term.
    #[inline(always)]
    unsafe fn pack_weights(&self, columns: Range<usize>, band: usize, room: *mut T) {
        let (pivoting, u) = (self.pivoting, self.u.skip_rows(columns.start));
        let (whole, per_band) = (columns.len() / band, self.terms * band);
        // SAFETY: the invariant, and the caller has room for whole bands.
        self.for_each_block(
            #[inline(always)]
            |term, block| unsafe {
                let of_u = |column: usize, term: usize| pivoting.mirror(*u.at(column, term));
                let slot = |column: usize| {
                    room.add(column / band * per_band + term * band + column % band)
                };
                match block {
                    Block::Single(pivot) => {
                        let done = if u.down == 1 { whole } else { 0 };
                        for number in 0..done {
                            let (from, to) =
                                (u.at(0, term).add(number * band), slot(0).add(number * per_band));
                            let weights: [T; ROWS] = std::array::from_fn(|at| {
                                if at < band {
                                    pivot * pivoting.mirror(*from.add(at))
                                } else {
                                    T::zero()
                                }
                            });
                            to.copy_from_nonoverlapping(weights.as_ptr(), band);
                        }
                        for column in done * band..columns.len() {
                            *slot(column) = pivot * of_u(column, term);
                        }
                    }
                    Block::Double([a, b, c]) => {
                        for column in 0..columns.len() {
                            let (x, y) = (of_u(column, term), of_u(column, term + 1));
                            *slot(column) = a * x + pivoting.mirror(b) * y;
                            *slot(column).add(band) = b * x + c * y;
                        }
                    }
                }
            },
        );
    }

    /// The area must be within [`TINY_BORDER`], with so many terms.
    unsafe fn subtract_tiny<const TERMS: usize>(&self) {
        let [rows, columns] = &self.area;
        let (mut weights, mut places) =
            (MaybeUninit::<[[T; TERMS]; TINY_BORDER]>::uninit(), [0; TINY_BORDER]);
        let weights = weights.as_mut_ptr().cast::<[T; TERMS]>();
        let places = self.locate(rows.clone(), &mut places);
        // SAFETY: the invariant, and the weights of each column are written first.
        unsafe {
            self.pack_weights(columns.clone(), 1, weights.cast());
            for (at, column) in columns.clone().enumerate() {
                let place = self.places.map_or(column, |it| it.of(column) as usize);
                let (weights, c) = (*weights.add(at), self.c.at(0, place));
                for row in self.rows_from(column) {
                    let product = |term: usize| *self.l.at(0, term).add(row) * weights[term];
                    let sum = (1..TERMS).fold(product(0), |sum, term| sum + product(term));
                    *c.wrapping_add(places[row - rows.start] as usize) -= sum;
                }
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
                let (in_place, is_direct) =
                    (l.skip_rows(strip.start).transposed(), !T::IS_COMPLEX && is_run(of_rows));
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

/// Adds a tile's product to these rows and columns of C.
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
