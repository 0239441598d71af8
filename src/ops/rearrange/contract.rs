//! What a backend supplies, and its checked arguments.

use crate::base::{Diagonal, Index, IndexBase, Result, Scalar, Value, needs_wide};
use crate::device::{Device, IndexBuffer, Indices, Span, SpanMut, Storage};
use crate::matrix::{Geometry, Lines, Pattern, PatternAndValues, PatternRef, StoredMatrix};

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

/// One of a matrix's diagonals: its first element, and its length.
#[derive(Clone, Copy)]
pub(crate) struct Stripe {
    pub top: usize,
    pub left: usize,
    pub len: usize,
}

impl Stripe {
    /// The elements whose column less their row is `offset`, of which there may be none.
    pub fn new((rows, cols): (usize, usize), offset: i64) -> Self {
        let distance = offset.unsigned_abs() as usize;
        let (top, left) = if offset < 0 { (distance, 0) } else { (0, distance) };
        Self { top, left, len: rows.saturating_sub(top).min(cols.saturating_sub(left)) }
    }
}

/// How long a rearranged pattern is kept.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    /// So briefly that nothing about it is worth waiting for a device.
    ForOneCall,
    ForLater,
}

/// One for each entry of a pattern that is wanted, and zero for the others.
pub(crate) type Marks<B> = <B as Storage>::Buffer<u32>;

/// Operands of one call have equally wide columns.
pub(crate) trait RearrangeBackend: Remapping + Selecting {
    fn gather_kernel<T: Value>(&self) -> &dyn GatherKernel<T, Self>;

    fn pick_kernel<T: Scalar>(&self) -> &dyn PickKernel<T, Self>;

    /// Copies values to another type, rounding each to the nearest. The arrays are equally long.
    fn cast_values<T: Scalar, U: Scalar>(
        &self,
        from: Span<'_, T, Self>,
        to: SpanMut<'_, U, Self>,
    ) -> Result<()>;
}

/// Takes some rows and columns of a CSR matrix.
pub(crate) trait PickKernel<T: Scalar, B: Device> {
    fn pick(
        &self,
        a: StoredMatrix<'_, T, B>,
        lines: [&Lines<'_>; 2],
    ) -> Result<PatternAndValues<T, B>>;
}

/// Moves entries to other rows.
pub(crate) trait Remapping: Device {
    fn transpose_pattern(&self, a: PatternRef<'_, Self>, keep: Keep) -> Result<Remap<Self>>;

    fn splice_pattern(&self, splice: Splice<'_, Self>) -> Result<Remap<Self>>;

    /// The elements of a BSR pattern, whose sources are positions among its values.
    fn element_pattern(&self, a: PatternRef<'_, Self>, from: Geometry) -> Result<Remap<Self>>;
}

/// Looks at entries, and picks some.
pub(crate) trait Selecting: Device {
    /// Checks a caller's arrays, and returns the length of the longest row.
    fn check_pattern<I: Index>(
        &self,
        shape: (usize, usize),
        arrays: [Span<'_, I, Self>; 2],
        base: IndexBase,
    ) -> Result<usize>;

    fn take_rows(&self, a: PatternRef<'_, Self>, rows: RowList<'_, Self>) -> Result<Remap<Self>>;

    /// Marks the entries whose column less their row lies between two numbers, or at either.
    fn mark_band(&self, a: PatternRef<'_, Self>, band: [i64; 2]) -> Result<Marks<Self>>;

    fn keep_marked(&self, a: PatternRef<'_, Self>, marks: &Marks<Self>) -> Result<Remap<Self>>;

    /// The [`SourceCodes`] of a diagonal's elements.
    fn find_diagonal(&self, a: PatternRef<'_, Self>, stripe: Stripe) -> Result<IndexBuffer<Self>>;
}

/// Fills a rearranged pattern with values.
pub(crate) trait GatherKernel<T: Value, B: Device> {
    /// Copies the block that each of `sources` names, or every block in order, to `to`.
    fn gather(
        &self,
        from: Span<'_, T, B>,
        block_len: usize,
        sources: Option<Indices<'_, B>>,
        conjugate: bool,
        to: SpanMut<'_, T, B>,
    ) -> Result<()>;
}
