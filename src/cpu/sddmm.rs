//! Sampled dense × dense: sharing out the entries.

use super::Cpu;
use super::kernels::rows::Rows;
use super::kernels::sampled::Dots;
use crate::engine::Sampled;
use crate::error::Result;
use crate::index::Width;
use crate::scalar::Scalar;
use crate::tuning::COLUMNS_PER_UNIT_OF_WORK;

pub(super) fn multiply<T: Scalar, W: Width>(cpu: &Cpu, call: Sampled<'_, T, Cpu>) -> Result<()> {
    let (alpha, beta, pattern) = (call.alpha, call.beta, call.c.pattern);
    let values = call.c.values.into_slice();
    if alpha.is_zero() {
        cpu.scale(beta, &mut values.into());
        return Ok(());
    }
    let (inner, mut rooms) = (call.a.shape().1, (None, None));
    let (a, b) =
        (cpu.with_plain_rows(call.a, &mut rooms.0)?, cpu.with_plain_rows(call.b, &mut rooms.1)?);
    let team = cpu.team(values.len().saturating_mul(1 + inner / COLUMNS_PER_UNIT_OF_WORK));
    team.run_chunks(values, |first, values| {
        // SAFETY: `ops` checked the shapes.
        unsafe {
            cpu.simd.run_scalar(Dots {
                alpha,
                a,
                b,
                inner,
                beta,
                c: Rows::<W>::new(pattern),
                first,
                values,
            })
        };
    });
    Ok(())
}
