//! Preconditioned conjugate gradients (Hestenes and Stiefel, 1952).

use crate::base::{Result, RowScaling};
use crate::solvers::Space;
use crate::solvers::registers::{
    BROKEN, NORM, RESIDUAL, SCALE, SOLUTION, ending_an_iteration, own_blocks, own_registers,
};
use crate::solvers::run::Run;
use crate::sweep::{Block, Register, Sweep, abs, sqrt};

pub(in crate::solvers) fn cycle<S: Space<V>, V>(run: &mut Run<'_, '_, S, V>) -> Result<()> {
    let [direction, image, unscaled] = own_blocks();
    let registers @ [rho, next_rho, beta, curvature, alpha, forth, back, squares] = own_registers();
    let is_careful = run.monitor.is_careful;
    run.grow(2 + usize::from(is_careful), registers.len())?;

    // Where M⁻¹·r needs no pass of its own, the step that changes r finds the next β too.
    let is_identity = run.m.is_identity();
    let is_fused = !is_careful && (is_identity || run.m.diagonal().is_some());
    // Otherwise it borrows `image`, which is free until the product.
    let preconditioned = match is_fused && !is_identity {
        true => RESIDUAL.weighted(),
        false => run.preconditioned(RESIDUAL, image),
    };
    let finding_beta = |sweep: Sweep, next: Register| sweep.set(beta, next / rho).set(rho, next);
    let weighing = |sweep: Sweep, residual: Block| {
        finding_beta(sweep.dot(next_rho, preconditioned, residual), next_rho)
    };
    // A Hermitian matrix stays Hermitian only in the products with rows as they were given.
    let weigh = weighing(Sweep::new(), if is_careful { unscaled } else { RESIDUAL });
    let copy = Sweep::new().axpby(1.0, RESIDUAL, 0.0, unscaled);
    let turn = Sweep::new().axpby(1.0, preconditioned, beta, direction);
    let measure = Sweep::new()
        .dot(curvature, direction, image)
        .set(alpha, rho / curvature)
        .stop_unless_below(0.0, abs(alpha), BROKEN)
        .stop_unless_below(abs(alpha), f64::INFINITY, BROKEN)
        // With definite matrices, every step has the sign of the last, which `back` still negates.
        .stop_unless_below(back / alpha, f64::MIN_POSITIVE, BROKEN)
        .set(forth, alpha * SCALE)
        .set(back, -alpha);
    let step = Sweep::new()
        .axpby(forth, direction, 1.0, SOLUTION)
        .axpby(back, image, 1.0, RESIDUAL)
        .dot(squares, RESIDUAL, RESIDUAL)
        .set(NORM, sqrt(squares));
    let step = match is_fused {
        true if is_identity => finding_beta(step, squares),
        true => weighing(step, RESIDUAL),
        false => step,
    };
    let step = ending_an_iteration(step, run.monitor.epsilon);

    let mut work = run.work(None);
    work.sweep(&Sweep::new().axpby(0.0, RESIDUAL, 0.0, direction).set(rho, 1.0))?;
    if is_fused {
        work.sweep(&weigh)?;
    }
    run.repeat(|work| {
        if is_careful {
            work.sweep(&copy)?;
            work.scale_if_careful(RowScaling::Multiply, unscaled)?;
        }
        if !is_fused {
            work.precondition([RESIDUAL, preconditioned])?;
            work.sweep(&weigh)?;
        }
        work.sweep(&turn)?;
        work.multiply_as_given([direction, image], &measure)?;
        work.scale_if_careful(RowScaling::Divide, image)?;
        work.sweep(&step)
    })
}
