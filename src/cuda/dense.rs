//! Dense work element by element: sums of scaled matrices, and small triangular solves.

use super::Cuda;
use super::launch::{Argument, Coefficient, Shape};
use super::modules::Family;
use crate::descriptor::{Diagonal, Triangle};
use crate::engine::dense::{Scale, SmallSolve, Summand};
use crate::error::Result;
use crate::matrix::DenseMut;
use crate::scalar::Scalar;

/// Mirrors `cuda-kernels/dense.cu`.
const SOLVE_THREADS: usize = 64;

fn argument<T: Scalar>(Summand { scale, matrix }: Summand<'_, T, Cuda>) -> impl Argument {
    let scale = match scale {
        Scale::Coefficient(coefficient) => (Some(Coefficient::Value(coefficient)), None, false),
        Scale::Coefficients(factors) => (None, Some(factors), false),
        Scale::Diagonal(factors) => (None, Some(factors), true),
    };
    (matrix, matrix.is_some_and(|it| it.conjugated), scale)
}

pub(super) fn combine<T: Scalar>(
    cuda: &Cuda,
    [first, second]: [Summand<'_, T, Cuda>; 2],
    c: DenseMut<'_, T, Cuda>,
) -> Result<()> {
    let shape @ (rows, cols) = c.shape();
    let arguments = (argument(first), argument(second), c, shape);
    // SAFETY: `ops` checked the shapes, and that there is a factor for each column.
    unsafe {
        cuda.launch(Family::Dense.typed::<T>(), c"combine", Shape::threads(rows * cols), arguments)
    }
}

pub(super) fn solve_small<T: Scalar>(cuda: &Cuda, call: SmallSolve<'_, T, Cuda>) -> Result<()> {
    let SmallSolve { a, triangle, diagonal, x } = call;
    let (sides, shape) = (x.shape(), Shape::groups(x.shape().1, 1, SOLVE_THREADS));
    let arguments =
        (a, a.conjugated, triangle == Triangle::Lower, diagonal == Diagonal::Unit, x, sides);
    // SAFETY: `ops` checked the shapes, and cut the triangle down to a small one.
    unsafe { cuda.launch(Family::Dense.typed::<T>(), c"solve_small", shape, arguments) }
}

#[cfg(feature = "mpi-0_8")]
pub(super) fn add_rows<T: Scalar>(
    cuda: &Cuda,
    from: crate::storage::Span<'_, T, Cuda>,
    rows: crate::storage::Indices<'_, Cuda>,
    c: DenseMut<'_, T, Cuda>,
) -> Result<()> {
    let (len, cols) = (rows.len() * c.shape().1, c.shape().1);
    // SAFETY: `from` has so many rows, and C has each of those that are named.
    unsafe {
        cuda.launch(
            Family::Dense.typed::<T>(),
            c"add_rows",
            Shape::threads(len),
            (from, rows, c, cols, len),
        )
    }
}
