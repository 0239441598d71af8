//! Checking, picking and scaling a matrix's rows and entries.

use super::Cuda;
use super::indices::{self, Scan};
use super::launch::Shape;
use super::memory::Buffer;
use super::modules::Family;
use crate::engine::{Remap, RowList, SourceCodes, Target};
use crate::error::Result;
use crate::index::needs_wide;
use crate::matrix::{Pattern, PatternRef};
use crate::scalar::Scalar;
use crate::storage::{Array, IndexBuffer, Indices, Span};

/// The length of the longest row, or `None` unless the arrays are a pattern with so many columns.
pub(super) fn check_pattern(
    cuda: &Cuda,
    cols: usize,
    [offsets, columns]: [Indices<'_, Cuda>; 2],
) -> Result<Option<usize>> {
    let (rows, nnz) = (offsets.len() - 1, columns.len());
    let (module, shape) =
        (Family::Select.at_width(columns.wide), Shape::threads(nnz.max(rows + 1)));
    // SAFETY: the kernel trusts the arrays' lengths alone.
    let longest = cuda.tally(|longest| unsafe {
        cuda.launch(module, c"check_pattern", shape, (offsets, rows, columns, cols, nnz, longest))
    })?;
    Ok(Some(longest).filter(|&longest| longest < usize::MAX))
}

/// Room for the columns and the sources of so many of A's entries.
fn allocate(cuda: &Cuda, a: PatternRef<'_, Cuda>, nnz: usize) -> Result<[IndexBuffer<Cuda>; 2]> {
    let columns = cuda.allocate_indices(nnz, a.columns.wide)?;
    Ok([columns, cuda.allocate_indices(nnz, SourceCodes { entries: a.nnz() }.wide())?])
}

pub(super) fn take_rows(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    list: RowList<'_, Cuda>,
) -> Result<Remap<Cuda>> {
    let (wide, rows) = (a.columns.wide, (list.first, list.len, list.order));
    let (module, mut counts) =
        (Family::Select.at_width(wide), cuda.allocate_indices(list.len, wide)?);
    // SAFETY: `ops` checked that A has the rows, and there is a count for each.
    unsafe {
        cuda.launch(module, c"count_rows", Shape::threads(list.len), (a, rows, &mut counts))?
    };

    let offsets = indices::offsets(cuda, counts.view())?;
    let [mut columns, mut sources] = allocate(cuda, a, offsets.total)?;
    let arguments =
        (a, rows, &offsets.buffer, offsets.total, columns.view_mut().words, &mut sources);
    // SAFETY: the offsets were counted from the same rows.
    unsafe { cuda.launch(module, c"fill_rows", Shape::entries(offsets.total), arguments)? };
    // SAFETY: each row is a copy of one of A's.
    Ok(Remap { pattern: unsafe { Pattern::from_offsets(a.cols, offsets, columns) }, sources })
}

pub(super) fn keep_marked(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    marks: &Buffer<u32>,
) -> Result<Remap<Cuda>> {
    let (wide, scan) = (a.columns.wide, Scan::new(cuda, Indices::new(marks.span(), 0))?);
    let nnz = scan.totals()?.sum;
    let (before, [mut columns, mut sources]) =
        (scan.offsets(needs_wide(nnz))?, allocate(cuda, a, nnz)?);
    let mut offsets = cuda.allocate_indices(a.rows + 1, wide || needs_wide(nnz))?;
    let arguments = (a, &before, &mut offsets, columns.view_mut().words, &mut sources);
    let shape = Shape::threads(a.nnz().max(a.rows + 1));
    // SAFETY: there is a mark for each entry, and room for those that are set.
    unsafe { cuda.launch(Family::Select.at_width(wide), c"keep_marked", shape, arguments)? };
    let longest_row = indices::longest_row(cuda, offsets.view(), a.longest_row)?;
    // SAFETY: each row is a part of one of A's, in its order.
    let pattern = unsafe { Pattern::from_valid(a.cols, longest_row, offsets, columns) };
    Ok(Remap { pattern, sources })
}

pub(super) fn mark_band(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    [lowest, highest]: [i64; 2],
) -> Result<Buffer<u32>> {
    let (module, mut marks) = (Family::Select.at_width(a.columns.wide), cuda.allocate(a.nnz())?);
    // SAFETY: there is a mark for each entry.
    unsafe {
        cuda.launch(
            module,
            c"mark_band",
            Shape::entries(a.nnz()),
            (a, lowest, highest, &mut marks),
        )?
    };
    Ok(marks)
}

pub(super) fn mark_above<T: Scalar>(
    cuda: &Cuda,
    values: Span<'_, T, Cuda>,
    tolerance: f64,
) -> Result<Buffer<u32>> {
    let (len, module, mut marks) =
        (values.len(), Family::Entries.typed::<T>(), cuda.allocate(values.len())?);
    // SAFETY: there is a mark for each value.
    unsafe {
        cuda.launch(
            module,
            c"mark_above",
            Shape::threads(len),
            (values, len, tolerance, &mut marks),
        )?
    };
    Ok(marks)
}

pub(super) fn find_diagonal(cuda: &Cuda, a: PatternRef<'_, Cuda>) -> Result<IndexBuffer<Cuda>> {
    let (len, module) = (a.rows.min(a.cols), Family::Select.at_width(a.columns.wide));
    let mut sources = cuda.allocate_indices(len, SourceCodes { entries: a.nnz() }.wide())?;
    // SAFETY: there is a source for each element of the diagonal.
    unsafe { cuda.launch(module, c"find_diagonal", Shape::threads(len), (a, &mut sources))? };
    Ok(sources)
}

pub(super) fn scale<T: Scalar>(
    cuda: &Cuda,
    a: Target<'_, T, Cuda>,
    factors: Span<'_, T, Cuda>,
    by_rows: bool,
) -> Result<()> {
    let (module, shape) = (
        Family::Entries.typed_at_width::<T>(a.pattern.columns.wide),
        Shape::entries(a.pattern.nnz()),
    );
    // SAFETY: `ops` checked that there is a factor for each row, or column.
    unsafe { cuda.launch(module, c"scale_entries", shape, (a.pattern, a.values, factors, by_rows)) }
}
