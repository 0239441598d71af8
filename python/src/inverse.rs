//! Factors, or a multigrid hierarchy.

use pyo3::prelude::*;
use sparlin::direct::{Factorization, Method, Options};
use sparlin::solvers::{Cycle, Multigrid, MultigridOptions, Preconditioner};
use sparlin::{Complex64, Cpu, Dense, Error, Layout, Operation, Scalar};

use crate::array::Argument;
use crate::errors::{Failure, Outcome};
use crate::matrix::{Erased, Matrix};
use crate::site::{Place, Site, cpu};
use crate::watch;

#[pyclass(frozen, module = "sparlin._core")]
pub struct Inverse {
    pub site: Site,
    held: Erased,
    /// The method, or the table of levels.
    #[pyo3(get)]
    description: String,
}

pub fn direct_method(name: &str) -> Outcome<Method> {
    let known =
        [Method::Cholesky, Method::Ldlt, Method::Lu].into_iter().find(|it| it.to_string() == name);
    known.ok_or_else(|| {
        Failure::invalid(format!("the method must be 'cholesky', 'ldlt' or 'lu', not {name:?}"))
    })
}

fn direct_options(method: Option<&str>) -> Outcome<Options> {
    let options = Options::new().on_progress(|_| watch::look());
    Ok(match method {
        Some(name) => options.method(direct_method(name)?),
        None => options,
    })
}

impl Inverse {
    fn factors<T: Scalar, B: Place>(&self, _: &B) -> Outcome<&Factorization<T, B>> {
        self.held.downcast_ref().ok_or_else(|| Failure::invalid("these are no factors"))
    }

    pub fn with<T: Scalar, B: Place, R>(
        &self,
        work: impl FnOnce(&dyn Preconditioner<B, Dense<T, B>>) -> Outcome<R>,
    ) -> Outcome<R> {
        match self.held.downcast_ref::<Multigrid<T, B>>() {
            Some(multigrid) => work(multigrid),
            None => {
                work(self.held.downcast_ref::<Factorization<T, B>>().expect("the site was checked"))
            }
        }
    }
}

#[pymethods]
impl Inverse {
    #[staticmethod]
    fn factorize(py: Python<'_>, a: &Matrix, method: Option<&str>) -> Outcome<Self> {
        let options = direct_options(method)?;
        let made = watch::watched(|| {
            run!(py, a.site, None, |on, T| {
                let factors = Factorization::new(on, a.csr::<T, _>(on)?, &options)?;
                Ok((factors.method().to_string(), Box::new(factors) as Erased))
            })
        });
        let (description, held) = made?;
        Ok(Self { site: a.site, held, description })
    }

    /// Factors of another matrix, by this one's analysis if it can be. SciPy's sums drop zeros, so patterns change unawares.
    fn refactored(&self, py: Python<'_>, a: &Matrix, method: Option<&str>) -> Outcome<Self> {
        let options = direct_options(method)?;
        let made = watch::watched(|| {
            run!(py, self.site, None, |on, T| {
                let (old, a) = (self.factors::<T, _>(on)?, a.csr::<T, _>(on)?);
                let factors = match old.analysis().factor(on, a) {
                    Err(Error::AnalysisMismatch { .. }) => Factorization::new(on, a, &options),
                    outcome => outcome,
                }?;
                Ok((factors.method().to_string(), Box::new(factors) as Erased))
            })
        });
        let (description, held) = made?;
        Ok(Self { site: self.site, held, description })
    }

    #[staticmethod]
    fn multigrid(
        py: Python<'_>,
        a: &Matrix,
        near_null_space: Option<Argument<'_>>,
        block_size: Option<usize>,
        is_w_cycle: bool,
    ) -> Outcome<Self> {
        let on_host = Site { gpu: None, ..a.site };
        let (space, cpu) =
            (near_null_space.as_ref().map(|it| it.at(on_host)).transpose()?, cpu(py)?);
        let (description, held) = run!(py, a.site, None, |on, T| {
            let space = space.map(|it| it.to_dense::<T, Cpu>(&cpu)).transpose()?;
            let mut options =
                MultigridOptions::new().cycle(if is_w_cycle { Cycle::W } else { Cycle::V });
            if let Some(space) = &space {
                options = options.near_null_space(space);
            }
            if let Some(size) = block_size {
                options = options.block_size(size);
            }
            let multigrid = Multigrid::with_options(on, a.csr::<T, _>(on)?, &options)?;
            Ok((multigrid.to_string(), Box::new(multigrid) as Erased))
        })?;
        Ok(Self { site: a.site, held, description })
    }

    /// One cycle, or one substitution.
    fn apply(
        &self,
        py: Python<'_>,
        b: Argument<'_>,
        out: Argument<'_>,
        stream: Option<usize>,
    ) -> Outcome<()> {
        let (b, out) = (b.at(self.site)?, out.at(self.site)?);
        run!(py, self.site, stream, |on, T| {
            let (b, mut x) =
                (b.to_dense::<T, _>(on)?, Dense::zeros(on, out.shape, Layout::RowMajor)?);
            self.with(|m| Ok(m.apply(on, &b, &mut x)?))?;
            out.fill(on, x.view())
        })
    }

    /// A refined solve.
    fn solve(
        &self,
        py: Python<'_>,
        trans: &str,
        b: Argument<'_>,
        out: Argument<'_>,
        stream: Option<usize>,
    ) -> Outcome<()> {
        let operation = match trans {
            "N" => Operation::NonTranspose,
            "T" => Operation::Transpose,
            "H" => Operation::ConjugateTranspose,
            _ => return Err(Failure::invalid("trans must be 'N', 'T' or 'H'")),
        };
        let (b, out) = (b.at(self.site)?, out.at(self.site)?);
        run!(py, self.site, stream, |on, T| {
            let factors = self.factors::<T, _>(on)?;
            b.reading(on, |b| {
                out.writing(on, |x| Ok(factors.solve_with(on, operation, b, x).map(drop)?))
            })
        })
    }

    /// The entries of the factors, and the estimate of the condition.
    fn summary(&self, py: Python<'_>) -> Outcome<(usize, f64)> {
        run!(py, self.site, None, |on, T| {
            let factors = self.factors::<T, _>(on)?;
            Ok((factors.factor_nnz(), factors.condition()?))
        })
    }

    fn slogdet(&self, py: Python<'_>) -> Outcome<(Complex64, f64)> {
        run!(py, self.site, None, |on, T| {
            let found = self.factors::<T, _>(on)?.log_determinant(on)?;
            Ok((found.sign.to_complex64(), found.log_abs))
        })
    }
}
