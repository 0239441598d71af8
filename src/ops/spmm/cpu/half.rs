//! Sparse × dense in half precision, through the `f32` kernels.

use super::sliced::Sliced;
use crate::base::{Result, Value};
use crate::device::{Cpu, SpanMut};
use crate::matrix::StoredMatrix;
use crate::ops::dense::cpu::widened::Widened;
use crate::ops::spmm::contract::{Batch, Spmm, SpmmBackend, SpmmKernels};

fn multiply<H: Value<Wide = f32>>(
    cpu: &Cpu,
    call: Spmm<'_, H, Cpu>,
    plan: Option<&Option<Sliced>>,
) -> Result<()> {
    let Spmm { alpha, a: StoredMatrix { pattern, geometry, values }, b, beta, c } = call;
    let (values, b) =
        (Widened::new(cpu, alpha, values.as_slice().into())?, Widened::new(cpu, alpha, b)?);
    let (a, mut sums) = (
        StoredMatrix { pattern, geometry, values: values.view().span },
        Widened::new(cpu, beta, c.view())?,
    );
    cpu.spmm_kernels::<f32>()
        .spmm(Spmm { alpha, a, b: b.view(), beta, c: sums.view_mut() }, plan)?;
    sums.narrow_into(cpu, c);
    Ok(())
}

macro_rules! impl_kernels {
    ($($half:ty),*) => {$(
        impl SpmmKernels<$half, Cpu> for Cpu {
            fn spmm(&self, call: Spmm<'_, $half, Cpu>, plan: Option<&Option<Sliced>>) -> Result<()> {
                multiply(self, call, plan)
            }

            fn arrange(
                &self,
                plan: &Option<Sliced>,
                a: StoredMatrix<'_, $half, Cpu>,
                to: SpanMut<'_, $half, Cpu>,
            ) -> Result<()> {
                super::multiply::arrange(self, plan.as_ref(), a, to)
            }

            fn spmm_batch(&self, whole: Spmm<'_, $half, Cpu>, batch: Batch<'_, $half, Cpu>) -> Result<()> {
                super::multiply::multiply_batch(self, whole, batch)
            }
        }
    )*};
}

impl_kernels!(half::f16, half::bf16);
