//! Transposing a matrix, applying its descriptor, and picking its rows and entries.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
pub(crate) mod cuda;
pub(crate) mod pick;
pub(crate) mod resolve;

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use crate::base::{Error, Index, Result, Scalar, Width};
use crate::device::{Array, Cpu};
use crate::matrix::format::{Format, Rows};
use crate::matrix::{Csr, CsrRef, Dense, Layout, Operand, Sparse, StoredMatrix, Untyped, validate};
use contract::{RearrangeBackend, Remap, Stripe};
use resolve::{Analysed, Outcome, Resolver};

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

/// Lets `work` read op(A) as a general matrix.
pub(crate) fn with_resolved<T: Scalar, B: RearrangeBackend, R>(
    on: &B,
    a: Operand<'_, T, B>,
    work: impl FnOnce(StoredMatrix<'_, T, B>) -> Result<R>,
) -> Result<R> {
    work(Resolver::new(on, &a)?.resolve(on, &a)?.stored())
}

/// The entries of op(A) that `pick` chooses.
pub(crate) fn part<T: Scalar, I: Index, B: RearrangeBackend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    pick: impl FnOnce(StoredMatrix<'_, T, B>) -> Result<Remap<B>>,
) -> Result<Csr<T, I, B>> {
    with_resolved(on, a.operand, |a| pick::remapped(on, a, pick(a)?)).map(Untyped::typed)
}

pub(crate) fn diagonal<T: Scalar, B: RearrangeBackend>(
    on: &B,
    mut a: Operand<'_, T, B>,
    mut offset: i64,
) -> Result<Dense<T, B>> {
    if a.drop_transposition() {
        offset = offset.saturating_neg();
    }
    let resolver = Resolver::new(on, &a)?;
    let sources = on.find_diagonal(resolver.pattern(&a), Stripe::new(a.shape(), offset))?;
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

/// op(A) with other types of values and of indices.
pub(crate) fn cast<T: Scalar, U: Scalar, J: Index, B: RearrangeBackend, F: Format>(
    on: &B,
    a: Operand<'_, T, B>,
) -> Result<Sparse<U, J, B, F>> {
    if T::IS_COMPLEX && !U::IS_COMPLEX {
        return Err(Error::invalid(
            "a real type would lose the imaginary parts; `map` the values to the part that you want",
        ));
    }
    validate::dimensions::<J>(a.shape())?;
    with_resolved(on, a, |StoredMatrix { pattern, geometry, values }| {
        let mut c = Untyped::<U, B>::zeros_on(on, pattern.to_width(on, J::Width::WIDE)?, geometry)?;
        on.cast_values(values, c.values.span_mut()).map(|()| c.typed())
    })
}
