//! Factors that are kept, and the calls on them.

use std::fmt;

use super::factored::{Factored, check_sides, is_of_pivots};
use super::rows::Rows;
use super::{Accuracy, Analysis, Method, Options, symmetry};
use crate::api::Backend;
use crate::base::{Error, Index, Operation, Result, Scalar};
use crate::device::Cpu;
use crate::matrix::{CsrRef, DenseMut, DenseRef, Operand};

/// The factors of a sparse matrix, with a copy of it to refine solutions against.
///
/// It is a [`Preconditioner`](crate::solvers::Preconditioner) too, for vectors of either precision. So
/// factors in `f32` can serve a solve in `f64`.
#[doc(alias("splu", "factorized", "decomposition", "pardiso"))]
pub struct Factorization<T: Scalar, B: Backend = Cpu> {
    pub(super) own: Factored<'static, T, B>,
    /// The first one for this method, if that has failed on the last values.
    first_analysis: Option<Analysis>,
}

impl<T: Scalar, B: Backend> Factorization<T, B> {
    /// Analyses and factorises op(A). If the options name no method and Cholesky finds that A is not
    /// definite, LDLᵀ takes over. If that fails on a matrix that is only nearly symmetric, LU does.
    ///
    /// # Errors
    /// Those of [`Analysis::new`] and [`Analysis::factor`].
    pub fn new<'a, I: Index>(
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
        options: &Options,
    ) -> Result<Self> {
        let own =
            on.read_on_host(a, |a| Factored::of(on, (&a.operand, None), options, options.method))?;
        Ok(Self { own, first_analysis: None })
    }

    /// With no values and no factors yet.
    pub(super) fn reserve(on: &B, analysis: Analysis) -> Result<Self> {
        Ok(Self { own: Factored::reserve(on, analysis, None, true)?, first_analysis: None })
    }

    /// Factorises new values on the same pattern. With the same CPU handle this allocates nothing, unless
    /// more pivots must be put off than before, or fronts must stand in for thin factors.
    ///
    /// If the analysis does not suit the new values at all, they get one of their own, and also another method
    /// if the options named none. Later calls keep to that method.
    ///
    /// # Errors
    /// If A has another pattern, is not finite, or lacks the symmetry of a method that was named. The old factors then
    /// stay. After any other error there are none, until a later call succeeds: a singular matrix, or
    /// for a named Cholesky one that is not definite, is a zero pivot that names a row.
    pub fn refactor<'a, I: Index>(
        &mut self,
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
    ) -> Result<()> {
        on.read_on_host(a, |a| self.take_values(on, &a.operand))
    }

    /// A method's first analysis is always tried first, so that its bits do not depend on earlier calls.
    fn take_values(&mut self, on: &B, a: &Operand<'_, T, Cpu>) -> Result<()> {
        let (cpu, first) =
            (on.cpu(), self.first_analysis.as_ref().unwrap_or(self.analysis()).clone());
        let (plan, named) = (&*first.0, first.0.options.method);
        let resolved = plan.a.resolve(cpu, "A", a)?;
        let rows = Rows { pattern: plan.pattern(), values: resolved.stored().values.as_slice() };
        rows.check_finite(cpu)?;
        let is_symmetric_enough = match symmetry::check(cpu, rows, plan.pivoting) {
            // This fails unless another symmetry, or none, will serve.
            Err(Error::InvalidArgument { .. }) => {
                symmetry::pivoting_for(cpu, rows, named).map(|_| false)?
            }
            outcome => outcome.map(|()| true)?,
        };

        self.own.condition = None;
        let mut method = named;
        if is_symmetric_enough {
            if self.first_analysis.is_some() {
                *self = Self::reserve(on, first.clone())?;
            }
            self.own.values.to_mut().copy_from_slice(rows.values);
            match self.own.eliminate(on) {
                Ok(()) => return Ok(()),
                Err(error) if self.method() == Method::Cholesky => {
                    method = Some(self.own.next_method(cpu, error)?);
                }
                // Pivots that were planned for other values can make the factors grow, until a regular matrix looks singular.
                Err(error) if is_of_pivots(&error) => {}
                Err(error) => return Err(error),
            }
        }
        self.own = Factored::of(on, (a, None), &plan.options, method)?;
        self.first_analysis =
            (self.own.analysis.0.pivoting == plan.pivoting).then(|| first.clone());
        Ok(())
    }

    /// `X ← A⁻¹·B`, refined until its backward error stops falling.
    ///
    /// # Errors
    /// If the shapes do not fit, B is not finite, or the backward error stays above about 4,000
    /// roundings, which is 10⁻¹² in double precision. X is then unchanged.
    pub fn solve<'b, 'x>(
        &self,
        on: &B,
        b: impl Into<DenseRef<'b, T, B>>,
        x: impl Into<DenseMut<'x, T, B>>,
    ) -> Result<Accuracy> {
        self.solve_with(on, Operation::NonTranspose, b, x)
    }

    /// `X ← op(A)⁻¹·B`, with the same factors.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_with<'b, 'x>(
        &self,
        on: &B,
        operation: Operation,
        b: impl Into<DenseRef<'b, T, B>>,
        x: impl Into<DenseMut<'x, T, B>>,
    ) -> Result<Accuracy> {
        let (b, x) = (b.into(), x.into());
        self.check_operands(b.shape(), x.shape())?;
        self.own.solve(on, operation, b, x)
    }

    /// `X ← A⁻¹·B` by one substitution, with no refinement and no check of the result. The vectors may
    /// have another precision than the factors.
    ///
    /// # Errors
    /// If the shapes do not fit, or only the factors or only the vectors are complex.
    pub fn substitute<'b, 'x, U: Scalar>(
        &self,
        on: &B,
        b: impl Into<DenseRef<'b, U, B>>,
        x: impl Into<DenseMut<'x, U, B>>,
    ) -> Result<()> {
        let (b, x) = (b.into(), x.into());
        self.check_operands(b.shape(), x.shape())?;
        if U::IS_COMPLEX != T::IS_COMPLEX {
            return Err(Error::invalid("factors and vectors must both be real, or both complex"));
        }
        on.reading(b, |b| {
            on.overwriting(x, |x| self.own.apply_inverse(on, Operation::NonTranspose, b, x))
        })
    }

    fn check_operands(&self, b: (usize, usize), x: (usize, usize)) -> Result<()> {
        check_sides(self.own.matrix().len(), b, x)?;
        self.condition().map(drop)
    }

    /// An estimate, from below, of the condition in the 1-norm of A with its rows and columns scaled.
    /// A solution can lose as many digits as this has.
    ///
    /// # Errors
    /// If the last [`refactor`](Self::refactor) left no factors. So do all the other calls that can fail.
    #[doc(alias("condest", "rcond"))]
    pub fn condition(&self) -> Result<f64> {
        self.own.condition()
    }

    /// The analysis, to factorise other matrices with.
    pub fn analysis(&self) -> &Analysis {
        &self.own.analysis
    }

    /// The method that was asked for, or chosen.
    pub fn method(&self) -> Method {
        self.own.analysis.method()
    }

    /// The entries that the factors have, counted as [`Analysis::factor_nnz`] does.
    pub fn factor_nnz(&self) -> usize {
        self.own.factor_nnz
    }
}

impl<T: Scalar, B: Backend> fmt::Debug for Factorization<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Factorization")
            .field("method", &self.method())
            .field("factor_nnz", &self.factor_nnz())
            .field("condition", &self.own.condition)
            .finish_non_exhaustive()
    }
}
