//! All that is settled before a factorisation's numbers are computed.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::matching::{Matched, Matching, is_needless, largest_product};
use super::plan::{Costs, plan_fronts};
use super::rows::{Narrowed, Rows};
use super::scaling::Scales;
use super::thin::{self, Steps};
use super::{Factorization, Method, NONE, Options, Ordering, order, symmetry};
use crate::api::Backend;
use crate::base::{Error, Index, Result, Scalar, check_square};
use crate::device::Cpu;
use crate::matrix::{CsrRef, Operand};
use crate::ops::frontal::contract::Pivoting;
use crate::ops::frontal::source::Columns;
use crate::ops::frontal::tree::Tree;
use crate::ops::rearrange::resolve::Analysed;

/// The order of a matrix's rows and columns, and the plan of its factors. Clones share it.
///
/// It serves every backend, and every matrix with that pattern and with the symmetry that its method needs. The values
/// that it was made from only guide the plan: a factorisation chooses its own pivots. Where it must put some off, the factors
/// come out larger than is said here.
#[derive(Clone)]
#[doc(alias("symbolic", "symbfact"))]
pub struct Analysis(pub(super) Arc<Plan>);

pub(super) struct Plan {
    pub a: Analysed<Cpu>,
    narrowed: Narrowed,
    pub pivoting: Pivoting,
    /// Those of the columns, if there was a matching.
    pub scales: Option<Vec<f64>>,
    layout: Layout,
    pub options: Options,
    is_complex: bool,
}

enum Layout {
    Fronts(Arc<Tree>),
    /// Fronts are planned from the same matching once they are needed, for a device and for the host.
    Thin {
        steps: Arc<Steps>,
        matched: Matched,
        fronts: [OnceLock<Arc<Tree>>; 2],
    },
}

impl Plan {
    #[inline]
    pub fn pattern(&self) -> Columns<'_> {
        self.narrowed.of(self.a.pattern())
    }

    /// Those of thin factors, if the backend takes them.
    pub fn steps<B: Backend>(&self, _: &B) -> Option<&Arc<Steps>> {
        match &self.layout {
            Layout::Thin { steps, .. } if B::IS_HOST => Some(steps),
            _ => None,
        }
    }

    pub fn tree<B: Backend>(&self, on: &B) -> Result<&Arc<Tree>> {
        match &self.layout {
            Layout::Fronts(tree) => Ok(tree),
            Layout::Thin { fronts, .. }
                if let Some(tree) = fronts[usize::from(B::IS_HOST)].get() =>
            {
                Ok(tree)
            }
            Layout::Thin { matched, fronts, .. } => {
                let (a, costs) =
                    ((self.pattern(), self.pivoting), costs::<B>(self.is_complex, self.pivoting));
                let tree = plan_fronts(on.cpu(), a, (matched, &[]), &self.options, costs)?;
                Ok(fronts[usize::from(B::IS_HOST)].get_or_init(|| Arc::new(tree)))
            }
        }
    }

    /// About the most memory that fronts take on a backend, or else thin factors.
    pub fn bytes<T: Scalar, B: Backend>(&self, on: &B, thin: Option<&Arc<Steps>>) -> Result<u128> {
        let a = self.pattern();
        // A copy of the values, the scales, and the vectors of one refined solve.
        let on_host = ((a.items.len() + 3 * a.len()) * size_of::<T>()
            + self.pivoting.sides() * a.len() * size_of::<f64>()) as u128;
        match thin {
            None => on.frontal_kernels::<T>().bytes(self.tree(on)?, a, on_host),
            Some(steps) => Ok(on_host + (steps.stored_len() * size_of::<T>()) as u128),
        }
    }
}

fn costs<B: Backend>(is_complex: bool, pivoting: Pivoting) -> Costs {
    Costs {
        operations: operations_per_multiplication(is_complex) * pivoting.sides() as f64,
        delay_in_a_chain: B::DELAY_IN_A_CHAIN,
        fronts_per_factor: B::FRONTS_PER_FACTOR,
    }
}

/// The real operations in a product and a sum.
fn operations_per_multiplication(is_complex: bool) -> f64 {
    if is_complex { 8.0 } else { 2.0 }
}

