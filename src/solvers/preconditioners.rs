//! Approximate inverses.

use std::fmt;

use super::Space;
use super::system::System;
use crate::base::{Division, Error, Index, Pivot, PivotKind, Result, Scalar, Side, check_shape};
use crate::direct::Factorization;
use crate::format::{Format, Rows};
use crate::{
    Backend, Blas, Cpu, CsrRef, Dense, FactorInfo, Factorize, Layout, PreparedTriangular, Sparse,
    SparseRef, Structure,
};

/// An approximation M of a matrix that is cheap to solve with, or a closure `|r: &V, z: &mut V|`.
pub trait Preconditioner<S, V> {
    /// `z ← M⁻¹·r` in each column, whatever `z` held.
    fn apply(&self, space: &S, r: &V, z: &mut V) -> Result<()>;

    /// Whether M is the identity. It then stays the identity when a solver scales the equations,
    /// where any other M is scaled with them.
    fn is_identity(&self) -> bool {
        false
    }

    /// As for [`Operator::is_replayable`](super::Operator::is_replayable).
    fn is_replayable(&self) -> bool {
        self.is_identity()
    }

    /// M⁻¹ as one column, if it is diagonal. Only a backend's space can weigh by that.
    #[doc(hidden)]
    fn diagonal(&self) -> Option<&V> {
        None
    }
}

impl<S, V, Map: Fn(&V, &mut V) -> Result<()>> Preconditioner<S, V> for Map {
    fn apply(&self, _: &S, r: &V, z: &mut V) -> Result<()> {
        self(r, z)
    }
}

/// The vectors may have another precision than the factors.
impl<T: Scalar, U: Scalar> Preconditioner<Cpu, Dense<U>> for Factorization<T> {
    fn apply(&self, cpu: &Cpu, r: &Dense<U>, z: &mut Dense<U>) -> Result<()> {
        self.substitute(cpu, r, z)
    }
}

/// For one that is chosen at run time.
impl<S, V> Preconditioner<S, V> for Box<dyn Preconditioner<S, V> + '_> {
    fn apply(&self, space: &S, r: &V, z: &mut V) -> Result<()> {
        (**self).apply(space, r, z)
    }

    fn is_identity(&self) -> bool {
        (**self).is_identity()
    }

    fn is_replayable(&self) -> bool {
        (**self).is_replayable()
    }

    fn diagonal(&self) -> Option<&V> {
        (**self).diagonal()
    }
}

/// No preconditioning.
#[derive(Debug, Clone, Copy, Default)]
pub struct Identity;

impl<S: Space<V>, V> Preconditioner<S, V> for Identity {
    fn apply(&self, space: &S, r: &V, z: &mut V) -> Result<()> {
        let [ones, zeros] =
            [1.0, 0.0].map(|it| vec![S::Scalar::from_complex64(it.into()); space.column_count(r)]);
        space.combine(&ones, r, &zeros, z)
    }

    fn is_identity(&self) -> bool {
        true
    }
}

/// The diagonal of a matrix.
#[derive(Debug)]
pub struct Jacobi<T: Scalar, B: Backend = Cpu> {
    reciprocals: Dense<T, B>,
}

impl<T: Scalar, B: Backend> Jacobi<T, B> {
    /// Waits for the device.
    ///
    /// # Errors
    /// If op(A) is not square or has a zero pivot, or memory runs out.
    pub fn new<'a, I: Index>(on: &B, a: impl Into<CsrRef<'a, T, I, B>>) -> Result<Self> {
        let diagonal = on.band(a, 0..=0)?.into_host(on)?;
        let n = diagonal.shape().0;
        check_shape("op(A)", diagonal.shape(), (n, n))?;
        let mut reciprocals = Dense::zeros(&Cpu::new(), (n, 1), Layout::RowMajor)?;
        for (row, reciprocal) in reciprocals.as_mut_slice().iter_mut().enumerate() {
            let zero = |kind| Err(Pivot::new(row, kind).met_in(Division::Jacobi));
            *reciprocal = match diagonal.get(row, row) {
                None => return zero(PivotKind::Structural),
                Some(pivot) if pivot.is_zero() => return zero(PivotKind::Numerical),
                Some(pivot) => T::one().over(pivot),
            };
        }
        Ok(Self { reciprocals: reciprocals.upload(on)? })
    }
}

