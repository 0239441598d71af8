//! Operands as a step on the host sees them: borrowed from the CPU, or copied from a device.

#[cfg(feature = "cuda")]
mod cuda;

use super::dense::contract::DenseBackend;
use crate::base::{Index, Result, Scalar};
use crate::device::Cpu;
use crate::matrix::{CsrRef, DenseMut, DenseRef};

/// On a device, each of these waits.
pub(crate) trait Staging: DenseBackend {
    fn reading_sparse<T: Scalar, I: Index, R>(
        &self,
        a: CsrRef<'_, T, I, Self>,
        work: impl FnOnce(CsrRef<'_, T, I>) -> Result<R>,
    ) -> Result<R>;

    fn reading<T: Scalar, R>(
        &self,
        b: DenseRef<'_, T, Self>,
        work: impl FnOnce(DenseRef<'_, T>) -> Result<R>,
    ) -> Result<R>;

    /// `work` must not read X, and if it succeeds must have written all of it.
    fn overwriting<T: Scalar, R>(
        &self,
        x: DenseMut<'_, T, Self>,
        work: impl FnOnce(DenseMut<'_, T>) -> Result<R>,
    ) -> Result<R>;
}

impl Staging for Cpu {
    fn reading_sparse<T: Scalar, I: Index, R>(
        &self,
        a: CsrRef<'_, T, I>,
        work: impl FnOnce(CsrRef<'_, T, I>) -> Result<R>,
    ) -> Result<R> {
        work(a)
    }

    fn reading<T: Scalar, R>(
        &self,
        b: DenseRef<'_, T>,
        work: impl FnOnce(DenseRef<'_, T>) -> Result<R>,
    ) -> Result<R> {
        work(b)
    }

    fn overwriting<T: Scalar, R>(
        &self,
        x: DenseMut<'_, T>,
        work: impl FnOnce(DenseMut<'_, T>) -> Result<R>,
    ) -> Result<R> {
        work(x)
    }
}
