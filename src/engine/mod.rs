//! What a backend supplies. It computes on operands that `ops` has checked.

mod calls;
pub(crate) mod dense;
mod remap;
mod schedule;

pub(crate) use calls::{Batch, Elimination, Product, Sampled, Solve, Spmm, Sum, Target, Terms};
pub(crate) use remap::{Keep, Remap, RowList, Side, SourceCodes, Splice};
pub(crate) use schedule::{Order, Schedule, System};

use crate::error::{Pivot, Result};
use crate::index::{Index, IndexBase};
use crate::matrix::{General, Geometry, Pattern, PatternRef, Reading};
use crate::ops::Backend;
use crate::scalar::{Scalar, Value};
use crate::storage::{IndexBuffer, Indices, Offsets, Span, SpanMut, Storage};
use dense::DenseWork;

/// A backend's work on patterns. Operands of one call have equally wide columns.
pub(crate) trait Engine: Storage {
    /// What the numeric phase of a sum needs from its analysis, besides the result's pattern.
    type SumPlan: Send + Sync;
    /// The same for a product.
    type ProductPlan: Send + Sync;
    /// How the slots of a [`Schedule`] are shared out among workers.
    type SolvePlan: Send + Sync;

    /// How a prepared matrix is arranged and shared out.
    type SpmmPlan: Send + Sync;

    fn numeric<T: Scalar>(&self) -> &dyn Numeric<T, Self>
    where
        Self: Backend;

    fn mixed<T: Value>(&self) -> &dyn Mixed<T, Self>
    where
        Self: Backend;

    /// Waits for all work that was started through this handle.
    fn finish(&self) -> Result<()>;

