//! Masked sparse × sparse: a dot product for each entry of the mask.

use super::launch::Shape;
use super::memory::Buffer;
use super::modules::Family;
use super::{Cuda, remap};
use crate::engine::{Keep, Product, Target};
use crate::error::Result;
use crate::scalar::Scalar;

pub(super) fn multiply<T: Scalar>(
    cuda: &Cuda,
    Product { alpha, a, b, .. }: Product<'_, T, Cuda>,
    Target { pattern: mask, values, .. }: Target<'_, T, Cuda>,
) -> Result<Buffer<u32>> {
    let (columns, mut marks) =
        (remap::transpose(cuda, b.pattern, Keep::ForOneCall)?, cuda.allocate(mask.nnz())?);
    let factors = (a.pattern, a.values, columns.pattern.view(), &columns.sources, b.values);
    let arguments = (alpha, factors, mask, values, &mut marks);
    let module = Family::Masked.typed_at_width::<T>(mask.columns.wide);
    // SAFETY: `ops` checked the shapes, and there is a value and a mark for each entry of the mask.
    unsafe { cuda.launch(module, c"multiply_masked", Shape::entries(mask.nnz()), arguments)? };
    Ok(marks)
}
