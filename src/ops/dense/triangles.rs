//! Multiplying and solving in place, by a triangle of a full matrix.

use super::contract::{DenseBackend, Items, SmallTriangle, Spacing};
use super::products::multiply;
use super::{add_each, copy_each, structured};
use crate::base::{
    Descriptor, Diagonal, Error, Pivot, PivotKind, Result, Scalar, Side, Triangle, check_shape,
};
use crate::device::{Array, Span};
use crate::matrix::{DenseMut, DenseRef, Frame, Layout};

#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub side: Side,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
    pub inverts: bool,
}

pub(crate) fn apply<T: Scalar, B: DenseBackend>(
    on: &B,
    mut form: Form,
    (alpha, mut a): (T, DenseRef<'_, T, B>),
    mut x: DenseMut<'_, T, B>,
    items: Items<'_, B>,
) -> Result<()> {
    let n = if form.side == Side::Left { x.shape().0 } else { x.shape().1 };
    check_shape("op(A)", a.shape(), (n, n))?;
    // `X·A` is the transpose of `Aᵀ·Xᵀ`.
    if form.side == Side::Right {
        (a, x, form.triangle) = (a.transpose(), x.transpose(), form.triangle.flipped_if(true));
    }
    if form.inverts && form.diagonal == Diagonal::Stored && !alpha.is_zero() && n > 0 {
        let mut pivots = on.scratch(n.saturating_mul(items.count))?;
        let first =
            DenseMut { span: pivots.span_mut(), frame: Frame::packed((n, 1), Layout::RowMajor) };
        let spacings = [items.spacings[0], Spacing::Even(0), Spacing::Even(n * size_of::<T>())];
        copy_each(
            on,
            (T::one(), a.diagonal()),
            first,
            Items { spacings, is_rehearsal: false, ..items },
        )?;
        check_pivots(on, pivots.span(), n, items.first)?;
    }
    if !alpha.is_one() {
        add_each(on, [(alpha, None), (T::zero(), None)], x.view_mut(), items)?;
    }
    match (x.shape().1, items.count) {
        _ if alpha.is_zero() || x.frame.is_empty() || items.is_rehearsal => Ok(()),
        (1, 1) if n > B::SMALL_TRIANGLE => {
            let a = a.described(Descriptor::Triangular(form.triangle, form.diagonal));
            structured::apply_valid_triangle(on, a, form.inverts, false, x)
        }
        _ => in_halves(on, form, a, x, items),
    }
}

/// `pivots` has `n` for each matrix, and `first` is that of [`Items`].
pub(super) fn check_pivots<T: Scalar, B: DenseBackend>(
    on: &B,
    pivots: Span<'_, T, B>,
    n: usize,
    first: Option<usize>,
) -> Result<()> {
    let Some(at) = on.band_kernels().first_zero(pivots)? else { return Ok(()) };
    let matrix = first.map(|first| first + at / n);
    Err(Error::ZeroPivot(Pivot { matrix, ..Pivot::new(at % n, PivotKind::Numerical) }))
}

/// Halves the triangle until it is small, so that most of the work is products.
fn in_halves<T: Scalar, B: DenseBackend>(
    on: &B,
    form @ Form { triangle, diagonal, inverts, .. }: Form,
    a: DenseRef<'_, T, B>,
    x: DenseMut<'_, T, B>,
    items: Items<'_, B>,
) -> Result<()> {
    let n = x.shape().0;
    if n <= B::SMALL_TRIANGLE {
        let call = SmallTriangle { a, triangle, diagonal, inverts, x, items };
        return on.triangle_kernel().apply_small(call);
    }
    let middle = (n / 2).next_multiple_of(B::SMALL_TRIANGLE);
    let [above, below] = x.split_rows(middle)?;
    let mut halves = [(0, above), (middle, below)];
    if triangle == Triangle::Upper {
        halves.reverse();
    }
    // The target's rows of A reach into the source's columns.
    let [(from, mut source), (to, mut target)] = halves;
    let coupling = a.submatrix((to, from), (target.shape().0, source.shape().0))?;
    let recurse = |first, half: &mut DenseMut<'_, T, B>| {
        let own = a.submatrix((first, first), (half.shape().0, half.shape().0))?;
        in_halves(on, form, own, half.view_mut(), items)
    };
    // A solve needs the source as it will be, and a product as it was.
    if inverts {
        recurse(from, &mut source)?
    } else {
        recurse(to, &mut target)?
    }
    let (sign, items) = (if inverts { -T::one() } else { T::one() }, items.picking([0, 2, 2]));
    multiply(on, (sign, [coupling, source.view()]), (T::one(), target.view_mut()), None, items)?;
    if inverts { recurse(to, &mut target) } else { recurse(from, &mut source) }
}
