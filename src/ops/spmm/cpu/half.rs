//! Sparse × dense in half precision, through the `f32` kernels.

use super::Multiplied;
use crate::base::{Result, Value};
use crate::device::Cpu;
use crate::matrix::StoredMatrix;
use crate::ops::dense::cpu::widened::Widened;
use crate::ops::spmm::contract::Spmm;

fn multiply<H: Value<Wide = f32>>(cpu: &Cpu, call: Spmm<'_, H, Cpu>) -> Result<()> {
    let Spmm { alpha, a: StoredMatrix { pattern, geometry, values }, b, beta, c } = call;
    let (values, b) =
        (Widened::new(cpu, alpha, values.as_slice().into())?, Widened::new(cpu, alpha, b)?);
    let (a, mut sums) = (
        StoredMatrix { pattern, geometry, values: values.view().span },
        Widened::new(cpu, beta, c.view())?,
    );
    f32::multiply(cpu, Spmm { alpha, a, b: b.view(), beta, c: sums.view_mut() })?;
    sums.narrow_into(cpu, c);
    Ok(())
}

impl Multiplied for half::f16 {
    fn multiply(cpu: &Cpu, call: Spmm<'_, Self, Cpu>) -> Result<()> {
        multiply(cpu, call)
    }
}

impl Multiplied for half::bf16 {
    fn multiply(cpu: &Cpu, call: Spmm<'_, Self, Cpu>) -> Result<()> {
        multiply(cpu, call)
    }
}
