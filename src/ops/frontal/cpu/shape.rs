//! Where the columns of a front are.
//!
//! A small front is a square. In a large symmetric one, the columns of the update are in steps, each of
//! which leaves out the rows above its first column. That saves nearly half of their memory.

use super::super::contract::Pivoting;
use super::tuning::{LEAST_STEP, PANEL, ROWS_PER_PIVOT_OF_A_PANEL, STEPS};

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub size: usize,
    /// The first columns, which have all rows, and the distance between them.
    pub whole: usize,
    pub stride: usize,
    /// The columns of each step after those.
    pub step: usize,
}

/// Where one column is.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub start: usize,
    pub first_row: usize,
    /// The distance to the next one of its step.
    pub stride: usize,
}

/// An odd number of cache lines, so that the elements of a row do not collide in the caches.
fn stride_for(rows: usize) -> usize {
    if rows < 64 { rows } else { rows.next_multiple_of(8) | 8 }
}

impl Shape {
    #[inline(always)]
    pub fn new(pivoting: Pivoting, candidates: usize, border: usize) -> Self {
        let (size, has_steps) =
            (candidates + border, pivoting != Pivoting::General && border > 2 * LEAST_STEP);
        Self {
            size,
            whole: if has_steps { candidates } else { size },
            stride: stride_for(size),
            step: (border / STEPS).next_multiple_of(LEAST_STEP),
        }
    }

    /// The pivots of a panel. The last try at a front may end one with a block of two beyond that.
    #[inline(always)]
    pub fn panel(self) -> usize {
        let [fewest, most] = PANEL;
        (self.size / ROWS_PER_PIVOT_OF_A_PANEL / fewest * fewest).clamp(fewest, most)
    }

    #[inline(always)]
    pub fn column(self, column: usize) -> Column {
        if column < self.whole || self.whole == self.size {
            return Column { start: column * self.stride, first_row: 0, stride: self.stride };
        }
        let skipped = (column - self.whole) / self.step * self.step;
        let (first_row, first_stride) = (self.whole + skipped, stride_for(self.size - self.whole));
        let earlier = skipped * first_stride - skipped * skipped.saturating_sub(self.step) / 2;
        let stride = first_stride - skipped;
        Column {
            start: self.whole * self.stride + earlier + (column - first_row) * stride,
            first_row,
            stride,
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.column(self.size).start
    }
}
