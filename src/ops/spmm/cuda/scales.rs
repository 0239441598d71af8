//! Each row's largest magnitude.

use super::repacked::Repacked;
use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::spmm as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, SpanMut};
use crate::matrix::StoredMatrix;
use crate::ops::common::cuda::lanes_along_rows;
use crate::ops::spmm::contract::RowScalesKernels;

impl<T: Scalar> RowScalesKernels<T, Cuda> for Cuda {
    fn of_stored(&self, a: StoredMatrix<'_, T, Cuda>, to: SpanMut<'_, T, Cuda>) -> Result<()> {
        let lanes = lanes_along_rows(a.pattern);
        let shape = Shape::threads(a.geometry.shape.0 * lanes);
        // SAFETY: `ops` made a scale for each row.
        unsafe {
            self.launch(
                kernels::find_row_scales::<T>(a.pattern.columns.wide),
                shape,
                (a, lanes, to),
            )
        }
    }

    fn of_repacked(&self, a: &Repacked<T>, to: SpanMut<'_, T, Cuda>) -> Result<()> {
        self.of_stored(a.stored(), to)
    }
}
