//! The `solve` verb.

use std::io::{Write, stdout};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use sparlin::solvers::{
    Identity, Incomplete, Jacobi, JacobiSweeps, Preconditioner, Report, Solver, Status,
};
use sparlin::{Backend, CsrRef, Dense, Error, Index, Layout, PivotKind, Scalar, Structure};

use crate::args::{Method, Precond, Solve, spelling};
use crate::inputs::Inputs;
use crate::output;
use crate::progress::Progress;

pub fn run<T: Scalar, I: Index, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    args: &Solve,
) -> Result<()> {
    let a = inputs.sparse::<T, I>(&args.a)?.upload(on)?;
    let n = order(a.shape())?;
    let given =
        inputs.dense::<T>(args.b.as_deref().unwrap_or("ones:1"), &|cols| (n, cols))?.upload(on)?;
    ensure!(given.shape().0 == n, "B has {} rows, but A has {n}", given.shape().0);
    let zeros = || Dense::zeros(on, given.shape(), Layout::RowMajor);
    let (mut x, mut product) = (zeros()?, args.b.is_none().then(zeros).transpose()?);
    if let Some(product) = &mut product {
        on.spmm(T::one(), &a, &given, T::zero(), product)?;
    }

    let (progress, start) = (Progress::start("setting up"), Instant::now());
    let Preconditioning { m, mut sweeps, fallback } =
        Preconditioning::new(on, args, a.view()).map_err(|error| advise(error, args.precond))?;
    let a = on.prepare_spmm(&a)?;
    on.synchronize()?;
    let setup_s = start.elapsed().as_secs_f64();
    drop(progress);

    let (progress, start) = (Progress::start("solving"), Instant::now());
    let b = product.as_ref().unwrap_or(&given);
    let mut report = solver(args, &progress, 0).solve(on, &a, &m, b, &mut x)?;
    let has_iterations_left = args.max_iterations.is_none_or(|most| report.iterations() < most);
    if let Some(factors) = fallback.filter(|_| !report.converged() && has_iterations_left) {
        let first = report;
        report = solver(args, &progress, first.iterations()).solve(on, &a, &factors, b, &mut x)?;
        let pairs = report.columns.iter_mut().zip(first.columns);
        pairs.for_each(|(column, before)| column.iterations += before.iterations);
        sweeps = 0;
    }
    let solve_s = start.elapsed().as_secs_f64();
    drop(progress);

    if report.converged() && (args.output.is_some() || !args.json) {
        drop((a, m, given, product));
        output::dense(inputs.files, args.output.as_deref(), &x.download(on)?)?;
    }
    tell(stdout(), args, &report, sweeps, [setup_s, solve_s])
}

pub fn order((n, cols): (usize, usize)) -> Result<usize> {
    ensure!(n == cols, "only a square matrix can be solved with, but A is {n}×{cols}");
    Ok(n)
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
        let factors = match args.precond {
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
        Method::Auto if args.precond == Precond::Ic0 => Solver::cg(),
        Method::Auto => Solver::auto().restart(args.restart.get()),
        Method::Cg => Solver::cg(),
        Method::Bicgstab => Solver::bicgstab(),
        Method::Gmres => Solver::gmres(args.restart.get()),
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

/// Fails unless the solve converged.
pub fn tell(
    mut out: impl Write,
    args: &Solve,
    report: &Report,
    sweeps: usize,
    [setup_s, solve_s]: [f64; 2],
) -> Result<()> {
    let (iterations, residual, method) = (report.iterations(), report.residual(), report.method);
    let mut statuses = report.columns.iter().map(|column| column.status);
    let (status, advice) = match statuses.find(|&status| status != Status::Converged) {
        None => ("converged", ""),
        Some(Status::Stagnated) => ("stagnation", "raise --tol or --restart, or try a --precond"),
        Some(Status::Breakdown) => {
            ("breakdown", "try another --method or --precond, and check that A is regular")
        }
        Some(Status::NotHermitian) => (
            "not symmetric",
            "cg and ic0 need a symmetric (Hermitian) matrix, but A is not; pass --method gmres, and \
             --precond ilu0",
        ),
        Some(_) => ("iteration limit", "raise --max-iterations, or try a --precond"),
    };
    let mut figures =
        format!("{iterations} iterations, with a relative residual of {residual:.2e}");
    let scaled = report.scaled_residual();
    if !report.converged() && scaled > 2.0 * residual {
        figures += &format!(", or {scaled:.2e} with each row in its own scale");
    }
    if args.json {
        let object = json!({
            "converged": report.converged(), "iterations": iterations, "residual": residual,
            "setup_s": setup_s, "solve_s": solve_s, "status": status, "method": method.to_string(),
            "precond": spelling(args.precond), "scaled_residual": scaled, "sweeps": sweeps,
        });
        writeln!(out, "{object}")?;
    } else if report.converged() && args.output.is_none() {
        writeln!(out, "{method} converged in {figures}")?;
    }
    if !report.converged() {
        bail!("{method} did not converge: {status} after {figures}; {advice}");
    }
    Ok(())
}
