//! The softmax of each row.

use crate::base::{Result, Value};
use crate::device::Cuda;
use crate::device::cuda::kernels::sddmm as kernels;
use crate::device::cuda::launch::Shape;
use crate::matrix::Target;
use crate::ops::common::cuda::lanes_along_rows;
use crate::ops::sddmm::contract::SoftmaxKernel;

impl<T: Value> SoftmaxKernel<T, Cuda> for Cuda {
    fn softmax(&self, Target { pattern, values, .. }: Target<'_, T, Cuda>) -> Result<()> {
        let lanes = lanes_along_rows(pattern);
        let arguments = (pattern.offsets, pattern.rows, values, lanes);
        // SAFETY: there is a value for each entry.
        unsafe {
            self.launch(
                kernels::normalize_rows::<T>(),
                Shape::threads(pattern.rows * lanes),
                arguments,
            )
        }
    }
}
