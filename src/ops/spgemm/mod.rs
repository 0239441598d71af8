//! Sparse × sparse.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
mod cuda;
mod long_sums;
pub(crate) mod masked;

use std::fmt;
use std::marker::PhantomData;

use super::rearrange::resolve::{Analysed, Outcome, Resolver, check_block_dims, target};
use crate::base::{Error, Index, Result, Scalar, check_shape};
use crate::device::Cpu;
use crate::matrix::format::{Format, Rows};
use crate::matrix::{Geometry, Operand, Sparse, SparseRef, Target, Untyped};
use contract::{Product, SpgemmBackend, Terms};
use long_sums::{has_long_rows, in_double, is_single};

/// The analysis of a product, from [`Backend::analyze_spgemm`](crate::Backend::analyze_spgemm) or
/// [`Backend::analyze_spgemm_add`](crate::Backend::analyze_spgemm_add). It serves any scalar type.
pub struct SpgemmInfo<I = i32, B: SpgemmBackend = Cpu, F = Rows> {
    pub(crate) analysis: Analysis<B>,
    types: PhantomData<fn() -> (I, F)>,
}

/// An [`SpgemmInfo`] without its index type and format, so that its code is compiled once.
pub(crate) struct Analysis<B: SpgemmBackend> {
    pub a: Analysed<B>,
    pub b: Analysed<B>,
    d: Option<Analysed<B>>,
    pub result: Outcome<B>,
    plan: B::ProductPlan,
    has_long_rows: bool,
}

/// The operands of `A·B + D`.
pub(crate) struct Operands<'a, T, B: SpgemmBackend> {
    a: Operand<'a, T, B>,
    b: Operand<'a, T, B>,
    d: Option<Operand<'a, T, B>>,
}

impl<I: Index, B: SpgemmBackend, F: Format> SpgemmInfo<I, B, F> {
    pub(crate) fn new<T>(on: &B, operands: Operands<'_, T, B>) -> Result<Self> {
        Ok(Self { analysis: Analysis::for_reuse(on, operands)?, types: PhantomData })
    }

    /// The exact number of entries that the result stores.
    pub fn nnz(&self) -> usize {
        self.analysis.nnz()
    }

    /// A matrix with the result's pattern, for [`Backend::spgemm_into`](crate::Backend::spgemm_into) or
    /// [`Backend::spgemm_add_into`](crate::Backend::spgemm_add_into) to fill.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros<T: Scalar>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        self.analysis.result.zeros(on)
    }
}

impl<B: SpgemmBackend> Analysis<B> {
    /// Spends time and memory on making the numeric phase faster.
    pub fn for_reuse<T>(on: &B, operands: Operands<'_, T, B>) -> Result<Self> {
        let mut analysis = Self::new(on, operands)?;
        let terms = Terms {
            a: analysis.a.pattern(),
            b: analysis.b.pattern(),
            d: analysis.d.as_ref().map(Analysed::pattern),
        };
        if !analysis.result.geometry.is_blocked() {
            on.plan_reuse(terms, analysis.result.pattern.view(), &mut analysis.plan)?;
        }
        Ok(analysis)
    }

    pub fn new<T>(on: &B, operands: Operands<'_, T, B>) -> Result<Self> {
        let geometry = operands.result_geometry()?;
        let [a, b] = Analysed::both(on, &operands.a, &operands.b)?;
        let d = operands.d.as_ref().map(|d| Analysed::new(on, d)).transpose()?;
        let terms = Terms { a: a.pattern(), b: b.pattern(), d: d.as_ref().map(Analysed::pattern) };
        let (pattern, plan) = on.product_pattern(terms, 0)?;
        let has_long_rows = has_long_rows(on, a.pattern(), geometry.block_dim)?;
        Ok(Self { a, b, d, result: Outcome { pattern, geometry }, plan, has_long_rows })
    }

    pub fn nnz(&self) -> usize {
        self.result.pattern.view().nnz()
    }

    pub fn check<T>(&self, on: &B, operands: &Operands<'_, T, B>) -> Result<()> {
        self.a.check(on, "A", &operands.a)?;
        self.b.check(on, "B", &operands.b)?;
        match (&self.d, &operands.d) {
            (Some(analysed), Some(d)) => analysed.check(on, "D", d),
            (None, None) => Ok(()),
            _ => Err(Error::invalid(
                "the analysis and the numeric phase must both have a D, or both have none",
            )),
        }
    }