    /// Checks a caller's arrays, and returns the length of the longest row.
    fn check_pattern<I: Index>(
        &self,
        shape: (usize, usize),
        arrays: [Span<'_, I, Self>; 2],
        base: IndexBase,
    ) -> Result<usize>;

    /// The running sums of `counts`, which are at least as wide. Waits for a device.
    fn offsets(&self, counts: Indices<'_, Self>) -> Result<Offsets<Self>>;

    fn transpose_pattern(&self, a: PatternRef<'_, Self>, keep: Keep) -> Result<Remap<Self>>;

    fn splice_pattern(&self, splice: Splice<'_, Self>) -> Result<Remap<Self>>;

    /// The blocks that cover a CSR pattern, with a source for each of their values.
    fn block_pattern(&self, a: PatternRef<'_, Self>, to: Geometry) -> Result<Remap<Self>>;

    /// The elements of a BSR pattern, whose sources are positions among its values.
    fn element_pattern(&self, a: PatternRef<'_, Self>, from: Geometry) -> Result<Remap<Self>>;

    fn take_rows(&self, a: PatternRef<'_, Self>, rows: RowList<'_, Self>) -> Result<Remap<Self>>;

    /// Marks the entries whose column less their row lies between two numbers, or at either.
    fn mark_band(&self, a: PatternRef<'_, Self>, band: [i64; 2]) -> Result<Marks<Self>>;

    fn keep_marked(&self, a: PatternRef<'_, Self>, marks: &Marks<Self>) -> Result<Remap<Self>>;

    /// The [`SourceCodes`] of the diagonal's elements.
    fn find_diagonal(&self, a: PatternRef<'_, Self>) -> Result<IndexBuffer<Self>>;

    fn plan_spmm(&self, a: PatternRef<'_, Self>, geometry: Geometry) -> Result<Self::SpmmPlan>;

    fn sum_pattern(
        &self,
        a: PatternRef<'_, Self>,
        b: PatternRef<'_, Self>,
    ) -> Result<(Pattern<Self>, Self::SumPlan)>;

    /// The number of entries of a product, without storing them.
    fn count_product(&self, terms: Terms<'_, Self>) -> Result<usize>;

    /// `value_bytes` is what each entry will need besides its column, or zero if that is unknown.
    fn product_pattern(
        &self,
        terms: Terms<'_, Self>,
        value_bytes: usize,
    ) -> Result<(Pattern<Self>, Self::ProductPlan)>;

    /// Adds to the plan of a product of CSR matrices what pays only if it is used repeatedly.
    fn plan_reuse(
        &self,
        terms: Terms<'_, Self>,
        c: PatternRef<'_, Self>,
        plan: &mut Self::ProductPlan,
    ) -> Result<()>;

    fn schedule(&self, system: System<'_, Self>) -> Result<Schedule<Self>>;
}

/// A new matrix's pattern and values.
pub(crate) type Fresh<T, B> = (Pattern<B>, <B as Storage>::Buffer<T>);

/// One for each entry of a pattern that is wanted, and zero for the others.
pub(crate) type Marks<B> = <B as Storage>::Buffer<u32>;

/// The work that a backend also does on values that are narrower than their sums.
pub(crate) trait Mixed<T: Value, B: Backend> {
    /// Copies the block that each of `sources` names, or every block in order, to `to`.
    fn gather(
        &self,
        from: Span<'_, T, B>,
        block_len: usize,
        sources: Option<Indices<'_, B>>,
        conjugate: bool,
        to: SpanMut<'_, T, B>,
    ) -> Result<()>;

    /// With a plan, A's values are those that [`arrange`](Self::arrange) wrote.
    fn spmm(&self, call: Spmm<'_, T, B>, plan: Option<&B::SpmmPlan>) -> Result<()>;

    /// Multiplies by `call.a` as `reading` says, if that beats rearranging it. Returns whether.
    fn spmm_as_stored(&self, _call: &mut Spmm<'_, T, B>, _reading: Reading) -> Result<bool> {
        Ok(false)
    }

    /// Copies A's values in the order that its plan wants.
    fn arrange(
        &self,
        plan: &B::SpmmPlan,
        a: General<'_, T, B>,
        to: SpanMut<'_, T, B>,
    ) -> Result<()>;

    fn spmm_batch(&self, whole: Spmm<'_, T, B>, batch: Batch<'_, T, B>) -> Result<()>;

    fn sddmm(&self, call: Sampled<'_, T, B>) -> Result<()>;

    /// Replaces each row of a real CSR matrix with its softmax.
    fn softmax(&self, a: Target<'_, T, B>) -> Result<()>;
}

/// A backend's other work on values of type `T`.
pub(crate) trait Numeric<T: Scalar, B: Backend>: Mixed<T, B> + DenseWork<T, B> {
    fn sum_values(&self, plan: &B::SumPlan, sum: Sum<'_, T, B>, c: Target<'_, T, B>) -> Result<()>;

    /// Both phases of a sum of CSR matrices at once.
    fn fused_sum(&self, sum: Sum<'_, T, B>) -> Result<Fresh<T, B>>;

    fn product_values(
        &self,
        plan: &B::ProductPlan,
        product: Product<'_, T, B>,
        c: Target<'_, T, B>,
    ) -> Result<()>;

    /// Both phases of a product of CSR matrices at once.
    fn fused_product(&self, product: Product<'_, T, B>) -> Result<Fresh<T, B>>;

    /// Writes a product of CSR matrices with no addend on the entries of `mask` that have a term,
    /// and marks those.
    fn masked_product(
        &self,
        product: Product<'_, T, B>,
        mask: Target<'_, T, B>,
    ) -> Result<Marks<B>>;

    /// Copies values to double precision.
    fn to_double(&self, from: Span<'_, T, B>, to: SpanMut<'_, T::Double, B>) -> Result<()>;

    /// Rounds values from double precision.
    fn round_double(&self, from: Span<'_, T::Double, B>, to: SpanMut<'_, T, B>) -> Result<()>;

    /// Marks all values but those whose magnitude is at most `tolerance`.
    fn mark_above(&self, values: Span<'_, T, B>, tolerance: f64) -> Result<Marks<B>>;

    /// Multiplies each value of a CSR matrix by the factor of its row, or else of its column.
    fn scale_entries(
        &self,
        a: Target<'_, T, B>,
        factors: Span<'_, T, B>,
        by_rows: bool,
    ) -> Result<()>;

    /// Writes each row's largest magnitude. With a plan, A's values are [arranged](Mixed::arrange).
    fn row_scales(
        &self,
        a: General<'_, T, B>,
        plan: Option<&B::SpmmPlan>,
        to: SpanMut<'_, T, B>,
    ) -> Result<()>;

    fn eliminate(&self, call: Elimination<'_, T, B>) -> Result<()>;

    /// The lowest row whose diagonal element, found through [`Schedule::diagonals`], is zero.
    fn zero_pivot(&self, diagonals: Indices<'_, B>, a: General<'_, T, B>) -> Result<Option<Pivot>>;

    /// The same as a [note](Pivot::to_note), without waiting for a device.
    fn note_zero_pivot(
        &self,
        diagonals: Indices<'_, B>,
        a: General<'_, T, B>,
        note: SpanMut<'_, usize, B>,
    ) -> Result<()>;

    fn solve(&self, call: Solve<'_, T, B>) -> Result<()>;
}
