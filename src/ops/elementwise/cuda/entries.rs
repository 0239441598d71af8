//! Marking and scaling single entries.

use crate::base::{Result, Scalar};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::cuda::modules::Family;
use crate::device::{Cuda, Span};
use crate::matrix::Target;
use crate::ops::elementwise::contract::EntryKernels;

impl<T: Scalar> EntryKernels<T, Cuda> for Cuda {
    fn mark_above(&self, values: Span<'_, T, Cuda>, tolerance: f64) -> Result<Buffer<u32>> {
        let (len, module, mut marks) =
            (values.len(), Family::Entries.typed::<T>(), self.allocate(values.len())?);
        // SAFETY: there is a mark for each value.
        unsafe {
            self.launch(
                module,
                c"mark_above",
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
        let (module, shape) = (
            Family::Entries.typed_at_width::<T>(a.pattern.columns.wide),
            Shape::entries(a.pattern.nnz()),
        );
        // SAFETY: `ops` checked that there is a factor for each row, or column.
        unsafe {
            self.launch(module, c"scale_entries", shape, (a.pattern, a.values, factors, by_rows))
        }
    }
}
