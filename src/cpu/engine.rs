//! Routes each call to its driver, at the width of its columns.

use super::add::SumPlan;
use super::pipeline::Pipeline;
use super::spgemm::ProductPlan;
use super::spmm::Sliced;
use super::{
    Cpu, add, convert, dense, factor, gather, gemm, masked, nonzeros, reduce, remap, scales,
    schedule, sddmm, select, softmax, spgemm, spmm, triangular,
};
use crate::engine::dense::{DenseWork, Gemm, Reduce, SmallSolve, Summand};
use crate::engine::{
    Batch, Elimination, Engine, Fresh, Keep, Marks, Mixed, Numeric, Product, Remap, RowList,
    Sampled, Schedule, Solve, Splice, Spmm, Sum, System, Target, Terms,
};
use crate::error::{Pivot, Result};
use crate::host::prefix;
use crate::index::{Index, IndexBase, with_width};
use crate::matrix::validate::Compressed;
use crate::matrix::{DenseMut, DenseRef, General, Geometry, Pattern, PatternRef, Reading};
use crate::ops::Backend;
use crate::scalar::{Scalar, Value};
use crate::storage::{IndexBuffer, Indices, IndicesMut, Offsets, Span, SpanMut, Storage};

impl Backend for Cpu {}

impl Engine for Cpu {
    type SumPlan = SumPlan;
    type ProductPlan = ProductPlan;
    type SolvePlan = Pipeline;
    type SpmmPlan = Option<Sliced>;

    fn numeric<T: Scalar>(&self) -> &dyn Numeric<T, Self> {
        T::cpu_kernels(self)
    }

