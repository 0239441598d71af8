//! The order in which methods are tried. It depends on the matrix alone, and never on a clock.

use std::cell::LazyCell;

use super::Solution;
use super::attempts::{Iteration, Problem};
use crate::base::{Error, Index, Result, Scalar, check_square};
use crate::solvers::definite::looks_semidefinite;
use crate::{Backend, Reduce};

/// Operations of a factorisation that take about a second, which is never worth trying to save.
const AFFORDABLE_OPERATIONS: f64 = 1e11;

/// Operations of a factorisation that take as long as an iteration does for one entry of the matrix.
const OPERATIONS_PER_ITERATED_ENTRY: f64 = 150.0;

/// Iterations that are tried first if a factorisation would take longer, and the most that are tried.
const FEW_ITERATIONS: f64 = 400.0;
const MANY_ITERATIONS: f64 = 10_000.0;

/// The longer side of a square matrix, and of another, from which a quick iteration is tried before any
/// ordering. Below that, exact factors take only moments.
const LARGE: [usize; 2] = [20_000, 5000];
const QUICK_ITERATIONS: usize = 80;

/// Up to this longer side, even dense factors take only seconds.
const SMALL: usize = 3000;

/// Factors are cheaper than any iteration for more right-hand sides than this, or within such a band.
const FEW_COLUMNS: usize = 8;
const NARROW_BAND: usize = 16;

pub(super) fn solve<T: Scalar, I: Index, B: Backend>(
    problem: &Problem<'_, T, I, B>,
) -> Result<Solution<T, B>> {
    use Iteration::{Ic0, Ilu0, Ilut, Lsmr, Multigrid, Plain};
    let (on, a, (rows, cols)) = (problem.on, problem.a, problem.a.shape());
    if problem.options.method.is_some() {
        check_square("a chosen factorisation", a.shape())?;
        return problem.factorize(f64::INFINITY);
    }
    let (is_square, bandwidth) = (rows == cols, on.bandwidth(a)?);
    if is_square && let Some(solution) = problem.substitute(bandwidth)? {
        return Ok(solution);
    }

    let looks_definite =
        LazyCell::new(|| on.read_on_host(a, |a| looks_semidefinite(on.cpu(), a)).unwrap_or(false));
    let is_large = rows.max(cols) >= LARGE[usize::from(!is_square)]
        && problem.b.shape().1 <= FEW_COLUMNS
        && bandwidth.0.max(bandwidth.1) > NARROW_BAND;
    let quick = if is_square { Multigrid } else { Lsmr };
    if is_large
        && (!is_square || *looks_definite)
        && let Some(solution) = problem.iterate(quick, Some(QUICK_ITERATIONS))?
    {
        return Ok(solution);
    }

    let preconditioned = || match is_square {
        true if *looks_definite => &[Multigrid, Ic0][..],
        true => &[Ilu0, Ilut],
        false => &[Lsmr],
    };
    let first_of = |ways: &[Iteration], most| {
        ways.iter().find_map(|&way| problem.iterate(way, most).transpose())
    };
    let iteration = OPERATIONS_PER_ITERATED_ENTRY * a.nnz() as f64;
    let mut outcome = problem.factorize(AFFORDABLE_OPERATIONS.max(FEW_ITERATIONS * iteration));
    if let Err(Error::TooMuchWork { operations }) = outcome {
        let most = (operations / iteration).min(MANY_ITERATIONS) as usize;
        outcome = first_of(preconditioned(), Some(most))
            .unwrap_or_else(|| problem.factorize(f64::INFINITY));
    }
    let many = Some(MANY_ITERATIONS as usize);
    // Growth in the usual factors can make a regular matrix look singular.
    let may_be_growth = matches!(outcome, Err(Error::ZeroPivot(_))) && rows.max(cols) <= SMALL;
    let carefully = || {
        let outcome = may_be_growth.then(|| problem.factorize_carefully());
        outcome.filter(|it| matches!(it, Ok(_) | Err(Error::Cancelled)))
    };
    let found = match outcome {
        // Plain iterations come first, since they find the solution of least norm.
        Err(Error::ZeroPivot(_) | Error::Inaccurate { .. }) if is_square => {
            first_of(&[Plain, Multigrid], Some(FEW_ITERATIONS as usize)).or_else(|| first_of(&[Plain], many)).or_else(carefully)
        }
        Err(Error::ZeroPivot(_) | Error::Inaccurate { .. }) => first_of(&[Lsmr], None).or_else(carefully).or(Some(Err(Error::invalid(
            "A lacks full rank, or nearly so, and LSMR does not converge; damp it, or scale its columns",
        )))),
        Err(Error::InvalidArgument { .. }) if i32::try_from(2 * a.nnz()).is_ok() => None,
        Err(Error::OutOfMemory { .. } | Error::InvalidArgument { .. }) => {
            first_of(preconditioned(), None).or_else(|| first_of(&[Plain][..usize::from(is_square)], None))
        }
        _ => None,
    };
    found.unwrap_or(outcome)
}
