//! Products with many columns, where a group of lanes takes each row.

use super::multiply::by_columns;
use super::tuning::{
    BYTES_FOR_GROUPS, ENTRIES_PER_GROUP, GROUP_LANES_TO_FILL, MOST_SPREAD_OF_LENGTHS,
    PANELS_ABREAST, ROWS_AHEAD,
};
use crate::base::{Result, Value};
use crate::device::Cuda;
use crate::device::cuda::kernels::spmm as kernels;
use crate::device::cuda::kernels::spmm::{GROUP_LANES, GROUPS_BLOCK};
use crate::device::cuda::kernels::{WARP, WIDEST_LOAD};
use crate::device::cuda::launch::{MOST_BLOCKS_DOWN, Shape};
use crate::device::cuda::tuning::LONGEST_ROW_OF_ONE_GROUP;
use crate::ops::common::cuda::is_aligned;
use crate::ops::spmm::contract::Spmm;

/// Below this many rows, columns and entries, the kernel's numbers fit their words.
const TOO_LARGE: usize = 1 << 30;

/// Whether there are enough columns, and no row is so long that it would hold up its block.
pub(super) fn suit<T: Value>(call: &Spmm<'_, T, Cuda>) -> bool {
    let (a, cols) = (call.a.pattern, call.c.shape().1);
    let longest = (MOST_SPREAD_OF_LENGTHS * a.nnz() / a.rows).min(a.nnz() / WARP);
    cols * size_of::<T>() >= BYTES_FOR_GROUPS
        && cols <= MOST_BLOCKS_DOWN
        && a.longest_row <= longest.max(LONGEST_ROW_OF_ONE_GROUP)
        && a.rows.max(a.cols).max(a.nnz()) < TOO_LARGE
}

/// α and β are known and α is not zero. B has plain rows, which are less than 4 GiB apart.
pub(super) fn multiply<T: Value>(cuda: &Cuda, call: Spmm<'_, T, Cuda>) -> Result<()> {
    let Spmm { alpha, a, b, beta, c } = call;
    let (pattern, cols, widest) = (a.pattern, c.shape().1, WIDEST_LOAD / size_of::<T>());
    // The groups along a row set the order of its sum, so alignment must have no say in them.
    let vectors = cols.div_ceil(widest);
    let wanted = GROUP_LANES_TO_FILL / (pattern.rows * vectors);
    let useful = pattern.nnz() / pattern.rows / ENTRIES_PER_GROUP;
    let along = 1usize << wanted.min(useful).clamp(1, WARP / GROUP_LANES).ilog2();

    let wide = pattern.columns.wide;
    let is_aligned = is_aligned(b) && (by_columns(c.frame) || is_aligned(c.view()));
    let (kernel, lanes, per_lane) = if !is_aligned {
        (kernels::multiply_in_groups_narrow::<T>(wide), GROUP_LANES, 1)
    } else if vectors <= GROUP_LANES / 2 {
        (kernels::multiply_in_groups_half::<T>(wide), GROUP_LANES / 2, widest)
    } else if vectors.is_multiple_of(2 * GROUP_LANES) {
        (kernels::multiply_in_groups_double::<T>(wide), GROUP_LANES, 2 * widest)
    } else {
        (kernels::multiply_in_groups_wide::<T>(wide), GROUP_LANES, widest)
    };
    let panels = cols.div_ceil(lanes * per_lane);
    let abreast = panels.next_power_of_two().min(PANELS_ABREAST);
    let shape = Shape::blocks((pattern.rows * lanes * along).div_ceil(GROUPS_BLOCK) * abreast)
        .with_block(GROUPS_BLOCK)
        .with_panels(panels.div_ceil(abreast));
    let ahead = (ROWS_AHEAD, ROWS_AHEAD * pattern.nnz() / pattern.rows);
    let operands = (alpha, pattern, a.values, b, beta, c);
    let arguments = (operands, cols, abreast.ilog2(), along.ilog2(), ahead);
    // SAFETY: `ops` checked the shapes, there is a block for each panel, and the loads are aligned.
    unsafe { cuda.launch(kernel, shape, arguments) }
}
