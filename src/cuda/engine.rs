//! Routes each call to its driver.

use super::{
    Cuda, add, convert, dense, factor, gather, gemm, indices, masked, nonzeros, reduce, remap,
    scales, schedule, sddmm, select, softmax, spgemm, spmm, triangular,
};
use crate::engine::dense::{DenseWork, Gemm, Reduce, SmallSolve, Summand};
use crate::engine::{
    Batch, Elimination, Engine, Fresh, Keep, Marks, Mixed, Numeric, Product, Remap, RowList,
    Sampled, Schedule, Solve, Splice, Spmm, Sum, System, Target, Terms,
};
use crate::error::{Pivot, Result};
use crate::index::{Index, IndexBase};
use crate::matrix::validate::{self, Compressed};
use crate::matrix::{DenseMut, DenseRef, General, Geometry, Pattern, PatternRef};
use crate::ops::Backend;
use crate::scalar::{Scalar, Value};
use crate::storage::{IndexBuffer, Indices, IndicesMut, Offsets, Span, SpanMut, Storage};

impl Backend for Cuda {}

impl Engine for Cuda {
    type SumPlan = add::SumPlan;
    type ProductPlan = spgemm::ProductPlan;
    type SolvePlan = schedule::Tasks;
    type SpmmPlan = Option<spmm::SpmmPlan>;

    fn numeric<T: Scalar>(&self) -> &dyn Numeric<T, Self> {
        self
    }

    fn mixed<T: Value>(&self) -> &dyn Mixed<T, Self> {
        self
    }

    fn finish(&self) -> Result<()> {
        self.stream.synchronize(&self.device().enter()?)
    }

    fn check_pattern<I: Index>(
        &self,
        shape: (usize, usize),
        [offsets, columns]: [Span<'_, I, Self>; 2],
        base: IndexBase,
    ) -> Result<usize> {
        validate::dimensions::<I>(shape)?;
        let arrays = [offsets, columns].map(|it| Indices::new(it, base.get()));
        if offsets.len() == shape.0 + 1
            && let Some(longest_row) = select::check_pattern(self, shape.1, arrays)?
        {
            return Ok(longest_row);
        }
        // The host names the fault.
        Compressed::new(shape, &self.download(offsets)?, &self.download(columns)?, base)
            .check_sorted()
    }

    fn offsets(&self, counts: Indices<'_, Self>) -> Result<Offsets<Self>> {
        indices::offsets(self, counts)
    }

    fn transpose_pattern(&self, a: PatternRef<'_, Self>, keep: Keep) -> Result<Remap<Self>> {
        remap::transpose(self, a, keep)
    }

    fn splice_pattern(&self, splice: Splice<'_, Self>) -> Result<Remap<Self>> {
        remap::splice(self, &splice)
    }

    fn block_pattern(&self, a: PatternRef<'_, Self>, to: Geometry) -> Result<Remap<Self>> {
        convert::to_blocks(self, a, to)
    }

    fn element_pattern(&self, a: PatternRef<'_, Self>, from: Geometry) -> Result<Remap<Self>> {
        convert::to_elements(self, a, from)
    }

    fn take_rows(&self, a: PatternRef<'_, Self>, rows: RowList<'_, Self>) -> Result<Remap<Self>> {
        select::take_rows(self, a, rows)
    }

    fn mark_band(&self, a: PatternRef<'_, Self>, band: [i64; 2]) -> Result<Marks<Self>> {
        select::mark_band(self, a, band)
    }

    fn keep_marked(&self, a: PatternRef<'_, Self>, marks: &Marks<Self>) -> Result<Remap<Self>> {
        select::keep_marked(self, a, marks)
    }

    fn find_diagonal(&self, a: PatternRef<'_, Self>) -> Result<IndexBuffer<Self>> {
        select::find_diagonal(self, a)
    }

    fn plan_spmm(&self, a: PatternRef<'_, Self>, geometry: Geometry) -> Result<Self::SpmmPlan> {
        spmm::plan(self, a, geometry)
    }

    fn sum_pattern(
        &self,
        a: PatternRef<'_, Self>,
        b: PatternRef<'_, Self>,
    ) -> Result<(Pattern<Self>, Self::SumPlan)> {
        add::pattern(self, a, b)
    }

    fn count_product(&self, terms: Terms<'_, Self>) -> Result<usize> {
        spgemm::count(self, terms)
    }

    fn product_pattern(
        &self,
        terms: Terms<'_, Self>,
        value_bytes: usize,
    ) -> Result<(Pattern<Self>, Self::ProductPlan)> {
        spgemm::pattern(self, terms, value_bytes)
    }

    fn plan_reuse(
        &self,
        terms: Terms<'_, Self>,
        c: PatternRef<'_, Self>,
        plan: &mut Self::ProductPlan,
    ) -> Result<()> {
        plan.record(self, terms, c)
    }

    fn schedule(&self, system: System<'_, Self>) -> Result<Schedule<Self>> {
        schedule::build(self, &system)
    }
}

impl<T: Value> Mixed<T, Cuda> for Cuda {
    fn gather(
        &self,
        from: Span<'_, T, Cuda>,
        block_len: usize,
        sources: Option<Indices<'_, Cuda>>,
        conjugate: bool,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        gather::gather(self, from, block_len, sources, conjugate, to)
    }

    fn spmm(&self, call: Spmm<'_, T, Cuda>, plan: Option<&Option<spmm::SpmmPlan>>) -> Result<()> {
        spmm::multiply(self, call, plan.and_then(Option::as_ref))
    }

