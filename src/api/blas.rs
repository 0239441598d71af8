//! Dense BLAS.

use super::{Backend, Rotation};
use crate::base::{
    Byte, Diagonal, Operation, Result, RowScaling, Scalar, Side, Triangle, Value, check_shape,
};
use crate::matrix::{DenseMut, DenseRef, Layout, StructuredMut, StructuredRef};
use crate::ops::dense::contract::{Items, Reduction};
use crate::ops::dense::triangles::Form;
use crate::ops::dense::{self, integers, products, reductions, structured, triangles};

/// Dense BLAS. Every [`Backend`] has it, and its [batches](crate::Batched).
///
/// A vector is a matrix of one column, and the vector routines take matrices too, as the list of
/// their elements. op(A) is what a view such as `a.adjoint()` means. Banded, packed, symmetric,
/// Hermitian and triangular matrices are [`Structured`](crate::Structured) views, so one call has
/// many of BLAS's names. Searching these docs for such a name leads to its call.
///
/// A zero coefficient leaves its term unread. Calls that return a number wait for the device, and so
/// do solves with a stored diagonal. The numbers are formed in double precision.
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
        self.rotm([[T::zero(), T::one()], [T::one(), T::zero()]], x, y)
    }

    /// `(x, y) ← (c·x + s·y, c·y − conj(s)·x)` for each pair of elements.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (rotation, length) = Rotation::rotg(3.0f64, 4.0);
    /// let (mut x, mut y) = ([3.0, 0.0], [4.0, 5.0]);
    /// cpu.rot(rotation, &mut x, &mut y)?;
    /// assert!(x == [length, 4.0] && y[0].abs() < 1e-15);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("csrot", "zdrot"))]
    fn rot<'a, T: Scalar>(
        &self,
        rotation: Rotation<T>,
        x: impl Into<DenseMut<'a, T, Self>>,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        self.rotm(rotation.matrix(), x, y)
    }

    /// `(x, y) ← H·(x, y)` for each pair of elements, where H is given row by row.
    /// [`rotmg`](crate::rotmg) makes the H of a modified rotation.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (mut x, mut y) = ([1.0], [10.0]);
    /// cpu.rotm([[1.0, 2.0], [3.0, 4.0]], &mut x, &mut y)?;
    /// assert_eq!((x, y), ([21.0], [43.0]));
    /// # Ok::<(), Error>(())
    /// ```
    fn rotm<'a, T: Scalar>(
        &self,
        h: [[T; 2]; 2],
        x: impl Into<DenseMut<'a, T, Self>>,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        dense::mix(self, h, [x.into(), y.into()])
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

    /// Replaces the matrix A of `shape` at the start of `array` by `α·op(A)`, through work space. The
    /// leading dimensions are A's and the result's.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    /// cpu.imatcopy(2.0, Operation::Transpose, (2, 3), Layout::RowMajor, [3, 2], &mut a)?;
    /// assert_eq!(a, [2.0, 8.0, 4.0, 10.0, 6.0, 12.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn imatcopy<'a, T: Scalar>(
        &self,
        alpha: T,
        op: Operation,
        shape: (usize, usize),
        layout: Layout,
        leading_dims: [usize; 2],
        array: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        dense::copy_in_place(
            self,
            (alpha, op),
            (shape, layout, leading_dims),
            array.into(),
            Items::ONE,
        )
    }

    /// Writes out every element of a structured matrix.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = DenseRef::from(&[1.0, 2.0, 3.0]).packed(2, Triangle::Upper, Layout::RowMajor)?;
    /// let mut c = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.unpack(a, &mut c)?;
    /// assert_eq!(c.as_slice(), [1.0, 2.0, 0.0, 3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("tpttr"))]
    fn unpack<'a, T: Scalar>(
        &self,
        a: impl Into<StructuredRef<'a, T, Self>>,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        structured::unpack(self, a.into(), c.into())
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
        dense::times_diagonal(self, side, [a.into(), d.into()], c.into(), Items::ONE)
    }

    /// `Σ x·y`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// assert_eq!(cpu.dot(&[1.0, 2.0], &[3.0, 4.0])?, 11.0);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("dotu"))]
    fn dot<'a, T: Scalar>(
        &self,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseRef<'a, T, Self>>,
    ) -> Result<T> {
        reductions::total(self, Reduction::Dot, x.into(), y.into()).map(T::from_complex64)
    }

    /// `Σ x·y` of single precision, in double precision.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// assert_eq!(cpu.dsdot(&[1e8, 1.0], &[1e4, 1.0])?, 1e12 + 1.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn dsdot<'a>(
        &self,
        x: impl Into<DenseRef<'a, f32, Self>>,
        y: impl Into<DenseRef<'a, f32, Self>>,
    ) -> Result<f64> {
        Ok(reductions::total(self, Reduction::Dot, x.into(), y.into())?.re)
    }

    /// `start + Σ x·y`, formed in double precision and rounded once.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// assert_eq!(cpu.sdsdot(-1e8, &[1e4, 1.0], &[1e4, 1.0])?, 1.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn sdsdot<'a>(
        &self,
        start: f32,
        x: impl Into<DenseRef<'a, f32, Self>>,
        y: impl Into<DenseRef<'a, f32, Self>>,
    ) -> Result<f32> {
        Ok((f64::from(start) + self.dsdot(x, y)?) as f32)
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

    /// As [`iamax`](Self::iamax), for the smallest. NaN counts as the smallest of all.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// assert_eq!(cpu.iamin(&[3.0, -2.0, 2.0])?, Some(1));
    /// # Ok::<(), Error>(())
    /// ```
    fn iamin<'a, T: Scalar>(&self, x: impl Into<DenseRef<'a, T, Self>>) -> Result<Option<usize>> {
        reductions::smallest(self, x.into())
    }

    /// `y ← α·op(A)·x + β·y`, for columns x and y and a matrix of any structure.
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
    #[doc(alias("gbmv", "symv", "hemv", "sbmv", "hbmv", "hpmv", "sspmv", "dspmv"))]
    fn gemv<'a, T: Scalar>(
        &self,
        alpha: T,
        a: impl Into<StructuredRef<'a, T, Self>>,
        x: impl Into<DenseRef<'a, T, Self>>,
        beta: T,
        y: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        let (a, x, y) = (a.into(), x.into(), y.into());
        check_shape("x", x.shape(), (a.shape().1, 1))?;
        check_shape("y", y.shape(), (a.shape().0, 1))?;
        structured::multiply_columns(self, (alpha, a, x), (beta, y))
    }

    /// `x ← op(A)·x`, for a column x and a triangular view, which may be banded or packed.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut x = [1.0, 10.0];
    /// cpu.trmv(a.lower(), &mut x)?;
    /// assert_eq!(x, [1.0, 43.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("tbmv", "tpmv"))]
    fn trmv<'a, T: Scalar>(
        &self,
        a: StructuredRef<'a, T, Self>,
        x: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        structured::apply_triangle(self, a, false, x.into())
    }

    /// `x ← op(A)⁻¹·x`, for a column x and a triangular view, which may be banded or packed.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut x = [1.0, 43.0];
    /// cpu.trsv(a.lower(), &mut x)?;
    /// assert_eq!(x, [1.0, 10.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Also if A has a zero pivot.
    #[doc(alias("tbsv", "tpsv"))]
    fn trsv<'a, T: Scalar>(
        &self,
        a: StructuredRef<'a, T, Self>,
        x: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        structured::apply_triangle(self, a, true, x.into())
    }

    /// `A ← α·x·yᵀ + A`, for columns x and y. Of a structured A, only what it reads is written.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.ger(1.0, &[1.0, 2.0], &[3.0, 4.0], &mut a)?;
    /// assert_eq!(a.as_slice(), [3.0, 4.0, 6.0, 8.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("geru"))]
    fn ger<'a, T: Scalar>(
        &self,
        alpha: T,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseRef<'a, T, Self>>,
        a: impl Into<StructuredMut<'a, T, Self>>,
    ) -> Result<()> {
        structured::add_outer(self, ((alpha, [x.into(), y.into()]), None), a.into())
    }

    /// `A ← α·x·yᴴ + A`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (x, mut a) = ([Complex64::I], [Complex64::ZERO]);
    /// cpu.gerc(Complex64::ONE, &x, &x, &mut a)?;
    /// assert_eq!(a, [Complex64::ONE]);
    /// # Ok::<(), Error>(())
    /// ```
    fn gerc<'a, T: Scalar>(
        &self,
        alpha: T,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseRef<'a, T, Self>>,
        a: impl Into<StructuredMut<'a, T, Self>>,
    ) -> Result<()> {
        self.ger(alpha, x, y.into().conjugate(), a)
    }

    /// `A ← α·x·xᵀ + A` for a symmetric view, or `A ← α·x·xᴴ + A` for a Hermitian one, whose α must
    /// be real and whose diagonal becomes so.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = [1.0, 1.0, 1.0];
    /// let packed = DenseMut::from(&mut a).packed(2, Triangle::Lower, Layout::RowMajor)?;
    /// let symmetric = packed.described(Descriptor::Symmetric(Triangle::Lower, Diagonal::Stored));
    /// cpu.syr(1.0, &[2.0, 3.0], symmetric)?;
    /// assert_eq!(a, [5.0, 7.0, 10.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("her", "spr", "hpr"))]
    fn syr<'a, T: Scalar>(
        &self,
        alpha: T,
        x: impl Into<DenseRef<'a, T, Self>>,
        a: StructuredMut<'a, T, Self>,
    ) -> Result<()> {
        structured::add_mirrored(self, (alpha, x.into(), None), a)
    }

    /// `A ← α·x·yᵀ + α·y·xᵀ + A` for a symmetric view, or `A ← α·x·yᴴ + conj(α)·y·xᴴ + A` for a
    /// Hermitian one, whose diagonal becomes real.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = [1.0, 1.0, 1.0];
    /// let packed = DenseMut::from(&mut a).packed(2, Triangle::Lower, Layout::RowMajor)?;
    /// let symmetric = packed.described(Descriptor::Symmetric(Triangle::Lower, Diagonal::Stored));
    /// cpu.syr2(1.0, &[2.0, 3.0], &[1.0, 0.0], symmetric)?;
    /// assert_eq!(a, [5.0, 4.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("her2", "spr2", "hpr2"))]
    fn syr2<'a, T: Scalar>(
        &self,
        alpha: T,
        x: impl Into<DenseRef<'a, T, Self>>,
        y: impl Into<DenseRef<'a, T, Self>>,
        a: StructuredMut<'a, T, Self>,
    ) -> Result<()> {
        structured::add_mirrored(self, (alpha, x.into(), Some(y.into())), a)
    }

    /// `C ← α·op(A)·op(B) + β·C`. One of the factors may have a structure. A symmetric or Hermitian
    /// one is unpacked into work space, unless it is banded.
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
    #[doc(alias("symm", "hemm"))]
    fn gemm<'a, T: Scalar>(
        &self,
        alpha: T,
        a: impl Into<StructuredRef<'a, T, Self>>,
        b: impl Into<StructuredRef<'a, T, Self>>,
        beta: T,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        products::multiply_structured(self, (alpha, [a.into(), b.into()]), (beta, c.into()))
    }

    /// [`gemm`](Self::gemm) on one triangle of C. The other is not touched.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut c = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.gemmt(Triangle::Upper, 1.0, &a, &a, 0.0, &mut c)?;
    /// assert_eq!(c.as_slice(), [7.0, 10.0, 0.0, 22.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("gemmtr"))]
    fn gemmt<'a, T: Scalar>(
        &self,
        triangle: Triangle,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        beta: T,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        products::multiply(
            self,
            (alpha, [a.into(), b.into()]),
            (beta, c.into()),
            Some((triangle, false)),
            Items::ONE,
        )
    }

    /// [`gemm`](Self::gemm) of `f16` or `bf16` factors, with sums and a result in `f32`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// # #[cfg(feature = "half")] {
    /// let (x, mut c) = ([f16::from_f32(300.0); 2], [0.0f32]);
    /// cpu.gemm_mixed(1.0, DenseRef::from(&x).transpose(), &x, 0.0, &mut c)?;
    /// assert_eq!(c, [180_000.0]);
    /// # }
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("hgemm", "gemm_f16f16f32", "gemm_bf16bf16f32", "GemmEx"))]
    fn gemm_mixed<'a, T: Value>(
        &self,
        alpha: T::Wide,
        a: impl Into<DenseRef<'a, T, Self>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        beta: T::Wide,
        c: impl Into<DenseMut<'a, T::Wide, Self>>,
    ) -> Result<()> {
        products::multiply(self, (alpha, [a.into(), b.into()]), (beta, c.into()), None, Items::ONE)
    }

    /// [`gemm`](Self::gemm) of `i8` or `u8` factors. The sums are exact, and each result is the
    /// nearest `i32`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (x, y, mut c) = ([-100i8, 1], [200u8, 3], [0]);
    /// cpu.gemm_integer(1.0, DenseRef::from(&x).transpose(), &y, 0.0, &mut c)?;
    /// assert_eq!(c, [-19_997]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("igemm"))]
    fn gemm_integer<'a, L: Byte, R: Byte>(
        &self,
        alpha: f32,
        a: impl Into<DenseRef<'a, L, Self>>,
        b: impl Into<DenseRef<'a, R, Self>>,
        beta: f32,
        c: impl Into<DenseMut<'a, i32, Self>>,
    ) -> Result<()> {
        let product = (alpha, (a.into(), L::zeroed()), (b.into(), R::zeroed()));
        integers::multiply(self, product, None, (beta, c.into()))
    }

    /// `C ← α·(op(A) − a₀)·(op(B) − b₀) + β·C + bias`, as [`gemm_integer`](Self::gemm_integer) forms
    /// it. Each factor comes with its offset. The bias is one number, a column, a row or a matrix.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, b, mut c) = ([130u8, 126], [5i8], [0; 2]);
    /// cpu.gemm_bias(1.0, (&a, 128), (&b, 1), &[100], 0.0, &mut c)?;
    /// assert_eq!(c, [108, 92]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("gemm_s8u8s32"))]
    fn gemm_bias<'a, L: Byte, R: Byte>(
        &self,
        alpha: f32,
        a: (impl Into<DenseRef<'a, L, Self>>, L),
        b: (impl Into<DenseRef<'a, R, Self>>, R),
        bias: impl Into<DenseRef<'a, i32, Self>>,
        beta: f32,
        c: impl Into<DenseMut<'a, i32, Self>>,
    ) -> Result<()> {
        let product = (alpha, (a.0.into(), a.1), (b.0.into(), b.1));
        integers::multiply(self, product, Some(bias.into()), (beta, c.into()))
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
        self.gemmt(triangle, alpha, a, a.transpose(), beta, c)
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
        products::multiply(
            self,
            (alpha, [a, a.adjoint()]),
            (beta, c.into()),
            Some((triangle, true)),
            Items::ONE,
        )
    }

    /// `C ← α·op(A)·op(B)ᵀ + α·op(B)·op(A)ᵀ + β·C` on one triangle of C.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut c = Dense::zeros(&cpu, (2, 2), Layout::RowMajor)?;
    /// cpu.syr2k(Triangle::Lower, 1.0, &[2.0, 3.0], &[1.0, 0.0], 0.0, &mut c)?;
    /// assert_eq!(c.as_slice(), [4.0, 0.0, 3.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn syr2k<'a, T: Scalar>(
        &self,
        triangle: Triangle,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        beta: T,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        products::add_mirrored_products(
            self,
            (alpha, [a.into(), b.into()]),
            (beta, c.into()),
            (triangle, false),
        )
    }

    /// `C ← α·op(A)·op(B)ᴴ + conj(α)·op(B)·op(A)ᴴ + β·C` on one triangle of C, whose diagonal
    /// becomes real.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = ([Complex64::new(3.0, 4.0)], [Complex64::I]);
    /// cpu.her2k(Triangle::Lower, Complex64::ONE, &a, &a, 1.0, &mut c)?;
    /// assert_eq!(c, [Complex64::new(50.0, 0.0)]);
    /// # Ok::<(), Error>(())
    /// ```
    fn her2k<'a, T: Scalar>(
        &self,
        triangle: Triangle,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        b: impl Into<DenseRef<'a, T, Self>>,
        beta: f64,
        c: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        let result = (T::from_complex64(beta.into()), c.into());
        products::add_mirrored_products(
            self,
            (alpha, [a.into(), b.into()]),
            result,
            (triangle, true),
        )
    }

    /// `X ← α·op(A)·X` or `X ← α·X·op(A)`, reading only one triangle of op(A).
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0])?;
    /// let mut x = [1.0, 10.0];
    /// cpu.trmm(Side::Left, Triangle::Upper, Diagonal::Unit, 1.0, &a, &mut x)?;
    /// assert_eq!(x, [21.0, 10.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn trmm<'a, T: Scalar>(
        &self,
        side: Side,
        triangle: Triangle,
        diagonal: Diagonal,
        alpha: T,
        a: impl Into<DenseRef<'a, T, Self>>,
        x: impl Into<DenseMut<'a, T, Self>>,
    ) -> Result<()> {
        let form = Form { side, triangle, diagonal, inverts: false };
        triangles::apply(self, form, (alpha, a.into()), x.into(), Items::ONE)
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
        let form = Form { side, triangle, diagonal, inverts: true };
        triangles::apply(self, form, (alpha, a.into()), x.into(), Items::ONE)
    }
}

impl<B: Backend> Blas for B {}
