//! Solving by the Krylov method and the preconditioner that were asked for.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;
use sparlin::solvers::{
    Chebyshev, Identity, Ilut, IlutOptions, Incomplete, Jacobi, JacobiSweeps, Lsmr, Multigrid,
    MultigridOptions, Preconditioner, Progress, Solver, WithAdjoint,
};
use sparlin::{Backend, CsrRef, Dense, Error, Index, PivotKind, Scalar, Structure};

use super::args::{Method, Precond};
use super::{Solve, Summary, Watch};
use crate::output;

const CHEBYSHEV_STEPS: usize = 4;

/// A, and perhaps its near-null space.
type System<'a, T, I, B> = (CsrRef<'a, T, I, B>, Option<&'a Dense<T>>);

pub fn solve<T: Scalar, I: Index, B: Backend>(
    on: &B,
    system @ (a, _): System<'_, T, I, B>,
    (b, x): (&Dense<T, B>, &mut Dense<T, B>),
    args: &Solve,
    watch: &Watch,
) -> Result<Summary> {
    let start = Instant::now();
    if args.wants_lsmr(a.shape()) {
        let (a, setup) = (WithAdjoint::new(on, a)?, start.elapsed());
        let report = lsmr(args, watch).solve(on, &a, b, x)?;
        return Ok(Summary::iterated(report, args, 0, [setup, start.elapsed()]));
    }
    let Preconditioning { m, mut sweeps, fallback } =
        Preconditioning::new(on, args, system).map_err(|error| advise(error, args))?;
    let a = on.prepare_spmm(a)?;
    on.synchronize()?;
    let setup = start.elapsed();

    let mut report = solver(args, watch, 0).solve(on, &a, &m, b, x)?;
    let has_iterations_left = args.max_iterations.is_none_or(|most| report.iterations() < most);
    if let Some(factors) = fallback.filter(|_| !report.converged() && has_iterations_left) {
        let first = report;
        report = solver(args, watch, first.iterations()).solve(on, &a, &factors, b, x)?;
        let pairs = report.columns.iter_mut().zip(first.columns);
        pairs.for_each(|(column, before)| column.iterations += before.iterations);
        sweeps = 0;
    }
    Ok(Summary::iterated(report, args, sweeps, [setup, start.elapsed()]))
}

pub struct Preconditioning<T: Scalar, I, B: Backend> {
    pub m: Box<dyn Preconditioner<B, Dense<T, B>>>,
    pub sweeps: usize,
    /// Where sweeps were chosen for their speed: the factors, to go on with if those fail.
    fallback: Option<Incomplete<T, I, B>>,
}

impl<T: Scalar, I: Index, B: Backend> Preconditioning<T, I, B> {
    pub fn new(
        on: &B,
        args: &Solve,
        (a, near_null_space): System<'_, T, I, B>,
    ) -> sparlin::Result<Self> {
        let plain = |m| Ok(Self { m, sweeps: 0, fallback: None });
        let shift = T::from_complex64(args.shift);
        let factors = match args.precond() {
            Precond::None => return plain(Box::new(Identity)),
            Precond::Jacobi => return plain(Box::new(Jacobi::new(on, a)?)),
            Precond::Chebyshev => return plain(Box::new(Chebyshev::new(on, a, CHEBYSHEV_STEPS)?)),
            Precond::Ilut => return plain(Box::new(Ilut::new(on, a, &IlutOptions::new())?)),
            Precond::Amg => {
                let usual = MultigridOptions::new();
                let options =
                    near_null_space.map_or(usual, |columns| usual.near_null_space(columns));
                return plain(Box::new(Multigrid::with_options(on, a, &options)?));
            }
            Precond::Ilu0 => Incomplete::ilu0(on, shift, a)?,
            Precond::Ic0 => Incomplete::ic0(on, shift, a).or_else(|it| Err(blame(on, a, it)?))?,
        };
        let relaxed = match args.sweeps {
            // Ranks wait for each other in each iteration, so for them fewer are better.
            None if !args.spread.distributed => JacobiSweeps::if_faster(on, &factors)?,
            None | Some(0) => None,
            Some(count) => Some(JacobiSweeps::new(on, &factors, count)?),
        };
        let Some(relaxed) = relaxed else { return plain(Box::new(factors)) };
        let (sweeps, fallback) = (relaxed.count(), args.sweeps.is_none().then_some(factors));
        Ok(Self { m: Box::new(relaxed), sweeps, fallback })
    }
}

/// IC(0) takes a lone triangle for half of a symmetric matrix, but here it is the whole matrix.
fn blame<T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    mut error: Error,
) -> sparlin::Result<Error> {
    if let Error::ZeroPivot(pivot) = &mut error
        && (on.band(a, ..0)?.nnz() == 0) != (on.band(a, 1..)?.nnz() == 0)
    {
        pivot.kind = PivotKind::NotHermitian;
    }
    Ok(error)
}

/// For a solve that has `taken` some iterations already.
pub fn solver<'p>(args: &Solve, watch: &'p Watch, taken: usize) -> Solver<'p> {
    let mut solver = match args.method {
        // IC(0) is of one triangle, so it suits only the matrices that CG does.
        Method::Auto if args.precond() == Precond::Ic0 => Solver::cg(),
        Method::Cg => Solver::cg(),
        Method::Minres => Solver::minres(),
        Method::Fgmres => Solver::fgmres(args.restart()),
        Method::Bicgstab => Solver::bicgstab(),
        Method::Gmres => Solver::gmres(args.restart()),
        _ => Solver::auto().restart(args.restart()),
    };
    if let Some(tolerance) = args.tol {
        solver = solver.tolerance(tolerance);
    }
    if let Some(most) = args.max_iterations {
        solver = solver.max_iterations(most - taken);
    }
    match watch.needs_each_iteration() {
        true => solver.on_progress(telling(watch, taken)),
        false if watch.is_needed() => solver.on_checkpoint(telling(watch, taken)),
        // On a cluster, a callback costs a collective in each iteration.
        false => solver,
    }
}

fn lsmr<'p>(args: &Solve, watch: &'p Watch) -> Lsmr<'p> {
    let mut lsmr = Lsmr::new().damping(args.damp.unwrap_or(0.0)).on_progress(telling(watch, 0));
    if let Some(tolerance) = args.tol {
        lsmr = lsmr.tolerance(tolerance);
    }
    if let Some(most) = args.max_iterations {
        lsmr = lsmr.max_iterations(most);
    }
    lsmr
}

fn telling(watch: &Watch, taken: usize) -> impl FnMut(Progress<'_>) -> ControlFlow<()> + Send {
    move |now| {
        watch.hear(taken + now.iteration, now.residuals.iter().copied().fold(0.0, f64::max));
        ControlFlow::Continue(())
    }
}

pub fn advise(error: Error, args: &Solve) -> anyhow::Error {
    output::zero_pivot(error, |kind| match (kind, args.precond()) {
        (_, Precond::Ilut) => "cannot be found, so A is singular; look for empty rows and columns",
        (PivotKind::Structural, Precond::Ilu0 | Precond::Ic0) => {
            "is missing; store one, or pass --shift or --precond none"
        }
        (PivotKind::Structural, _) => "is missing; store one, or pass --precond ilut or none",
        (_, Precond::Ic0) => "becomes NaN, zero or negative; pass --shift, or --precond ilu0",
        (_, Precond::Ilu0) => "becomes zero; pass --shift",
        _ => "is zero; set it, or pass --precond none",
    })
}
