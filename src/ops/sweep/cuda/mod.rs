//! Sweeps on a GPU, each in one launch.

mod arguments;
mod tuning;

use super::contract::{Pass, SweepBackend, SweepKernels};
use crate::base::{Result, Scalar};
use crate::device::Cuda;
use crate::device::cuda::kernels::sweep as kernels;
use crate::device::cuda::kernels::sweep::MOST_JOINERS;
use crate::device::cuda::kernels::{BLOCK, WARP};
use crate::device::cuda::launch::Shape;
use crate::ops::spmm::cuda::repacked::Repacked;
use arguments::{Arguments, parts};
use tuning::{MOST_PRODUCT_BLOCKS, MOST_STEPS_TO_FUSE, MOST_SWEEP_BLOCKS};

impl SweepBackend for Cuda {
    fn sweep_kernels<T: Scalar>(&self) -> &dyn SweepKernels<T, Self> {
        self
    }
}

impl<T: Scalar> SweepKernels<T, Cuda> for Cuda {
    fn run_pass(&self, pass: Pass<'_, T, Cuda>) -> Result<()> {
        let (rows, cols) = pass.shape;
        let across = cols.next_power_of_two().min(WARP);
        let panels = cols.div_ceil(across);
        let splits = (rows * across).div_ceil(BLOCK).clamp(1, MOST_SWEEP_BLOCKS.div_ceil(panels));
        let kernel =
            if cols == 1 { kernels::sweep_column::<T>() } else { kernels::sweep_columns::<T>() };
        let (mut parts, own) = (parts(self, panels * splits * across)?, Arguments::new(pass));
        let joiners = if own.used_words() == 0 { 0 } else { panels.min(MOST_JOINERS) };
        let (updates, cuts) =
            ((own.update(0), own.update(1)), (rows, panels, across.ilog2(), splits));
        let arguments = (updates, cuts, own.ending(&mut parts, None));
        // SAFETY: `ops` checked the shapes, and each block has its parts, which a joiner collects.
        unsafe { self.launch(kernel, Shape::blocks(panels * splits + joiners), arguments) }
    }

    fn run_with_product(
        &self,
        a: &Repacked<T>,
        [x, y]: [usize; 2],
        pass: Pass<'_, T, Cuda>,
    ) -> Result<bool> {
        let Some(slices) = a
            .slices()
            .filter(|it| it.slicing.pieces == 0 && it.slicing.steps <= MOST_STEPS_TO_FUSE)
        else {
            return Ok(false);
        };
        let blocks = slices.slicing.count().div_ceil(BLOCK / WARP).min(MOST_PRODUCT_BLOCKS);
        let (mut parts, own) = (parts(self, blocks)?, Arguments::new(pass));
        let arguments = (slices, own.input(x), own.output(y), own.ending(&mut parts, Some(y)));
        // SAFETY: `ops` checked the shapes, each block has its parts, and no row is in pieces.
        unsafe {
            self.launch(kernels::multiply_and_sum::<T>(), Shape::blocks(blocks + 1), arguments)?
        };
        Ok(true)
    }
}
