//! Transposing a matrix, applying its descriptor, and picking its rows and entries.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
pub(crate) mod cuda;
pub(crate) mod resolve;

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use crate::base::{Error, Index, Result, Scalar};
use crate::device::{Array, Cpu, Indices};
use crate::matrix::format::{Format, Rows};
use crate::matrix::{
    Csr, CsrRef, Dense, Geometry, Layout, Operand, Sparse, StoredMatrix, check_permutation,
};
use contract::{RearrangeBackend, Remap, RowList};
use resolve::{Analysed, Outcome, Resolver, rearranged};

/// The analysis of a view, from
/// [`Structure::analyze_materialize`](crate::Structure::analyze_materialize). It serves any scalar
/// type.
pub struct MaterializeInfo<I = i32, B: RearrangeBackend = Cpu, F = Rows> {
    a: Analysed<B>,
    result: Outcome<B>,
    types: PhantomData<fn() -> (I, F)>,
}

impl<I: Index, B: RearrangeBackend, F: Format> MaterializeInfo<I, B, F> {
    pub(crate) fn new<T>(on: &B, operand: Operand<'_, T, B>) -> Result<Self> {
        let a = Analysed::new(on, &operand)?;
        let result =
            Outcome { pattern: a.pattern().to_owned(on)?, geometry: a.resolver.geometry(&operand) };
        Ok(Self { a, result, types: PhantomData })
    }

    pub(crate) fn fill<T: Scalar>(
        &self,
        on: &B,
        a: Operand<'_, T, B>,
        c: &mut Sparse<T, I, B, F>,
    ) -> Result<()> {
        self.a.check(on, "A", &a)?;
        self.a.resolver.gather(on, &a, self.result.exact_target(on, c)?.values)
    }

    /// A matrix with the result's pattern, for
    /// [`Structure::materialize_into`](crate::Structure::materialize_into) to fill.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros<T: Scalar>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        self.result.zeros(on)
    }
}

impl<I: Index, B: RearrangeBackend, F: Format> fmt::Debug for MaterializeInfo<I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MaterializeInfo")
            .field("shape", &self.result.geometry.shape)
            .finish_non_exhaustive()
    }
}

/// The entries of op(A) that `pick` chooses.
pub(crate) fn part<T: Scalar, I: Index, B: RearrangeBackend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    pick: impl FnOnce(StoredMatrix<'_, T, B>) -> Result<Remap<B>>,
) -> Result<Csr<T, I, B>> {
    let resolver = Resolver::new(on, &a.operand)?;
    let resolved = resolver.resolve(on, &a.operand)?;
    let remap = pick(resolved.stored())?;
    let geometry = Geometry::scalar((remap.pattern.view().rows, a.shape().1));
    Ok(rearranged(on, resolved.stored().values, remap, geometry)?.typed())
}

pub(crate) fn diagonal<T: Scalar, B: RearrangeBackend>(
    on: &B,
    a: Operand<'_, T, B>,
) -> Result<Dense<T, B>> {
    let resolver = Resolver::new(on, &a)?;
    let sources = on.find_diagonal(resolver.pattern(&a))?;
    let (a, len) = (resolver.resolve(on, &a)?, sources.view().len());
    let mut diagonal = Dense::zeros(on, (len, 1), Layout::RowMajor)?;
    let to = diagonal.view_mut().span.take(len);
    on.gather_kernel().gather(a.stored().values, 1, Some(sources.view()), false, to)?;
    Ok(diagonal)
}

pub(crate) fn band<T: Scalar, I: Index, B: RearrangeBackend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    diagonals: impl RangeBounds<i64>,
) -> Result<Csr<T, I, B>> {
    let end = |bound: Bound<&i64>, inwards: i64, farthest| match bound {
        Bound::Included(&end) => end,
        Bound::Excluded(&end) => end.saturating_add(inwards),
        Bound::Unbounded => farthest,
    };
    let band =
        [end(diagonals.start_bound(), 1, i64::MIN), end(diagonals.end_bound(), -1, i64::MAX)];
    part(on, a, |a| on.keep_marked(a.pattern, &on.mark_band(a.pattern, band)?))
}

pub(crate) fn row_range<T: Scalar, I: Index, B: RearrangeBackend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    rows: Range<usize>,
) -> Result<Csr<T, I, B>> {
    if rows.start > rows.end || rows.end > a.shape().0 {
        return Err(Error::invalid(format!(
            "{rows:?} is no range of the matrix's {} rows",
            a.shape().0
        )));
    }
    let rows = RowList { first: rows.start, len: rows.len(), order: None };
    part(on, a, |a| on.take_rows(a.pattern, rows))
}

pub(crate) fn permute<T: Scalar, I: Index, B: RearrangeBackend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    rows: Option<&[usize]>,
    columns: Option<&[usize]>,
) -> Result<Csr<T, I, B>> {
    rows.map(|order| check_permutation("row", order, a.shape().0)).transpose()?;
    columns.map(|order| check_permutation("column", order, a.shape().1)).transpose()?;
    let reorder = |a: CsrRef<'_, T, I, B>, order: Option<&[usize]>| {
        let Some(order) = order else {
            return Resolver::new(on, &a.operand)?.materialize(on, &a.operand);
        };
        let there = on.upload(order)?;
        let rows =
            RowList { first: 0, len: order.len(), order: Some(Indices::new(there.span(), 0)) };
        part(on, a, |a| on.take_rows(a.pattern, rows))
    };
    // Moving the rows of the transpose leaves nothing to sort.
    match columns {
        Some(_) => reorder(reorder(a.transpose(), columns)?.transpose(), rows),
        None => reorder(a, rows),
    }
}
