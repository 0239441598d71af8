//! A matrix of any structure and a vector: products, solves and updates of rank one or two.

use super::contract::{BandDiagonal, BandMatrix, BandUpdate, DenseBackend, Items};
use super::reductions::norm;
use super::triangles::check_pivots;
use super::{contiguous, copy_each, products, scale};
use crate::base::{
    Descriptor, Diagonal, Error, Result, Scalar, Triangle, check_shape, check_square,
};
use crate::device::{Array, Span, SpanMut};
use crate::matrix::{
    Band, DenseMut, DenseRef, Frame, Layout, Structured, StructuredMut, StructuredRef,
};

impl<V> Structured<V> {
    fn check(&self) -> Result<()> {
        match self.descriptor {
            Descriptor::General => Ok(()),
            _ => check_square("a descriptor", self.shape()),
        }
    }

    /// The part of the band that the descriptor reads.
    fn read_band(&self, with_diagonal: bool) -> Band {
        self.descriptor.part().map_or(self.band, |(triangle, _)| {
            self.band.one_side(self.by_rows == (triangle == Triangle::Lower), with_diagonal)
        })
    }
}

fn resolve<T: Scalar, B: DenseBackend>(a: StructuredRef<'_, T, B>) -> BandMatrix<'_, T, B> {
    let (conjugated, is_hermitian) =
        (a.array.conjugated, matches!(a.descriptor, Descriptor::Hermitian(..)));
    let own = Some(conjugated);
    let image = a.descriptor.is_mirrored().then_some(conjugated != is_hermitian);
    let (as_rows, as_columns) = if a.by_rows { (own, image) } else { (image, own) };
    let diagonal = match a.descriptor.part() {
        None => BandDiagonal::InBand,
        Some((_, Diagonal::Unit)) => BandDiagonal::Unit,
        _ if is_hermitian => BandDiagonal::RealPart,
        _ if conjugated => BandDiagonal::Conjugated,
        _ => BandDiagonal::Stored,
    };
    BandMatrix { elements: a.array.span, band: a.read_band(false), as_rows, as_columns, diagonal }
}

pub(super) fn fills_its_triangle<V>(a: Structured<V>) -> bool {
    a.read_band(true).width() == a.band.places
}

pub(super) fn both_are_structured() -> Error {
    Error::invalid("only one factor may have a structure; `unpack` the other")
}

/// The whole of a matrix that is not empty, which `room` then holds.
pub(super) fn unpacked<'a, 'h, T: Scalar, B: DenseBackend>(
    on: &'h B,
    a: StructuredRef<'_, T, B>,
    room: &'a mut Option<B::Scratch<'h, T>>,
) -> Result<DenseRef<'a, T, B>> {
    a.check()?;
    let (rows, cols) = a.shape();
    let whole = room.insert(on.scratch(rows.saturating_mul(cols))?);
    on.band_kernels().unpack(resolve(a), true, whole.span_mut())?;
    let frame = Frame::packed((rows, cols), Layout::RowMajor);
    Ok(DenseRef { span: whole.span(), frame, conjugated: false })
}

pub(crate) fn unpack<T: Scalar, B: DenseBackend>(
    on: &B,
    a: StructuredRef<'_, T, B>,
    c: DenseMut<'_, T, B>,
) -> Result<()> {
    check_shape("C", c.shape(), a.shape())?;
    if c.frame.is_empty() {
        return a.check();
    }
    copy_each(on, (T::one(), unpacked(on, a, &mut None)?), c, Items::ONE)
}

