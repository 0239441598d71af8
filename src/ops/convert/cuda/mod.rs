//! The blocks that cover a pattern, on a GPU.

mod nonzeros;

use super::contract::{ConvertBackend, NonzeroKernels};
use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::convert as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Indices};
use crate::matrix::{Geometry, PatternRef};
use crate::ops::rearrange::contract::{Remap, SourceCodes};
use crate::ops::spgemm::contract::{SpgemmBackend, Terms};

impl ConvertBackend for Cuda {
    fn block_pattern(&self, a: PatternRef<'_, Cuda>, geometry: Geometry) -> Result<Remap<Cuda>> {
        let ((block_rows, block_cols), wide) = (geometry.shape_in_blocks(), a.columns.wide);
        let mut offsets = self.allocate_indices(block_rows + 1, a.offsets.wide)?;
        let mut columns = self.allocate_indices(a.nnz(), wide)?;
        let mut counting = self.allocate_indices(block_cols + 1, wide)?;
        let shape = Shape::threads(a.nnz().max(block_rows.max(block_cols) + 1));
        let arguments =
            (a, geometry.block_dim, &mut offsets, columns.view_mut().words, &mut counting);
        // SAFETY: the arrays were just sized as the kernel describes them.
        unsafe { self.launch(kernels::coarsen(wide), shape, arguments)? };

        // SAFETY: the coarse rows are in range, but unsorted and with repeats. They serve only as the left factor of a
        // pattern's product, which may be so.
        let coarse =
            unsafe { PatternRef::from_valid(block_cols, a.nnz(), offsets.view(), columns.view()) };
        let diagonal = Indices {
            words: counting.view().words.take(block_cols << usize::from(wide)),
            ..counting.view()
        };
        // SAFETY: row i has column i alone.
        let identity = unsafe { PatternRef::from_valid(block_cols, 1, counting.view(), diagonal) };
        let (pattern, _) = self.product_pattern(Terms { a: coarse, b: identity, d: None }, 0)?;

        let len = geometry.value_count::<u32>(pattern.view().nnz())?;
        let mut sources = self.allocate_indices(len, SourceCodes { entries: a.nnz() }.wide())?;
        let arguments = (a, pattern.view(), geometry, &mut sources, len);
        // SAFETY: there is a source for each value of the blocks.
        unsafe { self.launch(kernels::find_elements(wide), Shape::threads(len), arguments)? };
        Ok(Remap { pattern, sources })
    }

    fn nonzero_kernels<T: Scalar>(&self) -> &dyn NonzeroKernels<T, Self> {
        self
    }
}
