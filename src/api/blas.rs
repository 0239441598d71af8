//! Dense BLAS, for the operands of sparse work.

use super::Backend;
use crate::base::{Diagonal, Result, RowScaling, Scalar, Side, Triangle};
use crate::matrix::{DenseMut, DenseRef};
use crate::ops::dense::contract::Reduction;
use crate::ops::dense::{self, products, reductions};

/// Dense BLAS. Every [`Backend`] has it.
///
/// A vector is a matrix of one column, and the vector routines take matrices too, as the list of
/// their elements. op(A) is what a view such as `a.adjoint()` means. A zero coefficient leaves its
/// term unread. Calls that return a number wait for the device, and so does [`trsm`](Self::trsm).
///
/// Sums of products, squares and magnitudes over a vector are formed in double precision.
///
/// # Errors
/// Every call fails if the shapes do not fit, or memory runs out.
pub trait Blas: Backend {
    /// Lends `work` a row-major matrix of arbitrary numbers from the handle's work space, so that
    /// a repeated call allocates nothing.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let norm = cpu.with_scratch((2, 1), |mut copy| {
    ///     cpu.copy(&[3.0, 4.0], copy.view_mut())?;
    ///     cpu.nrm2(copy.view())
    /// })?;
    /// assert_eq!(norm, 5.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn with_scratch<T: Scalar, R>(
        &self,
        shape: (usize, usize),
        work: impl FnOnce(DenseMut<'_, T, Self>) -> Result<R>,
    ) -> Result<R> {
        dense::with_scratch(self, shape, work)
    }

