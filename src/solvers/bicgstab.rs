//! BiCGStab (van der Vorst, 1992), preconditioned on the right.
//!
//! It breaks down if the shadow vector or the stabilising step is at a right angle to the residual.
//! The careful attempt avoids both: it hashes its shadow, and limits that angle as Sleijpen and van
//! der Vorst (1995) do.

use num_complex::Complex64;

use super::Space;
use super::run::Run;
use super::system::{ONE, ZERO};
use crate::base::Result;

/// The least cosine that the careful attempt takes a stabilising step's angle to have.
const LEAST_COSINE: f64 = 0.7;

/// `number` counts the attempt's cycles.
pub(super) fn cycle<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    x: &mut V,
    vectors: &mut Vec<V>,
    number: u64,
) -> Result<()> {
    let [residual, shadow, search, direction, image, second_image] = run.grow(vectors, 6)? else {
        unreachable!("six were asked for")
    };
    if run.monitor.is_careful {
        *shadow = run.system.arbitrary(residual, number)?;
    } else {
        run.update(|_| (ONE, ZERO), residual, shadow)?;
    }
    run.update(|_| (ONE, ZERO), residual, search)?;
    let mut rho = run.system.dots(shadow, residual)?;
    loop {
        run.precondition(search, direction)?;
        run.multiply(direction, image)?;
        let alpha = run.monitor.quotients(&rho, &run.system.dots(shadow, image)?);
        run.step(&alpha, [direction, image], [x, residual])?;

        run.precondition(residual, direction)?;
        run.multiply(direction, second_image)?;
        let (omega, lengths) = stabilising_steps(run, residual, second_image)?;
        run.step(&omega, [direction, second_image], [x, residual])?;
        let norms = run.system.norms(residual)?;
        if !run.advance(residual, &norms)? {
            return Ok(());
        }

        for (at, column) in run.monitor.columns.iter_mut().enumerate() {
            // The next search direction would be divided by a step that is mere rounding.
            if omega[at].norm() * lengths[at] <= 4.0 * run.monitor.epsilon * norms[at] {
                column.break_down();
            }
        }
        let next_rho = run.system.dots(shadow, residual)?;
        let (growth, steps) =
            (run.monitor.quotients(&next_rho, &rho), run.monitor.quotients(&alpha, &omega));
        run.update(|column| (-omega[column], ONE), image, search)?;
        run.update(|column| (ONE, growth[column] * steps[column]), residual, search)?;
        rho = next_rho;
    }
}

/// How far to go along each column of `image`, and its length.
fn stabilising_steps<S: Space<V>, V>(
    run: &Run<'_, '_, S, V>,
    residual: &V,
    image: &V,
) -> Result<(Vec<Complex64>, Vec<f64>)> {
    let (along, lengths) = (run.system.dots(image, residual)?, run.system.norms(image)?);
    let norms = run.monitor.is_careful.then(|| run.system.norms(residual)).transpose()?;
    let step = |at: usize| {
        let (projection, length) = (along[at] / lengths[at], lengths[at]);
        let least = norms.as_ref().map_or(0.0, |norms| LEAST_COSINE * norms[at]);
        match projection.norm() {
            // A half step may have solved a column exactly. Whether it has is the monitor's to say.
            _ if length == 0.0 => ZERO,
            0.0 => (least / length).into(),
            size if size < least => projection / size * (least / length),
            _ => projection / length,
        }
    };
    Ok(((0..lengths.len()).map(step).collect(), lengths))
}
