//! Summaries of a matrix on a GPU.

use super::Reduction;
use super::contract::{Contest, LineKernels, ReduceBackend, Term};
use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::reduce as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, SpanMut, Storage};
use crate::matrix::{PatternRef, StoredMatrix};
use crate::ops::common::cuda::lanes_along_rows;
use crate::ops::rearrange::contract::{Keep, Remapping};
use crate::ops::rearrange::pick::remapped;

impl ReduceBackend for Cuda {
    fn reach(&self, a: PatternRef<'_, Cuda>) -> Result<(usize, usize)> {
        let (kernel, mut reach) = (kernels::find_reach(a.columns.wide), self.zeros::<usize>(2)?);
        // SAFETY: the kernel writes those two words alone.
        unsafe { self.launch(kernel, Shape::threads(a.rows), (a, &mut reach))? };
        self.download(reach.span()).map(|reach| (reach[0], reach[1]))
    }

    fn line_kernels<T: Scalar>(&self) -> &dyn LineKernels<T, Self> {
        self
    }
}

impl<T: Scalar> LineKernels<T, Cuda> for Cuda {
    fn reduce_lines(
        &self,
        how: Reduction,
        a: StoredMatrix<'_, T, Cuda>,
        by_columns: bool,
        to: SpanMut<'_, T, Cuda>,
    ) -> Result<()> {
        // Adding into the columns would take atomics, whose order changes from run to run.
        if by_columns {
            let transpose = remapped(self, a, self.transpose_pattern(a.pattern, Keep::ForLater)?)?;
            return self.reduce_lines(how, transpose.stored(), false, to);
        }
        let how = match how {
            Reduction::Sum => kernels::SUM,
            Reduction::Count => kernels::COUNT,
            Reduction::Max => kernels::MAX,
            Reduction::Min => kernels::MIN,
            Reduction::Norm1 => kernels::NORM_1,
            Reduction::Norm2 => kernels::NORM_2,
            Reduction::NormInfinity => kernels::NORM_INFINITY,
        };
        let (kernel, lanes) =
            (kernels::reduce_rows::<T>(a.pattern.columns.wide), lanes_along_rows(a.pattern));
        let arguments = (a.pattern, a.values, how, lanes, to);
        // SAFETY: `ops` made a result for each row.
        unsafe { self.launch(kernel, Shape::threads(a.pattern.rows * lanes), arguments) }
    }

    fn is_mirrored(
        &self,
        a: StoredMatrix<'_, T, Cuda>,
        conjugates: bool,
        tolerance: f64,
    ) -> Result<bool> {
        let kernel = kernels::compare_mirrored::<T>(a.pattern.columns.wide);
        let differs = self.tally(|differs| {
            let arguments = (a.pattern, a.values, conjugates, tolerance, differs);
            // SAFETY: the matrix is square, so each of its columns is a row too.
            unsafe { self.launch(kernel, Shape::entries(a.pattern.nnz()), arguments) }
        })?;
        Ok(differs == 0)
    }

    fn contest(
        &self,
        Contest { term, sign, a, b, c, winners }: Contest<'_, T, Cuda>,
    ) -> Result<()> {
        let term = match term {
            Term::Product => kernels::PRODUCT_TERM,
            Term::Sum => kernels::SUM_TERM,
            Term::Both => kernels::BOTH_TERM,
        };
        // Many columns keep a warp busy on one row by themselves.
        let (rows, cols) = c.shape();
        let lanes = lanes_along_rows(a.pattern).div_ceil(cols.next_power_of_two());
        let arguments = ((a.pattern, a.values), (term, sign), b, c, cols, lanes, winners);
        let kernel = kernels::contest::<T>(a.pattern.columns.wide);
        // SAFETY: `ops` checked the shapes, and made a winner for each element if any.
        unsafe { self.launch(kernel, Shape::threads(rows * cols * lanes), arguments) }
    }
}
