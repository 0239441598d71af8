//! Changing a matrix's values in place.

use crate::base::{Result, Scalar};
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::kernels::build as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Cuda, Span, SpanMut};
use crate::matrix::{Runs, Target};
use crate::ops::build::contract::{EditKernels, Filled, Sides};

impl<T: Scalar> EditKernels<T, Cuda> for Cuda {
    fn assemble(
        &self,
        runs: Runs<'_, Cuda>,
        values: Span<'_, T, Cuda>,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        let (entries, nnz) = (Shape::threads(to.len()), to.len());
        let arguments = (runs.sources, runs.ends, nnz, values, to);
        // SAFETY: `ops` checked that the runs are those of these values and this matrix.
        unsafe { self.launch(kernels::assemble::<T>(false), entries, arguments) }
    }

    fn set_diagonal(
        &self,
        a: Target<'_, T, Cuda>,
        it: &Filled<'_, T, Cuda>,
        fixed: Option<Span<'_, u8, Cuda>>,
    ) -> Result<bool> {
        let kernel = kernels::set_diagonal::<T>(a.pattern.columns.wide);
        let lacks = self.tally(|lacks| {
            let arguments = (a.pattern, a.values, it.stripe, it.values, it.step(), fixed, lacks);
            // SAFETY: the stripe lies in the matrix and has its values, and each row has a mark.
            unsafe { self.launch(kernel, Shape::threads(it.stripe.len), arguments) }
        })?;
        Ok(lacks == 0)
    }

    fn zero_lines(
        &self,
        Target { pattern, values, .. }: Target<'_, T, Cuda>,
        fixed: Span<'_, u8, Cuda>,
        sides: Option<Sides<'_, T, Cuda>>,
    ) -> Result<()> {
        let (wide, columns_too) = (pattern.columns.wide, sides.is_some());
        if let Some(Sides { diagonal, x, b }) = sides {
            let (diagonal, cols) = (Coefficient::from(diagonal), x.shape().1);
            let arguments =
                (pattern, values.as_span(), fixed, diagonal, (x, x.conjugated), b, cols);
            let elements = Shape::threads(pattern.rows * cols);
            // SAFETY: `ops` checked that A is square, and that X, B and the marks have its rows.
            unsafe { self.launch(kernels::move_to_sides::<T>(wide), elements, arguments)? };
        }
        let (entries, arguments) =
            (Shape::entries(pattern.nnz()), (pattern, values, fixed, columns_too));
        // SAFETY: there is a mark for each row, and columns are looked up only in a square matrix.
        unsafe { self.launch(kernels::zero_lines::<T>(wide), entries, arguments) }
    }
}
