//! Sampled products on the CPU.

mod dots;
#[cfg(feature = "half")]
mod half;
mod softmax;

use super::contract::{Sampled, SddmmBackend, SddmmKernel, SoftmaxKernel};
use crate::base::{Result, Scalar, Value, Width, with_width};
use crate::device::Cpu;
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::cpu::tuning::COLUMNS_PER_UNIT_OF_WORK;
use crate::ops::common::precompiled;
use dots::Dots;

impl SddmmBackend for Cpu {
    fn sddmm_kernel<T: Value>(&self) -> &dyn SddmmKernel<T, Self> {
        precompiled!(self, SddmmKernel<T: Value>)
    }

    fn softmax_kernel<T: Value>(&self) -> &dyn SoftmaxKernel<T, Self> {
        precompiled!(self, SoftmaxKernel<T: Value>)
    }
}

impl<T: Scalar> SddmmKernel<T, Cpu> for Cpu {
    fn sddmm(&self, call: Sampled<'_, T, Cpu>) -> Result<()> {
        with_width!(call.c.pattern.columns.wide, W => multiply::<T, W>(self, call))
    }
}

pub(crate) fn multiply<T: Scalar, W: Width>(cpu: &Cpu, call: Sampled<'_, T, Cpu>) -> Result<()> {
    let (alpha, beta, pattern) = (call.alpha, call.beta, call.c.pattern);
    let values = call.c.values.into_slice();
    if alpha.is_zero() {
        cpu.scale(beta, &mut values.into())?;
        return Ok(());
    }
    let (inner, mut rooms) = (call.a.shape().1, (None, None));
    let (a, b) =
        (cpu.with_plain_rows(call.a, &mut rooms.0)?, cpu.with_plain_rows(call.b, &mut rooms.1)?);
    let team = cpu.team(values.len().saturating_mul(1 + inner / COLUMNS_PER_UNIT_OF_WORK));
    team.run_chunks(values, |first, values| {
        // SAFETY: `ops` checked the shapes.
        unsafe {
            cpu.simd.run_up_to_avx2(Dots {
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
