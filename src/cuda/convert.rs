//! The patterns of conversions between CSR and BSR.

use super::launch::Shape;
use super::modules::Family;
use super::{Cuda, indices, spgemm};
use crate::engine::{Remap, SourceCodes, Terms};
use crate::error::Result;
use crate::matrix::{Geometry, Pattern, PatternRef};
use crate::storage::Indices;

pub(super) fn to_blocks(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    geometry: Geometry,
) -> Result<Remap<Cuda>> {
    let ((block_rows, block_cols), wide) = (geometry.shape_in_blocks(), a.columns.wide);
    let module = Family::Convert.at_width(wide);
    let mut offsets = cuda.allocate_indices(block_rows + 1, a.offsets.wide)?;
    let mut columns = cuda.allocate_indices(a.nnz(), wide)?;
    let mut counting = cuda.allocate_indices(block_cols + 1, wide)?;
    let shape = Shape::threads(a.nnz().max(block_rows.max(block_cols) + 1));
    let arguments = (a, geometry.block_dim, &mut offsets, columns.view_mut().words, &mut counting);
    // SAFETY: the arrays were just sized as the kernel describes them.
    unsafe { cuda.launch(module, c"coarsen", shape, arguments)? };

    // SAFETY: the coarse rows are in range but unsorted. They serve only as the left factor of a
    // pattern's product, which may be so.
    let coarse =
        unsafe { PatternRef::from_valid(block_cols, a.nnz(), offsets.view(), columns.view()) };
    let diagonal = Indices {
        words: counting.view().words.take(block_cols << usize::from(wide)),
        ..counting.view()
    };
    // SAFETY: row i has column i alone.
    let identity = unsafe { PatternRef::from_valid(block_cols, 1, counting.view(), diagonal) };
    let (pattern, _) = spgemm::pattern(cuda, Terms { a: coarse, b: identity, d: None }, 0)?;

    let len = geometry.value_count::<u32>(pattern.view().nnz())?;
    let mut sources = cuda.allocate_indices(len, SourceCodes { entries: a.nnz() }.wide())?;
    let arguments = (a, pattern.view(), geometry, &mut sources, len);
    // SAFETY: there is a source for each value of the blocks.
    unsafe { cuda.launch(module, c"find_elements", Shape::threads(len), arguments)? };
    Ok(Remap { pattern, sources })
}

pub(super) fn to_elements(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    geometry: Geometry,
) -> Result<Remap<Cuda>> {
    let ((rows, cols), wide) = (geometry.shape, a.columns.wide);
    let (module, mut counts) = (Family::Convert.at_width(wide), cuda.allocate_indices(rows, wide)?);
    // SAFETY: the geometry is the pattern's, and there is a count for each of its rows.
    unsafe {
        cuda.launch(module, c"count_elements", Shape::threads(rows), (a, geometry, &mut counts))?
    };

    let offsets = indices::offsets(cuda, counts.view())?;
    let codes = SourceCodes { entries: a.nnz() * geometry.block_len() };
    let mut columns = cuda.allocate_indices(offsets.total, wide)?;
    let mut sources = cuda.allocate_indices(offsets.total, codes.wide())?;
    let arguments =
        (a, geometry, &offsets.buffer, offsets.total, columns.view_mut().words, &mut sources);
    // SAFETY: the offsets were counted from the same blocks.
    unsafe { cuda.launch(module, c"list_elements", Shape::entries(offsets.total), arguments)? };
    // SAFETY: each row lists its blocks' elements from left to right, within the true shape.
    Ok(Remap { pattern: unsafe { Pattern::from_offsets(cols, offsets, columns) }, sources })
}
