//! Sparse × dense on the CPU.

mod banded;
mod forms;
#[cfg(feature = "half")]
mod half;
pub(crate) mod kernels;
pub(crate) mod multiply;
pub(crate) mod repacked;
mod repeats;
mod scales;
mod scattered;
pub(crate) mod segments;
mod sliced;
#[cfg(target_arch = "x86_64")]
mod stepped;
mod tuning;
mod window;
mod windowed;

use super::contract::{Batch, RepackedKernels, RowScalesKernels, Spmm, SpmmBackend, SpmmKernels};
use crate::base::{Result, Scalar, Value, with_width};
use crate::device::Cpu;
use crate::matrix::Reading;
use crate::ops::common::precompiled;
use repacked::Repacked;

impl SpmmBackend for Cpu {
    type Repacked<T: Value> = Repacked<T>;

    fn spmm_kernels<T: Value>(&self) -> &dyn SpmmKernels<T, Self> {
        precompiled!(self, SpmmKernels<T: Value>)
    }

    fn repacked_kernels<T: Value>(&self) -> &dyn RepackedKernels<T, Self> {
        precompiled!(self, RepackedKernels<T: Value>)
    }

    fn row_scales_kernels<T: Scalar>(&self) -> &dyn RowScalesKernels<T, Self> {
        precompiled!(self, RowScalesKernels<T: Scalar>)
    }
}

/// What differs between the scalars and half precision.
trait Multiplied: Value {
    /// Whether each product converts the values first. Then no other form of them pays.
    const IS_WIDENED: bool = true;

    fn multiply(cpu: &Cpu, call: Spmm<'_, Self, Cpu>) -> Result<()>;

    fn multiply_repacked(cpu: &Cpu, call: Spmm<'_, Self, Cpu, &Repacked<Self>>) -> Result<()> {
        let a = call.a;
        Self::multiply(cpu, call.with(a.arranged()))
    }

    /// As [`SpmmKernels::spmm_as_stored`].
    fn scatter(_: &Cpu, _: &mut Spmm<'_, Self, Cpu>, _: Reading) -> Result<bool> {
        Ok(false)
    }
}

impl<T: Scalar> Multiplied for T {
    const IS_WIDENED: bool = false;

    #[inline(always)]
    fn multiply(cpu: &Cpu, call: Spmm<'_, T, Cpu>) -> Result<()> {
        with_width!(call.a.pattern.columns.wide, W => multiply::multiply::<T, W>(cpu, call, None))
    }

    fn multiply_repacked(cpu: &Cpu, call: Spmm<'_, T, Cpu, &Repacked<T>>) -> Result<()> {
        let cols = if call.alpha.is_zero() { 0 } else { call.b.shape().1 };
        let (a, forms) = call.a.for_product(cpu, cols)?;
        with_width!(a.pattern.columns.wide, W => multiply::multiply::<T, W>(cpu, call.with(a), forms))
    }

    fn scatter(cpu: &Cpu, call: &mut Spmm<'_, T, Cpu>, reading: Reading) -> Result<bool> {
        with_width!(call.a.pattern.columns.wide, W => scattered::scatter::<T, W>(cpu, call, reading))
    }
}

impl<T: Multiplied> SpmmKernels<T, Cpu> for Cpu {
    fn spmm(&self, call: Spmm<'_, T, Cpu>) -> Result<()> {
        T::multiply(self, call)
    }

    fn spmm_as_stored(&self, call: &mut Spmm<'_, T, Cpu>, reading: Reading) -> Result<bool> {
        T::scatter(self, call, reading)
    }

    fn spmm_batch(&self, mut whole: Spmm<'_, T, Cpu>, batch: Batch<'_, T, Cpu>) -> Result<()> {
        (0..batch.len()).try_for_each(|number| self.spmm(batch.item(&mut whole, number)?))
    }
}
