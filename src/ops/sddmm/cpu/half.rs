//! Sampled products in half precision, through the `f32` kernel.

use crate::base::{Result, Value};
use crate::device::Cpu;
use crate::matrix::{DenseMut, Target};
use crate::ops::dense::cpu::widened::Widened;
use crate::ops::sddmm::contract::{Sampled, SddmmBackend, SddmmKernel};

fn sample<H: Value<Wide = f32>>(cpu: &Cpu, call: Sampled<'_, H, Cpu>) -> Result<()> {
    let Sampled { alpha, a, b, beta, c: Target { pattern, geometry, values } } = call;
    let (a, b, values) = (
        Widened::new(cpu, alpha, a)?,
        Widened::new(cpu, alpha, b)?,
        DenseMut::from(values.into_slice()),
    );
    let mut sums = Widened::new(cpu, beta, values.view())?;
    let c = Target { pattern, geometry, values: sums.view_mut().span };
    cpu.sddmm_kernel::<f32>().sddmm(Sampled { alpha, a: a.view(), b: b.view(), beta, c })?;
    sums.narrow_into(cpu, values);
    Ok(())
}

macro_rules! impl_kernel {
    ($($half:ty),*) => {$(
        impl SddmmKernel<$half, Cpu> for Cpu {
            fn sddmm(&self, call: Sampled<'_, $half, Cpu>) -> Result<()> {
                sample(self, call)
            }
        }
    )*};
}

impl_kernel!(half::f16, half::bf16);
