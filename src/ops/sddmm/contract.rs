//! What a backend supplies, and its checked arguments.

use crate::base::{Result, Value};
use crate::device::Device;
use crate::matrix::{DenseRef, Target};

/// `C ← α·A·Bᵀ + β·C` on the entries of a CSR matrix C. A zero coefficient leaves its term unread.
pub(crate) struct Sampled<'a, T: Value, B: Device> {
    pub alpha: T::Wide,
    pub a: DenseRef<'a, T, B>,
    pub b: DenseRef<'a, T, B>,
    pub beta: T::Wide,
    pub c: Target<'a, T, B>,
}

/// The two steps of an attention layer's scores.
pub(crate) trait SddmmBackend: Device {
    fn sddmm_kernel<T: Value>(&self) -> &dyn SddmmKernel<T, Self>;

    fn softmax_kernel<T: Value>(&self) -> &dyn SoftmaxKernel<T, Self>;
}

/// Multiplies into a pattern that is not empty.
pub(crate) trait SddmmKernel<T: Value, B: Device> {
    fn sddmm(&self, call: Sampled<'_, T, B>) -> Result<()>;
}

/// Normalises rows.
pub(crate) trait SoftmaxKernel<T: Value, B: Device> {
    /// Replaces each row of a real CSR matrix with its softmax.
    fn softmax(&self, a: Target<'_, T, B>) -> Result<()>;
}
