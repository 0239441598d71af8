//! Dense × dense on the entries of a pattern alone, and the softmax of such scores.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
mod cuda;

use crate::base::{Error, Result, Scalar, Value, check_shape};
use crate::matrix::{DenseRef, Target};
use contract::{Sampled, SddmmBackend};

pub(crate) fn dense<T: Value, B: SddmmBackend>(
    on: &B,
    alpha: T::Wide,
    [a, b]: [DenseRef<'_, T, B>; 2],
    beta: T::Wide,
    c: Target<'_, T, B>,
) -> Result<()> {
    let ((rows, inner), cols) = (a.shape(), b.shape().1);
    check_shape("op(B)", b.shape(), (inner, cols))?;
    check_shape("C", c.geometry.shape, (rows, cols))?;
    if c.pattern.nnz() == 0 {
        return Ok(());
    }
    // A sum of no terms is zero, whatever α is.
    let alpha = if inner == 0 { bytemuck::Zeroable::zeroed() } else { alpha };
    on.sddmm_kernel().sddmm(Sampled { alpha, a, b: b.transpose(), beta, c })
}

pub(crate) fn softmax_rows<T: Value, B: SddmmBackend>(on: &B, a: Target<'_, T, B>) -> Result<()> {
    if T::Wide::IS_COMPLEX {
        return Err(Error::invalid("a softmax needs real values"));
    }
    on.softmax_kernel().softmax(a)
}
