//! Parts and rearrangements of a matrix.

use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use super::Backend;
use crate::base::{Error, Index, Result, Scalar, Side, Value, check_tolerance};
use crate::device::{Array, Indices};
use crate::matrix::format::Format;
use crate::matrix::{Csr, CsrRef, Dense, DenseRef, Layout, Sparse, SparseRef, check_permutation};
use crate::ops::elementwise;
use crate::ops::rearrange::contract::RowList;
use crate::ops::rearrange::resolve::{Analysed, Outcome, Resolver, target};
use crate::ops::rearrange::{MaterializeInfo, part};
use crate::ops::spmm::row_scales;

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
        let a = a.into().operand;
        let resolver = Resolver::new(self, &a)?;
        let sources = self.find_diagonal(resolver.pattern(&a))?;
        let (a, len) = (resolver.resolve(self, &a)?, sources.view().len());
        let mut diagonal = Dense::zeros(self, (len, 1), Layout::RowMajor)?;
        let to = diagonal.view_mut().span.take(len);
        self.gather_kernel().gather(a.stored().values, 1, Some(sources.view()), false, to)?;
        Ok(diagonal)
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
    fn band<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        diagonals: impl RangeBounds<i64>,
    ) -> Result<Csr<T, I, Self>> {
        let end = |bound: Bound<&i64>, inwards: i64, farthest| match bound {
            Bound::Included(&end) => end,
            Bound::Excluded(&end) => end.saturating_add(inwards),
            Bound::Unbounded => farthest,
        };
        let band =
            [end(diagonals.start_bound(), 1, i64::MIN), end(diagonals.end_bound(), -1, i64::MAX)];
        part(self, a.into(), |a| self.keep_marked(a.pattern, &self.mark_band(a.pattern, band)?))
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
    fn prune<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        tolerance: f64,
    ) -> Result<Csr<T, I, Self>> {
        check_tolerance(tolerance)?;
        part(self, a.into(), |a| {
            self.keep_marked(a.pattern, &self.entry_kernels().mark_above(a.values, tolerance)?)
        })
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
        let a = a.into();
        if rows.start > rows.end || rows.end > a.shape().0 {
            return Err(Error::invalid(format!(
                "{rows:?} is no range of the matrix's {} rows",
                a.shape().0
            )));
        }
        let rows = RowList { first: rows.start, len: rows.len(), order: None };
        part(self, a, |a| self.take_rows(a.pattern, rows))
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
        let a = a.into();
        rows.map(|order| check_permutation("row", order, a.shape().0)).transpose()?;
        columns.map(|order| check_permutation("column", order, a.shape().1)).transpose()?;
        let reorder = |a: CsrRef<'_, T, I, Self>, order: Option<&[usize]>| {
            let Some(order) = order else { return self.materialize(a) };
            let there = self.upload(order)?;
            let rows =
                RowList { first: 0, len: order.len(), order: Some(Indices::new(there.span(), 0)) };
            part(self, a, |a| self.take_rows(a.pattern, rows))
        };
        // Moving the rows of the transpose leaves nothing to sort.
        match columns {
            Some(_) => reorder(reorder(a.transpose(), columns)?.transpose(), rows),
            None => reorder(a, rows),
        }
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
        if T::Wide::IS_COMPLEX {
            return Err(Error::invalid("a softmax needs real values"));
        }
        self.softmax_kernel().softmax(target(a))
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
        let operand = a.into().operand;
        let a = Analysed::new(self, &operand)?;
        let result = Outcome {
            pattern: a.pattern().to_owned(self)?,
            geometry: a.resolver.geometry(&operand),
        };
        Ok(MaterializeInfo { a, result, types: PhantomData })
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
        let a = a.into().operand;
        info.a.check(self, "A", &a)?;
        info.a.resolver.gather(self, &a, info.result.exact_target(self, c)?.values)
    }
}

impl<B: Backend> Structure for B {}
