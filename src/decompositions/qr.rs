//! `A = Q·R`, by Householder reflections that are joined half by half (Elmroth and Gustavson, 2000).

use std::ops::Range;

use super::steps::{check_finite, reflect, working_copy};
use crate::api::{Backend, Blas};
use crate::base::{Diagonal, Error, Result, Scalar, Side, Triangle, check_shape};
use crate::device::Cpu;
use crate::matrix::{Dense, DenseMut, DenseRef, Layout};

/// `A = Q·R`, for a matrix of any shape and rank. Q has orthonormal columns, as many as A's shorter
/// side, and R is upper triangular with a real diagonal.
///
/// ```
/// # use sparlin::*;
/// # let cpu = Cpu::new();
/// // The line through (0, 1), (1, 3) and (2, 5).
/// let a = Dense::from_vec((3, 2), Layout::RowMajor, vec![1.0f64, 0.0, 1.0, 1.0, 1.0, 2.0])?;
/// let x = decompositions::Qr::new(&cpu, &a)?.least_squares(&cpu, &[1.0, 3.0, 5.0])?;
/// assert!((x[(0, 0)] - 1.0).abs() < 1e-14 && (x[(1, 0)] - 2.0).abs() < 1e-14);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[doc(alias = "geqrf")]
pub struct Qr<T: Scalar, B: Backend = Cpu> {
    /// Its first columns are the V of the square `Q = I − V·W·Vᴴ`.
    reflectors: Dense<T, B>,
    /// W, which is upper triangular.
    weights: Dense<T, B>,
    r: Dense<T, B>,
}