/// `Y ← α·A·X + β·Y`, column by column. The shapes fit.
pub(crate) fn multiply_columns<T: Scalar, B: DenseBackend>(
    on: &B,
    (alpha, a, x): (T, StructuredRef<'_, T, B>, DenseRef<'_, T, B>),
    (beta, mut y): (T, DenseMut<'_, T, B>),
) -> Result<()> {
    a.check()?;
    let (rows, inner) = a.shape();
    if alpha.is_zero() || a.band.is_empty() {
        return scale(on, beta, y);
    }
    if let Some(a) = a.as_plain().filter(|_| rows.min(inner) < B::THINNEST_BAND) {
        return products::multiply(on, (alpha, [a, x]), (beta, y), None, Items::ONE);
    }
    (0..y.shape().1).try_for_each(|column| {
        let mut room = None;
        let x = contiguous(on, x.submatrix((0, column), (inner, 1))?, &mut room)?;
        let y = y.view_mut().submatrix((0, column), (rows, 1))?;
        on.band_kernels().multiply((alpha, resolve(a), x), beta, y)
    })
}

/// `x ← A·x`, or `x ← A⁻¹·x` if it `inverts`.
pub(crate) fn apply_triangle<T: Scalar, B: DenseBackend>(
    on: &B,
    a: StructuredRef<'_, T, B>,
    inverts: bool,
    x: DenseMut<'_, T, B>,
) -> Result<()> {
    let Descriptor::Triangular(_, diagonal) = a.descriptor else {
        return Err(Error::invalid("A must be a triangular view, such as `a.lower()`"));
    };
    a.check()?;
    let n = a.shape().0;
    check_shape("x", x.shape(), (n, 1))?;
    if n == 0 {
        return Ok(());
    }
    apply_valid_triangle(on, a, inverts, inverts && diagonal == Diagonal::Stored, x)
}

/// X is a column that fits, and is not empty.
pub(super) fn apply_valid_triangle<T: Scalar, B: DenseBackend>(
    on: &B,
    a: StructuredRef<'_, T, B>,
    inverts: bool,
    checks_pivots: bool,
    x: DenseMut<'_, T, B>,
) -> Result<()> {
    let (n, mut room) = (a.shape().0, None);
    let check = || {
        let mut pivots = on.scratch(n)?;
        on.band_kernels().unpack(resolve(a), false, pivots.span_mut())?;
        check_pivots(on, pivots.span(), n, None)
    };
    if checks_pivots && !B::SOLVES_BEFORE_CHECKING {
        check()?;
    }
    let mut copy = scaled_copy(on, (T::one(), x.view()), &mut room)?;
    if !inverts {
        return on.band_kernels().multiply((T::one(), resolve(a), copy.as_span()), T::zero(), x);
    }
    on.band_kernels().solve(resolve(a), copy.reborrow())?;
    let solution = DenseRef::column(copy.as_span());
    if checks_pivots && B::SOLVES_BEFORE_CHECKING && !norm(on, solution)?.is_finite() {
        check()?;
    }
    copy_each(on, (T::one(), solution), x, Items::ONE)
}

fn scaled_copy<'a, 'h, T: Scalar, B: DenseBackend>(
    on: &'h B,
    (alpha, column): (T, DenseRef<'_, T, B>),
    room: &'a mut Option<B::Scratch<'h, T>>,
) -> Result<SpanMut<'a, T, B>> {
    let frame = Frame::packed(column.shape(), Layout::RowMajor);
    let copy = room.insert(on.scratch(frame.shape.0)?);
    copy_each(on, (alpha, column), DenseMut { span: copy.span_mut(), frame }, Items::ONE)?;
    Ok(copy.span_mut())
}

/// `α·x·yᵀ`.
pub(crate) type Outer<'a, T, B> = (T, [DenseRef<'a, T, B>; 2]);

/// Adds one or two outer products to the part of A that is stored and read.
pub(crate) fn add_outer<T: Scalar, B: DenseBackend>(
    on: &B,
    (first, second): (Outer<'_, T, B>, Option<Outer<'_, T, B>>),
    a: StructuredMut<'_, T, B>,
) -> Result<()> {
    a.check()?;
    let (alpha, [x, y]) = first;
    check_shape("x", x.shape(), (a.shape().0, 1))?;
    check_shape("y", y.shape(), (a.shape().1, 1))?;
    if let Some((_, Diagonal::Unit)) = a.descriptor.part() {
        return Err(Error::invalid("a unit diagonal cannot be updated; use `Diagonal::Stored`"));
    }
    if alpha.is_zero() || a.band.is_empty() {
        return Ok(());
    }
    let [first_rooms, second_rooms] = &mut [[None, None], [None, None]];
    let first = along_lines(on, first, a.by_rows, first_rooms)?;
    let second = second.map(|it| along_lines(on, it, a.by_rows, second_rooms)).transpose()?;
    let (band, has_real_diagonal) =
        (a.read_band(true), T::IS_COMPLEX && matches!(a.descriptor, Descriptor::Hermitian(..)));
    let elements = a.array.span;
    on.band_kernels().update(BandUpdate { elements, band, first, second, has_real_diagonal })
}

/// A factor for each line, and a term for each place.
fn along_lines<'a, 'h, T: Scalar, B: DenseBackend>(
    on: &'h B,
    (alpha, [x, y]): Outer<'a, T, B>,
    by_rows: bool,
    [for_factors, for_terms]: &'a mut [Option<B::Scratch<'h, T>>; 2],
) -> Result<[Span<'a, T, B>; 2]> {
    let (factors, terms) = if by_rows { (x, y) } else { (y, x) };
    scaled_copy(on, (alpha, factors), for_factors)?;
    let factors = for_factors.as_ref().expect("it holds the copy").span();
    Ok([factors, contiguous(on, terms, for_terms)?])
}

/// `A ← α·x·yᵀ + α·y·xᵀ + A`, or without y `A ← α·x·xᵀ + A`, or their Hermitian twins.
pub(crate) fn add_mirrored<T: Scalar, B: DenseBackend>(
    on: &B,
    (alpha, x, y): (T, DenseRef<'_, T, B>, Option<DenseRef<'_, T, B>>),
    a: StructuredMut<'_, T, B>,
) -> Result<()> {
    if !a.descriptor.is_mirrored() {
        return Err(Error::invalid("A must be a symmetric or Hermitian view; use `described`"));
    }
    let is_hermitian = matches!(a.descriptor, Descriptor::Hermitian(..));
    if is_hermitian && y.is_none() && alpha.to_complex64().im != 0.0 {
        return Err(Error::invalid("α must be real, or A would not stay Hermitian"));
    }
    let image = if is_hermitian { DenseRef::conjugate } else { std::convert::identity };
    let second = y.map(|y| (if is_hermitian { alpha.conjugate() } else { alpha }, [y, image(x)]));
    add_outer(on, ((alpha, [x, image(y.unwrap_or(x))]), second), a)
}
