//! Dense × dense.

use num_traits::Zero;

use super::contract::{DenseBackend, Gemm, Items};
use super::structured;
use crate::base::{Descriptor, Diagonal, Result, Scalar, Side, Triangle, Value, check_shape};
use crate::matrix::{DenseMut, DenseRef, StructuredRef};

/// The triangle of C that is wanted, and whether its diagonal is real.
pub(crate) type Part = Option<(Triangle, bool)>;

pub(super) fn check_product(a: (usize, usize), b: (usize, usize), c: (usize, usize)) -> Result<()> {
    check_shape("op(B)", b, (a.1, b.1))?;
    check_shape("C", c, (a.0, b.1))
}

pub(crate) fn multiply<T: Value, B: DenseBackend>(
    on: &B,
    (alpha, [a, b]): (T::Wide, [DenseRef<'_, T, B>; 2]),
    (beta, c): (T::Wide, DenseMut<'_, T::Wide, B>),
    part: Part,
    items: Items<'_, B>,
) -> Result<()> {
    check_product(a.shape(), b.shape(), c.shape())?;
    let ((rows, inner), cols) = (a.shape(), b.shape().1);
    if part.is_some() {
        check_shape("C", c.shape(), (rows, rows))?;
    }
    if c.frame.is_empty() || items.is_rehearsal {
        return Ok(());
    }
    let (alpha, inner) =
        if alpha.is_zero() || inner == 0 { (Zero::zero(), 0) } else { (alpha, inner) };
    let (a, b) = (a.submatrix((0, 0), (rows, inner))?, b.submatrix((0, 0), (inner, cols))?);
    let (triangle, has_real_diagonal) = (part.map(|part| part.0), part.is_some_and(|part| part.1));
    on.gemm_kernel().gemm(Gemm { alpha, a, b, beta, c, items, triangle, has_real_diagonal })
}

/// `C ← α·A·Bᵀ + α·B·Aᵀ + β·C`, or its Hermitian twin, on one triangle.
pub(crate) fn add_mirrored_products<T: Scalar, B: DenseBackend>(
    on: &B,
    (alpha, [a, b]): (T, [DenseRef<'_, T, B>; 2]),
    (beta, mut c): (T, DenseMut<'_, T, B>),
    (triangle, is_hermitian): (Triangle, bool),
) -> Result<()> {
    check_shape("op(B)", b.shape(), a.shape())?;
    let turn = if is_hermitian { DenseRef::adjoint } else { DenseRef::transpose };
    let (part, image) =
        (Some((triangle, is_hermitian)), if is_hermitian { alpha.conjugate() } else { alpha });
    multiply(on, (alpha, [a, turn(b)]), (beta, c.view_mut()), part, Items::ONE)?;
    multiply(on, (image, [b, turn(a)]), (T::one(), c), part, Items::ONE)
}

/// `C ← α·A·B + β·C`, for factors of any structure.
pub(crate) fn multiply_structured<T: Scalar, B: DenseBackend>(
    on: &B,
    (alpha, [a, b]): (T, [StructuredRef<'_, T, B>; 2]),
    (beta, mut c): (T, DenseMut<'_, T, B>),
) -> Result<()> {
    check_product(a.shape(), b.shape(), c.shape())?;
    let (rows, cols) = c.shape();
    let (left, right) = match [a, b].map(StructuredRef::as_plain) {
        [Some(a), Some(b)] if rows != 1 && cols != 1 => {
            return multiply(on, (alpha, [a, b]), (beta, c), None, Items::ONE);
        }
        [left, Some(right)] if left.is_none() || cols == 1 => (a, right),
        [Some(left), _] => {
            c = c.transpose();
            (b.transpose(), left.transpose())
        }
        _ => return Err(structured::both_are_structured()),
    };

    let cols = c.shape().1;
    // The zeros around a band or a triangle are not stored, and must not meet an infinity.
    let has_no_zeros = left.descriptor.is_mirrored() && structured::fills_its_triangle(left);
    match left.descriptor {
        _ if cols <= 1 || alpha.is_zero() || left.band.is_empty() => {}
        Descriptor::Triangular(triangle, diagonal) if left.is_full => {
            return add_triangle_product(
                on,
                (triangle, diagonal),
                alpha,
                [left.array, right],
                beta,
                c,
            );
        }
        _ if has_no_zeros => {
            let mut room = None;
            let whole = structured::unpacked(on, left, &mut room)?;
            return multiply(on, (alpha, [whole, right]), (beta, c), None, Items::ONE);
        }
        _ => {}
    }
    structured::multiply_columns(on, (alpha, left, right), (beta, c))
}

fn add_triangle_product<T: Scalar, B: DenseBackend>(
    on: &B,
    (triangle, diagonal): (Triangle, Diagonal),
    alpha: T,
    [a, b]: [DenseRef<'_, T, B>; 2],
    beta: T,
    c: DenseMut<'_, T, B>,
) -> Result<()> {
    super::with_scratch(on, b.shape(), |mut product| {
        super::copy_each(on, (T::one(), b), product.view_mut(), Items::ONE)?;
        let form = super::triangles::Form { side: Side::Left, triangle, diagonal, inverts: false };
        super::triangles::apply(on, form, (T::one(), a), product.view_mut(), Items::ONE)?;
        super::add(on, (alpha, Some(product.view())), (beta, None), c)
    })
}
