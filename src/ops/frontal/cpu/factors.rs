//! How `L·D·U` is stored: in panels, each of which names its own rows and columns.
//!
//! So a later exchange of rows never has to go back to an earlier panel.

use super::super::contract::Inverse;
use crate::base::{Error, Scalar};
use crate::host::pile::Pile;

/// One store for each part of the tree.
pub(crate) struct Factors<T>(pub(super) Vec<Store<T>>);

pub(super) struct Store<T> {
    /// The pivots of each panel, and its rows with theirs.
    pub(super) shapes: Pile<[u32; 2]>,
    pub(super) names: Pile<u32>,
    pub(super) values: Pile<T>,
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
    /// The numbers of the pivots' rows, and of the later ones.
    pub names: [&'a [u32]; 2],
    /// Each column's part in the pivots' rows, one after another.
    pub triangle: &'a [T],
    /// Each column's part in the later rows.
    pub rectangle: &'a [T],
}

/// The elements of a triangle of this width before one of its columns.
pub(super) fn triangle_before(width: usize, column: usize) -> usize {
    column * width - column * (column + 1) / 2
}

pub(super) fn side_len(width: usize, height: usize) -> usize {
    triangle_before(width, width) + width * (height - width)
}

impl<T: Scalar> Factors<T> {
    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|store| store.values.len() + store.inverses.len()).sum()
    }

    pub(super) fn panels(&self, sides: usize) -> impl Iterator<Item = Panel<'_, T>> {
        self.0.iter().flat_map(move |store| store.panels(sides, false))
    }
}

impl<T: Scalar> Store<T> {
    #[inline(always)]
    pub(super) fn panels(&self, sides: usize, backwards: bool) -> Panels<'_, T> {
        let (shapes, names) = (&*self.shapes, &*self.names);
        Panels { shapes, names, values: &self.values, inverses: &self.inverses, sides, backwards }
    }
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self {
            shapes: Pile::default(),
            names: Pile::default(),
            values: Pile::default(),
            inverses: Pile::default(),
            tallest: 0,
            failure: None,
        }
    }
}

/// What is left of a store.
pub(super) struct Panels<'a, T> {
    shapes: &'a [[u32; 2]],
    names: &'a [u32],
    values: &'a [T],
    inverses: &'a [Inverse<T>],
    sides: usize,
    backwards: bool,
}

impl<'a, T: Scalar> Iterator for Panels<'a, T> {
    type Item = Panel<'a, T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Panel<'a, T>> {
        let backwards = self.backwards;
        let [width, height] = take(&mut self.shapes, 1, backwards)?[0].map(|it| it as usize);
        let len = side_len(width, height);
        let names = take(&mut self.names, self.sides * height, backwards)?;
        let values = take(&mut self.values, self.sides * len, backwards)?;
        let side = |number: usize| {
            let (triangle, rectangle) =
                values[number * len..][..len].split_at(triangle_before(width, width));
            Side {
                names: names[number * height..][..height].split_at(width).into(),
                triangle,
                rectangle,
            }
        };
        let inverses = take(&mut self.inverses, width, backwards)?;
        Some(Panel { inverses, sides: [side(0), side(self.sides - 1)] })
    }
}

#[inline(always)]
fn take<'a, E>(from: &mut &'a [E], count: usize, at_end: bool) -> Option<&'a [E]> {
    match at_end {
        true => from.split_off(from.len().checked_sub(count)?..),
        false => from.split_off(..count),
    }
}
