//! What a backend supplies, and its checked arguments.

use crate::base::{Diagonal, Pivot, Result, Scalar, Triangle};
use crate::device::{IndexBuffer, Indices, Span, SpanMut, Storage};
use crate::matrix::{DenseMut, DenseRef, Geometry, PatternRef, StoredMatrix};
use crate::ops::rearrange::contract::{RearrangeBackend, SourceCodes};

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
}

/// A triangle's rows, as slots in an order in which each depends on earlier ones only.
///
/// A slot lists its row's entries from the farthest off the diagonal to the diagonal itself,
/// which is always listed. So a slot's last column is the number of its row.
pub(crate) struct Schedule<B: TriangularBackend> {
    pub offsets: IndexBuffer<B>,
    pub columns: IndexBuffer<B>,
    /// [`SourceCodes`] of the entries; a diagonal entry that is not stored is a zero.
    pub sources: IndexBuffer<B>,
    /// [`SourceCodes`] of the diagonal alone, in row order.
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

/// `A·X = α·B`, where X is not empty. Zero α makes X zero, and leaves A and B unread.
pub(crate) struct Solve<'a, T: Copy, B: TriangularBackend> {
    pub alpha: B::Factor<T>,
    pub schedule: &'a Schedule<B>,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
    pub geometry: Geometry,
    /// The stored matrix's codes, in which the schedule names its sources.
    pub codes: SourceCodes,
    /// One block for each of the schedule's entries.
    pub values: Span<'a, T, B>,
    /// `None` if B is what X holds now.
    pub b: Option<DenseRef<'a, T, B>>,
    pub x: DenseMut<'a, T, B>,
}

/// Triangular solves.
pub(crate) trait TriangularBackend: RearrangeBackend {
    /// How the slots of a [`Schedule`] are shared out among workers.
    type SolvePlan: Send + Sync;

    fn schedule(&self, system: System<'_, Self>) -> Result<Schedule<Self>>;

    fn solve_kernels<T: Scalar>(&self) -> &dyn SolveKernels<T, Self>;
}

/// The work on the values of a triangle.
pub(crate) trait SolveKernels<T: Scalar, B: TriangularBackend> {
    /// The lowest row whose diagonal element, found through [`Schedule::diagonals`], is zero.
    fn zero_pivot(
        &self,
        diagonals: Indices<'_, B>,
        a: StoredMatrix<'_, T, B>,
    ) -> Result<Option<Pivot>>;

    /// Writes the lowest zero pivot as a [note](Pivot::to_note), without waiting for a device.
    fn note_zero_pivot(
        &self,
        diagonals: Indices<'_, B>,
        a: StoredMatrix<'_, T, B>,
        note: SpanMut<'_, usize, B>,
    ) -> Result<()>;

    fn solve(&self, call: Solve<'_, T, B>) -> Result<()>;
}
