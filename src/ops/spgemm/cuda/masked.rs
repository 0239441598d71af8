//! Masked sparse × sparse: a dot product for each entry of the mask.

use crate::base::{Result, Scalar};
use crate::device::Cuda;
use crate::device::cuda::kernels::spgemm as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::matrix::Target;
use crate::ops::rearrange::contract::{Keep, Remapping};
use crate::ops::spgemm::contract::{MaskedKernel, Product};

impl<T: Scalar> MaskedKernel<T, Cuda> for Cuda {
    fn masked_product(
        &self,
        Product { alpha, a, b, .. }: Product<'_, T, Cuda>,
        Target { pattern: mask, values, .. }: Target<'_, T, Cuda>,
    ) -> Result<Buffer<u32>> {
        let (columns, mut marks) =
            (self.transpose_pattern(b.pattern, Keep::ForOneCall)?, self.allocate(mask.nnz())?);
        let factors = (a.pattern, a.values, columns.pattern.view(), &columns.sources, b.values);
        let arguments = (alpha, factors, mask, values, &mut marks);
        // SAFETY: `ops` checked the shapes, and there is a value and a mark for each entry of the mask.
        unsafe {
            self.launch(
                kernels::multiply_masked::<T>(mask.columns.wide),
                Shape::entries(mask.nnz()),
                arguments,
            )?
        };
        Ok(marks)
    }
}
