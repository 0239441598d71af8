//! ILU(0) and IC(0) as preconditioners.

use std::fmt;

use super::Preconditioner;
use super::system::System;
use crate::base::{Error, Index, PivotKind, Result, Scalar, magnitude, real};
use crate::format::{Format, Rows};
use crate::{
    Backend, Build, Cpu, Csr, CsrRef, Dense, FactorInfo, Factorize, Layout, PreparedTriangular,
    Sparse, SparseRef, Structure,
};

/// IC(0) tries raising the diagonal by this share of itself, and then by four times as much each time,
/// after Manteuffel (1980). The last share makes any definite matrix dominant, unless a row has millions of entries.
const FIRST_BOOST: f64 = 0.001;
const BOOSTS: i32 = 17;

/// The factors of a matrix with a raised diagonal, and the share by which it is raised.
type Raised<T, I, B, F> = Option<(Sparse<T, I, B, F>, f64)>;

/// What is tried after a pivot that is not positive.
type Rescue<T, I, B, F> = fn(&B, T, SparseRef<'_, T, I, B, F>) -> Result<Raised<T, I, B, F>>;

/// An [incomplete factorisation](Factorize), with both triangles prepared for solving.
pub struct Incomplete<T: Scalar, I = i32, B: Backend = Cpu, F = Rows> {
    info: FactorInfo<I, B, F>,
    factors: Sparse<T, I, B, F>,
    triangles: [PreparedTriangular<T, B>; 2],
    levels: usize,
    rescue: Rescue<T, I, B, F>,
    boost: f64,
}

impl<T: Scalar, I: Index, B: Backend> Incomplete<T, I, B> {
    /// IC(0) of `op(A) + shift·I`. If that meets a pivot that is not positive, A's diagonal is
    /// [raised](Self::boost) until none is left. Waits for the device.
    ///
    /// # Errors
    /// As for [`Factorize::analyze_ic0`], and for [`Factorize::factorize_into`] if some one or two
    /// rows show that A is not definite.
    pub fn ic0<'a>(on: &B, shift: T, a: impl Into<CsrRef<'a, T, I, B>>) -> Result<Self> {
        let a = a.into();
        Self::new(on, on.analyze_ic0(a)?, raise_diagonal, shift, a)
    }
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Incomplete<T, I, B, F> {
    /// ILU(0) of `op(A) + shift·I`. Waits for the device.
    ///
    /// # Errors
    /// As for [`Factorize::analyze_ilu0`] and [`Factorize::factorize_into`].
    pub fn ilu0<'a>(on: &B, shift: T, a: impl Into<SparseRef<'a, T, I, B, F>>) -> Result<Self> {
        let a = a.into();
        Self::new(on, on.analyze_ilu0(a)?, |_, _, _| Ok(None), shift, a)
    }

    fn new(
        on: &B,
        info: FactorInfo<I, B, F>,
        rescue: Rescue<T, I, B, F>,
        shift: T,
        a: SparseRef<'_, T, I, B, F>,
    ) -> Result<Self> {
        let mut factors = info.zeros(on)?;
        let boost = factorize(on, &info, rescue, shift, a, &mut factors)?;
        let mut levels = 0;
        let [lower, upper] = info.triangles(&factors).map(|triangle| {
            let analysis = on.analyze_triangular(triangle)?;
            levels += analysis.levels();
            on.prepare_triangular(&analysis, triangle)
        });
        Ok(Self { info, factors, triangles: [lower?, upper?], levels, rescue, boost })
    }

    /// The share of itself by which IC(0) had to raise the diagonal. It is usually zero.
    #[doc(alias("diagcomp"))]
    pub fn boost(&self) -> f64 {
        self.boost
    }

    pub(super) fn triangles(&self) -> [SparseRef<'_, T, I, B, F>; 2] {
        self.info.triangles(&self.factors)
    }

    /// Of both triangles together.
    pub(super) fn levels(&self) -> usize {
        self.levels
    }

    /// Factorises new values on the same pattern. Once warm, it allocates nothing, unless it must raise
    /// the diagonal. Waits for the device.
    ///
    /// # Errors
    /// If `a` has a zero pivot, or differs from the first matrix in more than its values. The old
    /// factors then stay.
    pub fn update<'a>(
        &mut self,
        on: &B,
        shift: T,
        a: impl Into<SparseRef<'a, T, I, B, F>>,
    ) -> Result<()> {
        self.boost = factorize(on, &self.info, self.rescue, shift, a.into(), &mut self.factors)?;
        let mut pairs = self.triangles.iter_mut().zip(self.info.triangles(&self.factors));
        pairs.try_for_each(|(prepared, triangle)| prepared.update(on, triangle))
    }
}

/// Returns the boost. It names the asymmetry where that is why IC(0) fails, since no shift would then help.
fn factorize<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    info: &FactorInfo<I, B, F>,
    rescue: Rescue<T, I, B, F>,
    shift: T,
    a: SparseRef<'_, T, I, B, F>,
    factors: &mut Sparse<T, I, B, F>,
) -> Result<f64> {
    let mut pivot = match on.factorize_into(info, shift, a, factors) {
        Err(Error::ZeroPivot(pivot)) => pivot,
        outcome => return outcome.map(|()| 0.0),
    };
    let column = Dense::zeros(on, (a.shape().0, 1), Layout::RowMajor)?;
    if info.assumes_symmetry() && !System::new(on, &a, &column)?.is_hermitian(&column)? {
        pivot.kind = PivotKind::NotHermitian;
    } else if let Some((raised, boost)) = rescue(on, shift, a)? {
        *factors = raised;
        return Ok(boost);
    }
    Err(Error::ZeroPivot(pivot))
}

fn raise_diagonal<T: Scalar, I: Index, B: Backend>(
    on: &B,
    shift: T,
    a: CsrRef<'_, T, I, B>,
) -> Result<Raised<T, I, B, Rows>> {
    let (pivots, host) = (on.diagonal(a)?, on.materialize(a)?.into_host(on)?);
    let on_host = pivots.download(on)?.into_vec();
    let root = |row: usize| on_host[row].to_complex64().re.sqrt();
    let is_small =
        |(row, column, value)| row == column || magnitude(value) < root(row) * root(column);
    if !((0..on_host.len()).all(|row| root(row) > 0.0) && host.triplets().all(is_small)) {
        return Ok(None);
    }
    let diagonal: Csr<T, I, B> = on.diags(a.shape(), [(0, &pivots)])?;
    let info = on.analyze_ic0(&on.add(T::one(), a, T::one(), &diagonal)?)?;
    let mut factors = info.zeros(on)?;
    for boost in (0..BOOSTS).map(|step| FIRST_BOOST * 4f64.powi(step)) {
        match on.factorize_into(
            &info,
            shift,
            &on.add(T::one(), a, real(boost), &diagonal)?,
            &mut factors,
        ) {
            Err(Error::ZeroPivot(_)) => {}
            outcome => return outcome.map(|()| Some((factors, boost))),
        }
    }
    Ok(None)
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Preconditioner<B, Dense<T, B>>
    for Incomplete<T, I, B, F>
{
    fn apply(&self, on: &B, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
        on.solve_prepared(T::one(), &self.triangles[0], r, &mut *z)?;
        on.solve_prepared_in_place(T::one(), &self.triangles[1], z)
    }

    fn is_replayable(&self) -> bool {
        true
    }
}

impl<T: Scalar, I: Index, B: Backend, F: Format> fmt::Debug for Incomplete<T, I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Incomplete").field(&self.info).finish()
    }
}
