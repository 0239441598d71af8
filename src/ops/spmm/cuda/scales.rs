//! Each row's largest magnitude.

use super::repacked::Repacked;
use crate::base::{Result, Scalar};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::modules::Family;
use crate::device::{Cuda, SpanMut};
use crate::matrix::StoredMatrix;
use crate::ops::common::cuda::lanes_along_rows;
use crate::ops::spmm::contract::RowScalesKernels;

impl<T: Scalar> RowScalesKernels<T, Cuda> for Cuda {
    fn of_stored(&self, a: StoredMatrix<'_, T, Cuda>, to: SpanMut<'_, T, Cuda>) -> Result<()> {
        let module = Family::Entries.typed_at_width::<T>(a.pattern.columns.wide);
        let lanes = lanes_along_rows(a.pattern);
        let shape = Shape::threads(a.geometry.shape.0 * lanes);
        // SAFETY: `ops` made a scale for each row.
        unsafe { self.launch(module, c"find_row_scales", shape, (a, lanes, to)) }
    }

    fn of_repacked(&self, a: &Repacked<T>, to: SpanMut<'_, T, Cuda>) -> Result<()> {
        self.of_stored(a.stored(), to)
    }
}
