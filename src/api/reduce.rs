//! Summaries of a matrix, and products over other semirings.

use super::Backend;
use crate::base::{Index, Result, Scalar};
use crate::matrix::{CsrRef, Dense, DenseMut, DenseRef};
use crate::ops::reduce::semiring::{self, Semiring, Winners};
use crate::ops::reduce::{self, Norm, Reduction};

/// Summaries of a matrix, and products over other semirings. Every [`Backend`] has these calls.
///
/// A call waits for the device if it returns a number or a truth value, reduces columns, or is given
/// a view with a transposition or a descriptor.
///
/// # Errors
/// Every call fails if the descriptor does not suit A, complex values would have to be compared, or
/// memory runs out.
pub trait Reduce: Backend {
    /// A column with the sum, count, maximum or norm of each row of op(A).
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.reduce_rows(Reduction::Sum, &a)?.as_slice(), [2.0, 3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("sum", "max", "min", "vecnorm"))]
    fn reduce_rows<'a, T: Scalar, I: Index>(
        &self,
        how: Reduction,
        a: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<Dense<T, Self>> {
        reduce::rows(self, how, a.into().operand)
    }

    /// A column with the sum, count, maximum or norm of each column of op(A).
    fn reduce_columns<'a, T: Scalar, I: Index>(
        &self,
        how: Reduction,
        a: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<Dense<T, Self>> {
        reduce::rows(self, how, a.into().transpose().operand)
    }

    /// The sum of all elements of op(A).
    fn sum<'a, T: Scalar, I: Index>(&self, a: impl Into<CsrRef<'a, T, I, Self>>) -> Result<T> {
        reduce::sum(self, a.into().operand)
    }

    /// The sum of the diagonal of op(A).
    fn trace<'a, T: Scalar, I: Index>(&self, a: impl Into<CsrRef<'a, T, I, Self>>) -> Result<T> {
        reduce::trace(self, a.into().operand)
    }

    /// A norm of op(A).
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert_eq!((cpu.norm(Norm::One, &a)?, cpu.norm(Norm::Infinity, &a)?), (4.0, 5.0));
    /// # Ok::<(), Error>(())
    /// ```
    fn norm<'a, T: Scalar, I: Index>(
        &self,
        norm: Norm,
        a: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<f64> {
        reduce::norm(self, norm, a.into().operand)
    }

    /// Whether op(A) is square, and no element is further than `tolerance` from the one across the
    /// diagonal. An element that is not stored is zero, and a NaN is far from everything.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert!(!cpu.is_symmetric(&a, 0.0)? && cpu.is_symmetric(&a, 1.0)?);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If `tolerance` is negative or NaN.
    #[doc(alias("issymmetric"))]
    fn is_symmetric<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        tolerance: f64,
    ) -> Result<bool> {
        reduce::is_mirrored(self, a.into().operand, false, tolerance)
    }

    /// As [`is_symmetric`](Self::is_symmetric), but against the conjugate of the element across the
    /// diagonal.
    #[doc(alias("ishermitian"))]
    fn is_hermitian<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        tolerance: f64,
    ) -> Result<bool> {
        reduce::is_mirrored(self, a.into().operand, true, tolerance)
    }

    /// How far the stored entries of op(A) reach below the diagonal, and above it.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.bandwidth(&a)?, (1, 0));
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("spbandwidth"))]
    fn bandwidth<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<(usize, usize)> {
        reduce::bandwidth(self, a.into().operand)
    }

    /// `C ← op(A)·op(B)` over a [`Semiring`]. C is not read.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let roads = Csr::<f64>::from_triplets((3, 3), [(0, 1, 1.0), (0, 2, 5.0), (1, 2, 1.0)])?;
    /// let (to_the_last, mut further) = ([f64::INFINITY, 1.0, 0.0], [0.0; 3]);
    /// cpu.spmm_over(Semiring::MinPlus, &roads, &to_the_last, &mut further)?;
    /// assert_eq!(further, [2.0, 1.0, f64::INFINITY]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit.
    #[doc(alias("aggregate", "mxm", "mxv"))]
    fn spmm_over<'a, T: Scalar, I: Index>(
        &self,
        semiring: Semiring,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        semiring::multiply(self, semiring, (a.into().operand, b.into()), c.into(), None)
    }

    /// As [`spmm_over`](Self::spmm_over), and tells which term won each element. A graph network
    /// needs that for its gradient, and a search for its paths.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// let mut c = [0.0; 2];
    /// let winners = cpu.spmm_winners(Semiring::Max, &a, &[-8.0, 1.0], &mut c)?;
    /// assert_eq!((c, winners.get(1, 0)), ([-16.0, 8.0], Some(0)));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or the semiring is the mean.
    #[doc(alias("argmax", "argmin"))]
    fn spmm_winners<'a, T: Scalar, I: Index>(
        &self,
        semiring: Semiring,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<Winners<Self>> {
        semiring::with_winners(self, semiring, (a.into().operand, b.into()), c.into())
    }
}

impl<B: Backend> Reduce for B {}
