//! Rearrangements of a matrix's entries: transposed, mirrored, reordered, or cut to a part.

use crate::descriptor::Diagonal;
use crate::index::needs_wide;
use crate::matrix::{Pattern, PatternRef};
use crate::storage::{IndexBuffer, Indices, Storage};

/// A new pattern, and where each of its values comes from, as [`SourceCodes`].
pub(crate) struct Remap<B: Storage> {
    pub pattern: Pattern<B>,
    pub sources: IndexBuffer<B>,
}

/// Names for where a value comes from, given a matrix of so many entries.
///
/// A code below `entries` is an entry's position. `cuda-kernels/include/indices.cuh` has the same.
#[derive(Clone, Copy)]
pub(crate) struct SourceCodes {
    pub entries: usize,
}

impl SourceCodes {
    /// Added to a position, asks for the conjugate of that entry.
    pub fn conjugate(self) -> usize {
        self.entries
    }

    pub fn one(self) -> usize {
        2 * self.entries
    }

    pub fn zero(self) -> usize {
        2 * self.entries + 1
    }

    pub fn wide(self) -> bool {
        needs_wide(self.zero())
    }
}

/// A square pattern whose rows are joined from up to three pieces.
pub(crate) struct Splice<'a, B: Storage> {
    /// The stored pattern, which has the stored diagonal.
    pub own: PatternRef<'a, B>,
    pub before: Option<Side<'a, B>>,
    pub diagonal: Diagonal,
    /// Whether a diagonal entry that is not stored becomes a stored zero.
    pub fills_diagonal: bool,
    pub after: Option<Side<'a, B>>,
}

/// Where the entries on one side of the diagonal come from.
pub(crate) struct Side<'a, B: Storage> {
    /// The stored pattern's transpose, or `None` for the stored pattern itself.
    pub mirror: Option<&'a Remap<B>>,
    pub conjugated: bool,
}

/// Rows of a pattern: `len` from `first` on, or those that `order` has in these places.
pub(crate) struct RowList<'a, B: Storage> {
    pub first: usize,
    pub len: usize,
    pub order: Option<Indices<'a, B>>,
}

/// How long a rearranged pattern is kept.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    /// So briefly that nothing about it is worth waiting for a device.
    ForOneCall,
    ForLater,
}
