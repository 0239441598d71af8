//! Parts and rearrangements of a matrix.

use std::ops::{Range, RangeBounds};

use super::Backend;
use crate::base::{Index, Result, Scalar, Side, Value};
use crate::matrix::format::Format;
use crate::matrix::{Csr, CsrRef, Dense, DenseRef, Selection, Sparse, SparseRef};
use crate::ops::rearrange::resolve::target;
use crate::ops::rearrange::{MaterializeInfo, pick};
use crate::ops::spmm::row_scales;
use crate::ops::{elementwise, rearrange, sddmm};

/// Parts and rearrangements of a matrix. Every [`Backend`] has them.
///
/// Calls that return a sparse matrix or an info wait for the device.
pub trait Structure: Backend {
    /// The diagonal of op(A) as a column, with zeros where nothing is stored.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.diagonal(&a)?.as_slice(), [2.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the descriptor does not suit A, or memory runs out.
    fn diagonal<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<Dense<T, Self>> {
        rearrange::diagonal(self, a.into().operand, 0)
    }

    /// The elements of op(A) whose column less their row is `offset`, as a column. Outside the matrix
    /// there are none.
    ///
    /// ```
    /// # use sparlin::*;
    /// let a = Csr::<f64>::from_triplets((3, 3), [(0, 0, 2.0), (1, 0, 1.0)])?;
    /// assert_eq!(Cpu::new().diagonal_at(&a, -1)?.as_slice(), [1.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the descriptor does not suit A, or memory runs out.
    #[doc(alias("diag", "spdiags"))]
    fn diagonal_at<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        offset: i64,
    ) -> Result<Dense<T, Self>> {
        rearrange::diagonal(self, a.into().operand, offset)
    }

    /// The matrix of some rows and columns of op(A). Each [`Selection`] is a range, a list or a mask.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 3), [(0, 0, 2.0), (1, 0, 1.0), (1, 2, 4.0)])?;
    /// assert_eq!(cpu.select(&a, .., 1..)?.values(), [4.0]);
    /// assert_eq!(cpu.select(&a, &[1, 1, 0], &[true, true, false])?.values(), [1.0, 1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If op(A) does not have them, the descriptor does not suit A, or memory runs out.
    #[doc(alias("ix_", "slice", "submatrix", "getrow", "getcol"))]
    fn select<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        rows: impl Into<Selection<'a>>,
        columns: impl Into<Selection<'a>>,
    ) -> Result<Csr<T, I, Self>> {
        pick::select(self, a.into(), [rows.into(), columns.into()])
    }

    /// The largest magnitude in each row of op(A), as a column. NaNs are passed over.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((3, 2), [(0, 0, 2.0), (1, 0, -5.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.row_scales(&a)?.as_slice(), [2.0, 5.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the descriptor does not suit A, or memory runs out.
    fn row_scales<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<Dense<T, Self>> {
        row_scales(self, a.into().operand)
    }

    /// The entries of op(A) whose column less their row is in `diagonals`. So `..0` gives the strict
    /// lower triangle, and `0..` the upper one with its diagonal.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.band(&a, ..0)?.values(), [1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the descriptor does not suit A, or memory runs out.
    #[doc(alias("tril", "triu"))]
    fn band<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        diagonals: impl RangeBounds<i64>,
    ) -> Result<Csr<T, I, Self>> {
        rearrange::band(self, a.into(), diagonals)
    }

    /// op(A) without the entries whose magnitude is at most `tolerance`. NaNs stay.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.prune(&a, 1.5)?.values(), [2.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If `tolerance` is negative or NaN, the descriptor does not suit A, or memory runs out.
    #[doc(alias("eliminate_zeros"))]
    fn prune<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        tolerance: f64,
    ) -> Result<Csr<T, I, Self>> {
        elementwise::prune(self, a.into(), tolerance)
    }

    /// Some rows of op(A).
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.row_range(&a, 1..2)?.values(), [1.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If op(A) does not have them, the descriptor does not suit A, or memory runs out.
    fn row_range<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        rows: Range<usize>,
    ) -> Result<Csr<T, I, Self>> {
        pick::select(self, a.into(), [rows.into(), (..).into()])
    }

    /// The matrix whose entry (i, j) is op(A)'s entry (`rows[i]`, `columns[j]`). `None` leaves the
    /// order as it is.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.permute(&a, Some(&[1, 0]), Some(&[1, 0]))?.values(), [4.0, 1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless each list names every row, or column, once. If memory runs out.
    fn permute<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        rows: Option<&[usize]>,
        columns: Option<&[usize]>,
    ) -> Result<Csr<T, I, Self>> {
        pick::permute(self, a.into(), [rows, columns])
    }

    /// `A ← D·A` or `A ← A·D`, where D is the diagonal matrix of the column `d`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// cpu.scale_by_diagonal(Side::Left, &[1.0, 10.0], &mut a)?;
    /// assert_eq!(a.values(), [2.0, 10.0, 40.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit, or memory runs out.
    fn scale_by_diagonal<'a, T: Scalar, I: Index>(
        &self,
        side: Side,
        d: impl Into<DenseRef<'a, T, Self>>,
        a: &mut Csr<T, I, Self>,
    ) -> Result<()> {
        elementwise::scale_by_diagonal(self, side == Side::Left, d.into(), target(a))
    }

    /// Replaces each row's stored values with their softmax, `exp(a) / Σ exp(a)`. It turns the scores
    /// of [`sddmm`](Backend::sddmm) into the weights of an attention layer.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut a = Csr::<f64>::from_triplets((1, 3), [(0, 0, 7.0), (0, 2, 7.0)])?;
    /// cpu.softmax_rows(&mut a)?;
    /// assert_eq!(a.values(), [0.5, 0.5]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the values are complex.
    fn softmax_rows<T: Value, I: Index>(&self, a: &mut Csr<T, I, Self>) -> Result<()> {
        sddmm::softmax_rows(self, target(a))
    }

    /// Finds the pattern of op(A), such as a transpose, for
    /// [`materialize_into`](Self::materialize_into).
    ///
    /// ```
    /// use sparlin::{Cpu, Csr, Structure};
    ///
    /// let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 3.0)])?;
    /// let info = cpu.analyze_materialize(a.transpose())?;
    /// let mut c = info.zeros(&cpu)?;
    /// cpu.materialize_into(&info, a.transpose(), &mut c)?;
    /// assert_eq!(c.values(), [3.0, 2.0]);
    /// # Ok::<(), sparlin::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the descriptor does not suit A, or memory runs out.
    fn analyze_materialize<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<MaterializeInfo<I, Self, F>> {
        MaterializeInfo::new(self, a.into().operand)
    }

    /// `C ← op(A)` on an analysed pattern. It allocates nothing.
    ///
    /// # Errors
    /// If A or C does not match `info`.
    fn materialize_into<'a, T: Scalar, I: Index, F: Format>(
        &self,
        info: &MaterializeInfo<I, Self, F>,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        c: &mut Sparse<T, I, Self, F>,
    ) -> Result<()> {
        info.fill(self, a.into().operand, c)
    }
}

impl<B: Backend> Structure for B {}
