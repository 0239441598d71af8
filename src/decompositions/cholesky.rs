//! `A = L·Lᴴ`.

use super::steps::working_copy;
use crate::api::{Backend, Blas};
use crate::base::{
    Diagonal, Division, Pivot, PivotKind, Result, Scalar, Side, Triangle, check_shape, check_square,
};
use crate::device::Cpu;
use crate::matrix::{Dense, DenseMut, DenseRef, Layout, StructuredRef};

/// `A = L·Lᴴ`, for a Hermitian positive definite A.
///
/// ```
/// # use sparlin::*;
/// # let cpu = Cpu::new();
/// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![4.0, 2.0, 2.0, 10.0])?;
/// let factor = decompositions::Cholesky::new(&cpu, &a)?;
/// assert_eq!(factor.l().as_slice(), [2.0, 0.0, 1.0, 3.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[doc(alias("potrf", "chol", "cho_factor"))]
pub struct Cholesky<T: Scalar, B: Backend = Cpu> {
    l: Dense<T, B>,
}

impl<T: Scalar, B: Backend> Cholesky<T, B> {
    /// Reads only the lower triangle of op(A).
    ///
    /// # Errors
    /// If A is not square, finite and positive definite. The last is a zero pivot, with its row.
    pub fn new<'a>(on: &B, a: impl Into<DenseRef<'a, T, B>>) -> Result<Self> {
        let a = StructuredRef::from(a.into());
        check_square("a Cholesky factorisation", a.shape())?;
        let mut l = working_copy(on, a.lower(), Layout::RowMajor)?;
        factor(on, l.view_mut(), 0).map(|()| Self { l })
    }

    /// L, with zeros above its diagonal.
    pub fn l(&self) -> &Dense<T, B> {
        &self.l
    }

    /// `X ← A⁻¹·X`.
    ///
    /// # Errors
    /// If X has another number of rows.
    #[doc(alias("potrs", "cho_solve"))]
    pub fn solve<'a>(&self, on: &B, x: impl Into<DenseMut<'a, T, B>>) -> Result<()> {
        let mut x = x.into();
        check_shape("X", x.shape(), (self.l.shape().0, x.shape().1))?;
        on.trsm(Side::Left, Triangle::Lower, Diagonal::Stored, T::one(), &self.l, &mut x)?;
        on.trsm(Side::Left, Triangle::Upper, Diagonal::Stored, T::one(), self.l.adjoint(), x)
    }
}

/// `first` is the number of the part's first row.
fn factor<T: Scalar, B: Backend>(on: &B, a: DenseMut<'_, T, B>, first: usize) -> Result<()> {
    let half = match a.shape().0 {
        0 => return Ok(()),
        1 => {
            return match a.view().fetch(on, 0, 0)?.re {
                pivot if pivot > 0.0 => a.put(on, (0, 0), pivot.sqrt().into()),
                _ => Err(Pivot::new(first, PivotKind::Numerical).met_in(Division::WholeCholesky)),
            };
        }
        n => n / 2,
    };
    let [[mut top, _], [mut below, mut rest]] = a.quarters(half)?;
    factor(on, top.view_mut(), first)?;
    on.trsm(
        Side::Right,
        Triangle::Upper,
        Diagonal::Stored,
        T::one(),
        top.view().adjoint(),
        &mut below,
    )?;
    on.herk(Triangle::Lower, -1.0, below.view(), 1.0, &mut rest)?;
    factor(on, rest, first + half)
}
