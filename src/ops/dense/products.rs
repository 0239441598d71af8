//! Dense products and triangular solves.

use super::contract::{DenseBackend, Gemm, SmallSolve};
use super::{contiguous, scale};
use crate::base::{Diagonal, Error, Pivot, PivotKind, Result, Scalar, Side, Triangle, check_shape};
use crate::matrix::{DenseMut, DenseRef};

/// `part` is the triangle of C that is wanted, and whether its diagonal is real.
pub(crate) fn multiply<T: Scalar, B: DenseBackend>(
    on: &B,
    alpha: T,
    [a, b]: [DenseRef<'_, T, B>; 2],
    beta: T,
    c: DenseMut<'_, T, B>,
    part: Option<(Triangle, bool)>,
) -> Result<()> {
    let ((rows, inner), cols) = (a.shape(), b.shape().1);
    check_shape("op(B)", b.shape(), (inner, cols))?;
    check_shape("C", c.shape(), (rows, cols))?;
    if c.frame.is_empty() {
        return Ok(());
    }
    let (alpha, inner) =
        if alpha.is_zero() || inner == 0 { (T::zero(), 0) } else { (alpha, inner) };
    let (a, b) = (a.submatrix((0, 0), (rows, inner))?, b.submatrix((0, 0), (inner, cols))?);
    let (triangle, has_real_diagonal) = (part.map(|part| part.0), part.is_some_and(|part| part.1));
    on.gemm_kernel().gemm(Gemm { alpha, a, b, beta, c, triangle, has_real_diagonal })
}

pub(crate) fn times_vector<T: Scalar, B: DenseBackend>(
    on: &B,
    alpha: T,
    [a, x]: [DenseRef<'_, T, B>; 2],
    beta: T,
    y: DenseMut<'_, T, B>,
) -> Result<()> {
    check_shape("x", x.shape(), (a.shape().1, 1))?;
    check_shape("y", y.shape(), (a.shape().0, 1))?;
    multiply(on, alpha, [a, x], beta, y, None)
}

pub(crate) fn add_outer<T: Scalar, B: DenseBackend>(
    on: &B,
    alpha: T,
    [x, y]: [DenseRef<'_, T, B>; 2],
    a: DenseMut<'_, T, B>,
) -> Result<()> {
    check_shape("x", x.shape(), (a.shape().0, 1))?;
    check_shape("y", y.shape(), (a.shape().1, 1))?;
    multiply(on, alpha, [x, y.transpose()], T::one(), a, None)
}

pub(crate) fn solve<T: Scalar, B: DenseBackend>(
    on: &B,
    (side, triangle, diagonal): (Side, Triangle, Diagonal),
    alpha: T,
    a: DenseRef<'_, T, B>,
    x: DenseMut<'_, T, B>,
) -> Result<()> {
    // `X·A = B` is `Aᵀ·Xᵀ = Bᵀ`.
    let n = if side == Side::Left { x.shape().0 } else { x.shape().1 };
    check_shape("op(A)", a.shape(), (n, n))?;
    let (a, mut x) = if side == Side::Left { (a, x) } else { (a.transpose(), x.transpose()) };
    if diagonal == Diagonal::Stored && !alpha.is_zero() {
        let pivots = on.download(contiguous(on, a.diagonal(), &mut None)?)?;
        if let Some(row) = pivots.iter().position(T::is_zero) {
            return Err(Error::ZeroPivot(Pivot::new(row, PivotKind::Numerical)));
        }
    }
    if !alpha.is_one() {
        scale(on, alpha, x.view_mut())?;
    }
    if alpha.is_zero() || x.frame.is_empty() {
        return Ok(());
    }
    substitute(on, a, triangle.flipped_if(side == Side::Right), diagonal, x)
}

/// Halves the triangle until it is small, so that most of the work is products.
fn substitute<T: Scalar, B: DenseBackend>(
    on: &B,
    a: DenseRef<'_, T, B>,
    triangle: Triangle,
    diagonal: Diagonal,
    mut x: DenseMut<'_, T, B>,
) -> Result<()> {
    let n = x.shape().0;
    if n <= B::SMALL_SOLVE {
        return on.combine_kernels().solve_small(SmallSolve { a, triangle, diagonal, x });
    }
    let middle = (n / 2).next_multiple_of(B::SMALL_SOLVE);
    let [above, below] = x.split_rows(middle)?;
    let mut halves = [(0, above), (middle, below)];
    if triangle == Triangle::Upper {
        halves.reverse();
    }
    let [(early, mut solved), (late, mut rest)] = halves;
    let (done, left) = (solved.shape().0, rest.shape().0);
    substitute(
        on,
        a.submatrix((early, early), (done, done))?,
        triangle,
        diagonal,
        solved.view_mut(),
    )?;
    let factors = [a.submatrix((late, early), (left, done))?, solved.view()];
    multiply(on, -T::one(), factors, T::one(), rest.view_mut(), None)?;
    substitute(on, a.submatrix((late, late), (left, left))?, triangle, diagonal, rest)
}
