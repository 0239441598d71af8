//! Preconditioned conjugate gradients (Hestenes and Stiefel, 1952).

use super::Space;
use super::run::Run;
use super::system::ONE;
use crate::base::Result;

pub(super) fn cycle<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    x: &mut V,
    vectors: &mut Vec<V>,
) -> Result<()> {
    let [residual, direction, image] = run.grow(vectors, 3)? else {
        unreachable!("three were asked for")
    };
    run.precondition(residual, direction)?;
    let (mut rho, mut first_alpha) = (run.energies(direction, residual)?, None);
    loop {
        run.multiply(direction, image)?;
        let alpha = run.monitor.quotients(&rho, &run.energies(direction, image)?);
        // With definite matrices, every step has the sign of the first.
        let first_alpha = first_alpha.get_or_insert_with(|| alpha.clone());
        for (column, (alpha, first)) in
            run.monitor.columns.iter_mut().zip(alpha.iter().zip(first_alpha))
        {
            if (alpha.re < 0.0) != (first.re < 0.0) {
                column.break_down();
            }
        }
        run.step(&alpha, [direction, image], [x, residual])?;
        if !run.advance(residual, &run.system.norms(residual)?)? {
            return Ok(());
        }

        let preconditioned = &mut *image;
        run.precondition(residual, preconditioned)?;
        let next_rho = run.energies(preconditioned, residual)?;
        let beta = run.monitor.quotients(&next_rho, &rho);
        run.update(|column| (ONE, beta[column]), preconditioned, direction)?;
        rho = next_rho;
    }
}
