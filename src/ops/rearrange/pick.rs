//! Taking some rows and columns, in any order.

use super::contract::{Keep, RearrangeBackend, Remap, RowList};
use super::resolve::rearranged;
use super::with_resolved;
use crate::base::{Index, Result, Scalar};
use crate::device::{Array, Indices};
use crate::matrix::{
    Csr, CsrRef, Geometry, Lines, PatternAndValues, Selection, StoredMatrix, Untyped,
    check_permutation, validate,
};

pub(crate) fn select<T: Scalar, I: Index, B: RearrangeBackend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    [rows, columns]: [Selection<'_>; 2],
) -> Result<Csr<T, I, B>> {
    let (rows, columns) = (rows.among(a.shape().0, "row")?, columns.among(a.shape().1, "column")?);
    validate::dimensions::<I>((rows.len(), columns.len()))?;
    with_resolved(on, a.operand, |a| on.pick_kernel().pick(a, [&rows, &columns]))
        .map(Csr::from_entries)
}

pub(crate) fn permute<T: Scalar, I: Index, B: RearrangeBackend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    [rows, columns]: [Option<&[usize]>; 2],
) -> Result<Csr<T, I, B>> {
    rows.map(|order| check_permutation("row", order, a.shape().0)).transpose()?;
    columns.map(|order| check_permutation("column", order, a.shape().1)).transpose()?;
    select(on, a, [rows, columns].map(|order| order.map_or((..).into(), Selection::from)))
}

/// The entries of a CSR matrix that `remap` lists.
pub(crate) fn remapped<T: Scalar, B: RearrangeBackend>(
    on: &B,
    a: StoredMatrix<'_, T, B>,
    remap: Remap<B>,
) -> Result<Untyped<T, B>> {
    let shape = (remap.pattern.view().rows, remap.pattern.view().cols);
    rearranged(on, a.values, remap, Geometry::scalar(shape))
}

/// Takes columns as the rows of the transpose, which leaves nothing to sort.
pub(super) fn by_transposing<T: Scalar, B: RearrangeBackend>(
    on: &B,
    a: StoredMatrix<'_, T, B>,
    [rows, columns]: [&Lines<'_>; 2],
) -> Result<PatternAndValues<T, B>> {
    let transpose = |a: Untyped<T, B>, keep| {
        remapped(on, a.stored(), on.transpose_pattern(a.pattern.view(), keep)?)
    };
    let mut picked = take_rows(on, a, rows)?;
    if !columns.is_all_of(a.pattern.cols) {
        picked = take_rows(on, transpose(picked, Keep::ForOneCall)?.stored(), columns)?;
        picked = transpose(picked, Keep::ForLater)?;
    }
    Ok((picked.pattern, picked.values))
}

fn take_rows<T: Scalar, B: RearrangeBackend>(
    on: &B,
    a: StoredMatrix<'_, T, B>,
    rows: &Lines<'_>,
) -> Result<Untyped<T, B>> {
    let (first, list) = match rows {
        Lines::Range(range) => (range.start, None),
        Lines::List(list) => (0, Some(on.upload(list)?)),
    };
    let order = list.as_ref().map(|list| Indices::new(list.span(), 0));
    remapped(on, a, on.take_rows(a.pattern, RowList { first, len: rows.len(), order })?)
}
