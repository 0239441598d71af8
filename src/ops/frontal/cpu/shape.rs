//! Where the elements of a front are.

use super::super::contract::Pivoting;

/// A front has the candidates' columns, whole. If it is not symmetric, the rest of the candidates' rows follow as
/// columns. Then comes a panel's part of D⁻¹.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub size: usize,
    /// The first rows and columns, which get all their updates here and so may become pivots.
    pub candidates: usize,
    /// The distances between the columns, and between the rows.
    pub strides: [usize; 2],
    /// The most pivots of a panel, but for a block of two that ends it.
    pub panel: usize,
}

/// An odd number of cache lines, so that the elements of a row do not collide in the caches.
#[inline(always)]
fn stride_for(rows: usize) -> usize {
    if rows < 64 { rows } else { rows.next_multiple_of(8) | 8 }
}

impl Shape {
    #[inline(always)]
    pub fn new(pivoting: Pivoting, candidates: usize, border: usize, panel: usize) -> Self {
        let (size, of_rows) = (candidates + border, border * (pivoting.sides() - 1));
        let strides = [stride_for(size), stride_for(of_rows)];
        Self { size, candidates, strides, panel: panel.min(candidates) }
    }

    /// Of the columns, of the rows, and of each diagonal of D⁻¹.
    #[inline(always)]
    pub fn lens(self) -> [usize; 4] {
        let [lower, upper] = self.strides.map(|stride| stride * self.candidates);
        [lower, upper, self.panel + 2, self.panel + 2]
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.lens().iter().sum()
    }
}
