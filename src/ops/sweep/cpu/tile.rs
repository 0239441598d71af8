//! A sweep's updates and sums on some rows of one column.

use std::convert::identity;
use std::mem::MaybeUninit;
use std::ops::Range;

use num_complex::Complex64;

use super::tuning::SWEEP_TILE;
use crate::base::Scalar;
use crate::base::sweep::{Block, MOST_OF_A_KIND, Sweep};
use crate::device::{Cpu, Span};
use crate::host::ranges::pieces;
use crate::matrix::Dense;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::dense::contract::Reduction;
use crate::ops::dense::cpu::reduce::reduce_run;
use crate::ops::dense::reductions::{join_norms, rescaling};

/// The dot products or norms of some rows.
pub(super) type Sums = [Complex64; MOST_OF_A_KIND];

/// Room for a weighted copy of a tile.
type Room<T> = [MaybeUninit<T>; SWEEP_TILE];

pub(super) struct Tiles<'a, T> {
    sweep: &'a Sweep,
    /// Each block that the sweep names, with its position.
    grids: [Option<(usize, Grid<T>)>; 4 * MOST_OF_A_KIND],
    weights: &'a [T],
}

pub(super) fn join(sweep: &Sweep, mut all: Sums, more: Sums) -> Sums {
    for ((all, more), sum) in all.iter_mut().zip(more).zip(&sweep.sums) {
        *all = if sum.y.is_some() { *all + more } else { join_norms(all.re, more.re).into() };
    }
    all
}

impl<'a, T: Scalar> Tiles<'a, T> {
    pub fn new(
        sweep: &'a Sweep,
        blocks: &mut [Dense<T>],
        weights: Option<Span<'a, T, Cpu>>,
    ) -> Self {
        let mut named = sweep.blocks().map(|block| block.position);
        let grids = std::array::from_fn(|_| {
            named.next().map(|at| (at, Grid::writing(&mut blocks[at].view_mut())))
        });
        Self { sweep, grids, weights: weights.map_or(&[], Span::as_slice) }
    }

    fn grid(&self, block: Block, top: usize, column: usize) -> Grid<T> {
        let found = self.grids.iter().flatten().find(|(position, _)| *position == block.position);
        found.expect("the sweep names it").1.skip_rows(top).skip_columns(column)
    }

    /// # Safety
    /// The rows must exist, and no more than fit the room.
    unsafe fn input(
        &self,
        block: Block,
        (rows, column): (Range<usize>, usize),
        room: &mut Room<T>,
    ) -> Grid<T> {
        let grid = self.grid(block, rows.start, column);
        if !block.is_weighted {
            return grid;
        }
        for (row, (to, &weight)) in room.iter_mut().zip(&self.weights[rows]).enumerate() {
            // SAFETY: the caller's promise.
            to.write(unsafe { *grid.at(row, 0) }.scaled(weight));
        }
        Grid { origin: room.as_mut_ptr().cast(), down: 1, across: 1 }
    }

    /// # Safety
    /// The rows of the column must exist, be the caller's alone, and be no more than a tile's.
    pub unsafe fn update(
        &self,
        rows: Range<usize>,
        column: usize,
        registers: (&[Complex64], usize),
    ) {
        let mut room = [MaybeUninit::uninit(); SWEEP_TILE];
        for update in &self.sweep.updates {
            let coefficients = [update.alpha, update.beta]
                .map(|it| T::from_complex64(it.value(registers, column)));
            // SAFETY: the caller's promise.
            unsafe {
                let x = self.input(update.x, (rows.clone(), column), &mut room);
                axpby(coefficients, [x, self.grid(update.y, rows.start, column)], rows.len());
            }
        }
    }

    /// # Safety
    /// The rows of the column must exist, and no one may be writing them.
    pub unsafe fn sum(&self, rows: Range<usize>, column: usize) -> Sums {
        let [x_room, y_room] = &mut [[MaybeUninit::uninit(); SWEEP_TILE]; 2];
        pieces(rows, SWEEP_TILE).fold(Sums::default(), |all, rows| {
            let mut own = Sums::default();
            for (own, sum) in own.iter_mut().zip(&self.sweep.sums) {
                // SAFETY: the caller's promise, and a piece fits the rooms.
                *own = unsafe {
                    let x = self.input(sum.x, (rows.clone(), column), x_room);
                    let y = sum.y.map(|y| self.input(y, (rows.clone(), column), y_room));
                    let reduce =
                        |kind| reduce_run(kind, (x, true), (y.unwrap_or(x), false), rows.len());
                    let squares = |scale| reduce(Reduction::Squares { scale }).re;
                    if y.is_some() { reduce(Reduction::Dot) } else { norm(squares).into() }
                };
            }
            join(self.sweep, all, own)
        })
    }
}

/// `squares` sums those of the elements times a scale.
fn norm(squares: impl Fn(f64) -> f64) -> f64 {
    let plain = squares(1.0);
    rescaling(plain).map_or(plain.sqrt(), |scale| squares(scale).sqrt() / scale)
}

/// # Safety
/// The first column of each grid must have `len` rows, and Y's must be the caller's alone.
unsafe fn axpby<T: Scalar>([alpha, beta]: [T; 2], grids: [Grid<T>; 2], len: usize) {
    let run = identity(
        #[inline(always)]
        |[x, y]: [Grid<T>; 2]| {
            let pairs = (0..len).map(|row| (x.at(row, 0), y.at(row, 0)));
            // SAFETY: the caller's promise.
            unsafe {
                match (alpha.is_zero(), beta.is_zero()) {
                    (false, false) => {
                        pairs.for_each(|(x, y)| *y = (*x).scaled(alpha) + (*y).scaled(beta));
                    }
                    (false, true) => pairs.for_each(|(x, y)| *y = (*x).scaled(alpha)),
                    (true, false) => pairs.for_each(|(_, y)| *y = (*y).scaled(beta)),
                    (true, true) => pairs.for_each(|(_, y)| *y = T::zero()),
                }
            }
        },
    );
    // A constant stride lets the loads be vectors.
    if grids.iter().all(|grid| grid.down == 1) {
        run(grids.map(|grid| Grid { down: 1, ..grid }));
    } else {
        run(grids);
    }
}