    fn mixed<T: Value>(&self) -> &dyn Mixed<T, Self> {
        T::mixed_cpu_kernels(self)
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn check_pattern<I: Index>(
        &self,
        shape: (usize, usize),
        [offsets, columns]: [Span<'_, I, Self>; 2],
        base: IndexBase,
    ) -> Result<usize> {
        let arrays = Compressed::new(shape, offsets.as_slice(), columns.as_slice(), base);
        Compressed { pool: self.threads.as_deref(), ..arrays }.check_sorted()
    }

    fn offsets(&self, counts: Indices<'_, Self>) -> Result<Offsets<Self>> {
        prefix::offsets(self.team(counts.len()), counts.len(), counts.wide, |at| counts.get(at))
    }

    fn transpose_pattern(&self, a: PatternRef<'_, Self>, _: Keep) -> Result<Remap<Self>> {
        with_width!(a.columns.wide, W => remap::transpose::<W>(self, a))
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

    fn plan_spmm(&self, a: PatternRef<'_, Self>, geometry: Geometry) -> Result<Option<Sliced>> {
        with_width!(a.columns.wide, W => Sliced::new::<W>(self, a, geometry))
    }

    fn sum_pattern(
        &self,
        a: PatternRef<'_, Self>,
        b: PatternRef<'_, Self>,
    ) -> Result<(Pattern<Self>, SumPlan)> {
        with_width!(a.columns.wide, W => add::pattern::<W>(self, [a, b]))
    }

    fn count_product(&self, terms: Terms<'_, Self>) -> Result<usize> {
        with_width!(terms.a.columns.wide, W => spgemm::count::<W>(self, terms))
    }

    fn product_pattern(
        &self,
        terms: Terms<'_, Self>,
        value_bytes: usize,
    ) -> Result<(Pattern<Self>, ProductPlan)> {
        with_width!(terms.a.columns.wide, W => spgemm::pattern::<W>(self, terms, value_bytes))
    }

    fn plan_reuse(
        &self,
        terms: Terms<'_, Self>,
        c: PatternRef<'_, Self>,
        plan: &mut ProductPlan,
    ) -> Result<()> {
        with_width!(c.columns.wide, W => plan.record::<W>(self, terms, c))
    }

    fn schedule(&self, system: System<'_, Self>) -> Result<Schedule<Self>> {
        with_width!(system.pattern.columns.wide, W => schedule::build::<W>(self, &system))
    }
}

impl<T: Scalar> Mixed<T, Cpu> for Cpu {
    fn gather(
        &self,
        from: Span<'_, T, Cpu>,
        block_len: usize,
        sources: Option<Indices<'_, Cpu>>,
        conjugate: bool,
        to: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        gather::gather(self, from, block_len, sources, conjugate, to.into_slice());
        Ok(())
    }

    fn spmm(&self, call: Spmm<'_, T, Cpu>, plan: Option<&Option<Sliced>>) -> Result<()> {
        let sliced = plan.and_then(Option::as_ref);
        with_width!(call.a.pattern.columns.wide, W => spmm::multiply::<T, W>(self, call, sliced))
    }

    fn spmm_as_stored(&self, call: &mut Spmm<'_, T, Cpu>, reading: Reading) -> Result<bool> {
        with_width!(call.a.pattern.columns.wide, W => spmm::scatter::<T, W>(self, call, reading))
    }

    fn arrange(
        &self,
        plan: &Option<Sliced>,
        a: General<'_, T, Cpu>,
        to: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        spmm::arrange(self, plan.as_ref(), a, to.into_slice());
        Ok(())
    }

    fn spmm_batch(&self, whole: Spmm<'_, T, Cpu>, batch: Batch<'_, T, Cpu>) -> Result<()> {
        spmm::multiply_batch(self, whole, batch)
    }

    fn sddmm(&self, call: Sampled<'_, T, Cpu>) -> Result<()> {
        with_width!(call.c.pattern.columns.wide, W => sddmm::multiply::<T, W>(self, call))
    }

    fn softmax(&self, a: Target<'_, T, Cpu>) -> Result<()> {
        softmax::normalize(self, a);
        Ok(())
    }
}

impl<T: Scalar> Numeric<T, Cpu> for Cpu {
    fn sum_values(
        &self,
        plan: &SumPlan,
        sum: Sum<'_, T, Cpu>,
        c: Target<'_, T, Cpu>,
    ) -> Result<()> {
        add::values(self, plan, sum, c);
        Ok(())
    }

    fn fused_sum(&self, sum: Sum<'_, T, Cpu>) -> Result<Fresh<T, Cpu>> {
        with_width!(sum.a.pattern.columns.wide, W => add::fused::<T, W>(self, sum))
    }

    fn product_values(
        &self,
        plan: &ProductPlan,
        product: Product<'_, T, Cpu>,
        c: Target<'_, T, Cpu>,
    ) -> Result<()> {
        if c.geometry.is_blocked() {
            spgemm::block_values(self, product, c);
            return Ok(());
        }
        with_width!(c.pattern.columns.wide, W => spgemm::values::<T, W>(self, plan, product, c))
    }

    fn fused_product(&self, product: Product<'_, T, Cpu>) -> Result<Fresh<T, Cpu>> {
        with_width!(product.a.pattern.columns.wide, W => spgemm::fused::<T, W>(self, product))
    }

    fn masked_product(
        &self,
        product: Product<'_, T, Cpu>,
        mask: Target<'_, T, Cpu>,
    ) -> Result<Marks<Cpu>> {
        with_width!(mask.pattern.columns.wide, W => masked::multiply::<T, W>(self, product, mask))
    }

    fn to_double(&self, from: Span<'_, T, Cpu>, to: SpanMut<'_, T::Double, Cpu>) -> Result<()> {
        gather::cast_all(self, from.as_slice(), to.into_slice());
        Ok(())
    }

    fn round_double(&self, from: Span<'_, T::Double, Cpu>, to: SpanMut<'_, T, Cpu>) -> Result<()> {
        gather::cast_all(self, from.as_slice(), to.into_slice());
        Ok(())
    }

    fn mark_above(&self, values: Span<'_, T, Cpu>, tolerance: f64) -> Result<Marks<Cpu>> {
        select::mark_above(self, values.as_slice(), tolerance)
    }

    fn scale_entries(
        &self,
        a: Target<'_, T, Cpu>,
        factors: Span<'_, T, Cpu>,
        by_rows: bool,
    ) -> Result<()> {
        select::scale(self, a, factors.as_slice(), by_rows);
        Ok(())
    }

    fn row_scales(
        &self,
        a: General<'_, T, Cpu>,
        plan: Option<&Option<Sliced>>,
        to: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        scales::of_rows(self, a, plan.and_then(Option::as_ref), to.into_slice());
        Ok(())
    }

    fn eliminate(&self, call: Elimination<'_, T, Cpu>) -> Result<()> {
        with_width!(call.a.pattern.columns.wide, W => factor::eliminate::<T, W>(self, call))
    }

    fn zero_pivot(
        &self,
        diagonals: Indices<'_, Cpu>,
        a: General<'_, T, Cpu>,
    ) -> Result<Option<Pivot>> {
        Ok(triangular::zero_pivot(self, diagonals, a))
    }

    fn note_zero_pivot(
        &self,
        diagonals: Indices<'_, Cpu>,
        a: General<'_, T, Cpu>,
        note: SpanMut<'_, usize, Cpu>,
    ) -> Result<()> {
        self.write(
            &[Pivot::to_note(triangular::zero_pivot(self, diagonals, a), a.geometry.shape.0)],
            note,
        )
    }

    fn solve(&self, call: Solve<'_, T, Cpu>) -> Result<()> {
        with_width!(call.schedule.columns.view().wide, W => triangular::solve::<T, W>(self, call))
    }
}

impl<T: Scalar> DenseWork<T, Cpu> for Cpu {
    fn combine(&self, terms: [Summand<'_, T, Cpu>; 2], c: DenseMut<'_, T, Cpu>) -> Result<()> {
        dense::combine(self, terms, c);
        Ok(())
    }

    fn scale_rows(
        &self,
        scales: Span<'_, T, Cpu>,
        divides: bool,
        c: DenseMut<'_, T, Cpu>,
    ) -> Result<()> {
        scales::apply(self, scales.as_slice(), divides, c);
        Ok(())
    }

    fn reduce(&self, call: Reduce<'_, T, Cpu>) -> Result<()> {
        reduce::reduce(self, call)
    }

    fn gemm(&self, call: Gemm<'_, T, Cpu>) -> Result<()> {
        gemm::multiply(self, call)
    }

    fn solve_small(&self, call: SmallSolve<'_, T, Cpu>) -> Result<()> {
        dense::solve_small(self, call);
        Ok(())
    }

    #[cfg(feature = "mpi-0_8")]
    fn add_rows(
        &self,
        from: Span<'_, T, Cpu>,
        rows: Indices<'_, Cpu>,
        c: DenseMut<'_, T, Cpu>,
    ) -> Result<()> {
        dense::add_rows(self, from, rows, c);
        Ok(())
    }

    fn count_nonzeros(&self, a: DenseRef<'_, T, Cpu>, counts: IndicesMut<'_, Cpu>) -> Result<()> {
        nonzeros::count(self, a, counts);
        Ok(())
    }

    fn list_nonzeros(
        &self,
        a: DenseRef<'_, T, Cpu>,
        offsets: Indices<'_, Cpu>,
        columns: IndicesMut<'_, Cpu>,
        values: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        nonzeros::list(self, a, offsets, columns, values);
        Ok(())
    }

    fn place_entries(&self, a: General<'_, T, Cpu>, c: DenseMut<'_, T, Cpu>) -> Result<()> {
        nonzeros::place(self, a, c);
        Ok(())
    }
}
