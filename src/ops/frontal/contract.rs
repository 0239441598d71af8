//! What a backend supplies for direct solvers.

use std::ops::ControlFlow;

use num_traits::Float;

use super::source::{Columns, Source};
use super::tree::Tree;
use crate::base::{Division, Error, Pivot, PivotKind, Result, Scalar};
use crate::ops::staging::Staging;

/// With a higher threshold, a regular symmetric matrix could be left without any pivot.
const MOST_SYMMETRIC_THRESHOLD: f64 = 0.3;

/// A column of zeros is put off to the root, where only rows that depend on others are left to name.
/// Beyond so many, the larger fronts are not worth that better message.
pub(super) const MOST_PUT_OFF_IN_VAIN: usize = 256;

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

    /// The diagonals of D⁻¹ that are stored. Blocks of two need a second.
    pub fn diagonals(self) -> usize {
        if matches!(self, Self::Hermitian | Self::Symmetric) { 2 } else { 1 }
    }

    /// The element across the diagonal from this one, in a matrix that has only one side.
    #[inline(always)]
    pub fn mirror<T: Scalar>(self, element: T) -> T {
        if matches!(self, Self::Definite | Self::Hermitian) { element.conjugate() } else { element }
    }

    /// The threshold that applies if this one is asked for.
    pub fn threshold(self, wanted: f64) -> f64 {
        match self {
            Self::Definite => 0.0,
            Self::Hermitian | Self::Symmetric => wanted.min(MOST_SYMMETRIC_THRESHOLD),
            Self::General => wanted,
        }
    }

    /// The error for a row that gets no pivot.
    pub fn failure(self, row: u32) -> Error {
        let place = if self == Self::Definite { Division::WholeCholesky } else { Division::Sparse };
        Pivot::new(row as usize, PivotKind::Numerical).met_in(place)
    }
}

/// Hears the share of the work that is done, from any thread.
pub(crate) type Watcher = dyn Fn(f64) -> ControlFlow<()> + Send + Sync;

#[derive(Clone, Copy)]
pub(crate) struct Elimination<'a, T> {
    pub tree: &'a Tree,
    pub a: Source<'a, T>,
    /// A pivot is at least this [share](Pivoting::threshold) of the largest element in its column.
    pub threshold: f64,
    pub watcher: Option<&'a Watcher>,
}

pub(crate) struct Substitution<'a, T> {
    pub tree: &'a Tree,
    /// Only factors with two sides can be.
    pub transposed: bool,
    pub columns: usize,
    /// B and X on the host, row by row, with [`Tree::slots`] rows each. B is used up.
    pub vectors: [&'a mut [T]; 2],
}

/// An element of the diagonal of D⁻¹, and the one below it, which is zero unless they start a block
/// of two.
pub(crate) type Inverse<T> = [T; 2];

/// What pivots are compared by. It is within √2 of the absolute value, and cheaper.
#[inline(always)]
pub(crate) fn size<T: Scalar>(value: T) -> T::Real {
    if T::IS_COMPLEX { value.re().abs() + value.im().abs() } else { value.re().abs() }
}

#[inline(always)]
pub(crate) fn has_inverse<T: Scalar>(pivot: T) -> bool {
    size(pivot).is_normal()
}

/// Hears the rows of some pivots, their columns, and their part of D⁻¹. No block of two is split.
pub(crate) type PivotVisitor<'a, T> = dyn FnMut([&[u32]; 2], &[Inverse<T>]) + 'a;

pub(crate) trait FrontalBackend: Staging {
    type Factors<T: Scalar>: Send + Sync;

    /// The host's operations that take as long as each column does in a chain of small fronts, beyond its
    /// own arithmetic.
    const DELAY_IN_A_CHAIN: f64;

    /// A front is cut into a chain if so many copies of its pivots' columns and rows would outweigh the factor.
    /// With zero, none is cut.
    const FRONTS_PER_FACTOR: usize;

    fn frontal_kernels<T: Scalar>(&self) -> &dyn FrontalKernels<T, Self>;
}

pub(crate) trait FrontalKernels<T: Scalar, B: FrontalBackend> {
    /// About the most of the backend's memory that a factorisation takes, if it puts no pivot off.
    /// The caller needs so many bytes `on_host`.
    fn bytes(&self, tree: &Tree, a: Columns<'_>, on_host: u128) -> Result<u128>;

    /// Factors that hold nothing yet, or an error that gives the `bytes` if those are not there.
    fn reserve(&self, tree: &Tree, a: Columns<'_>, bytes: u128) -> Result<B::Factors<T>>;

    /// Returns the elements of L, D and U, where a symmetric matrix has no U. A zero pivot names its row
    /// in the tree's order.
    fn eliminate(&self, call: Elimination<'_, T>, factors: &mut B::Factors<T>) -> Result<usize>;

    fn substitute(&self, call: Substitution<'_, T>, factors: &B::Factors<T>) -> Result<()>;

    fn visit_pivots(
        &self,
        tree: &Tree,
        factors: &B::Factors<T>,
        visit: &mut PivotVisitor<'_, T>,
    ) -> Result<()>;
}
