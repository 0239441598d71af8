//! BiCGStab (van der Vorst, 1992), preconditioned on the right.
//!
//! It breaks down if the shadow vector or the stabilising step is at a right angle to the residual.
//! The careful attempt avoids both: it hashes its shadow, and limits that angle as Sleijpen and van
//! der Vorst (1995) do.

use crate::base::Result;
use crate::solvers::Space;
use crate::solvers::registers::{
    BROKEN, NORM, RESIDUAL, SCALE, SOLUTION, ending_an_iteration, own_blocks, own_registers,
};
use crate::solvers::run::Run;
use crate::solvers::system::{ONE, ZERO};
use crate::sweep::{Register, Sweep, abs, if_below, sqrt};

/// The least cosine that the careful attempt takes a stabilising step's angle to have.
const LEAST_COSINE: f64 = 0.7;

/// `number` counts the attempt's cycles.
pub(in crate::solvers) fn cycle<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    number: u64,
) -> Result<()> {
    let blocks @ [shadow, search, image, second_image, room] = own_blocks();
    let registers @ [rho, next_rho, alpha, beta, omega, forth, back, along, length, squares, gain] =
        own_registers();
    let (is_careful, epsilon) = (run.monitor.is_careful, run.monitor.epsilon);
    run.grow(blocks.len() - usize::from(run.m.is_identity()), registers.len())?;
    let [direction, second_direction] = [search, RESIDUAL].map(|it| run.preconditioned(it, room));

    // After a pause, `image` is still A·M⁻¹·`search`: a product that ran on gave the same bits.
    let turn = Sweep::new().axpby(back, image, 1.0, search).axpby(1.0, RESIDUAL, beta, search);
    let measure = Sweep::new()
        .dot(along, shadow, image)
        .set(alpha, rho / along)
        // The search direction must not have been divided by a step that is mere rounding.
        .stop_unless_below(4.0 * epsilon * NORM, gain, BROKEN)
        .stop_unless_below(0.0, abs(alpha), BROKEN)
        .stop_unless_below(abs(alpha), f64::INFINITY, BROKEN)
        .set(forth, alpha * SCALE)
        .set(back, -alpha);
    let stepping = |direction, image| {
        Sweep::new().axpby(forth, direction, 1.0, SOLUTION).axpby(back, image, 1.0, RESIDUAL)
    };
    let half_step = match is_careful {
        true => stepping(direction, image).dot(squares, RESIDUAL, RESIDUAL),
        false => stepping(direction, image),
    };
    let stabilise = Sweep::new()
        .dot(along, second_image, RESIDUAL)
        .norm(length, second_image)
        .set(along, along / length);
    let stabilise =
        if is_careful { limiting_the_angle(stabilise, along, squares) } else { stabilise }
            // A half step may have solved a column exactly. Whether it has is the stop test's to say.
            .set(omega, if_below(0.0, length, along / length, 0.0))
            .set(gain, abs(omega) * length)
            .set(forth, omega * SCALE)
            .set(back, -omega);
    let step = stepping(second_direction, second_image)
        .dot(squares, RESIDUAL, RESIDUAL)
        .dot(next_rho, shadow, RESIDUAL)
        .set(NORM, sqrt(squares))
        .set(beta, next_rho / rho * (alpha / omega))
        .set(rho, next_rho);
    let step = ending_an_iteration(step, epsilon);

    if is_careful {
        let hashed = run.system.arbitrary(&run.blocks[RESIDUAL.position], number)?;
        run.system.combine(&|_| (ONE, ZERO), &hashed, &mut run.blocks[shadow.position])?;
    }
    let start =
        if is_careful { Sweep::new() } else { Sweep::new().axpby(1.0, RESIDUAL, 0.0, shadow) };
    run.work(None).sweep(&start.dot(rho, shadow, RESIDUAL).set(gain, 1.0))?;
    run.repeat(|work| {
        work.sweep(&turn)?;
        work.precondition([search, direction])?;
        work.multiply([direction, image], &measure)?;
        work.sweep(&half_step)?;
        work.precondition([RESIDUAL, second_direction])?;
        work.multiply([second_direction, second_image], &stabilise)?;
        work.sweep(&step)
    })
}

/// Lengthens a `projection` of the residual that is too short beside the root of its `squares`.
fn limiting_the_angle(sweep: Sweep, projection: Register, squares: Register) -> Sweep {
    let least = || LEAST_COSINE * sqrt(squares);
    let phase = if_below(0.0, abs(projection), projection / abs(projection), 1.0);
    sweep.set(projection, if_below(abs(projection), least(), phase * least(), projection))
}
