//! Conversions between CSR, CSC and dense matrices.

use super::{Handle, Slice, SliceMut};
use crate::api::Backend;
use crate::base::{Index, IndexBase, Result, Scalar, check_length};
use crate::device::{Indices, IndicesMut};
use crate::matrix::{Csr, CsrRef, DenseMut, DenseRef, Direction};
use crate::ops::convert;
use crate::ops::indexed::with_panel_transposed;

/// Writes op(A) to the caller's arrays as compressed columns in `base`, with its values if there is
/// an array for them. A transposed view is thereby copied as it is stored.
///
/// ```
/// # use sparlin::{level3::*, *};
/// # let handle = Handle::new(Cpu::new());
/// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
/// let (mut values, mut rows, mut offsets) = (vec![0.0; 2], vec![0; 2], vec![0; 3]);
/// csr2csc(&handle, &a, Some((&mut values).into()), &mut rows, &mut offsets, IndexBase::One)?;
/// assert_eq!((values, rows), (vec![3.0, 2.0], vec![2, 1]));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the lengths do not fit, or the number of entries does not fit `I`.
pub fn csr2csc<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    a: impl Into<CsrRef<'a, T, I, B>>,
    values: Option<SliceMut<'a, T, B>>,
    rows: impl Into<SliceMut<'a, I, B>>,
    column_offsets: impl Into<SliceMut<'a, I, B>>,
    base: IndexBase,
) -> Result<()> {
    let indices = [column_offsets.into(), rows.into()].map(|it| IndicesMut::new(it.0, base.get()));
    let a = a.into().transpose().operand;
    with_panel_transposed(&handle.0, a, values.is_some(), |a| {
        convert::to_arrays::<T, I, B>(&handle.0, a, indices, values.map(|it| it.0))
    })
}

/// `C ← op(A)`, with zeros where nothing is stored.
///
/// ```
/// # use sparlin::{level3::*, *};
/// # let handle = Handle::new(Cpu::new());
/// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
/// let mut c = Dense::zeros(handle.backend(), (2, 2), Layout::RowMajor)?;
/// csr2dense(&handle, &a, &mut c)?;
/// assert_eq!(c.as_slice(), [0.0, 2.0, 3.0, 0.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the shapes differ.
pub fn csr2dense<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    a: impl Into<CsrRef<'a, T, I, B>>,
    c: impl Into<DenseMut<'a, T, B>>,
) -> Result<()> {
    convert::to_dense(&handle.0, a.into().operand, c.into())
}

/// Counts the elements that are not zero in each row or each column, and returns their total. Waits
/// for the device.
///
/// # Errors
/// If the length does not fit, or the shape or the total does not fit `I`.
pub fn nnz<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    direction: Direction,
    a: impl Into<DenseRef<'a, T, B>>,
    counts: impl Into<SliceMut<'a, I, B>>,
) -> Result<usize> {
    let (on, a, SliceMut(counts)) = (&handle.0, a.into(), counts.into());
    let a = if direction == Direction::Row { a } else { a.transpose() };
    check_length("counts", counts.len(), a.shape().0)?;
    let found = convert::count_nonzeros::<T, I, B>(on, a)?;
    let total = on.offsets(found.view())?.total;
    I::check_fits(total)?;
    on.copy_indices(found.view(), IndicesMut::new(counts, 0)).map(|()| total)
}

/// The elements that are not zero. Waits for the device.
///
/// ```
/// # use sparlin::{level3::*, *};
/// # let handle = Handle::new(Cpu::new());
/// let (a, mut counts) = (vec![0.0, 5.0], vec![0; 2]);
/// assert_eq!(nnz(&handle, Direction::Row, &a, &mut counts)?, 1);
/// assert!(dense2csr(&handle, &a, &counts)?.triplets().eq([(1, 0, 5.0)]));
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// Unless `nnz_per_row` is what [`nnz`] finds, and on a GPU there is room for a copy of A.
pub fn dense2csr<'a, T: Scalar, I: Index, B: Backend>(
    handle: &Handle<B>,
    a: impl Into<DenseRef<'a, T, B>>,
    nnz_per_row: impl Into<Slice<'a, I, B>>,
) -> Result<Csr<T, I, B>> {
    let (on, a, Slice(claimed)) = (&handle.0, a.into(), nnz_per_row.into());
    check_length("counts", claimed.len(), a.shape().0)?;
    convert::from_dense(on, a, Indices::new(claimed, 0))
}