impl<T: Scalar, B: Backend> Qr<T, B> {
    /// Factorises op(A).
    ///
    /// # Errors
    /// If A is not finite, or R overflows.
    pub fn new<'a>(on: &B, a: impl Into<DenseRef<'a, T, B>>) -> Result<Self> {
        let reflectors = working_copy(on, a.into().into(), Layout::ColumnMajor)?;
        let (rows, cols) = reflectors.shape();
        let len = rows.min(cols);
        let [weights, r] =
            [len, cols].map(|cols| Dense::zeros(on, (len, cols), Layout::ColumnMajor));
        let mut qr = Self { reflectors, weights: weights?, r: r? };
        qr.factor(on, 0..len)?;

        let (v, wide) = (qr.reflectors.view().part(0..rows, 0..len)?, len..cols);
        if !wide.is_empty() {
            let mut rest = qr.r.view_mut().part(0..len, wide.clone())?;
            on.copy(qr.reflectors.view().part(0..len, wide)?, &mut rest)?;
            apply(on, (v, qr.weights.view(), true), rest)?;
        }
        check_finite(on, &qr.r).map(|()| qr)
    }

    /// Q.
    ///
    /// # Errors
    /// If memory runs out.
    #[doc(alias("orgqr", "ungqr", "orth"))]
    pub fn q(&self, on: &B) -> Result<Dense<T, B>> {
        let len = self.weights.shape().0;
        let mut q = Dense::zeros(on, (self.reflectors.shape().0, len), Layout::ColumnMajor)?;
        (0..len).try_for_each(|at| q.view_mut().put(on, (at, at), 1.0.into()))?;
        self.apply_square_q(on, false, q.view_mut()).map(|()| q)
    }

    /// R, with zeros below its diagonal.
    pub fn r(&self) -> &Dense<T, B> {
        &self.r
    }

    /// The X that makes `‖A·X − B‖` least. A's columns must be independent: the nearer they are to
    /// being dependent, the more of X is rounding, and [`Svd`](super::Svd) tells how near.
    ///
    /// # Errors
    /// If A is wide, B has another number of rows, or R has a zero on its diagonal.
    #[doc(alias("gels", "lstsq"))]
    pub fn least_squares<'a>(
        &self,
        on: &B,
        b: impl Into<DenseRef<'a, T, B>>,
    ) -> Result<Dense<T, B>> {
        let (b, (rows, cols)) = (b.into(), self.reflectors.shape());
        if rows < cols {
            return Err(Error::invalid(
                "A has more columns than rows, so X is not unique; use its SVD",
            ));
        }
        check_shape("B", b.shape(), (rows, b.shape().1))?;
        let mut x = Dense::zeros(on, (cols, b.shape().1), b.layout())?;
        on.with_scratch(b.shape(), |mut turned| {
            on.copy(b, &mut turned)?;
            self.apply_square_q(on, true, turned.view_mut())?;
            on.copy(turned.view().part(0..cols, 0..b.shape().1)?, &mut x)
        })?;
        on.trsm(Side::Left, Triangle::Upper, Diagonal::Stored, T::one(), &self.r, &mut x)
            .map(|()| x)
    }

    fn apply_square_q(&self, on: &B, is_adjoint: bool, x: DenseMut<'_, T, B>) -> Result<()> {
        let v = self.reflectors.view().part(0..x.shape().0, 0..self.weights.shape().0)?;
        apply(on, (v, self.weights.view(), is_adjoint), x)
    }

    /// The columns must have had the reflections of all earlier ones.
    fn factor(&mut self, on: &B, columns: Range<usize>) -> Result<()> {
        if columns.len() <= 1 {
            return columns.into_iter().try_for_each(|column| self.factor_column(on, column));
        }
        let (rows, half) = (self.reflectors.shape().0, columns.len() / 2);
        let first = columns.start..columns.start + half;
        self.factor(on, first.clone())?;
        let panel = self.reflectors.view_mut().part(first.start..rows, columns.clone())?;
        let [v, rest] = panel.split_columns(half)?;
        apply(on, (v.view(), self.weights.view().part(first.clone(), first.clone())?, true), rest)?;
        self.factor(on, first.end..columns.end)?;

        let v = |own| self.reflectors.view().part(first.end..rows, own);
        let weights = self.weights.view_mut().part(columns.clone(), columns.clone())?;
        let [[earlier, mut joint], [_, later]] = weights.quarters(half)?;
        on.gemm(
            -T::one(),
            v(first.clone())?.adjoint(),
            v(first.end..columns.end)?,
            T::zero(),
            &mut joint,
        )?;
        on.trmm(
            Side::Left,
            Triangle::Upper,
            Diagonal::Stored,
            T::one(),
            earlier.view(),
            &mut joint,
        )?;
        on.trmm(Side::Right, Triangle::Upper, Diagonal::Stored, T::one(), later.view(), joint)
    }

    fn factor_column(&mut self, on: &B, at: usize) -> Result<()> {
        let rows = self.reflectors.shape().0;
        let [above, below] =
            self.reflectors.view_mut().part(0..rows, at..at + 1)?.split_rows(at)?;
        on.swap(above, self.r.view_mut().part(0..at, at..at + 1)?)?;
        let (weight, diagonal) = reflect(on, below)?;
        self.r.view_mut().put(on, (at, at), diagonal.into())?;
        self.weights.view_mut().put(on, (at, at), weight)
    }
}

/// `X ← (I − V·W·Vᴴ)·X`, or the same with the adjoint.
fn apply<T: Scalar, B: Backend>(
    on: &B,
    (v, weights, is_adjoint): (DenseRef<'_, T, B>, DenseRef<'_, T, B>, bool),
    x: DenseMut<'_, T, B>,
) -> Result<()> {
    let (weights, triangle) =
        if is_adjoint { (weights.adjoint(), Triangle::Lower) } else { (weights, Triangle::Upper) };
    on.with_scratch((v.shape().1, x.shape().1), |mut shares| {
        on.gemm(T::one(), v.adjoint(), x.view(), T::zero(), &mut shares)?;
        on.trmm(Side::Left, triangle, Diagonal::Stored, T::one(), weights, &mut shares)?;
        on.gemm(-T::one(), v, shares.view(), T::one(), x)
    })
}
