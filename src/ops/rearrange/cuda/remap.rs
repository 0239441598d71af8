//! Transposing and splicing patterns, and breaking their blocks up.

use crate::base::{Diagonal, Result, needs_wide};
use crate::device::cuda::indices;
use crate::device::cuda::kernels::rearrange as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Indices};
use crate::matrix::{Geometry, Pattern, PatternRef};
use crate::ops::rearrange::contract::{Keep, Remap, Remapping, Side, SourceCodes, Splice};

impl Remapping for Cuda {
    /// Sorts the entries by column.
    fn transpose_pattern(&self, a: PatternRef<'_, Cuda>, keep: Keep) -> Result<Remap<Cuda>> {
        let (nnz, wide) = (a.nnz(), a.columns.wide);
        let sorted = indices::sort(self, a.columns, a.cols, SourceCodes { entries: nnz }.wide())?;
        let (mut rows, mut columns) =
            (self.allocate_indices(nnz, wide)?, self.allocate_indices(nnz, wide)?);
        let mut offsets = self.allocate_indices(a.cols + 1, wide || needs_wide(nnz))?;
        // SAFETY: every array has an index for each entry, but for the offsets of the columns.
        unsafe {
            self.launch(kernels::list_rows(wide), Shape::entries(nnz), (a, rows.view_mut().words))?;
            let arguments = (
                a,
                rows.view().words,
                &sorted.keys,
                &sorted.origins,
                &mut offsets,
                columns.view_mut().words,
            );
            self.launch(
                kernels::finish_transpose(wide),
                Shape::threads(nnz.max(a.cols + 1)),
                arguments,
            )?;
        }
        let longest_row = match keep {
            Keep::ForOneCall => a.rows.min(nnz),
            Keep::ForLater => indices::longest_row(self, offsets.view(), a.rows.min(nnz))?,
        };
        // SAFETY: the sort is stable, so each column lists its rows in order.
        let pattern = unsafe { Pattern::from_valid(a.rows, longest_row, offsets, columns) };
        Ok(Remap { pattern, sources: sorted.origins })
    }

    fn splice_pattern(&self, splice: Splice<'_, Cuda>) -> Result<Remap<Cuda>> {
        let (own, wide) = (splice.own, splice.own.columns.wide);
        let pieces = (
            own,
            side(own, &splice.before),
            side(own, &splice.after),
            splice.diagonal == Diagonal::Unit,
            splice.fills_diagonal,
        );
        let mut counts = self.allocate_indices(own.rows, wide)?;
        // SAFETY: all three patterns are square and of one size, and there is a count for each row.
        unsafe {
            self.launch(
                kernels::count_splice(wide),
                Shape::threads(own.rows),
                (pieces, &mut counts),
            )?
        };

        let offsets = indices::offsets(self, counts.view())?;
        let mut columns = self.allocate_indices(offsets.total, wide)?;
        let mut sources =
            self.allocate_indices(offsets.total, SourceCodes { entries: own.nnz() }.wide())?;
        let arguments =
            (pieces, &offsets.buffer, offsets.total, columns.view_mut().words, &mut sources);
        // SAFETY: the offsets were counted from the same pieces.
        unsafe {
            self.launch(kernels::fill_splice(wide), Shape::entries(offsets.total), arguments)?
        };
        // SAFETY: each row joins sorted pieces from before its diagonal, on it and after it.
        Ok(Remap { pattern: unsafe { Pattern::from_offsets(own.cols, offsets, columns) }, sources })
    }

    fn element_pattern(&self, a: PatternRef<'_, Cuda>, geometry: Geometry) -> Result<Remap<Cuda>> {
        let ((rows, cols), wide) = (geometry.shape, a.columns.wide);
        let mut counts = self.allocate_indices(rows, wide)?;
        // SAFETY: the geometry is the pattern's, and there is a count for each of its rows.
        unsafe {
            self.launch(
                kernels::count_elements(wide),
                Shape::threads(rows),
                (a, geometry, &mut counts),
            )?
        };

        let offsets = indices::offsets(self, counts.view())?;
        let codes = SourceCodes { entries: a.nnz() * geometry.block_len() };
        let mut columns = self.allocate_indices(offsets.total, wide)?;
        let mut sources = self.allocate_indices(offsets.total, codes.wide())?;
        let arguments =
            (a, geometry, &offsets.buffer, offsets.total, columns.view_mut().words, &mut sources);
        // SAFETY: the offsets were counted from the same blocks.
        unsafe {
            self.launch(kernels::list_elements(wide), Shape::entries(offsets.total), arguments)?
        };
        // SAFETY: each row lists its blocks' elements from left to right, within the true shape.
        Ok(Remap { pattern: unsafe { Pattern::from_offsets(cols, offsets, columns) }, sources })
    }
}

fn side<'a>(
    own: PatternRef<'a, Cuda>,
    side: &Option<Side<'a, Cuda>>,
) -> Option<(PatternRef<'a, Cuda>, Option<Indices<'a, Cuda>>, bool)> {
    let Side { mirror, conjugated } = *side.as_ref()?;
    Some((
        mirror.map_or(own, |remap| remap.pattern.view()),
        mirror.map(|remap| remap.sources.view()),
        conjugated,
    ))
}
