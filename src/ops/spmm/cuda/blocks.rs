//! BSR × dense.

use super::tuning::{BLOCKS_PER_LANE, COLUMNS_TO_STAGE};
use crate::base::{Result, Value};
use crate::device::Cuda;
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::spmm as kernels;
use crate::device::cuda::kernels::spmm::{BAND_ROWS, STAGING_BLOCK};
use crate::device::cuda::launch::Shape;
use crate::ops::spmm::contract::Spmm;

pub(super) fn multiply<T: Value>(cuda: &Cuda, call: Spmm<'_, T, Cuda>) -> Result<()> {
    let Spmm { alpha, a, b, beta, c } = call;
    let (pattern, dim, cols) = (a.pattern, a.geometry.block_dim, c.shape().1);
    let wide = pattern.columns.wide;
    let staged = match dim {
        2 => Some(kernels::multiply_staged_2::<T>(wide)),
        3 => Some(kernels::multiply_staged_3::<T>(wide)),
        4 => Some(kernels::multiply_staged_4::<T>(wide)),
        8 => Some(kernels::multiply_staged_8::<T>(wide)),
        16 => Some(kernels::multiply_staged_16::<T>(wide)),
        _ => None,
    };
    let staged = staged.filter(|_| cols >= COLUMNS_TO_STAGE);
    let in_bands = match dim {
        2 => kernels::multiply_blocks_2::<T>(wide),
        3 => kernels::multiply_blocks_3::<T>(wide),
        4 => kernels::multiply_blocks_4::<T>(wide),
        _ => kernels::multiply_blocks::<T>(wide),
    };
    let across = cols.next_power_of_two().min(WARP);
    let along =
        1usize << (pattern.nnz() / pattern.rows / BLOCKS_PER_LANE).clamp(1, WARP / across).ilog2();
    let (kernel, shape) = match staged {
        Some(kernel) => (kernel, Shape::groups(pattern.rows, WARP, STAGING_BLOCK)),
        None => (in_bands, Shape::threads(pattern.rows * dim.div_ceil(BAND_ROWS) * across * along)),
    };
    let shape = shape.with_panels(cols.div_ceil(across));
    let arguments = (alpha, a, b, beta, c, cols, (across.ilog2(), along.ilog2()));
    // SAFETY: `ops` checked the shapes, and the kernel suits the block size.
    unsafe { cuda.launch(kernel, shape, arguments) }
}
