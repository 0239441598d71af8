//! `P·A = L·U`.

use std::ops::Range;

use num_complex::Complex64;

use super::steps::{Exchanges, check_finite, working_copy};
use crate::api::{Backend, Blas};
use crate::base::{
    Descriptor, Diagonal, Division, Pivot, PivotKind, Result, Scalar, Side, Triangle, check_shape,
    check_square,
};
use crate::device::Cpu;
use crate::matrix::{Dense, DenseMut, DenseRef, Layout, Permutation, StructuredRef};

/// `P·A = L·U`, with partial pivoting. The [module](super) has an example.
#[derive(Debug)]
#[doc(alias("getrf", "lu_factor"))]
pub struct Lu<T: Scalar, B: Backend = Cpu> {
    both: Dense<T, B>,
    exchanges: Exchanges,
}

impl<T: Scalar, B: Backend> Lu<T, B> {
    /// Factorises op(A).
    ///
    /// # Errors
    /// If A is not square and finite, or its factors overflow. A column that has no pivot left is a
    /// zero pivot, which names a row of A.
    pub fn new<'a>(on: &B, a: impl Into<DenseRef<'a, T, B>>) -> Result<Self> {
        let a = StructuredRef::from(a.into());
        check_square("an LU factorisation", a.shape())?;
        let both = working_copy(on, a, Layout::RowMajor)?;
        let mut lu = Self { both, exchanges: Exchanges(Vec::new()) };
        lu.factor(on, 0..a.shape().0)?;
        check_finite(on, &lu.both).map(|()| lu)
    }

    /// L, whose diagonal is all ones.
    pub fn l(&self) -> StructuredRef<'_, T, B> {
        self.both.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Unit))
    }

    /// U.
    pub fn u(&self) -> StructuredRef<'_, T, B> {
        self.both.upper()
    }

    /// For each row of L·U, its number in A.
    pub fn permutation(&self) -> Permutation {
        self.exchanges.permutation(self.both.shape().0)
    }

    /// `X ← A⁻¹·X`.
    ///
    /// # Errors
    /// If X has another number of rows.
    #[doc(alias("getrs", "lu_solve"))]
    pub fn solve<'a>(&self, on: &B, x: impl Into<DenseMut<'a, T, B>>) -> Result<()> {
        let mut x = x.into();
        check_shape("X", x.shape(), (self.both.shape().0, x.shape().1))?;
        self.exchanges.apply(on, x.view_mut())?;
        on.trsm(Side::Left, Triangle::Lower, Diagonal::Unit, T::one(), &self.both, &mut x)?;
        on.trsm(Side::Left, Triangle::Upper, Diagonal::Stored, T::one(), &self.both, x)
    }

    /// The columns must have had the updates of all earlier ones.
    fn factor(&mut self, on: &B, columns: Range<usize>) -> Result<()> {
        if columns.len() <= 1 {
            return columns.into_iter().try_for_each(|column| self.eliminate(on, column));
        }
        let (n, half) = (self.both.shape().0, columns.len() / 2);
        self.factor(on, columns.start..columns.start + half)?;
        let panel = self.both.view_mut().part(columns.start..n, columns.clone())?;
        let [[top, mut right], [below, rest]] = panel.quarters(half)?;
        on.trsm(Side::Left, Triangle::Lower, Diagonal::Unit, T::one(), top.view(), &mut right)?;
        on.gemm(-T::one(), below.view(), right.view(), T::one(), rest)?;
        self.factor(on, columns.start + half..columns.end)
    }

    fn eliminate(&mut self, on: &B, at: usize) -> Result<()> {
        let n = self.both.shape().0;
        let (beyond, pivot) = self.both.view().part(at..n, at..at + 1)?.peak(on)?;
        if pivot == Complex64::ZERO {
            let row = self.exchanges.order(n)[at];
            return Err(Pivot::new(row, PivotKind::Numerical).met_in(Division::Pivoted));
        }
        self.exchanges.0.push(at + beyond);
        self.both.view_mut().swap_rows(on, at, at + beyond)?;
        self.both.view_mut().part(at + 1..n, at..at + 1)?.divide(on, pivot)
    }
}
