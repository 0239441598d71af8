//! Reducing the columns of a dense matrix: cutting it into panels, and those among blocks.

use num_complex::Complex64;

use super::tuning::{ELEMENTS_PER_THREAD, MOST_SPLITS};
use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::dense as kernels;
use crate::device::cuda::kernels::{BLOCK, WARP};
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, Storage};
use crate::ops::common::cuda::strides;
use crate::ops::dense::contract::{Reduce, ReduceKernel, Reduction};

impl<T: Scalar> ReduceKernel<T, Cuda> for Cuda {
    fn reduce(&self, call: Reduce<'_, T, Cuda>) -> Result<()> {
        let Reduce { reduction, x, y, totals, rounded } = call;
        let (rows, cols) = x.shape();
        let across = if strides(x.frame).1 == 1 { cols.next_power_of_two().min(WARP) } else { 1 };
        let panels = cols.div_ceil(across);
        let splits =
            (rows * across / (BLOCK * ELEMENTS_PER_THREAD)).clamp(1, MOST_SPLITS.div_ceil(panels));
        let (mut parts, mut arrivals) =
            (self.scratch::<Complex64>(panels * splits * across)?, self.counters(panels)?);
        let arguments = (
            (x, x.conjugated, y, y.conjugated, rows, cols),
            (across.ilog2(), splits, parts.span_mut(), arrivals.span_mut()),
            (totals, rounded),
        );
        let shape = Shape::blocks(panels * splits);
        // SAFETY: `ops` checked the shapes, each block has its parts, and each panel its counter.
        unsafe {
            match reduction {
                Reduction::Sum => self.launch(kernels::sum_elements::<T>(), shape, arguments),
                Reduction::Dot => self.launch(kernels::sum_products::<T>(), shape, arguments),
                Reduction::Squares { scale } => {
                    self.launch(kernels::sum_squares::<T>(), shape, (arguments, scale))
                }
                Reduction::Sizes => self.launch(kernels::sum_sizes::<T>(), shape, arguments),
                Reduction::Largest { scale } | Reduction::Smallest { scale } => {
                    let reverses = matches!(reduction, Reduction::Smallest { .. });
                    self.launch(kernels::find_largest::<T>(), shape, (arguments, scale, reverses))
                }
            }
        }
    }
}
