//! Each row's largest magnitude.

use super::multiply;
use crate::base::{Result, Scalar};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::modules::Family;
use crate::device::{Cuda, SpanMut};
use crate::matrix::StoredMatrix;
use crate::ops::common::cuda::lanes_along_rows;
use crate::ops::spmm::contract::RowScalesKernel;

impl<T: Scalar> RowScalesKernel<T, Cuda> for Cuda {
    fn row_scales(
        &self,
        a: StoredMatrix<'_, T, Cuda>,
        _: Option<&Option<multiply::SpmmPlan>>,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        of_rows(self, a, to)
    }
}

fn of_rows<T: Scalar>(
    cuda: &Cuda,
    StoredMatrix { pattern, geometry, values }: StoredMatrix<'_, T, Cuda>,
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
