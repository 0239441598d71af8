//! Approximate inverses.

use super::{BlockJacobi, Chebyshev, Ilut, Multigrid, Space};
use crate::base::{Division, Index, Pivot, PivotKind, Result, Scalar, Side, check_shape};
use crate::direct::Factorization;
use crate::{Backend, Blas, Cpu, CsrRef, Dense, Layout, Structure};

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

    /// M⁻¹ as one column, if it is diagonal. A solver on a backend then applies it along with its other steps.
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
impl<T: Scalar, U: Scalar, B: Backend> Preconditioner<B, Dense<U, B>> for Factorization<T, B> {
    fn apply(&self, on: &B, r: &Dense<U, B>, z: &mut Dense<U, B>) -> Result<()> {
        self.substitute(on, r, z)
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

macro_rules! made_on_the_host {
    ($($kind:ident),*) => {$(
        impl<T: Scalar, B: Backend> Preconditioner<B, Dense<T, B>> for $kind<T, B> {
            fn apply(&self, on: &B, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
                self.precondition(on, r, z)
            }

            fn is_replayable(&self) -> bool {
                true
            }
        }
    )*};
}

made_on_the_host!(BlockJacobi, Chebyshev, Ilut, Multigrid);
