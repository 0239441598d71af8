//! The `solve` verb.

use std::io::{Write, stdout};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use sparlin::io::{Field, Header, Symmetry};
use sparlin::solvers::{Identity, Incomplete, Jacobi, Preconditioner, Report, Solver, Status};
use sparlin::{Backend, CsrRef, Dense, Error, Index, Layout, PivotKind, Scalar};

use crate::args::{Method, Precond, Solve, spelling};
use crate::inputs::Inputs;
use crate::output;
use crate::progress::Progress;

pub fn run<T: Scalar, I: Index, B: Backend>(
    on: &B,
    mut inputs: Inputs,
    args: &Solve,
) -> Result<()> {
    let method = method(args, inputs.header(&args.a))?;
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
    let m = preconditioner(on, args, a.view()).map_err(|error| advise(error, args.precond))?;
    let a = on.prepare_spmm(&a)?;
    on.synchronize()?;
    let setup_s = start.elapsed().as_secs_f64();
    drop(progress);

    let (progress, start) = (Progress::start("solving"), Instant::now());
    let report = solver(args, method, &progress).solve(
        on,
        &a,
        &*m,
        product.as_ref().unwrap_or(&given),
        &mut x,
    )?;
    let solve_s = start.elapsed().as_secs_f64();
    drop(progress);

    if report.converged() && (args.output.is_some() || !args.json) {
        output::dense(args.output.as_deref(), &x.download(on)?)?;
    }
    tell(stdout(), args, method, &report, [setup_s, solve_s])
}

pub fn order((n, cols): (usize, usize)) -> Result<usize> {
    ensure!(n == cols, "only a square matrix can be solved with, but A is {n}×{cols}");
    Ok(n)
}

pub fn preconditioner<T: Scalar, I: Index, B: Backend>(
    on: &B,
    args: &Solve,
    a: CsrRef<'_, T, I, B>,
) -> sparlin::Result<Box<dyn Preconditioner<B, Dense<T, B>>>> {
    let shift = T::from_complex64(args.shift);
    Ok(match args.precond {
        Precond::None => Box::new(Identity),
        Precond::Jacobi => Box::new(Jacobi::new(on, a)?),
        Precond::Ilu0 => Box::new(Incomplete::ilu0(on, shift, a)?),
        Precond::Ic0 => Box::new(Incomplete::ic0(on, shift, a)?),
    })
}

/// Also checks that the options go together.
pub fn method(args: &Solve, header: Option<Header>) -> Result<Method> {
    let is_piped = args.output.as_ref().is_some_and(|path| path == "-");
    ensure!(
        !(is_piped && args.json),
        "-o - and --json both want standard output; write X to a file"
    );
    let is_hermitian = header.is_some_and(|header| match header.symmetry {
        Symmetry::Symmetric => header.field != Field::Complex,
        symmetry => symmetry == Symmetry::Hermitian,
    });
    let usual =
        if is_hermitian || args.precond == Precond::Ic0 { Method::Cg } else { Method::Gmres };
    Ok(args.method.unwrap_or(usual))
}

pub fn solver<'p>(args: &Solve, method: Method, progress: &'p Progress) -> Solver<'p> {
    let mut solver = match method {
        Method::Cg => Solver::cg(),
        Method::Bicgstab => Solver::bicgstab(),
        Method::Gmres => Solver::gmres(args.restart.get()),
    };
    if let Some(tolerance) = args.tol {
        solver = solver.tolerance(tolerance);
    }
    if let Some(most) = args.max_iterations {
        solver = solver.max_iterations(most);
    }
    // On a cluster, a callback costs a collective in each iteration.
    if !progress.is_shown() {
        return solver;
    }
    solver.on_progress(|now| {
        let residual = now.residuals.iter().copied().fold(0.0, f64::max);
        progress.say(|| format!("solving: iteration {}, residual {residual:.1e}", now.iteration));
        std::ops::ControlFlow::Continue(())
    })
}

pub fn advise(error: Error, precond: Precond) -> anyhow::Error {
    output::zero_pivot(error, |kind| match (kind, precond) {
        (PivotKind::Structural, _) => "is missing; store one, or pass --precond none",
        (_, Precond::Ic0) => "becomes zero or negative; pass --shift, or --precond ilu0",
        (_, Precond::Ilu0) => "becomes zero; pass --shift",
        _ => "is zero; set it, or pass --precond none",
    })
}

/// Fails unless the solve converged.
pub fn tell(
    mut out: impl Write,
    args: &Solve,
    method: Method,
    report: &Report,
    [setup_s, solve_s]: [f64; 2],
) -> Result<()> {
    let (iterations, residual, method) = (report.iterations(), report.residual(), spelling(method));
    let mut statuses = report.columns.iter().map(|column| column.status);
    let (status, advice) = match statuses.find(|&status| status != Status::Converged) {
        None => ("converged", ""),
        Some(Status::Stagnated) => ("stagnation", "raise --tol or --restart, or try a --precond"),
        Some(Status::Breakdown) => {
            ("breakdown", "try another --method or --precond, and check that A is regular")
        }
        Some(_) => ("iteration limit", "raise --max-iterations, or try a --precond"),
    };
    let figures = format!("{iterations} iterations, with a relative residual of {residual:.2e}");
    if args.json {
        let object = json!({
            "converged": report.converged(), "iterations": iterations, "residual": residual,
            "setup_s": setup_s, "solve_s": solve_s, "status": status, "method": method,
            "precond": spelling(args.precond),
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
