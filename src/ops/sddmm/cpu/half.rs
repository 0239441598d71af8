//! Sampled products in half precision. Rows of whole vectors are converted in registers, and any
//! others in work space, for the `f32` kernel.

use bytemuck::Zeroable;

use super::dots::{Dot, Dots};
use crate::base::{Lanes, Result, Value, with_width};
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, halves};
use crate::matrix::{DenseMut, Target};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::cpu::tuning::COLUMNS_PER_UNIT_OF_WORK;
use crate::ops::dense::cpu::widened::Widened;
use crate::ops::sddmm::contract::{Sampled, SddmmBackend, SddmmKernel};

/// The lanes of the widest vector that [`Dots`] is run with.
const LANES: usize = 8;

fn sample<H: Dot<Wide = f32>>(cpu: &Cpu, call: Sampled<'_, H, Cpu>) -> Result<()> {
    let (alpha, beta, pattern, inner) = (call.alpha, call.beta, call.c.pattern, call.a.shape().1);
    let are_plain = call.a.has_plain_rows() && call.b.has_plain_rows();
    if alpha == 0.0 || !are_plain || !inner.is_multiple_of(LANES) {
        return sample_widened(cpu, call);
    }
    let ([a, b], values) = ([call.a, call.b].map(Grid::reading), call.c.values.into_slice());
    let team = cpu.team(values.len().saturating_mul(1 + inner / COLUMNS_PER_UNIT_OF_WORK));
    team.run_chunks(values, |first, values| {
        with_width!(pattern.columns.wide, W => {
            let c = Rows::<W>::new(pattern);
            // SAFETY: `ops` checked the shapes.
            unsafe { cpu.simd.run_up_to_avx2(Dots { alpha, a, b, inner, beta, c, first, values }) };
        });
    });
    Ok(())
}

/// Of the whole vectors in both.
#[inline(always)]
fn dot<S: Isa, H: Value<Wide = f32>>(simd: S, x: &[H], y: &[H]) -> f32 {
    let (lanes, mut sum) = (halves::lanes::<S>(), S::f32s::zeroed());
    for (x, y) in x.chunks_exact(lanes).zip(y.chunks_exact(lanes)) {
        // SAFETY: each chunk is one vector, of half precision.
        let (x, y) = unsafe { (halves::load(simd, x.as_ptr()), halves::load(simd, y.as_ptr())) };
        sum = f32::times_plus(simd, x, y, sum);
    }
    f32::total(simd, sum)
}

fn sample_widened<H: Value<Wide = f32>>(cpu: &Cpu, call: Sampled<'_, H, Cpu>) -> Result<()> {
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
        impl Dot for $half {
            #[inline(always)]
            fn dot<S: Isa>(simd: S, x: &[Self], y: &[Self]) -> f32 {
                dot(simd, x, y)
            }
        }

        impl SddmmKernel<$half, Cpu> for Cpu {
            fn sddmm(&self, call: Sampled<'_, $half, Cpu>) -> Result<()> {
                sample(self, call)
            }
        }
    )*};
}

impl_kernel!(half::f16, half::bf16);
