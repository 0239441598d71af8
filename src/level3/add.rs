//! Sums. As in cuSPARSE, only the row offsets pass from one phase to the next.

use super::output::write_offsets;
use super::{CsrOutput, Handle, SliceMut};
use crate::api::Backend;
use crate::base::{Index, IndexBase, Result, Scalar, check_shape};
use crate::device::Coefficient;
use crate::matrix::CsrRef;

/// Fills the row offsets of `A + B` in `base_c`, and returns its number of entries.
///
/// # Errors
/// If the shapes or the length do not fit, or the number does not fit `I`.
pub fn csrgeam_nnz<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    a: impl Into<CsrRef<'a, T, I, B>>,
    b: impl Into<CsrRef<'a, T, I, B>>,
    base_c: IndexBase,
    row_offsets_c: impl Into<SliceMut<'a, I, B>>,
) -> Result<usize> {
    write_offsets(&handle.0, &handle.0.analyze_add(a, b)?.result, base_c, row_offsets_c.into())
}

/// Fills the columns and values of `C = α·A + β·B`.
///
/// ```
/// # use sparlin::{level3::*, *};
/// # let handle = Handle::new(Cpu::new());
/// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
/// let mut offsets = vec![0; 3];
/// let nnz = csrgeam_nnz(&handle, &a, &a, IndexBase::Zero, &mut offsets)?;
/// let (mut columns, mut values) = (vec![0; nnz], vec![0.0; nnz]);
/// let c = CsrOutput::new(IndexBase::Zero, &offsets, &mut columns, &mut values);
/// csrgeam(&handle, 1.0, &a, 10.0, &a, c)?;
/// assert_eq!(values, [22.0, 33.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the shapes or lengths do not fit, or C's row offsets are not those from [`csrgeam_nnz`].
pub fn csrgeam<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    alpha: impl Into<Coefficient<'a, T, B>>,
    a: impl Into<CsrRef<'a, T, I, B>>,
    beta: impl Into<Coefficient<'a, T, B>>,
    b: impl Into<CsrRef<'a, T, I, B>>,
    c: CsrOutput<'_, T, I, B>,
) -> Result<()> {
    let (on, a, b) = (&handle.0, a.into(), b.into());
    let (alpha, beta, info) = (handle.factor(alpha)?, handle.factor(beta)?, on.analyze_add(a, b)?);
    c.fill(on, &info.result, |c| info.compute(on, (alpha, a.operand), (beta, b.operand), c))
}

/// The bytes that the caller must lend [`csrgeam2`]: none, so it takes no buffer.
///
/// # Errors
/// If the shapes differ.
pub fn csrgeam2_buffer_size_ext<'a, T: Scalar, I: Index, B: Backend>(
    _handle: &Handle<B>,
    a: impl Into<CsrRef<'a, T, I, B>>,
    b: impl Into<CsrRef<'a, T, I, B>>,
) -> Result<usize> {
    check_shape("B", b.into().shape(), a.into().shape()).map(|()| 0)
}

// cuSPARSE's second versions differ only in taking a buffer.
pub use csrgeam as csrgeam2;

pub use csrgeam_nnz as csrgeam2_nnz;
