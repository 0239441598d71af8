//! Finding each row's largest magnitude, and scaling dense rows by it.

use super::Cuda;
use super::launch::Shape;
use super::modules::Family;
use super::schedule::lanes_along_rows;
use crate::error::Result;
use crate::matrix::{DenseMut, General};
use crate::scalar::Scalar;
use crate::storage::{Span, SpanMut};

pub(super) fn of_rows<T: Scalar>(
    cuda: &Cuda,
    General { pattern, geometry, values }: General<'_, T, Cuda>,
    to: SpanMut<'_, T, Cuda>,
) -> Result<()> {
    let module = Family::Entries.typed_at_width::<T>(pattern.columns.wide);
    let lanes = lanes_along_rows(pattern);
    let shape = Shape::threads(geometry.shape.0 * lanes);
    // SAFETY: `ops` made a scale for each row.
    unsafe {
        cuda.launch(module, c"find_row_scales", shape, (pattern, geometry, values, lanes, to))
    }
}

pub(super) fn apply<T: Scalar>(
    cuda: &Cuda,
    scales: Span<'_, T, Cuda>,
    divides: bool,
    c: DenseMut<'_, T, Cuda>,
) -> Result<()> {
    let ((rows, cols), module) = (c.shape(), Family::Dense.typed::<T>());
    let arguments = (scales, divides, c, rows, cols);
    // SAFETY: `ops` checked that there is a scale for each row.
    unsafe { cuda.launch(module, c"scale_rows", Shape::threads(rows * cols), arguments) }
}
