//! Marking and scaling single entries.

use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::elementwise as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Cuda, Span};
use crate::matrix::Target;
use crate::ops::elementwise::contract::EntryKernels;

impl<T: Scalar> EntryKernels<T, Cuda> for Cuda {
    fn mark_above(&self, values: Span<'_, T, Cuda>, tolerance: f64) -> Result<Buffer<u32>> {
        let (len, mut marks) = (values.len(), self.allocate(values.len())?);
        // SAFETY: there is a mark for each value.
        unsafe {
            self.launch(
                kernels::mark_above::<T>(false),
                Shape::threads(len),
                (values, len, tolerance, &mut marks),
            )?
        };
        Ok(marks)
    }

    fn scale_entries(
        &self,
        a: Target<'_, T, Cuda>,
        factors: Span<'_, T, Cuda>,
        by_rows: bool,
    ) -> Result<()> {
        let kernel = kernels::scale_entries::<T>(a.pattern.columns.wide);
        let shape = Shape::entries(a.pattern.nnz());
        // SAFETY: `ops` checked that there is a factor for each row, or column.
        unsafe { self.launch(kernel, shape, (a.pattern, a.values, factors, by_rows)) }
    }
}
