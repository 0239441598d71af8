//! Leaving the choice to the library, or asking it for a factorisation.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use sparlin::solvers::{Identity, Lsmr, Route, SolveOptions, Solver, Stage, solve_with};
use sparlin::{Backend, Csr, Dense, Error, Index, Layout, PivotKind, Scalar};

use super::args::Method;
use super::{Solve, Summary, Watch, Way};

/// Also returns the history of the residual.
pub fn solve<T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: &Csr<T, I, B>,
    b: &Dense<T, B>,
    args: &Solve,
    watch: Watch,
) -> Result<(Dense<T, B>, Summary, Vec<f64>)> {
    let (watch, start) = (Arc::new(watch), Instant::now());
    let mut options = SolveOptions::new();
    if let Some(method) = args.method.direct() {
        options = options.method(method);
    }
    if let Some(tolerance) = args.tol {
        options = options.tolerance(tolerance);
    }
    if watch.is_needed() {
        let watch = Arc::clone(&watch);
        options = options.on_progress(move |stage| {
            match stage {
                Stage::Iterating { done, residual, .. } => watch.hear(done, residual),
                Stage::Factorizing { share, .. } if share > 0.0 => {
                    watch.progress.say(|| format!("factorising: {:.0}%", 100.0 * share))
                }
                _ => watch.progress.say(|| "ordering".into()),
            }
            ControlFlow::Continue(())
        });
    }
    let (outcome, whole) = (solve_with(on, a, b, &options), start.elapsed());
    drop(options);
    let history = Arc::into_inner(watch).map(Watch::into_history).unwrap_or_default();

    let judge = |x: &Dense<T, B>| {
        let (tolerance, x) = (args.tol.unwrap_or(0.0), &mut x.download(on)?.upload(on)?);
        match args.wants_lsmr(a.shape()) {
            true => Lsmr::new().max_iterations(0).tolerance(tolerance).solve(on, a, b, x),
            false => Solver::bicgstab()
                .max_iterations(0)
                .tolerance(tolerance)
                .solve(on, a, &Identity, b, x),
        }
    };
    let solution = match outcome {
        Ok(solution) => solution,
        Err(error) => {
            let way = refusal(error, args.method)?;
            let x = Dense::zeros(on, (a.shape().1, b.shape().1), Layout::RowMajor)?;
            let summary = Summary { way, ..Summary::iterated(judge(&x)?, args, 0, [whole; 2]) };
            return Ok((x, summary, history));
        }
    };
    let (report, way, precond) = match solution.route {
        Route::Iterations { report, preconditioner, .. } => (report, Way::Iterated, preconditioner),
        route => (judge(&solution.x)?, Way::Direct(route), "none"),
    };
    let (precond, backward_error) = (precond.into(), Some(solution.backward_error));
    let plain = Summary::iterated(report, args, 0, [solution.setup_time, whole]);
    Ok((solution.x, Summary { way, precond, backward_error, ..plain }, history))
}

/// Any error that is not about the matrix's numbers is passed on.
fn refusal(error: Error, method: Method) -> Result<Way> {
    let pivot = match error {
        Error::ZeroPivot(pivot) => pivot,
        Error::Inaccurate { backward_error, row, .. } => {
            let suspect = row.map_or(String::new(), |row| {
                format!("; if A may be singular, look at row {}", row + 1)
            });
            let message = format!(
                "the solution keeps a backward error of {backward_error:.1e}; check the scale of A and B, or use double precision{suspect}"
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
