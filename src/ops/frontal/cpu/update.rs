//! The product that an elimination is made of: some pivots' contribution, subtracted from a front.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::super::contract::Pivoting;
use super::super::tree::Tree;
use super::inverses::{Block, Inverses};
use super::tuning::{TERMS_AHEAD, TINY_BORDER};
use crate::base::Scalar;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::prefetch;
use crate::ops::dense::cpu::gemm::tile::ROWS;

/// Some rows and columns.
pub(super) type Area = [Range<usize>; 2];

/// `C ← C − L·D·Uᵀ` in an area. If the front is symmetric, U is mirrored, and some of C's upper triangle is spoiled.
///
/// Invariant: L has the area's rows and U its columns, each with so many `terms`. C has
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

impl<T: Scalar> Update<'_, T> {
    /// The area's rows that matter from a column on.
    #[inline(always)]
    pub fn rows_from(&self, column: usize) -> Range<usize> {
        let rows = self.area[0].clone();
        if self.pivoting == Pivoting::General { rows } else { rows.start.max(column)..rows.end }
    }

    /// The places in C of some rows or columns.
    #[inline(always)]
    pub fn locate<'p>(&self, lines: Range<usize>, room: &'p mut [u32]) -> &'p [u32] {
        let room = &mut room[..lines.len()];
        match self.places {
            Some(places) => room.iter_mut().zip(lines).for_each(|(to, at)| *to = places.of(at)),
            None => room.iter_mut().zip(lines).for_each(|(to, at)| *to = at as u32),
        }
        room
    }

    /// Writes the weights `D·Uᵀ` of some columns: for each `band` of them, term by term.
    ///
    /// # Safety
    /// The invariant must hold, and the room must have whole bands, which are no wider than a tile.
    #[inline(always)]
    pub unsafe fn pack_weights(&self, columns: Range<usize>, band: usize, room: *mut T) {
        let (pivoting, u, mut term) = (self.pivoting, self.u.skip_rows(columns.start), 0);
        let in_runs = if u.down == 1 { columns.len() / band * band } else { 0 };
        let slot = |column: usize, term: usize| {
            room.wrapping_add((column / band * self.terms + term) * band + column % band)
        };
        // SAFETY: the caller's promise.
        unsafe {
            let of_u = |column: usize, term: usize| pivoting.mirror(*u.at(column, term));
            while term < self.terms {
                let block = match self.inverses {
                    Some(inverses) => inverses.block(pivoting, term),
                    None => Block::Single(T::one()),
                };
                match block {
                    Block::Single(pivot) => {
                        // A run is formed before it is written, so that it becomes vectors.
                        for first in (0..in_runs / band).map(|number| number * band) {
                            let (from, mut run) = (u.at(0, term).add(first), [T::zero(); ROWS]);
                            prefetch(from.wrapping_add(TERMS_AHEAD * u.across));
                            (0..band)
                                .for_each(|at| run[at] = pivot * pivoting.mirror(*from.add(at)));
                            slot(first, term).copy_from_nonoverlapping(run.as_ptr(), band);
                        }
                        for column in in_runs..columns.len() {
                            *slot(column, term) = pivot * of_u(column, term);
                        }
                        term += 1;
                    }
                    Block::Double([a, b, c]) => {
                        for column in 0..columns.len() {
                            let (x, y) = (of_u(column, term), of_u(column, term + 1));
                            *slot(column, term) = a * x + pivoting.mirror(b) * y;
                            *slot(column, term + 1) = b * x + c * y;
                        }
                        term += 2;
                    }
                }
            }
        }
    }

    /// # Safety
    /// The invariant must hold, with so many terms, and the area must be within [`TINY_BORDER`].
    pub unsafe fn subtract_tiny<const TERMS: usize>(&self) {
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
