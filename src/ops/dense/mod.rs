//! Dense BLAS. Sums, scalings and copies are here, and the other verbs have files of their own.

pub(crate) mod batches;
pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
mod cuda;
pub(crate) mod integers;
pub(crate) mod products;
pub(crate) mod reductions;
pub(crate) mod structured;
pub(crate) mod triangles;

use crate::base::{Operation, Result, Scalar, Side, check_shape};
use crate::device::{Array, Device, Span};
use crate::host::limit::HOST;
use crate::matrix::{DenseMut, DenseRef, Frame, Layout};
use contract::{DenseBackend, Items, Scale, Spacing, Summand};

/// A coefficient and a matrix, or `None` for what the output holds now.
type Term<'a, T, B> = (T, Option<DenseRef<'a, T, B>>);

fn combine<T: Scalar, B: DenseBackend>(
    on: &B,
    terms: [Summand<'_, T, B>; 2],
    c: DenseMut<'_, T, B>,
    items: Items<'_, B>,
) -> Result<()> {
    for matrix in terms.iter().filter_map(|term| term.matrix) {
        check_shape("an input", matrix.shape(), c.shape())?;
    }
    if c.frame.is_empty() || items.is_rehearsal {
        return Ok(());
    }
    on.combine_kernels().combine(terms, c, items)
}

pub(crate) fn add<T: Scalar, B: DenseBackend>(
    on: &B,
    first: Term<'_, T, B>,
    second: Term<'_, T, B>,
    c: DenseMut<'_, T, B>,
) -> Result<()> {
    add_each(on, [first, second], c, Items::ONE)
}

pub(crate) fn add_each<T: Scalar, B: DenseBackend>(
    on: &B,
    terms: [Term<'_, T, B>; 2],
    c: DenseMut<'_, T, B>,
    items: Items<'_, B>,
) -> Result<()> {
    combine(on, terms.map(|(coefficient, matrix)| Summand::new(coefficient, matrix)), c, items)
}

/// `C ← α·X`, for the first input of each item.
pub(crate) fn copy_each<T: Scalar, B: DenseBackend>(
    on: &B,
    (alpha, x): (T, DenseRef<'_, T, B>),
    c: DenseMut<'_, T, B>,
    items: Items<'_, B>,
) -> Result<()> {
    add_each(on, [(alpha, Some(x)), (T::zero(), None)], c, items)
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
        Items::ONE,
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

/// `(x, y) ← matrix·(x, y)` for each pair of elements.
pub(crate) fn mix<T: Scalar, B: DenseBackend>(
    on: &B,
    matrix: [[T; 2]; 2],
    [x, y]: [DenseMut<'_, T, B>; 2],
) -> Result<()> {
    check_shape("Y", y.shape(), x.shape())?;
    if x.frame.is_empty() { Ok(()) } else { on.combine_kernels().mix(matrix, [x, y]) }
}

pub(crate) fn times_diagonal<T: Scalar, B: DenseBackend>(
    on: &B,
    side: Side,
    [a, d]: [DenseRef<'_, T, B>; 2],
    c: DenseMut<'_, T, B>,
    items: Items<'_, B>,
) -> Result<()> {
    check_shape("C", c.shape(), a.shape())?;
    let (a, c) = if side == Side::Left { (a.transpose(), c.transpose()) } else { (a, c) };
    check_shape("d", d.shape(), (a.shape().1, 1))?;
    let scaled = Summand { scale: Scale::Diagonal(d), matrix: Some(a) };
    combine(on, [scaled, Summand::new(T::zero(), None)], c, items)
}

/// Replaces the matrix A at the start of each array by `α·op(A)`, with the second leading dimension.
pub(crate) fn copy_in_place<T: Scalar, B: DenseBackend>(
    on: &B,
    (alpha, op): (T, Operation),
    (shape, layout, [before, after]): ((usize, usize), Layout, [usize; 2]),
    mut array: DenseMut<'_, T, B>,
    items: Items<'_, B>,
) -> Result<()> {
    let a = op.on_dense(array.view().view_as(shape, layout, before)?);
    let frame = Frame::packed(a.shape(), layout);
    Frame::checked(frame.shape, layout, after, array.frame.len_as_array()?)?;
    if frame.is_empty() || items.is_rehearsal {
        return Ok(());
    }
    let len = frame.extent() as usize;
    let mut copies = on.scratch(len * items.count)?;
    let (packed, own) = (Spacing::Even(len * size_of::<T>()), items.spacings[2]);
    let out = Items { spacings: [own, own, packed], ..items };
    copy_each(on, (alpha, a), DenseMut { span: copies.span_mut(), frame }, out)?;
    let copy = DenseRef { span: copies.span(), frame, conjugated: false };
    let result = array.view_mut().view_as(frame.shape, layout, after)?;
    copy_each(on, (T::one(), copy), result, out.picking([2, 2, 0]))
}

impl Operation {
    pub(crate) fn on_dense<T: Scalar, B: Device>(
        self,
        a: DenseRef<'_, T, B>,
    ) -> DenseRef<'_, T, B> {
        match self {
            Self::NonTranspose => a,
            Self::Transpose => a.transpose(),
            Self::ConjugateTranspose => a.adjoint(),
        }
    }
}
