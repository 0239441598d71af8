//! Products, maxima and minima of two matrices' elements: the pattern first, and then each value.

use crate::base::{Result, Scalar};
use crate::device::Cuda;
use crate::device::cuda::kernels::elementwise as kernels;
use crate::device::cuda::launch::Shape;
use crate::matrix::{PatternAndValues, StoredMatrix};
use crate::ops::elementwise::contract::{ElementwiseBackend, Pairing};
use crate::ops::rearrange::contract::Selecting;

pub(super) fn pair<T: Scalar>(
    cuda: &Cuda,
    pairing: Pairing,
    [a, b]: [StoredMatrix<'_, T, Cuda>; 2],
) -> Result<PatternAndValues<T, Cuda>> {
    let (wide, nnz) = (a.pattern.columns.wide, a.pattern.nnz());
    let union = || cuda.sum_pattern(a.pattern, b.pattern).map(|(pattern, _)| pattern);
    let (sign, pattern) = match pairing {
        Pairing::Larger => (1i64, union()?),
        Pairing::Smaller => (-1, union()?),
        Pairing::Product => {
            let mut marks = cuda.allocate(nnz)?;
            let arguments = (a.pattern, b.pattern, &mut marks);
            // SAFETY: the patterns have one shape, and there is a mark for each of A's entries.
            unsafe {
                cuda.launch(kernels::mark_shared::<T>(wide), Shape::entries(nnz), arguments)?
            };
            (0, cuda.keep_marked(a.pattern, &marks)?.pattern)
        }
    };
    let (c, mut values) = (pattern.view(), cuda.allocate(pattern.view().nnz())?);
    let arguments = ((a.pattern, a.values), (b.pattern, b.values), sign, c, &mut values);
    // SAFETY: all three patterns have one shape, and each has a value for each entry.
    unsafe { cuda.launch(kernels::pair_values::<T>(wide), Shape::entries(c.nnz()), arguments)? };
    Ok((pattern, values))
}
