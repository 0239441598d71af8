//! All that is settled before a factorisation's numbers are computed.

use std::fmt;
use std::sync::Arc;

use super::amalgamate::amalgamate;
use super::matching::{Matching, is_needless, largest_product};
use super::plan::{Layout, lay_out};
use super::rows::{Rows, columns_of};
use super::scaling::Scales;
use super::{Factorization, Method, Options, order, symmetry};
use crate::api::Backend;
use crate::base::{Error, Index, Result, Scalar, check_square};
use crate::device::Cpu;
use crate::host::lists::Lists;
use crate::matrix::{CsrRef, Operand};
use crate::ops::frontal::contract::Pivoting;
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
    pub pattern: Lists<u32>,
    pub layout: Layout,
    pub scales: Scales,
    pub options: Options,
    is_complex: bool,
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
        on.reading_sparse(a.into(), |a| Self::of(on, &a.operand, options))
    }

    pub(super) fn of<T: Scalar, B: Backend>(
        on: &B,
        operand: &Operand<'_, T, Cpu>,
        options: &Options,
    ) -> Result<Self> {
        check_square("a factorisation", operand.shape())?;
        if !(0.0..=1.0).contains(&options.threshold) {
            let found = options.threshold;
            return Err(Error::invalid(format!(
                "a pivot threshold must be from 0 to 1, but is {found}"
            )));
        }
        let cpu = on.host();
        let analysed = Analysed::new(cpu, operand)?;
        let pattern = columns_of(cpu.memory, analysed.pattern())?;
        let (layout, scales) = {
            let resolved = analysed.resolve(cpu, "A", operand)?;
            plan(
                cpu,
                Rows { pattern: &pattern, values: resolved.stored().values.as_slice() },
                options,
                B::DELAY_IN_A_CHAIN,
            )?
        };
        let (options, is_complex) = (options.clone(), T::IS_COMPLEX);
        Ok(Self(Arc::new(Plan { a: analysed, pattern, layout, scales, options, is_complex })))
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
        Method::of(self.0.layout.tree.pivoting)
    }

    /// The entries of L and U, or of L alone if A is symmetric, with the diagonal counted once.
    pub fn factor_nnz(&self) -> usize {
        self.0.layout.tree.factor_len()
    }

    /// The floating-point operations of a factorisation, of values as real or complex as the analysed.
    #[doc(alias("flops"))]
    pub fn operations(&self) -> f64 {
        self.0.layout.tree.cost().multiplications * operations_per_multiplication(self.0.is_complex)
    }

    /// About the most of a backend's memory that a factorisation in `T` takes, with its work space.
    ///
    /// # Errors
    /// If the host's memory runs out.
    pub fn bytes<T: Scalar>(&self, on: &impl Backend) -> Result<u128> {
        let Layout { tree, destinations, .. } = &self.0.layout;
        let values = destinations.len() + tree.entries.items.len() + 3 * tree.slots();
        let on_host = values * size_of::<T>() + 2 * tree.rows() * size_of::<f64>();
        on.frontal_kernels::<T>().bytes(tree, on_host as u128)
    }
}

fn plan<T: Scalar>(
    cpu: &Cpu,
    a: Rows<'_, T>,
    options: &Options,
    delay: f64,
) -> Result<(Layout, Scales)> {
    let (memory, n) = (cpu.memory, a.len());
    a.check_finite(cpu)?;
    let pivoting = symmetry::pivoting_for(cpu, a, options.method)?;
    let identity = || memory.collect(0..n as u32);
    let matches =
        options.matches && pivoting != Pivoting::Definite && !is_needless(a, options.threshold);
    let Matching { mut column_of_row, mut scales } = match matches {
        true => largest_product(cpu, a)?,
        false => Matching { column_of_row: identity()?, scales: Scales::ones(memory, n)? },
    };
    let mut partners = Vec::new();
    if matches && pivoting != Pivoting::General {
        scales.make_symmetric();
        partners = order::partners(
            memory,
            a,
            &std::mem::replace(&mut column_of_row, identity()?),
            &scales,
        )?;
    }
    options.check_cancelled()?;

    let graph = order::graph_of(cpu, [n; 2], |row| {
        let end = if pivoting == Pivoting::General { u32::MAX } else { row as u32 };
        (column_of_row[row], a.pattern[row].iter().copied().take_while(move |&column| column < end))
    })?;
    let weight = operations_per_multiplication(T::IS_COMPLEX) * pivoting.sides() as f64;
    let skeleton = order::choose(cpu, &graph, &partners, options, [weight, delay])?;
    let operations = skeleton.multiplications() * weight;
    if operations > options.most_operations {
        return Err(Error::TooMuchWork { operations });
    }
    let fronts = amalgamate(memory, &skeleton, &partners)?;
    drop(skeleton);
    Ok((lay_out(memory, (a.pattern, pivoting), &column_of_row, &graph, &fronts)?, scales))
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
