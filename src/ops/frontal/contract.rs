//! What a backend supplies for direct solvers.

use std::ops::ControlFlow;

use super::factors::Factors;
use super::tree::Tree;
use crate::base::{Result, Scalar};

/// How pivots are found, and which half of a front is kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pivoting {
    /// Hermitian, with the diagonal in its order. Each pivot must be positive.
    Definite,
    /// Hermitian, with pivots of one row or two.
    Hermitian,
    /// The same for a complex matrix that equals its transpose.
    Symmetric,
    General,
}

impl Pivoting {
    /// The triangles that are stored: L, and perhaps the transpose of U.
    pub fn sides(self) -> usize {
        if self == Self::General { 2 } else { 1 }
    }

    /// The element across the diagonal from this one, in a matrix that has only one side.
    #[inline(always)]
    pub fn mirror<T: Scalar>(self, element: T) -> T {
        if matches!(self, Self::Definite | Self::Hermitian) { element.conjugate() } else { element }
    }
}

/// Hears the share of the work that is done, from any thread.
pub(crate) type Watcher = dyn Fn(f64) -> ControlFlow<()> + Send + Sync;

pub(crate) struct Elimination<'a, T> {
    pub tree: &'a Tree,
    /// One for each of the tree's entries. They are finite, and none is far above one.
    pub values: &'a [T],
    /// A pivot is at least this share of the largest element in its column.
    pub threshold: f64,
    pub watcher: Option<&'a Watcher>,
}

pub(crate) struct Substitution<'a, T> {
    pub tree: &'a Tree,
    pub factors: &'a Factors<T>,
    /// Only factors with two sides can be.
    pub transposed: bool,
    pub columns: usize,
    /// B and X, row by row, with [`Tree::slots`] rows each. B is used up.
    pub vectors: [&'a mut [T]; 2],
}

pub(crate) trait FrontalKernels<T: Scalar, B> {
    /// A zero pivot names its row in the tree's order.
    fn eliminate(&self, call: Elimination<'_, T>, factors: &mut Factors<T>) -> Result<()>;

    fn substitute(&self, call: Substitution<'_, T>) -> Result<()>;
}
