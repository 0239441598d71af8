//! BSR × dense.

use super::tuning::{BLOCKS_PER_LANE, COLUMNS_TO_STAGE};
use crate::base::{Result, Value};
use crate::device::Cuda;
use crate::device::cuda::launch::{Shape, WARP};
use crate::device::cuda::modules::Family;
use crate::ops::spmm::contract::Spmm;

pub(super) fn multiply<T: Value>(cuda: &Cuda, call: Spmm<'_, T, Cuda>) -> Result<()> {
    const BAND_ROWS: usize = 4;
    const STAGING_BLOCK: usize = 128;
    let Spmm { alpha, a, b, beta, c } = call;
    let (pattern, dim, cols) = (a.pattern, a.geometry.block_dim, c.shape().1);
    let staged = match dim {
        2 => Some(c"multiply_staged_2"),
        3 => Some(c"multiply_staged_3"),
        4 => Some(c"multiply_staged_4"),
        8 => Some(c"multiply_staged_8"),
        16 => Some(c"multiply_staged_16"),
        _ => None,
    };
    let staged = staged.filter(|_| cols >= COLUMNS_TO_STAGE);
    let in_bands = match dim {
        2 => c"multiply_blocks_2",
        3 => c"multiply_blocks_3",
        4 => c"multiply_blocks_4",
        _ => c"multiply_blocks",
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
    unsafe {
        cuda.launch(
            Family::BlockSpmm.typed_at_width::<T>(pattern.columns.wide),
            kernel,
            shape,
            arguments,
        )
    }
}
