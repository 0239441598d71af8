//! How `L·D·U` is stored: in panels, each of which names its own rows and columns.
//!
//! So a later exchange of rows never has to go back to an earlier panel.

use std::ops::Range;

use super::super::contract::Pivoting;
use super::super::tree::{Part, Tree};
use super::inverses::Inverses;
use super::shelf::Shelf;
use crate::base::{Result, Scalar};
use crate::host::limit::Memory;
use crate::host::pile::Pile;

pub(crate) struct Factors<T> {
    /// The stores' values, in order.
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
    pub(super) values: Shelf<T>,
    /// The most rows of any panel.
    pub(super) tallest: usize,
}

/// Where a panel's values are: first the diagonals of D⁻¹, and then each side's triangle and rectangle.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub pivoting: Pivoting,
    pub width: usize,
    /// The rows after the pivots'.
    pub later: usize,
}

/// Some columns of L, and the same rows of U.
pub(super) struct Panel<'a, T> {
    pub inverses: Inverses<'a, T>,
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

/// The elements that a part's panels take, if no pivot is put off.
pub(super) fn planned_len(tree: &Tree, part: &Part) -> usize {
    tree.pivoting.sides() * part.cost.entries + tree.pivoting.diagonals() * tree.pivots_of(part)
}

impl Layout {
    #[inline(always)]
    pub fn of_shape(tree: &Tree, [front, width, candidates]: [u32; 3]) -> Self {
        let later = (candidates - width) as usize + tree.borders.range(front as usize).len();
        Self { pivoting: tree.pivoting, width: width as usize, later }
    }

    #[inline(always)]
    pub fn triangle(self, side: usize) -> usize {
        let of_side = triangle_before(self.width, self.width) + self.width * self.later;
        self.pivoting.diagonals() * self.width + side * of_side
    }

    #[inline(always)]
    pub fn rectangle(self, side: usize) -> usize {
        self.triangle(side) + triangle_before(self.width, self.width)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.triangle(self.pivoting.sides())
    }

    #[inline(always)]
    pub fn inverses<T>(self, values: &[T]) -> Inverses<'_, T> {
        let (diagonal, below) = values[..self.triangle(0)].split_at(self.width);
        Inverses { diagonal, below }
    }
}

impl<'a, T> Side<'a, T> {
    #[inline(always)]
    fn new(
        layout: Layout,
        side: usize,
        [candidates, border]: [&'a [u32]; 2],
        values: &'a [T],
    ) -> Self {
        let (pivots, others) = candidates.split_at(layout.width);
        let own = &values[layout.triangle(side)..layout.triangle(side + 1)];
        let (triangle, rectangle) = own.split_at(triangle_before(layout.width, layout.width));
        Self { pivots, later: [others, border], triangle, rectangle }
    }

    /// The pivots' rows, and the later ones.
    #[inline(always)]
    pub fn lens(&self) -> [usize; 2] {
        [self.pivots.len(), self.later[0].len() + self.later[1].len()]
    }
}

impl<T: Scalar> Factors<T> {
    /// Empties the stores, and makes the planned room.
    pub(super) fn reset(&mut self, memory: Memory, tree: &Tree) -> Result<()> {
        self.stores.resize_with(tree.parts.len(), Store::default);
        let mut end = 0;
        for (store, part) in self.stores.iter_mut().zip(&tree.parts) {
            store.shapes.reset(memory, part.fronts.len())?;
            store.names.reset(memory, tree.pivoting.sides() * tree.pivots_of(part))?;
            store.values.clear();
            (store.room, store.tallest) = (end..end + planned_len(tree, part), 0);
            end = store.room.end;
        }
        memory.ensure_len(&mut self.arena, end)
    }

    /// The elements of L, D and U, where D counts one for each row.
    pub(super) fn len(&self, tree: &Tree) -> usize {
        let stored: usize = self.stores.iter().map(|store| store.values.len()).sum();
        stored - (tree.pivoting.diagonals() - 1) * tree.rows()
    }

    #[inline(always)]
    pub(super) fn panels<'a>(
        &'a self,
        tree: &'a Tree,
        part: usize,
        backwards: bool,
    ) -> Panels<'a, T> {
        let Store { shapes, names, room, values, .. } = &self.stores[part];
        let mut values = [&self.arena[room.start..][..values.in_room], &values.overflow];
        if backwards {
            values.reverse();
        }
        Panels { tree, shapes, names, values, backwards }
    }
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        let (shapes, names) = Default::default();
        Self { shapes, names, room: 0..0, values: Shelf::default(), tallest: 0 }
    }
}

/// What is left of a store.
pub(super) struct Panels<'a, T> {
    tree: &'a Tree,
    shapes: &'a [[u32; 3]],
    names: &'a [u32],
    /// Those of the next panels, and of the rest.
    values: [&'a [T]; 2],
    backwards: bool,
}

impl<'a, T: Scalar> Iterator for Panels<'a, T> {
    type Item = Panel<'a, T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Panel<'a, T>> {
        let (backwards, sides) = (self.backwards, self.tree.pivoting.sides());
        let shape = take(&mut self.shapes, 1, backwards)?[0];
        let (layout, candidates) = (Layout::of_shape(self.tree, shape), shape[2] as usize);
        let border = &self.tree.borders[shape[0] as usize];
        if self.values[0].is_empty() {
            self.values.reverse();
        }
        let names = take(&mut self.names, sides * candidates, backwards)?;
        let values = take(&mut self.values[0], layout.len(), backwards)?;
        let lower = Side::new(layout, 0, [&names[..candidates], border], values);
        let upper = match sides {
            1 => lower,
            _ => Side::new(layout, 1, [&names[candidates..], border], values),
        };
        Some(Panel { inverses: layout.inverses(values), sides: [lower, upper] })
    }
}

#[inline(always)]
fn take<'a, E>(from: &mut &'a [E], count: usize, at_end: bool) -> Option<&'a [E]> {
    match at_end {
        true => from.split_off(from.len().checked_sub(count)?..),
        false => from.split_off(..count),
    }
}
