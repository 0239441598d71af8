//! How `L·D·U` is stored: in panels, each of which names its own rows and columns.
//!
//! So a later exchange of rows never has to go back to an earlier panel.

use std::ops::Range;

use super::super::contract::Inverse;
use super::super::tree::Tree;
use super::shelf::Shelf;
use crate::base::{Error, Scalar};
use crate::host::pile::Pile;

pub(crate) struct Factors<T> {
    /// The stores' values. [`budget`](super::budget) has its plan.
    pub(super) arena: Vec<T>,
    /// One for each part of the tree.
    pub(super) stores: Vec<Store<T>>,
}

pub(super) struct Store<T> {
    /// The front of each panel, its pivots, and its candidates with those.
    pub(super) shapes: Pile<[u32; 3]>,
    /// Those of the candidates. The tree has the borders.
    pub(super) names: Pile<u32>,
    /// Its planned part of the arena.
    pub(super) room: Range<usize>,
    pub(super) values: Shelf<T, false>,
    pub(super) inverses: Pile<Inverse<T>>,
    /// The most rows of any panel.
    pub(super) tallest: usize,
    /// Why the thread that filled it stopped.
    pub(super) failure: Option<Error>,
}

/// Some columns of L, and the same rows of U.
pub(super) struct Panel<'a, T> {
    pub inverses: &'a [Inverse<T>],
    /// L, and the transpose of U, which are one if the matrix is symmetric.
    pub sides: [Side<'a, T>; 2],
}

/// Columns with a unit diagonal, which is not stored.
#[derive(Clone, Copy)]
pub(super) struct Side<'a, T> {
    /// The numbers of the pivots' rows, and of the later ones: the other candidates and the border.
    pub pivots: &'a [u32],
    pub later: [&'a [u32]; 2],
    /// Each column's part in the pivots' rows, one after another.
    pub triangle: &'a [T],
    /// Each column's part in the later rows.
    pub rectangle: &'a [T],
}

/// The elements of a triangle of this width before one of its columns.
#[inline]
pub(super) fn triangle_before(width: usize, column: usize) -> usize {
    column * width - column * (column + 1) / 2
}

#[inline]
pub(super) fn side_len(width: usize, height: usize) -> usize {
    triangle_before(width, width) + width * (height - width)
}

impl<'a, T> Side<'a, T> {
    #[inline(always)]
    fn new(width: usize, candidates: &'a [u32], border: &'a [u32], values: &'a [T]) -> Self {
        let (triangle, rectangle) = values.split_at(triangle_before(width, width));
        let (pivots, others) = candidates.split_at(width);
        Self { pivots, later: [others, border], triangle, rectangle }
    }

    /// The pivots' rows, and the later ones.
    #[inline(always)]
    pub fn lens(&self) -> [usize; 2] {
        [self.pivots.len(), self.later[0].len() + self.later[1].len()]
    }
}

impl<T: Scalar> Factors<T> {
    pub(super) fn len(&self) -> usize {
        self.stores.iter().map(|store| store.values.len() + store.inverses.len()).sum()
    }

    #[inline(always)]
    pub(super) fn panels<'a>(
        &'a self,
        tree: &'a Tree,
        part: usize,
        backwards: bool,
    ) -> Panels<'a, T> {
        let Store { shapes, names, room, values, inverses, .. } = &self.stores[part];
        let mut values = [&self.arena[room.start..][..values.in_room], &values.overflow];
        if backwards {
            values.reverse();
        }
        Panels { tree, shapes, names, values, inverses, backwards }
    }
}

impl<T> Store<T> {
    /// The end of what it has put in the arena, or else zero.
    pub(super) fn filled(&self) -> usize {
        if self.values.in_room == 0 { 0 } else { self.room.start + self.values.in_room }
    }
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self {
            shapes: Pile::default(),
            names: Pile::default(),
            room: 0..0,
            values: Shelf::default(),
            inverses: Pile::default(),
            tallest: 0,
            failure: None,
        }
    }
}

/// What is left of a store.
pub(super) struct Panels<'a, T> {
    tree: &'a Tree,
    shapes: &'a [[u32; 3]],
    names: &'a [u32],
    /// Those of the next panels, and of the rest.
    values: [&'a [T]; 2],
    inverses: &'a [Inverse<T>],
    backwards: bool,
}

impl<'a, T: Scalar> Iterator for Panels<'a, T> {
    type Item = Panel<'a, T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Panel<'a, T>> {
        let (backwards, sides) = (self.backwards, self.tree.pivoting.sides());
        let [front, width, candidates] =
            take(&mut self.shapes, 1, backwards)?[0].map(|it| it as usize);
        let border = &self.tree.borders[front];
        let len = side_len(width, candidates + border.len());
        if self.values[0].is_empty() {
            self.values.reverse();
        }
        let names = take(&mut self.names, sides * candidates, backwards)?;
        let values = take(&mut self.values[0], sides * len, backwards)?;
        let [lower, upper] = [0, sides - 1];
        Some(Panel {
            inverses: take(&mut self.inverses, width, backwards)?,
            sides: [
                Side::new(
                    width,
                    &names[lower * candidates..][..candidates],
                    border,
                    &values[lower * len..][..len],
                ),
                Side::new(
                    width,
                    &names[upper * candidates..][..candidates],
                    border,
                    &values[upper * len..][..len],
                ),
            ],
        })
    }
}

#[inline(always)]
fn take<'a, E>(from: &mut &'a [E], count: usize, at_end: bool) -> Option<&'a [E]> {
    match at_end {
        true => from.split_off(from.len().checked_sub(count)?..),
        false => from.split_off(..count),
    }
}
