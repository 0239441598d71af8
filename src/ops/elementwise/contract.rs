//! What a backend supplies, and its checked arguments.

use crate::base::{Result, Scalar};
use crate::device::{Device, Span, Storage};
use crate::matrix::{Pattern, PatternAndValues, PatternRef, StoredMatrix, Target};
use crate::ops::rearrange::contract::{Marks, RearrangeBackend};

/// `α·A + β·B`.
pub(crate) struct Sum<'a, T: Copy, B: Storage> {
    pub alpha: B::Factor<T>,
    pub a: StoredMatrix<'a, T, B>,
    pub beta: B::Factor<T>,
    pub b: StoredMatrix<'a, T, B>,
}

impl<T: Copy, B: Storage> Copy for Sum<'_, T, B> {}

impl<T: Copy, B: Storage> Clone for Sum<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

/// What to make of two matrices' elements at one position.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pairing {
    /// On the entries that both store.
    Product,
    /// On the entries that either stores, with zero for an absent one. NaN wins.
    Larger,
    Smaller,
}

/// Operands of one call have equally wide columns.
pub(crate) trait ElementwiseBackend: RearrangeBackend {
    /// What the numeric phase of a sum needs from its analysis, besides the result's pattern.
    type SumPlan: Send + Sync;

    fn sum_pattern(
        &self,
        a: PatternRef<'_, Self>,
        b: PatternRef<'_, Self>,
    ) -> Result<(Pattern<Self>, Self::SumPlan)>;

    fn sum_kernels<T: Scalar>(&self) -> &dyn SumKernels<T, Self>;

    fn entry_kernels<T: Scalar>(&self) -> &dyn EntryKernels<T, Self>;
}

/// The values of a sum, and of other results that follow two patterns.
pub(crate) trait SumKernels<T: Scalar, B: ElementwiseBackend> {
    fn sum_values(&self, plan: &B::SumPlan, sum: Sum<'_, T, B>, c: Target<'_, T, B>) -> Result<()>;

    /// Both phases of a sum of CSR matrices at once.
    fn fused_sum(&self, sum: Sum<'_, T, B>) -> Result<PatternAndValues<T, B>>;

    /// Of two CSR matrices of one shape, which are real unless they are multiplied.
    fn pair(
        &self,
        pairing: Pairing,
        operands: [StoredMatrix<'_, T, B>; 2],
    ) -> Result<PatternAndValues<T, B>>;
}

/// Work on each value by itself.
pub(crate) trait EntryKernels<T: Scalar, B: Device> {
    /// Marks all values but those whose magnitude is at most `tolerance`.
    fn mark_above(&self, values: Span<'_, T, B>, tolerance: f64) -> Result<Marks<B>>;

    /// Multiplies each value of a CSR matrix by the factor of its row, or else of its column.
    fn scale_entries(
        &self,
        a: Target<'_, T, B>,
        factors: Span<'_, T, B>,
        by_rows: bool,
    ) -> Result<()>;
}
