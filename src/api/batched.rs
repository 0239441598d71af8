//! Dense BLAS on many matrices in one call.

use super::Backend;
use crate::base::{Diagonal, Operation, Result, Scalar, Side, Triangle, check_shape};
use crate::matrix::{BatchMut, BatchRef, Layout};
use crate::ops::dense::batches::for_each_group;
use crate::ops::dense::triangles::Form;
use crate::ops::dense::{self, products, triangles};

/// Calls of [`Blas`](crate::Blas) on each matrix of some [batches](crate::Batch), which may be
/// strided or in groups. Every [`Backend`] has them.
///
/// # Errors
/// Every call fails if the batches differ in length, or if the plain call would for any of their
/// matrices. No output has then changed, unless memory ran out.
pub trait Batched: Backend {
    /// [`gemm`](crate::Blas::gemm) on each.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (DenseRef::from(&[2.0, 4.0]).stacked(2)?, [1.0, 1.0]);
    /// cpu.gemm_batch(1.0, &a, &a, 1.0, &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [5.0, 17.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn gemm_batch<T: Scalar>(
        &self,
        alpha: T,
        a: &BatchRef<'_, T, Self>,
        b: &BatchRef<'_, T, Self>,
        beta: T,
        c: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        for_each_group(self, [a, b], c, |factors, c, items| {
            products::multiply(self, (alpha, factors), (beta, c), None, items)
        })
    }

    /// [`syrk`](crate::Blas::syrk) on each.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (DenseRef::from(&[2.0, 4.0]).stacked(2)?, [1.0, 1.0]);
    /// cpu.syrk_batch(Triangle::Lower, 1.0, &a, 0.0, &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [4.0, 16.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn syrk_batch<T: Scalar>(
        &self,
        triangle: Triangle,
        alpha: T,
        a: &BatchRef<'_, T, Self>,
        beta: T,
        c: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        for_each_group(self, [a], c, |[a], c, items| {
            let (part, items) = (Some((triangle, false)), items.picking([0, 0, 2]));
            products::multiply(self, (alpha, [a, a.transpose()]), (beta, c), part, items)
        })
    }

    /// [`trsm`](crate::Blas::trsm) on each. A zero pivot's error names its matrix too.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (DenseRef::from(&[2.0, 4.0]).stacked(2)?, [1.0, 1.0]);
    /// cpu.trsm_batch(Side::Left, Triangle::Lower, Diagonal::Stored, 1.0, &a, &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [0.5, 0.25]);
    /// # Ok::<(), Error>(())
    /// ```
    fn trsm_batch<T: Scalar>(
        &self,
        side: Side,
        triangle: Triangle,
        diagonal: Diagonal,
        alpha: T,
        a: &BatchRef<'_, T, Self>,
        x: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        let form = Form { side, triangle, diagonal, inverts: true };
        for_each_group(self, [a], x, |[a], x, items| {
            triangles::apply(self, form, (alpha, a), x, items)
        })
    }

    /// [`gemv`](crate::Blas::gemv) on each.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (DenseRef::from(&[2.0, 4.0]).stacked(2)?, [1.0, 1.0]);
    /// cpu.gemv_batch(1.0, &a, &DenseRef::from(&[3.0]).repeated(2), 0.0, &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [6.0, 12.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn gemv_batch<T: Scalar>(
        &self,
        alpha: T,
        a: &BatchRef<'_, T, Self>,
        x: &BatchRef<'_, T, Self>,
        beta: T,
        y: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        for_each_group(self, [a, x], y, |[a, x], y, items| {
            check_shape("x", x.shape(), (a.shape().1, 1))?;
            products::multiply(self, (alpha, [a, x]), (beta, y), None, items)
        })
    }

    /// [`dgmm`](crate::Blas::dgmm) on each.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (DenseRef::from(&[2.0, 4.0]).stacked(2)?, [1.0, 1.0]);
    /// cpu.dgmm_batch(Side::Left, &a, &a, &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [4.0, 16.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn dgmm_batch<T: Scalar>(
        &self,
        side: Side,
        d: &BatchRef<'_, T, Self>,
        a: &BatchRef<'_, T, Self>,
        c: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        for_each_group(self, [a, d], c, |factors, c, items| {
            dense::times_diagonal(self, side, factors, c, items)
        })
    }

    /// [`axpy`](crate::Blas::axpy) on each.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (DenseRef::from(&[2.0, 4.0]).stacked(2)?, [1.0, 1.0]);
    /// cpu.axpy_batch(2.0, &a, &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [5.0, 9.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn axpy_batch<T: Scalar>(
        &self,
        alpha: T,
        x: &BatchRef<'_, T, Self>,
        y: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        for_each_group(self, [x], y, |[x], y, items| {
            dense::add_each(self, [(alpha, Some(x)), (T::one(), None)], y, items)
        })
    }

    /// [`copy`](crate::Blas::copy) on each.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (DenseRef::from(&[2.0, 4.0]).stacked(2)?, [1.0, 1.0]);
    /// cpu.copy_batch(&a, &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [2.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn copy_batch<T: Scalar>(
        &self,
        x: &BatchRef<'_, T, Self>,
        y: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        self.omatcopy_batch(T::one(), x, y)
    }

    /// [`omatcopy`](crate::Blas::omatcopy) on each.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (DenseRef::from(&[2.0, 4.0]).stacked(2)?, [1.0, 1.0]);
    /// cpu.omatcopy_batch(3.0, &a.transpose(), &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [6.0, 12.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn omatcopy_batch<T: Scalar>(
        &self,
        alpha: T,
        a: &BatchRef<'_, T, Self>,
        c: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        for_each_group(self, [a], c, |[a], c, items| dense::copy_each(self, (alpha, a), c, items))
    }

    /// [`omatadd`](crate::Blas::omatadd) on each.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let (a, mut c) = (DenseRef::from(&[2.0, 4.0]).stacked(2)?, [1.0, 1.0]);
    /// cpu.omatadd_batch(1.0, &a, 2.0, &a, &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [6.0, 12.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn omatadd_batch<T: Scalar>(
        &self,
        alpha: T,
        a: &BatchRef<'_, T, Self>,
        beta: T,
        b: &BatchRef<'_, T, Self>,
        c: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        for_each_group(self, [a, b], c, |[a, b], c, items| {
            dense::add_each(self, [(alpha, Some(a)), (beta, Some(b))], c, items)
        })
    }

    /// [`imatcopy`](crate::Blas::imatcopy) on each array.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let mut c = [1, 2, 3, 4, 5, 6, 7, 8].map(f64::from);
    /// let (op, layout) = (Operation::Transpose, Layout::RowMajor);
    /// cpu.imatcopy_batch(1.0, op, (2, 2), layout, [2, 2], &mut DenseMut::from(&mut c).stacked(2)?)?;
    /// assert_eq!(c, [1, 3, 2, 4, 5, 7, 6, 8].map(f64::from));
    /// # Ok::<(), Error>(())
    /// ```
    fn imatcopy_batch<T: Scalar>(
        &self,
        alpha: T,
        op: Operation,
        shape: (usize, usize),
        layout: Layout,
        leading_dims: [usize; 2],
        arrays: &mut BatchMut<'_, T, Self>,
    ) -> Result<()> {
        for_each_group::<T, _, _, 0>(self, [], arrays, |[], array, items| {
            dense::copy_in_place(self, (alpha, op), (shape, layout, leading_dims), array, items)
        })
    }
}

impl<B: Backend> Batched for B {}
