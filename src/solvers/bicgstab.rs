//! BiCGStab (van der Vorst, 1992), preconditioned on the right.

use super::Space;
use super::run::{ONE, Run, ZERO};
use crate::error::Result;

pub(super) fn cycle<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    x: &mut V,
    vectors: &mut Vec<V>,
) -> Result<()> {
    let [residual, shadow, search, direction, image, second_image] = run.grow(vectors, 6)? else {
        unreachable!("six were asked for")
    };
    run.update(|_| (ONE, ZERO), residual, shadow)?;
    run.update(|_| (ONE, ZERO), residual, search)?;
    let mut rho = run.dots(shadow, residual)?;
    loop {
        run.precondition(search, direction)?;
        run.multiply(direction, image)?;
        let alpha = run.monitor.quotients(&rho, &run.dots(shadow, image)?);
        run.step(&alpha, [direction, image], [x, residual])?;

        run.precondition(residual, direction)?;
        run.multiply(direction, second_image)?;
        // A half step may have solved a column exactly. Whether it has is for the monitor to say.
        let (along, lengths) = (run.dots(second_image, residual)?, run.norms(second_image)?);
        let ratio = |(along, length)| if length == 0.0 { ZERO } else { along / length / length };
        let omega: Vec<_> = along.into_iter().zip(lengths).map(ratio).collect();
        run.step(&omega, [direction, second_image], [x, residual])?;
        if !run.monitor.advance(&run.norms(residual)?) {
            return Ok(());
        }

        let next_rho = run.dots(shadow, residual)?;
        let (growth, steps) =
            (run.monitor.quotients(&next_rho, &rho), run.monitor.quotients(&alpha, &omega));
        run.update(|column| (-omega[column], ONE), image, search)?;
        run.update(|column| (ONE, growth[column] * steps[column]), residual, search)?;
        rho = next_rho;
    }
}
