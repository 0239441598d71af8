//! A dense front, and the steps of its elimination that do not choose pivots.

use std::ops::Range;

use super::super::contract::Pivoting;
use super::crew::Crew;
use super::factors::{Layout, Store, triangle_before};
use super::inverses::Inverses;
use super::lines_of_u::LinesOfU;
use super::shape::Shape;
use super::update::Update;
use crate::base::{Result, Scalar};
use crate::host::shared::Shared;
use crate::ops::common::cpu::grid::Grid;

/// The candidates' columns and rows of a square matrix. If it is symmetric, its upper triangle means nothing.
///
/// Invariant: the arrays have the [shape's lengths](Shape::lens).
pub(super) struct Front<'a, T> {
    pub pivoting: Pivoting,
    pub number: usize,
    pub shape: Shape,
    /// The candidates' columns.
    pub lower: &'a mut [T],
    /// The border's part of the candidates' rows, unless the front is symmetric.
    pub upper: &'a mut [T],
    /// The diagonal of the panel's D⁻¹, and the one below it.
    pub inverses: [&'a mut [T]; 2],
    /// How many candidates its children have handed on.
    pub put_off: usize,
    /// The numbers in the tree of the candidates' rows, and of their columns.
    pub names: [&'a mut [u32]; 2],
    /// The first pivot that is not stored yet. It starts the panel.
    pub start: usize,
}

impl<T: Scalar> Front<'_, T> {
    pub fn is_symmetric(&self) -> bool {
        self.pivoting != Pivoting::General
    }

    /// An element of a candidate's column.
    #[inline(always)]
    pub fn at(&self, row: usize, column: usize) -> T {
        self.lower[column * self.shape.strides[0] + row]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, row: usize, column: usize) -> &mut T {
        match column.checked_sub(self.shape.candidates) {
            None => &mut self.lower[column * self.shape.strides[0] + row],
            Some(in_border) => &mut self.upper[row * self.shape.strides[1] + in_border],
        }
    }

    /// A candidate's column, from a row down.
    #[inline(always)]
    pub fn below(&self, row: usize, column: usize) -> &[T] {
        &self.lower[column * self.shape.strides[0]..][row..self.shape.size]
    }

    /// The border's part of a candidate's row, which is empty if the front is symmetric.
    #[inline(always)]
    pub fn in_border(&self, row: usize) -> &[T] {
        let Shape { size, candidates, strides: [_, stride], .. } = self.shape;
        &self.upper[row * stride..][..stride.min(size - candidates)]
    }

    /// The candidates' columns, and the transpose of their rows, which has only the border's part.
    #[inline(always)]
    pub fn sides(&mut self) -> [Grid<T>; 2] {
        let lower = Grid::row_major(self.lower, self.shape.strides[0]).transposed();
        let upper = Grid::row_major(self.upper, self.shape.strides[1]).transposed();
        [lower, upper.numbered_from(self.shape.candidates)]
    }

    /// Two candidates' columns, of which the first is the earlier.
    #[inline(always)]
    pub fn two_columns(&mut self, first: usize, second: usize) -> [&mut [T]; 2] {
        let Shape { size, strides: [stride, _], .. } = self.shape;
        let (before, after) = self.lower.split_at_mut(second * stride);
        [&mut before[first * stride..][..size], &mut after[..size]]
    }

    /// Exchanges a candidate's row with itself or a later one.
    pub fn exchange_rows(&mut self, first: usize, second: usize) {
        if first != second {
            let [stride, of_rows] = self.shape.strides;
            self.names[0].swap(first, second);
            let columns = self.lower[self.start * stride..].chunks_exact_mut(stride);
            columns.for_each(|column| column.swap(first, second));
            let (before, after) = self.upper.split_at_mut(second * of_rows);
            before[first * of_rows..][..of_rows].swap_with_slice(&mut after[..of_rows]);
        }
    }

    /// Exchanges two candidates' rows and their columns. These columns and all between them must have
    /// had the same updates.
    pub fn exchange(&mut self, one: usize, other: usize) {
        let (first, second, start, stride) =
            (one.min(other), one.max(other), self.start, self.shape.strides[0]);
        if first == second {
            return;
        }
        self.names[1].swap(first, second);
        if !self.is_symmetric() {
            let [left, right] = self.two_columns(first, second);
            left[start..].swap_with_slice(&mut right[start..]);
            return self.exchange_rows(first, second);
        }
        self.names[0].swap(first, second);
        let earlier = self.lower[start * stride..first * stride].chunks_exact_mut(stride);
        earlier.for_each(|column| column.swap(first, second));
        let pivoting = self.pivoting;
        for between in first + 1..second {
            let [left, middle] = self.two_columns(first, between);
            (left[between], middle[second]) =
                (pivoting.mirror(middle[second]), pivoting.mirror(left[between]));
        }
        let [left, right] = self.two_columns(first, second);
        std::mem::swap(&mut left[first], &mut right[second]);
        left[second] = pivoting.mirror(left[second]);
        left[second + 1..].swap_with_slice(&mut right[second + 1..]);
    }

    /// Subtracts from some later candidates' columns what these pivots of the panel contribute.
    pub fn update(&mut self, crew: &mut Crew<'_, T>, pivots: Range<usize>, columns: Range<usize>) {
        if pivots.is_empty() || columns.is_empty() {
            return;
        }
        assert!(pivots.end <= columns.start && columns.end <= self.shape.candidates);
        let ([lower, _], size) = (self.sides(), self.shape.size);
        if !self.is_symmetric() {
            let lines = LinesOfU { l: lower, u: lower.transposed(), lines: columns };
            // SAFETY: the invariant. As asserted, the columns are clear of the pivots'.
            return unsafe { lines.eliminate(crew, pivots, size) };
        }
        let slots = pivots.start - self.start..pivots.end - self.start;
        let inverses = Inverses {
            diagonal: &self.inverses[0][slots.clone()],
            below: &self.inverses[1][slots],
        };
        let l = lower.skip_columns(pivots.start);
        let update = Update {
            pivoting: self.pivoting,
            area: [columns.start..size, columns],
            terms: pivots.len(),
            l,
            inverses: Some(inverses),
            u: l,
            c: lower,
            places: None,
        };
        // SAFETY: the invariant. As asserted, the columns are clear of the pivots'.
        unsafe { crew.subtract(&update) }
    }

    /// Applies the panel that ends before the column `end` to the border's part of the candidates' rows.
    #[inline(always)]
    pub fn update_border(&mut self, crew: &mut Crew<'_, T>, end: usize) {
        let ([l, u], Shape { size, candidates, .. }) = (self.sides(), self.shape);
        assert!(end <= candidates);
        if !self.upper.is_empty() && self.start < end && self.start + 1 < candidates {
            let lines = LinesOfU { l, u, lines: candidates..size };
            // SAFETY: the invariant, and as asserted, the pivots are candidates.
            unsafe { lines.eliminate(crew, self.start..end, candidates) };
        }
    }

    /// Ends the panel before the column `end`.
    pub fn store(
        &mut self,
        crew: &Crew<'_, T>,
        end: usize,
        store: &mut Store<T>,
        room: &mut [T],
    ) -> Result<()> {
        let (start, pivoting, memory) = (self.start, self.pivoting, crew.cpu.memory);
        let (width, Shape { size, candidates, .. }) = (end - start, self.shape);
        if width == 0 {
            return Ok(());
        }
        store
            .shapes
            .extend(memory, &[[self.number, width, candidates - start].map(|it| it as u32)])?;
        store.tallest = store.tallest.max(size - start);
        self.names[..pivoting.sides()]
            .iter()
            .try_for_each(|names| store.names.extend(memory, &names[start..]))?;

        let layout = Layout { pivoting, width, later: size - end };
        let values = store.values.push(memory, room, layout.len())?;
        for (to, from) in values[..layout.triangle(0)].chunks_exact_mut(width).zip(&self.inverses) {
            to.copy_from_slice(&from[..width]);
        }
        let values = Shared::new(values);
        crew.team(layout.len()).run_ranges(width, |columns| {
            for column in columns {
                let (pivot, inverse) = (start + column, self.inverses[0][column]);
                let of_side = |side: usize| {
                    let in_triangle = layout.triangle(side) + triangle_before(width, column);
                    let in_rectangle = layout.rectangle(side) + column * layout.later;
                    // SAFETY: each column of each side has these two ranges to itself.
                    unsafe {
                        [
                            values.slice(in_triangle..in_triangle + end - pivot - 1),
                            values.slice(in_rectangle..in_rectangle + layout.later),
                        ]
                    }
                };
                let [triangle, rectangle] = of_side(0);
                triangle.copy_from_slice(&self.below(0, pivot)[pivot + 1..end]);
                rectangle.copy_from_slice(self.below(end, pivot));
                if !self.is_symmetric() {
                    let [triangle, rectangle] = of_side(1);
                    let (others, border) = rectangle.split_at_mut(candidates - end);
                    for (to, first) in [(triangle, pivot + 1), (others, end)] {
                        to.iter_mut()
                            .zip(first..)
                            .for_each(|(to, later)| *to = self.at(pivot, later) * inverse);
                    }
                    border
                        .iter_mut()
                        .zip(self.in_border(pivot))
                        .for_each(|(to, &it)| *to = it * inverse);
                }
            }
        });
        self.start = end;
        Ok(())
    }
}
