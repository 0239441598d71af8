//! Leaving the choice to the library, or asking it for a factorisation.

use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::Result;
use sparlin::solvers::{Identity, Route, SolveOptions, Solver, Stage, solve_with};
use sparlin::{Cpu, Csr, Dense, Error, Index, Layout, PivotKind, Scalar};

use super::{Summary, Way};
use crate::args::{Method, Solve};
use crate::progress::Progress;

pub fn solve<T: Scalar, I: Index>(
    cpu: &Cpu,
    a: Csr<T, I>,
    b: &Dense<T>,
    args: &Solve,
) -> Result<(Dense<T>, Summary)> {
    let (progress, start) = (Progress::start("ordering"), Instant::now());
    let mut options = SolveOptions::new();
    if let Some(method) = args.method.direct() {
        options = options.method(method);
    }
    if let Some(tolerance) = args.tol {
        options = options.tolerance(tolerance);
    }
    if progress.is_shown() {
        options = options.on_progress(move |stage| {
            progress.say(|| match stage {
                Stage::Factorizing(share) if share > 0.0 => {
                    format!("factorising: {:.0}%", 100.0 * share)
                }
                Stage::Iterating(done) => format!("solving: iteration {done}"),
                _ => "ordering".into(),
            });
            ControlFlow::Continue(())
        });
    }
    let outcome = solve_with(cpu, &a, b, &options);
    drop(options);
    let judge = |x: &Dense<T>| {
        let mut idle = Solver::bicgstab().max_iterations(0).tolerance(args.tol.unwrap_or(0.0));
        idle.solve(cpu, &a, &Identity, b, &mut x.upload(cpu)?)
    };
    let solution = match outcome {
        Ok(solution) => solution,
        Err(error) => {
            let (way, x) =
                (refusal(error, args.method)?, Dense::zeros(cpu, b.shape(), Layout::RowMajor)?);
            let (report, seconds) = (judge(&x)?, [start.elapsed().as_secs_f64(), 0.0]);
            return Ok((
                x,
                Summary {
                    report,
                    way,
                    precond: "none".into(),
                    sweeps: 0,
                    backward_error: None,
                    seconds,
                },
            ));
        }
    };
    let seconds =
        [solution.setup_time, start.elapsed() - solution.setup_time].map(|it| it.as_secs_f64());
    let (report, way, precond) = match solution.route {
        Route::Iterations { report, preconditioner, .. } => (report, Way::Iterated, preconditioner),
        route => (judge(&solution.x)?, Way::Direct(route), "none"),
    };
    let backward_error = Some(solution.backward_error);
    Ok((
        solution.x,
        Summary { report, way, precond: precond.into(), sweeps: 0, backward_error, seconds },
    ))
}

/// Any error that is not about the matrix's numbers is passed on.
fn refusal(error: Error, method: Method) -> Result<Way> {
    let pivot = match error {
        Error::ZeroPivot(pivot) => pivot,
        Error::Inaccurate { backward_error, .. } => {
            let message = format!(
                "the solution keeps a backward error of {backward_error:.1e}; check the scale of A and B, or use double precision"
            );
            return Ok(Way::Refused { status: "stagnation", message });
        }
        _ => return Err(error.into()),
    };
    // Files count rows from one, where the library counts from zero.
    let row = pivot.row + 1;
    let message = match (pivot.kind, method) {
        (PivotKind::Structural, _) => format!(
            "A is singular: row {row} has no entry left to pivot on; look for empty rows and columns"
        ),
        (_, Method::Cholesky) => format!(
            "A is singular or not positive definite: row {row} has no positive pivot; try --method ldlt"
        ),
        _ => format!(
            "A is singular: row {row} gets no pivot beyond rounding errors; look for a missing \
             boundary condition or a repeated equation"
        ),
    };
    Ok(Way::Refused { status: "breakdown", message })
}
