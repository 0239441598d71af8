//! Routes each call to its driver, at the width of its columns.

use super::add::SumPlan;
use super::pipeline::Pipeline;
use super::spgemm::ProductPlan;
use super::spmm::Sliced;
use super::{Cpu, add, convert, gather, remap, schedule, spgemm, spmm, triangular};
use crate::engine::{
    Engine, Fresh, Keep, Numeric, Product, Remap, Schedule, Solve, Splice, Spmm, Sum, System,
    Target, Terms,
};
use crate::error::{Pivot, Result};
use crate::index::with_width;
use crate::matrix::{General, Geometry, Pattern, PatternRef, Reading};
use crate::ops::Backend;
use crate::scalar::Scalar;
use crate::storage::{Indices, Span, SpanMut};

impl Backend for Cpu {}

impl Engine for Cpu {
    type SumPlan = SumPlan;
    type ProductPlan = ProductPlan;
    type SolvePlan = Pipeline;
    type SpmmPlan = Option<Sliced>;

    fn numeric<T: Scalar>(&self) -> &dyn Numeric<T, Self> {
        T::cpu_kernels(self)
    }

    fn finish(&self) -> Result<()> {
        Ok(())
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

impl<T: Scalar> Numeric<T, Cpu> for Cpu {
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
        let Some(sliced) = plan else { return self.gather(a.values, 1, None, false, to) };
        sliced.arrange(self, a.pattern, a.values.as_slice(), to.into_slice());
        Ok(())
    }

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

    fn zero_pivot(
        &self,
        diagonals: Indices<'_, Cpu>,
        a: General<'_, T, Cpu>,
    ) -> Result<Option<Pivot>> {
        Ok(triangular::zero_pivot(self, diagonals, a))
    }

    fn solve(&self, call: Solve<'_, T, Cpu>) -> Result<()> {
        with_width!(call.schedule.columns.view().wide, W => triangular::solve::<T, W>(self, call))
    }
}
