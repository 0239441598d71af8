//! Dense work element by element: sums of scaled matrices, and small triangular solves.

use crate::base::{Diagonal, Result, Scalar, Triangle};
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::kernels::dense as kernels;
use crate::device::cuda::kernels::dense::SOLVE_THREADS;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Span};
use crate::matrix::{DenseMut, DenseRef};
use crate::ops::dense::contract::{CombineKernels, Scale, SmallSolve, Summand};

impl<T: Scalar> CombineKernels<T, Cuda> for Cuda {
    fn combine(
        &self,
        [first, second]: [Summand<'_, T, Cuda>; 2],
        c: DenseMut<'_, T, Cuda>,
    ) -> Result<()> {
        let shape @ (rows, cols) = c.shape();
        let arguments = (argument(first), argument(second), c, shape);
        // SAFETY: `ops` checked the shapes, and that there is a factor for each column.
        unsafe { self.launch(kernels::combine::<T>(), Shape::threads(rows * cols), arguments) }
    }

    fn scale_rows(
        &self,
        scales: Span<'_, T, Cuda>,
        divides: bool,
        c: DenseMut<'_, T, Cuda>,
    ) -> Result<()> {
        let (rows, cols) = c.shape();
        let arguments = (scales, divides, c, rows, cols);
        // SAFETY: `ops` checked that there is a scale for each row.
        unsafe { self.launch(kernels::scale_rows::<T>(), Shape::threads(rows * cols), arguments) }
    }

    fn fill_hashed(&self, first: usize, c: DenseMut<'_, T, Cuda>) -> Result<()> {
        let shape @ (rows, cols) = c.shape();
        // SAFETY: the shape is C's.
        unsafe {
            self.launch(kernels::fill_hashed::<T>(), Shape::threads(rows * cols), (first, c, shape))
        }
    }

    fn solve_small(&self, call: SmallSolve<'_, T, Cuda>) -> Result<()> {
        let SmallSolve { a, triangle, diagonal, x } = call;
        let (sides, shape) = (x.shape(), Shape::groups(x.shape().1, 1, SOLVE_THREADS));
        let arguments =
            (a, a.conjugated, triangle == Triangle::Lower, diagonal == Diagonal::Unit, x, sides);
        // SAFETY: `ops` checked the shapes, and cut the triangle down to a small one.
        unsafe { self.launch(kernels::solve_small::<T>(), shape, arguments) }
    }

    #[cfg(feature = "mpi")]
    fn add_rows(
        &self,
        from: Span<'_, T, Cuda>,
        rows: crate::device::Indices<'_, Cuda>,
        c: DenseMut<'_, T, Cuda>,
    ) -> Result<()> {
        let (len, cols) = (rows.len() * c.shape().1, c.shape().1);
        // SAFETY: `from` has so many rows, and C has each of those that are named.
        unsafe {
            self.launch(kernels::add_rows::<T>(), Shape::threads(len), (from, rows, c, cols, len))
        }
    }
}

type Scaling<'a, T> = (Option<Coefficient<T>>, Option<Span<'a, T, Cuda>>, bool);

fn argument<T: Scalar>(
    Summand { scale, matrix }: Summand<'_, T, Cuda>,
) -> (Option<DenseRef<'_, T, Cuda>>, bool, Scaling<'_, T>) {
    let scale = match scale {
        Scale::Coefficient(coefficient) => (Some(Coefficient::Value(coefficient)), None, false),
        Scale::Coefficients(factors) => (None, Some(factors), false),
        Scale::Diagonal(factors) => (None, Some(factors), true),
    };
    (matrix, matrix.is_some_and(|it| it.conjugated), scale)
}
