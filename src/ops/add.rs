//! Sparse + sparse.

use std::fmt;
use std::marker::PhantomData;

use super::Backend;
use super::resolve::{Analysed, Outcome, Resolver, check_block_dims, target};
use crate::cpu::Cpu;
use crate::engine::Sum;
use crate::error::{Result, check_shape};
use crate::index::Index;
use crate::matrix::format::{Format, Rows};
use crate::matrix::{Geometry, Operand, Sparse, Untyped};
use crate::scalar::Scalar;

/// The analysis of a sum, from [`Backend::analyze_add`]. It serves any scalar type.
pub struct AddInfo<I = i32, B: Backend = Cpu, F = Rows> {
    a: Analysed<B>,
    b: Analysed<B>,
    pub(crate) result: Outcome<B>,
    plan: B::SumPlan,
    types: PhantomData<fn() -> (I, F)>,
}

impl<I: Index, B: Backend, F: Format> AddInfo<I, B, F> {
    pub(crate) fn new<T>(on: &B, a: Operand<'_, T, B>, b: Operand<'_, T, B>) -> Result<Self> {
        let geometry = result_geometry(&a, &b)?;
        let (left, right) = (Analysed::new(on, &a)?, Analysed::new(on, &b)?);
        let (pattern, plan) = on.sum_pattern(left.pattern(), right.pattern())?;
        Ok(Self {
            a: left,
            b: right,
            result: Outcome { pattern, geometry },
            plan,
            types: PhantomData,
        })
    }

    /// The exact number of entries that the result stores.
    pub fn nnz(&self) -> usize {
        self.result.pattern.view().nnz()
    }

    /// A matrix with the result's pattern, for [`Backend::add_into`] to fill.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros<T: Scalar>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        self.result.zeros(on)
    }

    pub(crate) fn compute<T: Scalar>(
        &self,
        on: &B,
        (alpha, a): (B::Factor<T>, Operand<'_, T, B>),
        (beta, b): (B::Factor<T>, Operand<'_, T, B>),
        c: crate::engine::Target<'_, T, B>,
    ) -> Result<()> {
        let (a, b) = (self.a.resolve(on, "A", &a)?, self.b.resolve(on, "B", &b)?);
        on.numeric().sum_values(&self.plan, Sum { alpha, a: a.general(), beta, b: b.general() }, c)
    }
}

pub(super) fn add<T: Scalar, B: Backend>(
    on: &B,
    (alpha, a): (T, Operand<'_, T, B>),
    (beta, b): (T, Operand<'_, T, B>),
) -> Result<Untyped<T, B>> {
    let geometry = result_geometry(&a, &b)?;
    let (left, right) = (Resolver::new(on, &a)?, Resolver::new(on, &b)?);
    let (a, b) = (left.resolve(on, &a)?, right.resolve(on, &b)?);
    let sum = Sum { alpha: alpha.into(), a: a.general(), beta: beta.into(), b: b.general() };
    if !geometry.is_blocked() {
        let (pattern, values) = on.numeric().fused_sum(sum)?;
        return Ok(Sparse::from_parts(pattern, geometry, values));
    }
    let (pattern, plan) = on.sum_pattern(sum.a.pattern, sum.b.pattern)?;
    let mut c = Untyped::zeros_on(on, pattern, geometry)?;
    on.numeric().sum_values(&plan, sum, target(&mut c))?;
    Ok(c)
}

fn result_geometry<T, B: Backend>(
    a: &Operand<'_, T, B>,
    b: &Operand<'_, T, B>,
) -> Result<Geometry> {
    check_shape("B", b.shape(), a.shape())?;
    check_block_dims(a, b)?;
    Ok(Geometry { shape: a.shape(), ..a.stored.geometry })
}

impl<I: Index, B: Backend, F: Format> fmt::Debug for AddInfo<I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AddInfo").field("nnz", &self.nnz()).finish_non_exhaustive()
    }
}
