//! Dense BLAS. Sums and scalings are here, and products and reductions have files of their own.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
mod cuda;
pub(crate) mod products;
pub(crate) mod reductions;

use crate::base::{Result, Scalar, Side, check_shape};
use crate::device::{Array, Span};
use crate::host::limit::HOST;
use crate::matrix::{DenseMut, DenseRef, Frame, Layout};
use contract::{DenseBackend, Scale, Summand};

/// A coefficient and a matrix, or `None` for what the output holds now.
type Term<'a, T, B> = (T, Option<DenseRef<'a, T, B>>);

fn combine<T: Scalar, B: DenseBackend>(
    on: &B,
    terms: [Summand<'_, T, B>; 2],
    c: DenseMut<'_, T, B>,
) -> Result<()> {
    for matrix in terms.iter().filter_map(|term| term.matrix) {
        check_shape("an input", matrix.shape(), c.shape())?;
    }
    if c.frame.is_empty() { Ok(()) } else { on.combine_kernels().combine(terms, c) }
}

pub(crate) fn add<T: Scalar, B: DenseBackend>(
    on: &B,
    (alpha, a): Term<'_, T, B>,
    (beta, b): Term<'_, T, B>,
    c: DenseMut<'_, T, B>,
) -> Result<()> {
    combine(on, [Summand::new(alpha, a), Summand::new(beta, b)], c)
}

pub(crate) fn scale<T: Scalar, B: DenseBackend>(
    on: &B,
    alpha: T,
    x: DenseMut<'_, T, B>,
) -> Result<()> {
    add(on, (alpha, None), (T::zero(), None), x)
}

/// `Y ← X·diag(α) + Y·diag(β)`, with a coefficient of each kind for each column.
pub(crate) fn axpby_columns<T: Scalar, B: DenseBackend>(
    on: &B,
    (alpha, x): (&[T], DenseRef<'_, T, B>),
    (beta, y): (&[T], DenseMut<'_, T, B>),
) -> Result<()> {
    check_shape("the coefficients", (alpha.len(), beta.len()), (y.shape().1, y.shape().1))?;
    let is_uniform = |all: &[T]| all.windows(2).all(|pair| pair[0] == pair[1]);
    if let ([alpha, ..], [beta, ..], true) = (alpha, beta, is_uniform(alpha) && is_uniform(beta)) {
        return add(on, (*alpha, Some(x)), (*beta, None), y);
    }
    let mut both = on.scratch(2 * alpha.len())?;
    on.write(&[alpha, beta].concat(), both.span_mut())?;
    let [first, second] = [0, alpha.len()].map(|at| Scale::Coefficients(both.span().skip(at)));
    combine(
        on,
        [Summand { scale: first, matrix: Some(x) }, Summand { scale: second, matrix: None }],
        y,
    )
}

/// Multiplies or divides each row of Y by that of the real column `scales`, unless that is zero.
pub(crate) fn scale_rows<T: Scalar, B: DenseBackend>(
    on: &B,
    scales: DenseRef<'_, T, B>,
    divides: bool,
    y: DenseMut<'_, T, B>,
) -> Result<()> {
    check_shape("the column of row scales", scales.shape(), (y.shape().0, 1))?;
    if y.frame.is_empty() {
        return Ok(());
    }
    on.combine_kernels().scale_rows(contiguous(on, scales, &mut None)?, divides, y)
}

pub(crate) fn fill_hashed<T: Scalar, B: DenseBackend>(
    on: &B,
    first: usize,
    x: DenseMut<'_, T, B>,
) -> Result<()> {
    if x.frame.is_empty() { Ok(()) } else { on.combine_kernels().fill_hashed(first, x) }
}

pub(crate) fn with_scratch<T: Scalar, B: DenseBackend, R>(
    on: &B,
    shape: (usize, usize),
    work: impl FnOnce(DenseMut<'_, T, B>) -> Result<R>,
) -> Result<R> {
    let frame = Frame::packed(shape, Layout::RowMajor);
    HOST.check_size(frame.extent(), size_of::<T>())?;
    work(DenseMut { span: on.scratch(frame.extent() as usize)?.span_mut(), frame })
}

/// A copy without padding, which `room` then holds.
pub(crate) fn packed<'a, 'h, T: Scalar, B: DenseBackend>(
    on: &'h B,
    (x, layout): (DenseRef<'_, T, B>, Layout),
    room: &'a mut Option<B::Scratch<'h, T>>,
) -> Result<DenseRef<'a, T, B>> {
    let frame = Frame::packed(x.shape(), layout);
    let copy = room.insert(on.scratch(frame.extent() as usize)?);
    add(on, (T::one(), Some(x)), (T::zero(), None), DenseMut { span: copy.span_mut(), frame })?;
    Ok(DenseRef { span: copy.span(), frame, conjugated: false })
}

/// The elements of a column, copied to `room` if need be.
pub(crate) fn contiguous<'a, 'h, T: Scalar, B: DenseBackend>(
    on: &'h B,
    column: DenseRef<'a, T, B>,
    room: &'a mut Option<B::Scratch<'h, T>>,
) -> Result<Span<'a, T, B>> {
    let plain = if column.transpose().has_plain_rows() {
        column
    } else {
        packed(on, (column, column.layout()), room)?
    };
    Ok(plain.span.take(column.shape().0))
}

pub(crate) fn swap<T: Scalar, B: DenseBackend>(
    on: &B,
    mut x: DenseMut<'_, T, B>,
    y: DenseMut<'_, T, B>,
) -> Result<()> {
    check_shape("Y", y.shape(), x.shape())?;
    let mut room = None;
    let old = packed(on, (x.view(), x.layout()), &mut room)?;
    add(on, (T::one(), Some(y.view())), (T::zero(), None), x.view_mut())?;
    add(on, (T::one(), Some(old)), (T::zero(), None), y)
}

pub(crate) fn times_diagonal<T: Scalar, B: DenseBackend>(
    on: &B,
    side: Side,
    d: DenseRef<'_, T, B>,
    a: DenseRef<'_, T, B>,
    c: DenseMut<'_, T, B>,
) -> Result<()> {
    check_shape("C", c.shape(), a.shape())?;
    let (a, c) = if side == Side::Left { (a.transpose(), c.transpose()) } else { (a, c) };
    check_shape("d", d.shape(), (a.shape().1, 1))?;
    let mut room = None;
    let scale = Scale::Diagonal(contiguous(on, d, &mut room)?);
    combine(on, [Summand { scale, matrix: Some(a) }, Summand::new(T::zero(), None)], c)
}
