//! MINRES (Paige and Saunders, 1975), with the residual kept up to date as Choi (2006) shows.
//!
//! The Lanczos vectors have unit length, so that nothing leaves the range. A vector's `root` is its
//! length in the inner product of M⁻¹, and a direction is still to be divided by its `gamma`.

use crate::base::{Result, RowScaling};
use crate::solvers::Space;
use crate::solvers::registers::{
    BROKEN, NORM, RESIDUAL, SCALE, SOLUTION, ending_an_iteration, own_blocks, own_registers,
};
use crate::solvers::run::Run;
use crate::solvers::work::Work;
use crate::sweep::{Sweep, abs, conj, hypot, if_below, sqrt};

pub(in crate::solvers) fn cycle<S: Space<V>, V>(run: &mut Run<'_, '_, S, V>) -> Result<()> {
    let blocks @ [vector, last_vector, direction, last_direction, spare, room] = own_blocks();
    let registers @ [
        alpha,
        beta,
        root,
        last_root,
        length,
        gamma,
        last_gamma,
        cosine,
        sine,
        below,
        above,
        diagonal,
        left,
        first,
        second,
        third,
        fourth,
        fifth,
    ] = own_registers();
    run.grow(blocks.len() - usize::from(run.m.is_identity()), registers.len())?;
    let (preconditioned, is_careful) = (run.preconditioned(vector, room), run.monitor.is_careful);

    let measure = Sweep::new()
        .dot(alpha, preconditioned, spare)
        .set(alpha, (alpha + conj(alpha)) / (2.0 * root * root))
        .set(first, 1.0 / root)
        .set(second, -alpha / root)
        .set(third, -beta / last_root);
    let orthogonalize = Sweep::new()
        .axpby(second, vector, first, spare)
        .axpby(third, last_vector, 1.0, spare)
        .norm(length, spare)
        .set(fourth, -above / last_gamma)
        .set(fifth, -(cosine * below + sine * alpha) / gamma);
    let turn = Sweep::new()
        .axpby(first, preconditioned, fourth, last_direction)
        .axpby(fifth, direction, 1.0, last_direction)
        .set(diagonal, sine * below - cosine * alpha)
        .set(first, if_below(0.0, length, 1.0 / length, 0.0));
    let advance =
        Sweep::new().axpby(1.0, vector, 0.0, last_vector).axpby(first, spare, 0.0, vector);
    let exchange = [
        Sweep::new().axpby(1.0, last_direction, 0.0, spare).axpby(
            1.0,
            direction,
            0.0,
            last_direction,
        ),
        Sweep::new().axpby(1.0, spare, 0.0, direction).set(last_root, root).set(last_gamma, gamma),
    ];
    // A Hermitian matrix stays Hermitian only in the products with rows as they were given.
    let copy = Sweep::new().axpby(1.0, vector, 0.0, spare);
    let weigh = Sweep::new()
        .dot(root, preconditioned, if is_careful { spare } else { vector })
        .set(root, sqrt(root));
    let precondition = |work: &mut Work<'_, S, V>| {
        if is_careful {
            work.sweep(&copy)?;
            work.scale_if_careful(RowScaling::Multiply, spare)?;
        }
        work.precondition([vector, preconditioned])?;
        work.sweep(&weigh)
    };
    let rotate = Sweep::new()
        .set(beta, length * root)
        .set(above, sine * beta)
        .set(below, -cosine * beta)
        .set(gamma, hypot(diagonal, beta))
        .stop_unless_below(0.0, gamma, BROKEN)
        .set(cosine, diagonal / gamma)
        .set(sine, beta / gamma);
    let size_step = Sweep::new()
        .set(first, cosine * left / gamma)
        .stop_unless_below(abs(first), f64::INFINITY, BROKEN)
        .set(second, -first * length)
        .set(third, sine * sine)
        .set(first, first * SCALE)
        .set(left, sine * left);
    let step = Sweep::new()
        .axpby(first, direction, 1.0, SOLUTION)
        .axpby(second, vector, third, RESIDUAL)
        .norm(NORM, RESIDUAL);
    let step = ending_an_iteration(step, run.monitor.epsilon);

    let mut work = run.work(None);
    work.sweep(&Sweep::new().axpby(1.0, RESIDUAL, 0.0, vector))?;
    precondition(&mut work)?;
    let start = Sweep::new().set(left, root).set(cosine, -1.0).set(last_root, 1.0);
    work.sweep(&start.set(gamma, 1.0).set(last_gamma, 1.0))?;
    run.repeat(|work| {
        work.multiply_as_given([preconditioned, spare], &measure)?;
        work.scale_if_careful(RowScaling::Divide, spare)?;
        [&orthogonalize, &turn, &advance]
            .into_iter()
            .chain(&exchange)
            .try_for_each(|it| work.sweep(it))?;
        precondition(work)?;
        [&rotate, &size_step, &step].into_iter().try_for_each(|it| work.sweep(it))
    })
}
