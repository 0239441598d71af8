//! A matrix with its factors, whether it is a copy or the caller's own.

use std::borrow::Cow;

use super::engine::Factors;
use super::rows::Rows;
use super::scaling::Scales;
use super::stand_in::StandIn;
use super::{Analysis, Method, Options, symmetry};
use crate::api::Backend;
use crate::base::{Error, Result, Scalar, check_shape};
use crate::device::Cpu;
use crate::matrix::Operand;
use crate::ops::frontal::source::Source;

pub(super) struct Factored<'a, T: Scalar, B: Backend> {
    pub analysis: Analysis,
    pub values: Cow<'a, [T]>,
    pub scales: Scales,
    pub factors: Factors<T, B>,
    pub stand_in: StandIn<'a, T, B>,
    pub factor_nnz: usize,
    /// `None` while the factors are not those of the values.
    pub condition: Option<f64>,
}

impl<'a, T: Scalar, B: Backend> Factored<'a, T, B> {
    /// Starts with this method, or else with the one that suits A. It copies A's values, unless they are `lent`.
    pub fn of(
        on: &B,
        (a, lent): (&Operand<'_, T, Cpu>, Option<&'a [T]>),
        options: &Options,
        mut method: Option<Method>,
    ) -> Result<Self> {
        let mut spare = None;
        loop {
            let analysis = Analysis::of(on, a, options, method, spare)?;
            let mut made = Self::reserve(on, analysis, lent, true)?;
            if let Cow::Owned(values) = &mut made.values {
                made.analysis.0.a.resolver.gather(on.cpu(), a, values.as_mut_slice().into())?;
            }
            match made.eliminate(on) {
                Ok(()) => return Ok(made),
                Err(error) => method = Some(made.next_method(on.cpu(), error)?),
            }
            drop(made.factors);
            spare = made.analysis.into_spare_tree().filter(|_| method == Some(Method::Ldlt));
        }
    }

    /// The more general method that may get past this error, if the options leave the choice open.
    pub fn next_method(&self, cpu: &Cpu, error: Error) -> Result<Method> {
        let plan = &self.analysis.0;
        match (&error, self.analysis.method()) {
            (_, method) if method == Method::Lu || plan.options.method.is_some() => Err(error),
            (Error::ZeroPivot(_), Method::Cholesky) => Ok(Method::Ldlt),
            _ if is_of_pivots(&error)
                && !symmetry::is_exact(cpu, self.matrix(), plan.pivoting)? =>
            {
                Ok(Method::Lu)
            }
            _ => Err(error),
        }
    }

    /// The values are zeros, unless they are `lent`.
    pub fn reserve(
        on: &B,
        analysis: Analysis,
        lent: Option<&'a [T]>,
        may_be_thin: bool,
    ) -> Result<Self> {
        let factors = Factors::reserve(on, &analysis, may_be_thin)?;
        let (memory, a) = (on.cpu().memory, analysis.0.pattern());
        let values = match lent {
            Some(values) => Cow::Borrowed(values),
            None => Cow::Owned(memory.zeros(a.items.len())?),
        };
        Ok(Self {
            scales: Scales::ones(memory, a.len(), analysis.0.pivoting)?,
            analysis,
            values,
            factors,
            stand_in: StandIn::new(),
            factor_nnz: 0,
            condition: None,
        })
    }

    /// With the factors that it holds now.
    pub fn eliminate_once(&mut self, on: &B) -> Result<()> {
        self.condition = None;
        let plan = &*self.analysis.0;
        let a = Rows { pattern: plan.pattern(), values: &self.values };
        self.scales.balance(on.cpu(), a, plan.pivoting, plan.scales.as_deref());
        self.factor_nnz = self.factors.eliminate(on, self.scales.applied_to(a), &plan.options)?;
        if self.factors.are_thin() {
            self.try_on_probe(on)?;
        }
        self.condition = Some(self.estimate_condition(on)?);
        Ok(())
    }

    pub fn condition(&self) -> Result<f64> {
        self.condition.ok_or_else(|| {
            Error::invalid("the last factorisation failed; refactor a regular matrix first")
        })
    }

    pub fn matrix(&self) -> Rows<'_, T> {
        Rows { pattern: self.analysis.0.pattern(), values: &self.values }
    }

    pub fn scaled_matrix(&self) -> Source<'_, T> {
        self.scales.applied_to(self.matrix())
    }
}

/// Whether other pivots might not have failed.
pub(super) fn is_of_pivots(error: &Error) -> bool {
    matches!(error, Error::ZeroPivot(_) | Error::Inaccurate { .. })
}

/// Errors unless B and X have these shapes in a system of `n` rows.
pub(super) fn check_sides(n: usize, b: (usize, usize), x: (usize, usize)) -> Result<()> {
    check_shape("B", b, (n, b.1))?;
    check_shape("X", x, b)
}
