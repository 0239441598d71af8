//! Multigrid's set-up on a GPU.

mod aggregation;
mod classical;
mod rows;

use super::contract::{CoarsenBackend, CoarsenKernels, Matrix, RowWeights};
use super::rules::{DOMINANCE, MARGIN};
use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::coarsen as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Cuda, Span, Storage};
use crate::matrix::Dense;

impl CoarsenBackend for Cuda {
    fn coarsen_kernels<T: Scalar>(&self) -> &dyn CoarsenKernels<T, Self> {
        self
    }
}

fn each_row<T: Scalar>(of: &Matrix<T, Cuda>) -> Shape {
    Shape::threads(of.shape().0)
}

/// A one for each unknown that smoothing leaves no error at, so that coarse levels can pass it over.
fn find_settled<T: Scalar>(cuda: &Cuda, a: &Matrix<T, Cuda>) -> Result<Buffer<u8>> {
    let mut flags = cuda.allocate(a.shape().0)?;
    // SAFETY: there is a flag for each row.
    unsafe { cuda.launch(kernels::find_settled::<T>(), each_row(a), (a, DOMINANCE, &mut flags))? };
    Ok(flags)
}

impl<T: Scalar> CoarsenKernels<T, Cuda> for Cuda {
    fn diagonal_sizes(&self, a: &Matrix<T, Cuda>) -> Result<Option<Buffer<f64>>> {
        let mut sizes = self.allocate(a.shape().0)?;
        // SAFETY: there is a size for each row.
        let faults = self.tally(|is_faulty| unsafe {
            self.launch(kernels::size_diagonal::<T>(), each_row(a), (a, &mut sizes, is_faulty))
        })?;
        Ok((faults == 0).then_some(sizes))
    }

    fn row_weights(
        &self,
        a: &Matrix<T, Cuda>,
        gross: Span<'_, f64, Cuda>,
        noise: f64,
    ) -> Result<RowWeights<T, Cuda>> {
        let (rows, shape) = (gross.len(), each_row(a));
        assert_eq!(a.shape(), (rows, rows));
        let (mut units, mut shares) =
            (self.allocate::<f64>(rows)?, self.allocate::<f64>(2 * rows)?);
        let (mut weights, mut reciprocals, mut dampings) =
            (self.allocate(rows)?, self.allocate(rows)?, self.zeros::<usize>(2)?);
        // SAFETY: A is square, and each array has its elements for each row.
        unsafe {
            self.launch(kernels::find_units::<T>(), shape, (a, gross, noise, &mut units))?;
            self.launch(
                kernels::find_shares::<T>(),
                shape,
                (a, &units, &mut shares, &mut dampings),
            )?;
            let arguments = (a, &shares, &dampings, MARGIN, &mut weights, &mut reciprocals);
            self.launch(kernels::find_weights::<T>(), shape, arguments)?;
        }
        Ok(RowWeights { weights, reciprocals })
    }

    fn coarse_gross(
        &self,
        [p, adjoint]: [&Matrix<T, Cuda>; 2],
        gross: Span<'_, f64, Cuda>,
    ) -> Result<Buffer<f64>> {
        assert_eq!([p.shape().0, adjoint.shape().1], [gross.len(); 2]);
        let (mut shares, mut coarse) =
            (self.allocate::<f64>(gross.len())?, self.allocate(adjoint.shape().0)?);
        // SAFETY: the lengths were just asserted, or made to fit.
        unsafe {
            self.launch(kernels::spread_gross::<T>(), each_row(p), (p, gross, &mut shares))?;
            self.launch(
                kernels::gather_gross::<T>(),
                each_row(adjoint),
                (adjoint, &shares, &mut coarse),
            )?;
        }
        Ok(coarse)
    }

    fn classical(&self, a: &Matrix<T, Cuda>, _: bool) -> Result<Matrix<T, Cuda>> {
        classical::interpolation(self, a)
    }

    fn strongest_only(&self, p: &Matrix<T, Cuda>) -> Result<Matrix<T, Cuda>> {
        // SAFETY: each row gets at most one of P's columns.
        unsafe {
            rows::list(self, p.shape(), |to| {
                self.launch(kernels::list_strongest::<T>(), each_row(p), (p, to))
            })
        }
    }

    fn count_alike(&self, a: &Matrix<T, Cuda>, size: usize, nodes: &[usize]) -> Result<usize> {
        assert!(nodes.iter().all(|node| (node + 1) * size <= a.shape().0));
        let (samples, len) = (self.upload(nodes)?, nodes.len());
        // SAFETY: as asserted, the nodes' rows exist.
        self.tally(|count| unsafe {
            self.launch(
                kernels::count_alike::<T>(),
                Shape::threads(len),
                (a, size, &samples, len, count),
            )
        })
    }

    fn tentative(
        &self,
        a: &Matrix<T, Cuda>,
        size: usize,
        vectors: Dense<T, Cuda>,
    ) -> Result<(Matrix<T, Cuda>, Dense<T, Cuda>)> {
        aggregation::tentative(self, a, size, vectors)
    }
}
