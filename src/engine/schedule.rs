//! The order of a triangular solve.

use super::{Engine, SourceCodes};
use crate::descriptor::Triangle;
use crate::matrix::PatternRef;
use crate::storage::{IndexBuffer, Indices, Storage};

/// A square pattern, of which one triangle is to be solved.
pub(crate) struct System<'a, B: Storage> {
    pub pattern: PatternRef<'a, B>,
    /// The stored position of each entry, if the pattern is a transpose.
    pub sources: Option<Indices<'a, B>>,
    pub triangle: Triangle,
    pub order: Order,
}

/// How rows are ordered. Each row's own sum is the same either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// As substitution meets them, which needs no analysis of dependencies.
    Natural,
    /// With independent rows side by side.
    ByLevel,
    /// The same, but shared out for a factorisation and not for a solve.
    ForFactors,
}

/// A triangle's rows, as slots in an order in which each depends on earlier ones only.
///
/// A slot lists its row's entries from the farthest off the diagonal to the diagonal itself,
/// which is always listed. So a slot's last column is the number of its row.
pub(crate) struct Schedule<B: Engine> {
    pub offsets: IndexBuffer<B>,
    pub columns: IndexBuffer<B>,
    /// [`SourceCodes`] of the entries; a diagonal entry that is not stored is a zero.
    pub sources: IndexBuffer<B>,
    /// The same codes for the diagonal alone, in row order.
    pub diagonals: IndexBuffer<B>,
    /// The lowest row that stores no diagonal entry.
    pub first_missing: Option<usize>,
    /// The length of the longest chain of dependent rows; in natural order, the number of rows.
    pub levels: usize,
    pub plan: B::SolvePlan,
}

impl<B: Storage> System<'_, B> {
    pub fn codes(&self) -> SourceCodes {
        SourceCodes { entries: self.pattern.nnz() }
    }
}
