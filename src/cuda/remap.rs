//! Transposing and splicing patterns.

use super::launch::Shape;
use super::modules::Family;
use super::{Cuda, indices};
use crate::descriptor::Diagonal;
use crate::engine::{Keep, Remap, Side, SourceCodes, Splice};
use crate::error::Result;
use crate::index::needs_wide;
use crate::matrix::{Pattern, PatternRef};
use crate::storage::Indices;

/// Sorts the entries by column.
pub(super) fn transpose(cuda: &Cuda, a: PatternRef<'_, Cuda>, keep: Keep) -> Result<Remap<Cuda>> {
    let (nnz, wide) = (a.nnz(), a.columns.wide);
    let sorted = indices::sort(cuda, a.columns, a.cols, SourceCodes { entries: nnz }.wide())?;
    let (mut rows, mut columns) =
        (cuda.allocate_indices(nnz, wide)?, cuda.allocate_indices(nnz, wide)?);
    let mut offsets = cuda.allocate_indices(a.cols + 1, wide || needs_wide(nnz))?;
    let module = Family::Remap.at_width(wide);
    // SAFETY: every array has an index for each entry, but for the offsets of the columns.
    unsafe {
        cuda.launch(module, c"list_rows", Shape::entries(nnz), (a, rows.view_mut().words))?;
        let arguments = (
            a,
            rows.view().words,
            &sorted.keys,
            &sorted.origins,
            &mut offsets,
            columns.view_mut().words,
        );
        cuda.launch(module, c"finish_transpose", Shape::threads(nnz.max(a.cols + 1)), arguments)?;
    }
    let longest_row = match keep {
        Keep::ForOneCall => a.rows.min(nnz),
        Keep::ForLater => indices::longest_row(cuda, offsets.view(), a.rows.min(nnz))?,
    };
    // SAFETY: the sort is stable, so each column lists its rows in order.
    let pattern = unsafe { Pattern::from_valid(a.rows, longest_row, offsets, columns) };
    Ok(Remap { pattern, sources: sorted.origins })
}

pub(super) fn splice(cuda: &Cuda, splice: &Splice<'_, Cuda>) -> Result<Remap<Cuda>> {
    let (own, wide) = (splice.own, splice.own.columns.wide);
    let pieces = (
        own,
        side(own, &splice.before),
        side(own, &splice.after),
        splice.diagonal == Diagonal::Unit,
        splice.fills_diagonal,
    );
    let (module, mut counts) =
        (Family::Remap.at_width(wide), cuda.allocate_indices(own.rows, wide)?);
    // SAFETY: all three patterns are square and of one size, and there is a count for each row.
    unsafe {
        cuda.launch(module, c"count_splice", Shape::threads(own.rows), (pieces, &mut counts))?
    };

    let offsets = indices::offsets(cuda, counts.view())?;
    let mut columns = cuda.allocate_indices(offsets.total, wide)?;
    let mut sources =
        cuda.allocate_indices(offsets.total, SourceCodes { entries: own.nnz() }.wide())?;
    let arguments =
        (pieces, &offsets.buffer, offsets.total, columns.view_mut().words, &mut sources);
    // SAFETY: the offsets were counted from the same pieces.
    unsafe { cuda.launch(module, c"fill_splice", Shape::entries(offsets.total), arguments)? };
    // SAFETY: each row joins sorted pieces from before its diagonal, on it and after it.
    Ok(Remap { pattern: unsafe { Pattern::from_offsets(own.cols, offsets, columns) }, sources })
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
