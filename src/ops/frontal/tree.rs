//! The plan of a factorisation, which depends on no value and no number of threads.

use std::ops::Range;

use super::contract::Pivoting;
use super::source::{Columns, Sequence};
use crate::host::lists::Lists;

/// Fronts in postorder. Rows and columns are numbered in the planned order of elimination.
pub(crate) struct Tree {
    pub pivoting: Pivoting,
    /// The first pivot of each front, and then the number of rows.
    pub starts: Vec<u32>,
    /// A root's is beyond the fronts.
    pub parents: Vec<u32>,
    /// The later rows of each front, ascending. In a branch, a row of the trunk is named by its ghost.
    pub borders: Lists<u32>,
    pub sequence: Sequence,
    /// The entries in each front's pivot columns that are not in its pivot rows, if the matrix is not symmetric. Each
    /// has its position among the values, and its row.
    pub later_entries: Lists<[u32; 2]>,
    /// They cover the fronts, in order.
    pub parts: Vec<Part>,
    /// The rows that the ghosts stand for. Ghosts are numbered on from the last row. They give each
    /// branch its own copy of the trunk's unknowns, so that branches substitute side by side.
    pub ghosts: Vec<u32>,
}

/// Consecutive fronts whose factors are stored together.
pub(crate) struct Part {
    pub fronts: Range<usize>,
    /// A branch is made of whole subtrees, and is one thread's work. All threads share each front of
    /// the trunk.
    pub is_branch: bool,
    pub cost: Cost,
}

/// What some fronts take if no pivot is put off.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    /// Of one triangle, without the diagonal.
    pub entries: usize,
    pub multiplications: f64,
}

impl Cost {
    pub fn of_front(pivoting: Pivoting, pivots: usize, border: usize) -> Self {
        let squares_below = |n: f64| (n - 1.0) * n * (2.0 * n - 1.0) / 6.0;
        let entries = pivots * pivots.saturating_sub(1) / 2 + pivots * border;
        let squares = squares_below((pivots + border) as f64) - squares_below(border as f64);
        Self {
            entries,
            multiplications: (squares + entries as f64) * pivoting.sides() as f64 / 2.0,
        }
    }

    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            entries: self.entries + other.entries,
            multiplications: self.multiplications + other.multiplications,
        }
    }
}

impl Tree {
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }

    /// The rows and the ghosts.
    pub fn slots(&self) -> usize {
        self.rows() + self.ghosts.len()
    }

    #[inline(always)]
    pub fn pivots(&self, front: usize) -> Range<u32> {
        self.starts[front]..self.starts[front + 1]
    }

    pub fn pivots_of(&self, part: &Part) -> usize {
        (self.starts[part.fronts.end] - self.starts[part.fronts.start]) as usize
    }

    pub fn cost(&self) -> Cost {
        self.parts.iter().fold(Cost::default(), |sum, part| sum.plus(part.cost))
    }

    /// The planned elements of L, D and U, where a symmetric matrix has no U.
    pub fn factor_len(&self) -> usize {
        self.cost().entries * self.pivoting.sides() + self.rows()
    }

    /// The row that a name in a border stands for.
    #[inline(always)]
    pub fn row_named(&self, name: u32) -> u32 {
        (name as usize).checked_sub(self.rows()).map_or(name, |ghost| self.ghosts[ghost])
    }

    /// Notes for each of a front's planned rows where it is among those.
    #[inline(always)]
    pub fn locate(&self, front: usize, places: &mut [u32]) {
        let pivots = self.pivots(front);
        for (&name, at) in self.borders[front].iter().zip(pivots.len() as u32..) {
            places[self.row_named(name) as usize] = at;
        }
        pivots.zip(0..).for_each(|(row, at)| places[row as usize] = at);
    }

    /// Visits the entries that are added to a front. Each has its row in the matrix, its position among the values,
    /// and its row and column in the tree's order. Those of a symmetric matrix go below the diagonal, as the
    /// [mirror images](Pivoting::mirror) of entries in the pivots' rows.
    #[inline(always)]
    pub fn visit_entries(
        &self,
        pattern: Columns<'_>,
        front: usize,
        mut visit: impl FnMut(usize, usize, [u32; 2]),
    ) {
        let (Sequence { rows, places }, is_general) =
            (&self.sequence, self.pivoting == Pivoting::General);
        for pivot in self.pivots(front) {
            let (row, first) = (
                rows[pivot as usize] as usize,
                if is_general { self.starts[front] } else { pivot },
            );
            for (&column, at) in pattern[row].iter().zip(pattern.range(row)) {
                let other = places[column as usize];
                if other >= first {
                    visit(row, at, if is_general { [pivot, other] } else { [other, pivot] });
                }
            }
        }
        for &[at, row] in if is_general { &self.later_entries[front] } else { &[] } {
            let column = places[pattern.items[at as usize] as usize];
            visit(rows[row as usize] as usize, at as usize, [row, column]);
        }
    }
}