impl<T: Scalar, B: Backend> Preconditioner<B, Dense<T, B>> for Jacobi<T, B> {
    fn apply(&self, on: &B, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
        on.dgmm(Side::Left, &self.reciprocals, r, z)
    }

    fn is_replayable(&self) -> bool {
        true
    }

    fn diagonal(&self) -> Option<&Dense<T, B>> {
        Some(&self.reciprocals)
    }
}

/// An [incomplete factorisation](Factorize), with both triangles prepared for solving.
pub struct Incomplete<T: Scalar, I = i32, B: Backend = Cpu, F = Rows> {
    info: FactorInfo<I, B, F>,
    factors: Sparse<T, I, B, F>,
    triangles: [PreparedTriangular<T, B>; 2],
    levels: usize,
}

impl<T: Scalar, I: Index, B: Backend> Incomplete<T, I, B> {
    /// IC(0) of `op(A) + shift·I`. Waits for the device.
    ///
    /// # Errors
    /// As for [`Factorize::analyze_ic0`] and [`Factorize::factorize_into`].
    pub fn ic0<'a>(on: &B, shift: T, a: impl Into<CsrRef<'a, T, I, B>>) -> Result<Self> {
        let a = a.into();
        Self::new(on, on.analyze_ic0(a)?, shift, a)
    }
}

impl<T: Scalar, I: Index, B: Backend, F: Format> Incomplete<T, I, B, F> {
    /// ILU(0) of `op(A) + shift·I`. Waits for the device.
    ///
    /// # Errors
    /// As for [`Factorize::analyze_ilu0`] and [`Factorize::factorize_into`].
    pub fn ilu0<'a>(on: &B, shift: T, a: impl Into<SparseRef<'a, T, I, B, F>>) -> Result<Self> {
        let a = a.into();
        Self::new(on, on.analyze_ilu0(a)?, shift, a)
    }

    fn new(
        on: &B,
        info: FactorInfo<I, B, F>,
        shift: T,
        a: SparseRef<'_, T, I, B, F>,
    ) -> Result<Self> {
        let mut factors = info.zeros(on)?;
        factorize(on, &info, shift, a, &mut factors)?;
        let mut levels = 0;
        let [lower, upper] = info.triangles(&factors).map(|triangle| {
            let analysis = on.analyze_triangular(triangle)?;
            levels += analysis.levels();
            on.prepare_triangular(&analysis, triangle)
        });
        Ok(Self { info, factors, triangles: [lower?, upper?], levels })
    }

    pub(super) fn triangles(&self) -> [SparseRef<'_, T, I, B, F>; 2] {
        self.info.triangles(&self.factors)
    }

    /// Of both triangles together.
    pub(super) fn levels(&self) -> usize {
        self.levels
    }

    /// Factorises new values on the same pattern. Once warm, it allocates nothing. Waits for the device.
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
        factorize(on, &self.info, shift, a.into(), &mut self.factors)?;
        let mut pairs = self.triangles.iter_mut().zip(self.info.triangles(&self.factors));
        pairs.try_for_each(|(prepared, triangle)| prepared.update(on, triangle))
    }
}

/// Names the asymmetry where that is why IC(0) fails, since no shift would then help.
fn factorize<T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    info: &FactorInfo<I, B, F>,
    shift: T,
    a: SparseRef<'_, T, I, B, F>,
    factors: &mut Sparse<T, I, B, F>,
) -> Result<()> {
    let mut outcome = on.factorize_into(info, shift, a, factors);
    if let (Err(Error::ZeroPivot(pivot)), true) = (&mut outcome, info.assumes_symmetry()) {
        let column = Dense::zeros(on, (a.shape().0, 1), Layout::RowMajor)?;
        if !System::new(on, &a, &column)?.is_hermitian(&column)? {
            pivot.kind = PivotKind::NotHermitian;
        }
    }
    outcome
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
