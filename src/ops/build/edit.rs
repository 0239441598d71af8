//! Changing a matrix in place: assembling it, setting a diagonal, and imposing boundary values.

use super::contract::{BuildBackend, Filled, Sides};
use super::{constant_diagonal, filled};
use crate::base::{Index, Result, Scalar, check_shape, check_square};
use crate::device::Array;
use crate::host::limit::HOST;
use crate::matrix::{Assembly, Csr, DenseRef, Selection};
use crate::ops::dense::contiguous;
use crate::ops::elementwise;
use crate::ops::rearrange::contract::Stripe;
use crate::ops::rearrange::resolve::target;

pub(crate) fn assemble<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    assembly: &Assembly<I, B>,
    values: DenseRef<'_, T, B>,
    a: &mut Csr<T, I, B>,
) -> Result<()> {
    check_shape("the values", values.shape(), (values.shape().0, 1))?;
    let runs = assembly.runs_for(on, values.shape().0, a)?;
    on.edit_kernels().assemble(runs, contiguous(on, values, &mut None)?, target(a).values)
}

pub(crate) fn set_diagonal<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    given @ (offset, _): (i64, DenseRef<'_, T, B>),
    a: &mut Csr<T, I, B>,
) -> Result<()> {
    let (shape, mut room) = (a.shape(), None);
    let Some(diagonal) = filled(on, shape, given, &mut room)? else { return Ok(()) };
    while !on.edit_kernels().set_diagonal(target(a), &diagonal, None)? {
        store_too(on, &constant_diagonal(on, shape, offset, T::zero())?, a)?;
    }
    Ok(())
}

/// With `sides`, those columns are zeroed too.
pub(crate) fn zero_lines<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    (lines, diagonal): (Selection<'_>, T),
    sides: Option<Sides<'_, T, B>>,
    a: &mut Csr<T, I, B>,
) -> Result<()> {
    let shape @ (rows, _) = a.shape();
    if let Some(Sides { x, b, .. }) = &sides {
        check_square("imposing values", shape)?;
        check_shape("X", x.shape(), (rows, x.shape().1))?;
        check_shape("B", b.shape(), x.shape())?;
    }
    let (lines, mut marks) = (lines.among(rows, "row")?, HOST.zeros::<u8>(rows)?);
    (0..lines.len()).for_each(|at| marks[lines.get(at)] = 1);
    let (fixed, value, stripe) =
        (on.upload(&marks)?, on.upload(&[diagonal])?, Stripe::new(shape, 0));
    on.edit_kernels().zero_lines(target(a), fixed.span(), sides)?;
    if diagonal.is_zero() || stripe.len == 0 {
        return Ok(());
    }
    let diagonal = Filled { stripe, values: value.span() };
    while !on.edit_kernels().set_diagonal(target(a), &diagonal, Some(fixed.span()))? {
        let zeros = (0..stripe.len).filter(|&row| marks[row] == 1).map(|row| (row, row, T::zero()));
        store_too(on, &Csr::from_triplets(shape, zeros)?.upload(on)?, a)?;
    }
    Ok(())
}

/// Widens A's pattern by that of some zeros.
fn store_too<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    zeros: &Csr<T, I, B>,
    a: &mut Csr<T, I, B>,
) -> Result<()> {
    let [old, zeros] = [&*a, zeros].map(|it| (T::one(), it.view().operand));
    *a = elementwise::add(on, old, zeros)?.typed();
    Ok(())
}
