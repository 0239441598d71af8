//! Dense work element by element: sums of scaled matrices, and rotations.

use crate::base::{Result, Scalar};
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::kernels::dense as kernels;
use crate::device::cuda::kernels::dense::ELEMENTS_IN_FLIGHT;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Span};
use crate::matrix::{DenseMut, DenseRef};
use crate::ops::dense::contract::{CombineKernels, Items, Scale, Summand};

impl<T: Scalar> CombineKernels<T, Cuda> for Cuda {
    fn combine(
        &self,
        [first, second]: [Summand<'_, T, Cuda>; 2],
        c: DenseMut<'_, T, Cuda>,
        items: Items<'_, Cuda>,
    ) -> Result<()> {
        let (shape @ (rows, cols), is_one) = (c.shape(), items.count == 1);
        if let (true, Some(x), Some(y)) = (is_one, as_array(&first, &c), as_array(&second, &c)) {
            let (threads, len) = ((rows * cols).div_ceil(ELEMENTS_IN_FLIGHT), rows * cols);
            let kernel = kernels::combine_arrays::<T>();
            // SAFETY: each array has so many elements.
            return unsafe { self.launch(kernel, Shape::threads(threads), (x, y, c.span, len)) };
        }
        let threads = Shape::threads(rows * cols * items.count);
        let arguments = (argument(first), argument(second), c, shape, items);
        // SAFETY: `ops` checked the shapes, and that there is a factor for each column.
        unsafe { self.launch(kernels::combine::<T>(), threads, arguments) }
    }

    fn mix(&self, matrix: [[T; 2]; 2], [x, y]: [DenseMut<'_, T, Cuda>; 2]) -> Result<()> {
        let shape @ (rows, cols) = x.shape();
        let [[xx, xy], [yx, yy]] = matrix.map(|row| row.map(Coefficient::Value));
        let threads = Shape::threads((rows * cols).div_ceil(ELEMENTS_IN_FLIGHT));
        // SAFETY: `ops` checked the shapes.
        unsafe { self.launch(kernels::mix::<T>(), threads, (xx, xy, yx, yy, x, y, shape)) }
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

type ScaledArray<'a, T> = (Coefficient<T>, Option<Span<'a, T, Cuda>>);

/// A summand's coefficient and elements, if those and C's are arrays in the same order.
fn as_array<'a, T: Scalar>(
    summand: &Summand<'a, T, Cuda>,
    c: &DenseMut<'_, T, Cuda>,
) -> Option<ScaledArray<'a, T>> {
    let Scale::Coefficient(coefficient) = summand.scale else { return None };
    let is_array = |it: DenseRef<'_, T, Cuda>| {
        let has_order_of_c = it.layout() == c.layout() || it.shape().0 == 1 || it.shape().1 == 1;
        it.frame.len_if_packed().is_some() && has_order_of_c && !it.conjugated
    };
    let suits = is_array(c.view()) && summand.matrix.is_none_or(is_array);
    suits.then(|| (coefficient.into(), summand.matrix.map(|it| it.span)))
}

/// A matrix that may be absent, and whether it is conjugated.
type Operand<'a, T> = (Option<DenseRef<'a, T, Cuda>>, bool);

fn argument<T: Scalar>(
    Summand { scale, matrix }: Summand<'_, T, Cuda>,
) -> (Operand<'_, T>, Option<Coefficient<T>>, Operand<'_, T>, bool) {
    let (coefficient, factors, multiplies_by_zero) = match scale {
        Scale::Coefficient(coefficient) => (Some(coefficient.into()), None, false),
        Scale::Coefficients(factors) => (None, Some(DenseRef::column(factors)), false),
        Scale::Diagonal(factors) => (None, Some(factors), true),
    };
    let [matrix, factors] = [matrix, factors].map(|it| (it, it.is_some_and(|it| it.conjugated)));
    (matrix, coefficient, factors, multiplies_by_zero)
}
