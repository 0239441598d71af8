//! The plan of a factorisation, which depends on no value and no number of threads.

use std::ops::Range;

use super::contract::Pivoting;
use crate::host::lists::Lists;

/// Fronts in postorder. Rows and columns are numbered in the planned order of elimination.
pub(crate) struct Tree {
    pub pivoting: Pivoting,
    /// The first pivot of each front, and then the number of rows.
    pub starts: Vec<u32>,
    /// A root's is beyond the fronts.
    pub parents: Vec<u32>,
    pub child_counts: Vec<u32>,
    /// The later rows of each front, ascending. In a branch, a row of the trunk is named by its ghost.
    pub borders: Lists<u32>,
    /// For each row of each border, its place among the parent's pivots and border.
    pub places: Vec<u32>,
    /// The row and column in its front of each entry of the matrix.
    pub entries: Lists<[u32; 2]>,
    /// They cover the fronts, in order.
    pub parts: Vec<Part>,
    /// The rows that the ghosts stand for. Ghosts are numbered on from the last row. They give each
    /// branch its own copy of the trunk's unknowns, so that branches substitute side by side.
    pub ghosts: Vec<u32>,
    pub trunk_needs: Needs,
    pub branch_needs: Needs,
}

/// Consecutive fronts whose factors are stored together.
pub(crate) struct Part {
    pub fronts: Range<usize>,
    /// A branch is made of whole subtrees, and is one thread's work. All threads share each front of
    /// the trunk.
    pub is_branch: bool,
    pub cost: Cost,
    /// The elements of the updates that a branch hands to the trunk.
    pub handed: usize,
}

/// What some fronts take if no pivot is put off.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    /// Of one triangle, without the diagonal.
    pub entries: usize,
    pub multiplications: f64,
}

/// Work space, if no pivot is put off.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    /// The rows of the largest front.
    pub front: usize,
    /// The most elements in updates that wait for their parents.
    pub stack: usize,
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
    pub fn rows(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }

    /// The rows and the ghosts.
    pub fn slots(&self) -> usize {
        self.rows() + self.ghosts.len()
    }

    pub fn pivots(&self, front: usize) -> Range<u32> {
        self.starts[front]..self.starts[front + 1]
    }

    pub fn cost(&self) -> Cost {
        self.parts.iter().fold(Cost::default(), |sum, part| sum.plus(part.cost))
    }

    /// The planned elements of L, D and U, where a symmetric matrix has no U.
    pub fn factor_len(&self) -> usize {
        self.cost().entries * self.pivoting.sides() + self.rows()
    }

    /// The elements of an update with so many rows, of which a symmetric one keeps a triangle.
    pub fn update_len(&self, rows: usize) -> usize {
        if self.pivoting == Pivoting::General { rows * rows } else { rows * (rows + 1) / 2 }
    }

    /// The branches, from the part `first` on, that are factorised before the trunk takes their updates.
    pub fn wave(&self, first: usize, threads: usize) -> impl Iterator<Item = usize> + Clone {
        let branches = (first..self.parts.len()).filter(|&number| self.parts[number].is_branch);
        let [fewest, most] = BRANCHES_PER_THREAD.map(|count| count * threads);
        let budget = (self.factor_len() / FACTOR_PER_WAVE).max(SMALL_WAVE);
        branches.zip(0..most).scan(0, move |held, (number, earlier)| {
            *held += self.parts[number].handed;
            (earlier < fewest || *held <= budget).then_some(number)
        })
    }

    /// About the most elements of work space that so many threads use.
    pub fn work_space(&self, threads: usize) -> u128 {
        let (trunk, branch) = (self.trunk_needs, self.branch_needs);
        let square = |rows: usize| (rows as u128).pow(2);
        let fronts =
            square(trunk.front.max(branch.front)) + square(branch.front) * (threads as u128 - 1);
        let handed: u128 =
            self.wave(0, threads).map(|number| self.parts[number].handed as u128).sum();
        fronts + trunk.stack as u128 + branch.stack as u128 * threads as u128 + handed
    }
}

/// A longer wave evens out the threads' work, but holds more memory. So between these lengths, it ends once its
/// updates would be such a share of the factor, unless they are few.
const BRANCHES_PER_THREAD: [usize; 2] = [2, 8];
const FACTOR_PER_WAVE: usize = 12;
const SMALL_WAVE: usize = 1 << 19;