    pub fn compute<T: Scalar>(
        &self,
        on: &B,
        [alpha, beta]: [B::Factor<T>; 2],
        operands: Operands<'_, T, B>,
        c: Target<'_, T, B>,
    ) -> Result<()> {
        self.check(on, &operands)?;
        let (a, b) = (
            self.a.resolve_after_check(on, &operands.a)?,
            self.b.resolve_after_check(on, &operands.b)?,
        );
        let d = self.d.as_ref().zip(operands.d.as_ref());
        let d = d.map(|(own, d)| own.resolve_after_check(on, d)).transpose()?;
        let addend = d.as_ref().map(|d| (beta, d.stored()));
        let product = Product { alpha, a: a.stored(), b: b.stored(), addend };
        write_values(on, &self.plan, is_single::<T>() && self.has_long_rows, product, c)
    }
}

impl<'a, T, B: SpgemmBackend> Operands<'a, T, B> {
    pub(crate) fn new<I, F>(
        a: SparseRef<'a, T, I, B, F>,
        b: SparseRef<'a, T, I, B, F>,
        d: Option<SparseRef<'a, T, I, B, F>>,
    ) -> Self {
        Self { a: a.operand, b: b.operand, d: d.map(|d| d.operand) }
    }

    fn result_geometry(&self) -> Result<Geometry> {
        let ((rows, inner), cols) = (self.a.shape(), self.b.shape().1);
        check_shape("op(B)", self.b.shape(), (inner, cols))?;
        check_block_dims(&self.a, &self.b)?;
        if let Some(d) = &self.d {
            check_block_dims(&self.a, d)?;
            check_shape("D", d.shape(), (rows, cols))?;
        }
        Ok(Geometry { shape: (rows, cols), ..self.a.stored.geometry })
    }
}

impl<T: Scalar, B: SpgemmBackend> Operands<'_, T, B> {
    pub(crate) fn count(&self, on: &B) -> Result<usize> {
        self.result_geometry()?;
        let (a, b) = (Resolver::new(on, &self.a)?, Resolver::new(on, &self.b)?);
        on.count_product(Terms { a: a.pattern(&self.a), b: b.pattern(&self.b), d: None })
    }

    pub(crate) fn multiply(&self, on: &B, (alpha, beta): (T, T)) -> Result<Untyped<T, B>> {
        let geometry = self.result_geometry()?;
        let (left, right) = (Resolver::new(on, &self.a)?, Resolver::new(on, &self.b)?);
        let added = self.d.as_ref().map(|d| Resolver::new(on, d)).transpose()?;
        let (a, b) = (left.resolve(on, &self.a)?, right.resolve(on, &self.b)?);
        let d = added.as_ref().zip(self.d.as_ref()).map(|(added, d)| added.resolve(on, d));
        let d = d.transpose()?;

        let addend = d.as_ref().map(|d| (beta.into(), d.stored()));
        let product = Product { alpha: alpha.into(), a: a.stored(), b: b.stored(), addend };
        let needs_double =
            is_single::<T>() && has_long_rows(on, product.a.pattern, geometry.block_dim)?;
        if !geometry.is_blocked() && !needs_double {
            let (pattern, values) = on.product_kernels().fused_product(product)?;
            return Ok(Sparse::from_parts(pattern, geometry, values));
        }
        let value_bytes = geometry.block_len().saturating_mul(size_of::<T>());
        let (pattern, plan) = on.product_pattern(product.terms(), value_bytes)?;
        let mut c = Untyped::zeros_on(on, pattern, geometry)?;
        write_values(on, &plan, needs_double, product, target(&mut c))?;
        Ok(c)
    }
}

fn write_values<T: Scalar, B: SpgemmBackend>(
    on: &B,
    plan: &B::ProductPlan,
    needs_double: bool,
    product: Product<'_, T, B>,
    c: Target<'_, T, B>,
) -> Result<()> {
    match needs_double {
        true => in_double(on, product, c, |product, c| {
            on.product_kernels().product_values(plan, product, c)
        }),
        false => on.product_kernels().product_values(plan, product, c),
    }
}

impl<I: Index, B: SpgemmBackend, F: Format> fmt::Debug for SpgemmInfo<I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpgemmInfo").field("nnz", &self.nnz()).finish_non_exhaustive()
    }
}
