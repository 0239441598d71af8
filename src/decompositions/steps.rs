//! The steps on single elements, rows and columns that factorisations share.

use std::ops::Range;

use num_complex::Complex64;

use crate::api::{Backend, Blas};
use crate::base::{Error, Result, Scalar, real};
use crate::matrix::{Dense, DenseMut, DenseRef, Layout, Permutation, StructuredRef};

impl<'a, T: Scalar, B: Backend> DenseRef<'a, T, B> {
    pub(super) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        self.submatrix((rows.start, columns.start), (rows.len(), columns.len()))
    }

    /// Waits for the device.
    pub(super) fn fetch(self, on: &B, row: usize, column: usize) -> Result<Complex64> {
        let stored = on.download(self.submatrix((row, column), (1, 1))?.span.take(1))?[0];
        Ok(if self.conjugated { stored.conjugate() } else { stored }.to_complex64())
    }

    /// The row of a column's largest element, and that element.
    pub(super) fn peak(self, on: &B) -> Result<(usize, Complex64)> {
        on.iamax(self)?.map_or(Ok((0, Complex64::ZERO)), |row| Ok((row, self.fetch(on, row, 0)?)))
    }
}

impl<'a, T: Scalar, B: Backend> DenseMut<'a, T, B> {
    pub(super) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Result<Self> {
        self.submatrix((rows.start, columns.start), (rows.len(), columns.len()))
    }

    pub(super) fn put(self, on: &B, (row, column): (usize, usize), value: Complex64) -> Result<()> {
        on.write(&[T::from_complex64(value)], self.submatrix((row, column), (1, 1))?.span.take(1))
    }

    /// The parts before and after a place on the diagonal, row by row.
    pub(super) fn quarters(self, at: usize) -> Result<[[Self; 2]; 2]> {
        let [above, below] = self.split_rows(at)?;
        Ok([above.split_columns(at)?, below.split_columns(at)?])
    }

    /// Two rows, of which the first is the earlier.
    pub(super) fn two_rows(self, first: usize, second: usize) -> Result<[Self; 2]> {
        let (cols, [above, below]) = (self.shape().1, self.split_rows(second)?);
        Ok([above.part(first..first + 1, 0..cols)?, below.part(0..1, 0..cols)?])
    }

    pub(super) fn swap_rows(self, on: &B, first: usize, second: usize) -> Result<()> {
        if first == second {
            return Ok(());
        }
        let [first, second] = self.two_rows(first, second)?;
        on.swap(first, second)
    }

    /// Also by a number whose reciprocal is out of range.
    pub(super) fn divide(mut self, on: &B, divisor: Complex64) -> Result<()> {
        let unit = unit_for::<T>(divisor.l1_norm());
        if unit != 1.0 {
            on.scal(real(unit), &mut self)?;
        }
        on.scal(T::from_complex64(divisor.scale(unit).finv()), self)
    }
}

/// A power of two that takes a size away from the ends of T's range, and is one for most.
pub(super) fn unit_for<T: Scalar>(size: f64) -> f64 {
    let far = 2f64.powi(if size_of::<T::Real>() == 4 { 80 } else { 900 });
    if size > far {
        far.recip()
    } else if size < far.recip() {
        far
    } else {
        1.0
    }
}

/// A matrix written out in full, which must be finite.
pub(super) fn working_copy<T: Scalar, B: Backend>(
    on: &B,
    a: StructuredRef<'_, T, B>,
    layout: Layout,
) -> Result<Dense<T, B>> {
    let mut copy = Dense::zeros(on, a.shape(), layout)?;
    match a.as_plain() {
        Some(plain) => on.copy(plain, &mut copy)?,
        None => on.unpack(a, &mut copy)?,
    }
    match first_non_finite(on, &copy)? {
        None => Ok(copy),
        Some((row, column)) => Err(Error::invalid(format!(
            "row {row}, column {column} is NaN or infinite; only finite matrices can be factorised"
        ))),
    }
}

fn first_non_finite<T: Scalar, B: Backend>(
    on: &B,
    a: &Dense<T, B>,
) -> Result<Option<(usize, usize)>> {
    let (rows, cols) = a.shape();
    let (at, peak) = a.view().view_as((rows * cols, 1), Layout::RowMajor, 1)?.peak(on)?;
    Ok((!peak.is_finite()).then(|| match a.layout() {
        Layout::RowMajor => (at / cols, at % cols),
        Layout::ColumnMajor => (at % rows, at / rows),
    }))
}

pub(super) fn overflowed() -> Error {
    Error::invalid("the factors are too large for their type; scale the matrix down")
}

pub(super) fn check_finite<T: Scalar, B: Backend>(on: &B, factor: &Dense<T, B>) -> Result<()> {
    first_non_finite(on, factor)?.map_or(Ok(()), |_| Err(overflowed()))
}

/// The row that each row in turn was exchanged with, which is no earlier one.
#[derive(Debug)]
pub(super) struct Exchanges(pub Vec<usize>);

impl Exchanges {
    pub fn apply<T: Scalar, B: Backend>(&self, on: &B, mut x: DenseMut<'_, T, B>) -> Result<()> {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(row, &other)| x.view_mut().swap_rows(on, row, other))
    }

    pub fn undo<T: Scalar, B: Backend>(&self, on: &B, mut x: DenseMut<'_, T, B>) -> Result<()> {
        self.0
            .iter()
            .enumerate()
            .try_rfold((), |(), (row, &other)| x.view_mut().swap_rows(on, row, other))
    }

    /// The old number of each of `len` rows.
    pub fn order(&self, len: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..len).collect();
        self.0.iter().enumerate().for_each(|(row, &other)| order.swap(row, other));
        order
    }

    pub fn permutation(&self, len: usize) -> Permutation {
        Permutation::new(self.order(len)).expect("exchanges keep each row")
    }
}

/// Replaces a column x by the v of Householder's `H = I − τ·v·vᴴ`, whose first element is one.
/// Returns τ, and the real β for which `Hᴴ·x` is β and then zeros.
pub(super) fn reflect<T: Scalar, B: Backend>(
    on: &B,
    mut x: DenseMut<'_, T, B>,
) -> Result<(Complex64, f64)> {
    let mut norm = on.nrm2(x.view())?;
    let unit = unit_for::<T>(norm);
    if unit != 1.0 {
        on.scal(real(unit), &mut x)?;
        norm = on.nrm2(x.view())?;
    }
    let first = x.view().fetch(on, 0, 0)?;
    let beta = -norm.copysign(first.re);
    if norm != 0.0 {
        x.view_mut().divide(on, first - beta)?;
    }
    x.put(on, (0, 0), Complex64::ONE)?;
    Ok(if norm == 0.0 {
        (Complex64::ZERO, 0.0)
    } else {
        ((beta - first).unscale(beta), beta / unit)
    })
}
