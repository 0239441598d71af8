//! Solving by the Krylov method and the preconditioner that were asked for.

use std::time::Instant;

use anyhow::Result;
use sparlin::solvers::{Identity, Incomplete, Jacobi, JacobiSweeps, Preconditioner, Solver};
use sparlin::{Backend, CsrRef, Dense, Error, Index, Layout, PivotKind, Scalar, Structure};

use super::{Summary, Way};
use crate::args::{Method, Precond, Solve, spelling};
use crate::output;
use crate::progress::Progress;

pub fn solve<T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    b: &Dense<T, B>,
    args: &Solve,
) -> Result<(Dense<T, B>, Summary)> {
    let mut x = Dense::zeros(on, b.shape(), Layout::RowMajor)?;
    let (progress, start) = (Progress::start("setting up"), Instant::now());
    let Preconditioning { m, mut sweeps, fallback } =
        Preconditioning::new(on, args, a).map_err(|error| advise(error, args.precond()))?;
    let a = on.prepare_spmm(a)?;
    on.synchronize()?;
    let setup_s = start.elapsed().as_secs_f64();
    drop(progress);

    let (progress, start) = (Progress::start("solving"), Instant::now());
    let mut report = solver(args, &progress, 0).solve(on, &a, &m, b, &mut x)?;
    let has_iterations_left = args.max_iterations.is_none_or(|most| report.iterations() < most);
    if let Some(factors) = fallback.filter(|_| !report.converged() && has_iterations_left) {
        let first = report;
        report = solver(args, &progress, first.iterations()).solve(on, &a, &factors, b, &mut x)?;
        let pairs = report.columns.iter_mut().zip(first.columns);
        pairs.for_each(|(column, before)| column.iterations += before.iterations);
        sweeps = 0;
    }
    let (precond, seconds) = (spelling(args.precond()), [setup_s, start.elapsed().as_secs_f64()]);
    Ok((x, Summary { report, way: Way::Iterated, precond, sweeps, backward_error: None, seconds }))
}

pub struct Preconditioning<T: Scalar, I, B: Backend> {
    pub m: Box<dyn Preconditioner<B, Dense<T, B>>>,
    pub sweeps: usize,
    /// Where sweeps were chosen for their speed: the factors, to go on with if those fail.
    fallback: Option<Incomplete<T, I, B>>,
}

impl<T: Scalar, I: Index, B: Backend> Preconditioning<T, I, B> {
    pub fn new(on: &B, args: &Solve, a: CsrRef<'_, T, I, B>) -> sparlin::Result<Self> {
        let plain = |m| Ok(Self { m, sweeps: 0, fallback: None });
        let shift = T::from_complex64(args.shift);
        let factors = match args.precond() {
            Precond::None => return plain(Box::new(Identity)),
            Precond::Jacobi => return plain(Box::new(Jacobi::new(on, a)?)),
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
pub fn solver<'p>(args: &Solve, progress: &'p Progress, taken: usize) -> Solver<'p> {
    let mut solver = match args.method {
        // IC(0) is of one triangle, so it suits only the matrices that CG does.
        Method::Auto if args.precond() == Precond::Ic0 => Solver::cg(),
        Method::Cg => Solver::cg(),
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
    // On a cluster, a callback costs a collective in each iteration.
    if !progress.is_shown() {
        return solver;
    }
    solver.on_checkpoint(move |now| {
        let residual = now.residuals.iter().copied().fold(0.0, f64::max);
        progress.say(|| {
            format!("solving: iteration {}, residual {residual:.1e}", taken + now.iteration)
        });
        std::ops::ControlFlow::Continue(())
    })
}

pub fn advise(error: Error, precond: Precond) -> anyhow::Error {
    output::zero_pivot(error, |kind| match (kind, precond) {
        (PivotKind::Structural, Precond::Ilu0 | Precond::Ic0) => {
            "is missing; store one, or pass --shift or --precond none"
        }
        (PivotKind::Structural, _) => "is missing; store one, or pass --precond none",
        (_, Precond::Ic0) => "becomes NaN, zero or negative; pass --shift, or --precond ilu0",
        (_, Precond::Ilu0) => "becomes zero; pass --shift",
        _ => "is zero; set it, or pass --precond none",
    })
}