    fn arrange(
        &self,
        _: &Option<spmm::SpmmPlan>,
        a: General<'_, T, Cuda>,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        gather::gather(self, a.values, 1, None, false, to)
    }

    fn spmm_batch(&self, whole: Spmm<'_, T, Cuda>, batch: Batch<'_, T, Cuda>) -> Result<()> {
        spmm::multiply_batch(self, whole, batch)
    }

    fn sddmm(&self, call: Sampled<'_, T, Cuda>) -> Result<()> {
        sddmm::multiply(self, call)
    }

    fn softmax(&self, a: Target<'_, T, Cuda>) -> Result<()> {
        softmax::normalize(self, a)
    }
}

impl<T: Scalar> Numeric<T, Cuda> for Cuda {
    fn sum_values(
        &self,
        plan: &add::SumPlan,
        sum: Sum<'_, T, Cuda>,
        c: Target<'_, T, Cuda>,
    ) -> Result<()> {
        add::values(self, plan, sum, c)
    }

    fn fused_sum(&self, sum: Sum<'_, T, Cuda>) -> Result<Fresh<T, Cuda>> {
        add::fused(self, sum)
    }

    fn product_values(
        &self,
        plan: &spgemm::ProductPlan,
        product: Product<'_, T, Cuda>,
        c: Target<'_, T, Cuda>,
    ) -> Result<()> {
        spgemm::values(self, plan, product, c)
    }

    fn fused_product(&self, product: Product<'_, T, Cuda>) -> Result<Fresh<T, Cuda>> {
        spgemm::fused(self, product)
    }

    fn masked_product(
        &self,
        product: Product<'_, T, Cuda>,
        mask: Target<'_, T, Cuda>,
    ) -> Result<Marks<Cuda>> {
        masked::multiply(self, product, mask)
    }

    fn to_double(&self, from: Span<'_, T, Cuda>, to: SpanMut<'_, T::Double, Cuda>) -> Result<()> {
        gather::to_double(self, from, to)
    }

    fn round_double(
        &self,
        from: Span<'_, T::Double, Cuda>,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        gather::round_double(self, from, to)
    }

    fn mark_above(&self, values: Span<'_, T, Cuda>, tolerance: f64) -> Result<Marks<Cuda>> {
        select::mark_above(self, values, tolerance)
    }

    fn scale_entries(
        &self,
        a: Target<'_, T, Cuda>,
        factors: Span<'_, T, Cuda>,
        by_rows: bool,
    ) -> Result<()> {
        select::scale(self, a, factors, by_rows)
    }

    fn row_scales(
        &self,
        a: General<'_, T, Cuda>,
        _: Option<&Option<spmm::SpmmPlan>>,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        scales::of_rows(self, a, to)
    }

    fn eliminate(&self, call: Elimination<'_, T, Cuda>) -> Result<()> {
        factor::eliminate(self, call)
    }

    fn zero_pivot(
        &self,
        diagonals: Indices<'_, Cuda>,
        a: General<'_, T, Cuda>,
    ) -> Result<Option<Pivot>> {
        let note = self.tally(|note| triangular::find_zero_pivot(self, diagonals, a, note))?;
        Ok(Pivot::from_note(note, a.geometry.shape.0))
    }

    fn note_zero_pivot(
        &self,
        diagonals: Indices<'_, Cuda>,
        a: General<'_, T, Cuda>,
        mut note: SpanMut<'_, usize, Cuda>,
    ) -> Result<()> {
        self.fill(note.reborrow(), 0)?;
        triangular::find_zero_pivot(self, diagonals, a, note)
    }

    fn solve(&self, call: Solve<'_, T, Cuda>) -> Result<()> {
        triangular::solve(self, call)
    }
}

impl<T: Scalar> DenseWork<T, Cuda> for Cuda {
    fn combine(&self, terms: [Summand<'_, T, Cuda>; 2], c: DenseMut<'_, T, Cuda>) -> Result<()> {
        dense::combine(self, terms, c)
    }

    fn scale_rows(
        &self,
        scales: Span<'_, T, Cuda>,
        divides: bool,
        c: DenseMut<'_, T, Cuda>,
    ) -> Result<()> {
        scales::apply(self, scales, divides, c)
    }

    fn reduce(&self, call: Reduce<'_, T, Cuda>) -> Result<()> {
        reduce::reduce(self, call)
    }

    fn gemm(&self, call: Gemm<'_, T, Cuda>) -> Result<()> {
        gemm::multiply(self, call)
    }

    fn solve_small(&self, call: SmallSolve<'_, T, Cuda>) -> Result<()> {
        dense::solve_small(self, call)
    }

    #[cfg(feature = "mpi-0_8")]
    fn add_rows(
        &self,
        from: Span<'_, T, Cuda>,
        rows: Indices<'_, Cuda>,
        c: DenseMut<'_, T, Cuda>,
    ) -> Result<()> {
        dense::add_rows(self, from, rows, c)
    }

    fn count_nonzeros(&self, a: DenseRef<'_, T, Cuda>, counts: IndicesMut<'_, Cuda>) -> Result<()> {
        nonzeros::count(self, a, counts)
    }

    fn list_nonzeros(
        &self,
        a: DenseRef<'_, T, Cuda>,
        offsets: Indices<'_, Cuda>,
        columns: IndicesMut<'_, Cuda>,
        values: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        nonzeros::list(self, a, offsets, columns, values)
    }

    fn place_entries(&self, a: General<'_, T, Cuda>, c: DenseMut<'_, T, Cuda>) -> Result<()> {
        nonzeros::place(self, a, c)
    }
}