    /// `Y ← α·X + Y`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (x, mut y) = (vec![1.0, 2.0], vec![10.0, 20.0]);
    /// cpu.axpy(2.0, &x, &mut y)?;
    /// assert_eq!(y, [12.0, 24.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn axpy<'a, T: Scalar>(
        &self,
        alpha: T,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        self.axpby(alpha, x, T::one(), y)
    }

    /// `Y ← α·X + β·Y`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (x, mut y) = (vec![1.0, 2.0], vec![10.0, 20.0]);
    /// cpu.axpby(2.0, &x, -1.0, &mut y)?;
    /// assert_eq!(y, [-8.0, -16.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn axpby<'a, T: Scalar>(
        &self,
        alpha: T,
        x: impl Into<DenseRef<'a, T, Self>>,
        beta: T,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        dense::add(self, (alpha, Some(x.into())), (beta, None), y.into())
    }

    /// [`axpby`](Self::axpby) with an α and a β for each column.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let x = Dense::from_vec((1, 2), Layout::RowMajor, vec![1.0, 2.0])?;
    /// let mut y = x.clone();
    /// cpu.axpby_columns(&[1.0, 10.0], &x, &[0.0, 1.0], &mut y)?;
    /// assert_eq!(y.as_slice(), [1.0, 22.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn axpby_columns<'a, T: Scalar>(
        &self,
        alpha: &[T],
        x: impl Into<DenseRef<'a, T, Self>>,
        beta: &[T],
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        dense::axpby_columns(self, (alpha, x.into()), (beta, y.into()))
    }

    /// Divides or multiplies each row of Y by the real part of its element in the column `scales`,
    /// unless that is zero. [`row_scales`](crate::Structure::row_scales) gives such a column.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut y = vec![6.0, 5.0];
    /// cpu.apply_row_scales(RowScaling::Divide, &[2.0, 0.0], &mut y)?;
    /// assert_eq!(y, [3.0, 5.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn apply_row_scales<'a, T: Scalar>(
        &self,
        scaling: RowScaling,
        scales: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        dense::scale_rows(self, scales.into(), scaling == RowScaling::Divide, y.into())
    }

    /// Fills each row of X with a hash of its number, counted from `first`, whose parts lie between −1
    /// and 1. It is a vector in no special direction, and the same on every backend.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (mut whole, mut end) = (vec![0.0; 5], vec![0.0; 2]);
    /// cpu.fill_hashed(0, &mut whole)?;
    /// cpu.fill_hashed(3, &mut end)?;
    /// assert!(end == whole[3..] && end[0] != end[1]);
    /// # Ok::<(), Error>(())
    /// ```
    fn fill_hashed<'a, T: Scalar>(
        &self,
        first: usize,
        x: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        dense::fill_hashed(self, first, x.into())
    }

    /// `X ← α·X`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut x = vec![1.0, 2.0];
    /// cpu.scal(3.0, &mut x)?;
    /// assert_eq!(x, [3.0, 6.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn scal<'a, T: Scalar>(&self, alpha: T, x: impl Into<DenseMut<'a, T, Self>>) -> Result<()> {
        dense::scale(self, alpha, x.into())
    }

    /// `Y ← X`, whatever their layouts.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (x, mut y) = (vec![1.0, 2.0], vec![10.0, 20.0]);
    /// cpu.copy(&x, &mut y)?;
    /// assert_eq!(y, x);
    /// # Ok::<(), Error>(())
    /// ```
    fn copy<'a, T: Scalar>(
        &self,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        self.omatcopy(T::one(), x, y)
    }

    /// Exchanges the elements of X and Y.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (mut x, mut y) = (vec![1.0], vec![2.0]);
    /// cpu.swap(&mut x, &mut y)?;
    /// assert_eq!((x[0], y[0]), (2.0, 1.0));
    /// # Ok::<(), Error>(())
    /// ```
    fn swap<'a, T: Scalar>(
        &self,
        x: impl Into<DenseMut<'a, T, Self>>,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        dense::swap(self, x.into(), y.into())
    }

    /// `C ← α·op(A)`: a scaled copy or transpose.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut c = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.omatcopy(2.0, a.transpose(), &mut c)?;
    /// assert_eq!(c.as_slice(), [2.0, 6.0, 4.0, 8.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn omatcopy<'a, T: Scalar>(
        &self,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        self.axpby(alpha, a, T::zero(), c)
    }

    /// `C ← α·op(A) + β·op(B)`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut c = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.omatadd(1.0, &a, -1.0, a.transpose(), &mut c)?;
    /// assert_eq!(c.as_slice(), [0.0, -1.0, 1.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn omatadd<'a, T: Scalar>(
        &self,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        beta: T,
        b: impl Into<DenseRef<'a, T, Self>>,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        dense::add(self, (alpha, Some(a.into())), (beta, Some(b.into())), c.into())
    }

    /// `C ← D·op(A)` or `C ← op(A)·D`, where D is the diagonal matrix of the column `d`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut c = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.dgmm(Side::Left, &[1.0, 10.0], &a, &mut c)?;
    /// assert_eq!(c.as_slice(), [1.0, 2.0, 30.0, 40.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn dgmm<'a, T: Scalar>(
        &self,
        side: Side,
        d: impl Into<DenseRef<'a, T, Self>>,
        a: impl Into<DenseRef<'a, T, Self>>,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        dense::times_diagonal(self, side, d.into(), a.into(), c.into())
    }

    /// `Σ x·y`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// assert_eq!(cpu.dot(&[1.0, 2.0], &[3.0, 4.0])?, 11.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn dot<'a, T: Scalar>(
        &self,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseRef<'a, T, Self>>,
    ) -> Result<T> {
        reductions::total(self, Reduction::Dot, x.into(), y.into()).map(T::from_complex64)
    }

    /// `Σ conj(x)·y`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let x = vec![Complex64::new(3.0, 4.0)];
    /// assert_eq!(cpu.dotc(&x, &x)?, Complex64::new(25.0, 0.0));
    /// # Ok::<(), Error>(())
    /// ```
    fn dotc<'a, T: Scalar>(
        &self,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseRef<'a, T, Self>>,
    ) -> Result<T> {
        self.dot(x.into().conjugate(), y)
    }

    /// [`dotc`](Self::dotc) of each pair of columns, into the column `d`. The results stay in the
    /// backend's memory, so this does not wait. [`dgmm`](Self::dgmm) can scale by them there.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut d = vec![0.0; 2];
    /// cpu.dotc_columns(&a, &a, &mut d)?;
    /// assert_eq!(d, [10.0, 20.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn dotc_columns<'a, T: Scalar>(
        &self,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseRef<'a, T, Self>>,
        d: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        reductions::dots_into(self, x.into(), y.into(), d.into())
    }

    /// [`dotc`](Self::dotc) of each pair of columns, on the host.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// assert_eq!(cpu.column_dots(&a, &a)?, [10.0, 20.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn column_dots<'a, T: Scalar>(
        &self,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseRef<'a, T, Self>>,
    ) -> Result<Vec<T>> {
        reductions::dots(self, x.into(), y.into())
    }

    /// [`nrm2`](Self::nrm2) of each column, on the host.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![3.0, 2.0, 4.0, 0.0])?;
    /// assert_eq!(cpu.column_norms(&a)?, [5.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn column_norms<'a, T: Scalar>(&self, x: impl Into<DenseRef<'a, T, Self>>) -> Result<Vec<f64>> {
        reductions::norms(self, x.into())
    }

    /// `√Σ |x|²`. It overflows or underflows only if the result does.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// assert_eq!(cpu.nrm2(&[3.0, -4.0])?, 5.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn nrm2<'a, T: Scalar>(&self, x: impl Into<DenseRef<'a, T, Self>>) -> Result<f64> {
        reductions::norm(self, x.into())
    }

    /// `Σ |Re x| + |Im x|`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// assert_eq!(cpu.asum(&[3.0, -4.0])?, 7.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn asum<'a, T: Scalar>(&self, x: impl Into<DenseRef<'a, T, Self>>) -> Result<f64> {
        let x = x.into();
        Ok(reductions::total(self, Reduction::Sizes, x, x)?.re)
    }

    /// The first row of the column `x` with the largest `|Re x| + |Im x|`, counted from zero, or
    /// `None` if it is empty. NaN counts as the largest of all.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// assert_eq!(cpu.iamax(&[3.0, -4.0, 4.0])?, Some(1));
    /// # Ok::<(), Error>(())
    /// ```
    fn iamax<'a, T: Scalar>(&self, x: impl Into<DenseRef<'a, T, Self>>) -> Result<Option<usize>> {
        reductions::largest(self, x.into())
    }

    /// `y ← α·op(A)·x + β·y`, for columns x and y.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let (x, mut y) = (vec![1.0, 2.0], vec![10.0, 20.0]);
    /// cpu.gemv(1.0, &a, &x, 1.0, &mut y)?;
    /// assert_eq!(y, [15.0, 31.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn gemv<'a, T: Scalar>(
        &self,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        x: impl Into<DenseRef<'a, T, Self>>,
        beta: T,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        products::times_vector(self, alpha, [a.into(), x.into()], beta, y.into())
    }

    /// `A ← α·x·yᵀ + A`, for columns x and y. For `x·yᴴ`, pass `y.adjoint().transpose()`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.ger(1.0, &[1.0, 2.0], &[3.0, 4.0], &mut a)?;
    /// assert_eq!(a.as_slice(), [3.0, 4.0, 6.0, 8.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn ger<'a, T: Scalar>(
        &self,
        alpha: T,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseRef<'a, T, Self>>,
        a: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        products::add_outer(self, alpha, [x.into(), y.into()], a.into())
    }

    /// `C ← α·op(A)·op(B) + β·C`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut c = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.gemm(1.0, &a, &a, 0.0, &mut c)?;
    /// assert_eq!(c.as_slice(), [7.0, 10.0, 15.0, 22.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn gemm<'a, T: Scalar>(
        &self,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        beta: T,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        products::multiply(self, alpha, [a.into(), b.into()], beta, c.into(), None)
    }

    /// `C ← α·op(A)·op(A)ᵀ + β·C` on one triangle of C. The other is not touched.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut c = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.syrk(Triangle::Lower, 1.0, &a, 0.0, &mut c)?;
    /// assert_eq!(c.as_slice(), [5.0, 0.0, 11.0, 25.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn syrk<'a, T: Scalar>(
        &self,
        triangle: Triangle,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        beta: T,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        let a = a.into();
        products::multiply(self, alpha, [a, a.transpose()], beta, c.into(), Some((triangle, false)))
    }

    /// `C ← α·op(A)·op(A)ᴴ + β·C` on one triangle of C, whose diagonal becomes real.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (vec![Complex64::new(3.0, 4.0)], vec![Complex64::ZERO]);
    /// cpu.herk(Triangle::Lower, 1.0, &a, 0.0, &mut c)?;
    /// assert_eq!(c, [Complex64::new(25.0, 0.0)]);
    /// # Ok::<(), Error>(())
    /// ```
    fn herk<'a, T: Scalar>(
        &self,
        triangle: Triangle,
        alpha: f64,
        a: impl Into<DenseRef<'a, T, Self>>,
        beta: f64,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        let (a, [alpha, beta]) = (a.into(), [alpha, beta].map(|it| T::from_complex64(it.into())));
        products::multiply(self, alpha, [a, a.adjoint()], beta, c.into(), Some((triangle, true)))
    }

    /// `X ← α·op(A)⁻¹·X` or `X ← α·X·op(A)⁻¹`, reading only one triangle of op(A).
    ///
    /// ```
    /// use sparlin::{Blas, Cpu, Dense, Diagonal, Layout, Side, Triangle};
    ///
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![2.0, 0.0, 1.0, 4.0])?;
    /// let mut x = vec![2.0, 9.0];
    /// Cpu::new().trsm(Side::Left, Triangle::Lower, Diagonal::Stored, 1.0, &a, &mut x)?;
    /// assert_eq!(x, [1.0, 2.0]);
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// Also if A has a zero pivot.
    fn trsm<'a, T: Scalar>(
        &self,
        side: Side,
        triangle: Triangle,
        diagonal: Diagonal,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        x: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        products::solve(self, (side, triangle, diagonal), alpha, a.into(), x.into())
    }
}

impl<B: Backend> Blas for B {}