impl Analysis {
    /// Analyses op(A) on the host, with an order that suits this backend. Cholesky and LDLᵀ need both of its triangles, or else a
    /// [descriptor](crate::Descriptor) that mirrors one.
    ///
    /// # Errors
    /// If A is not square and finite, lacks the symmetry that the method needs, or has 2³¹ rows or
    /// entries or more. A row that the matching can give no nonzero entry is a zero pivot.
    pub fn new<'a, T: Scalar, I: Index, B: Backend>(
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
        options: &Options,
    ) -> Result<Self> {
        on.read_on_host(a, |a| Self::of(on, &a.operand, options, options.method, None))
    }

    /// The `spare` tree is [left over](Self::into_spare_tree) from the same matrix and options.
    pub(super) fn of<T: Scalar, B: Backend>(
        on: &B,
        operand: &Operand<'_, T, Cpu>,
        options: &Options,
        method: Option<Method>,
        spare: Option<Tree>,
    ) -> Result<Self> {
        check_square("a factorisation", operand.shape())?;
        if !(0.0..=1.0).contains(&options.threshold) {
            let found = options.threshold;
            return Err(Error::invalid(format!(
                "a pivot threshold must be from 0 to 1, but is {found}"
            )));
        }
        let cpu = on.cpu();
        let analysed = Analysed::new(cpu, operand)?;
        let narrowed = Narrowed::new(cpu.memory, analysed.pattern())?;
        let (pivoting, layout, scales) = {
            let resolved = analysed.resolve(cpu, "A", operand)?;
            let a = Rows {
                pattern: narrowed.of(analysed.pattern()),
                values: resolved.stored().values.as_slice(),
            };
            a.check_finite(cpu)?;
            let pivoting = symmetry::pivoting_for(cpu, a, method)?;
            plan::<T, B>(cpu, (a, pivoting), options, spare)
                .map(|(layout, scales)| (pivoting, layout, scales))?
        };
        let (options, is_complex) = (options.clone(), T::IS_COMPLEX);
        Ok(Self(Arc::new(Plan {
            a: analysed,
            narrowed,
            pivoting,
            scales,
            layout,
            options,
            is_complex,
        })))
    }

    /// The tree of a failed Cholesky factorisation, which serves LDLᵀ too unless that pairs some rows.
    pub(super) fn into_spare_tree(self) -> Option<Tree> {
        match Arc::into_inner(self.0)? {
            Plan { layout: Layout::Fronts(tree), pivoting: Pivoting::Definite, .. } => {
                Arc::into_inner(tree)
            }
            _ => None,
        }
    }

    /// Factorises a matrix with the analysed pattern.
    ///
    /// # Errors
    /// As for [`Factorization::refactor`], and if the [memory](Self::bytes) is not there.
    pub fn factor<'a, T: Scalar, I: Index, B: Backend>(
        &self,
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
    ) -> Result<Factorization<T, B>> {
        let mut factors = Factorization::reserve(on, self.clone())?;
        factors.refactor(on, a).map(|()| factors)
    }

    /// The method that was asked for, or chosen.
    pub fn method(&self) -> Method {
        Method::of(self.0.pivoting)
    }

    /// The entries of L and U, or of L alone if A is symmetric, with the diagonal counted once.
    pub fn factor_nnz(&self) -> usize {
        match &self.0.layout {
            Layout::Fronts(tree) => tree.factor_len(),
            Layout::Thin { steps, .. } => steps.factor_len(),
        }
    }

    /// The floating-point operations of a factorisation, of values as real or complex as the analysed.
    #[doc(alias("flops"))]
    pub fn operations(&self) -> f64 {
        let multiplications = match &self.0.layout {
            Layout::Fronts(tree) => tree.cost().multiplications,
            Layout::Thin { steps, .. } => steps.multiplications(),
        };
        multiplications * operations_per_multiplication(self.0.is_complex)
    }

    /// About the most of a backend's memory that a factorisation in `T` takes, with its work space.
    ///
    /// # Errors
    /// If the host's memory runs out.
    pub fn bytes<T: Scalar>(&self, on: &impl Backend) -> Result<u128> {
        self.0.bytes::<T, _>(on, self.0.steps(on))
    }
}

/// Also returns the scales of the columns, if there was a matching.
fn plan<T: Scalar, B: Backend>(
    cpu: &Cpu,
    (a, pivoting): (Rows<'_, T>, Pivoting),
    options: &Options,
    spare: Option<Tree>,
) -> Result<(Layout, Option<Vec<f64>>)> {
    let memory = cpu.memory;
    let (mut column_of_row, mut partners, mut planned) =
        (memory.collect(0..a.len() as u32)?, Vec::new(), None);
    if options.matches && pivoting != Pivoting::Definite && !is_needless(a, options.threshold) {
        let Matching { column_of_row: matched, mut scales } = largest_product(cpu, a)?;
        if pivoting == Pivoting::General {
            column_of_row = matched;
        } else {
            scales.make_symmetric();
            partners = order::partners(memory, a, &matched, &scales)?;
        }
        let [_, of_columns] = scales.0;
        planned = Some(of_columns);
    }
    options.check_cancelled()?;
    if let Some(tree) = spare.filter(|_| partners.iter().all(|&it| it == NONE)) {
        return Ok((Layout::Fronts(Arc::new(Tree { pivoting, ..tree })), planned));
    }

    let is_free = options.matches && options.ordering == Ordering::Auto;
    let matched = Matched::new(memory, column_of_row)?;
    if B::IS_HOST
        && is_free
        && pivoting == Pivoting::General
        && thin::is_unsymmetric(a.pattern, &matched)
    {
        let mut scales = Scales::ones(memory, a.len(), pivoting)?;
        scales.balance(cpu, a, pivoting, planned.as_deref());
        if let Some(steps) = Steps::if_thin(memory, scales.applied_to(a), &matched, options)? {
            options.check_operations(
                steps.multiplications() * operations_per_multiplication(T::IS_COMPLEX),
            )?;
            return Ok((
                Layout::Thin { steps: Arc::new(steps), matched, fronts: Default::default() },
                planned,
            ));
        }
    }
    let costs = costs::<B>(T::IS_COMPLEX, pivoting);
    let tree = plan_fronts(cpu, (a.pattern, pivoting), (&matched, &partners), options, costs)?;
    Ok((Layout::Fronts(Arc::new(tree)), planned))
}

impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analysis")
            .field("method", &self.method())
            .field("factor_nnz", &self.factor_nnz())
            .field("operations", &self.operations())
            .finish_non_exhaustive()
    }
}
