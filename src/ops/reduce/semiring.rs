//! Sparse × dense with other operations in the place of the sum and the product.

use std::fmt;

use super::contract::{Contest, ReduceBackend, Term};
use super::{Reduction, rows};
use crate::base::{Error, Result, Scalar, check_real, check_shape};
use crate::device::{Array, Cpu, Device, SpanMut};
use crate::host::limit::HOST;
use crate::matrix::{DenseMut, DenseRef, Layout, Operand};
use crate::ops::dense::{packed, scale_rows};
use crate::ops::rearrange::with_resolved;
use crate::ops::spmm::multiply as spmm;

/// What an element of `A·B` makes of the stored entries `a` of its row of A, and the elements `b` of
/// B that they meet. All but the mean need real values, and NaN is passed on by all but `OrAnd`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Semiring {
    /// The largest `a·b`, or zero for an empty row.
    Max,
    /// The smallest `a·b`, or zero for an empty row.
    Min,
    /// The mean of `a·b`, or zero for an empty row.
    Mean,
    /// The smallest `a + b`, or infinity for an empty row: one step of a search for shortest paths.
    #[doc(alias = "tropical")]
    MinPlus,
    /// The largest `a + b`, or minus infinity for an empty row.
    MaxPlus,
    /// One if any `a` and its `b` are both not zero, and otherwise zero: one step of reaching out.
    #[doc(alias = "boolean")]
    OrAnd,
}

/// For each element of a product over a [`Semiring`], the column of A whose term it is. That is also
/// the row of B.
pub struct Winners<B: Device = Cpu> {
    shape: (usize, usize),
    /// Row by row, with minus one for none.
    columns: B::Buffer<i64>,
}

impl<B: Device> Winners<B> {
    /// The shape of the product.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// Copies the winners to the host, and waits for them.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn download(&self, on: &B) -> Result<Winners> {
        Ok(Winners { shape: self.shape, columns: on.download(self.columns.span())? })
    }
}

impl Winners {
    /// An element's winner. There is none outside the product, in an empty row, for a path that is
    /// infinitely bad, or where `OrAnd` gives zero. Of equal terms, the one in the lowest column wins.
    pub fn get(&self, row: usize, column: usize) -> Option<usize> {
        let is_inside = row < self.shape.0 && column < self.shape.1;
        is_inside.then(|| self.columns[row * self.shape.1 + column])?.try_into().ok()
    }

    /// All winners, row by row, with minus one for none.
    pub fn as_slice(&self) -> &[i64] {
        &self.columns
    }
}

impl<B: Device> fmt::Debug for Winners<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Winners").field("shape", &self.shape).finish_non_exhaustive()
    }
}

pub(crate) fn multiply<T: Scalar, B: ReduceBackend>(
    on: &B,
    semiring: Semiring,
    (a, b): (Operand<'_, T, B>, DenseRef<'_, T, B>),
    mut c: DenseMut<'_, T, B>,
    winners: Option<SpanMut<'_, i64, B>>,
) -> Result<()> {
    check_shape("op(B)", b.shape(), (a.shape().1, b.shape().1))?;
    check_shape("C", c.shape(), (a.shape().0, b.shape().1))?;
    let (term, sign) = match semiring {
        Semiring::Max => (Term::Product, 1),
        Semiring::Min => (Term::Product, -1),
        Semiring::MaxPlus => (Term::Sum, 1),
        Semiring::MinPlus => (Term::Sum, -1),
        Semiring::OrAnd => (Term::Both, 1),
        Semiring::Mean if winners.is_some() => return Err(Error::invalid("a mean has no winner")),
        Semiring::Mean => {
            let counts = rows(on, Reduction::Count, a)?;
            spmm(on, T::one().into(), a, b, T::zero().into(), c.view_mut())?;
            return scale_rows(on, counts.view(), true, c);
        }
    };
    check_real::<T>()?;
    let mut room = None;
    let b = if b.has_plain_rows() { b } else { packed(on, (b, Layout::RowMajor), &mut room)? };
    with_resolved(on, a, |a| match c.frame.is_empty() {
        true => Ok(()),
        false => on.line_kernels().contest(Contest { term, sign, a, b, c, winners }),
    })
}

pub(crate) fn with_winners<T: Scalar, B: ReduceBackend>(
    on: &B,
    semiring: Semiring,
    factors: (Operand<'_, T, B>, DenseRef<'_, T, B>),
    c: DenseMut<'_, T, B>,
) -> Result<Winners<B>> {
    let shape = c.shape();
    HOST.check_size(shape.0 as u128 * shape.1 as u128, size_of::<i64>())?;
    let mut columns = on.zeros(shape.0 * shape.1)?;
    multiply(on, semiring, factors, c, Some(columns.span_mut()))?;
    Ok(Winners { shape, columns })
}
