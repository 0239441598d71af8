//! BSR × dense.

use super::tuning::{
    BLOCKS_PER_LANE, COLUMNS_FOR_TENSOR_CORES, COLUMNS_TO_STAGE, DIM_FOR_TENSOR_CORES,
    DIM_FOR_TWO_BANDS, PIECES_TO_FILL_A_GPU, SHORTEST_PIECE,
};
use crate::base::{Result, Scalar, Value, needs_wide};
use crate::device::cuda::kernels::spmm as kernels;
use crate::device::cuda::kernels::spmm::{
    BAND_ROWS, STAGING_BLOCK, TENSOR_BLOCK, TENSOR_PANEL, TENSOR_ROWS,
};
use crate::device::cuda::kernels::{BLOCK, WARP};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::modules::Kernel;
use crate::device::{Array, Cuda, Storage};
use crate::ops::common::cuda::{is_aligned, strides};
use crate::ops::spmm::contract::Spmm;

/// A kernel, and how it spreads its threads.
struct Choice<T: Value> {
    kernel: Kernel<(kernels::BlockCall<T>,)>,
    block: usize,
    threads_per_block_row: usize,
    /// Columns of a panel, and the lanes along a block row.
    across: usize,
    along: usize,
}

pub(super) fn multiply<T: Value>(cuda: &Cuda, mut call: Spmm<'_, T, Cuda>) -> Result<()> {
    // Each row of a block gets threads.
    call.a.geometry = call.a.geometry.bounded(call.a.pattern.nnz());
    let Choice { kernel, block, threads_per_block_row, across, along } =
        on_tensor_cores(cuda, &call).or_else(|| staged(&call)).unwrap_or_else(|| in_bands(&call));
    let Spmm { alpha, a, b, beta, mut c } = call;
    let (pattern, cols) = (a.pattern, c.shape().1);
    let piece = along * SHORTEST_PIECE.max(pattern.nnz() / PIECES_TO_FILL_A_GPU / along);
    let pieces = if pattern.longest_row > piece { pattern.nnz().div_ceil(piece) } else { 0 };
    let mut partial_sums =
        cuda.scratch::<T::Wide>((pieces * a.geometry.block_dim).saturating_mul(cols))?;
    for (takes_pieces, count) in [(true, pieces), (false, pattern.rows)] {
        let shape =
            Shape::groups(count, threads_per_block_row, block).with_panels(cols.div_ceil(across));
        let operands = (alpha, a, b, beta, c.view_mut(), cols);
        let cuts = (piece, takes_pieces, partial_sums.span_mut());
        // SAFETY: `ops` checked the shapes, the kernel suits them, and each piece has its sums.
        unsafe { cuda.launch(kernel, shape, (operands, across.ilog2(), along.ilog2(), cuts))? };
    }
    Ok(())
}

fn on_tensor_cores<T: Value>(cuda: &Cuda, call: &Spmm<'_, T, Cuda>) -> Option<Choice<T>> {
    let (dim, wide) = (call.a.geometry.block_dim, call.a.pattern.columns.wide);
    let is_double = size_of::<T>() == size_of::<f64>() && !T::Wide::IS_COMPLEX;
    let pays = dim >= DIM_FOR_TENSOR_CORES && call.c.shape().1 >= COLUMNS_FOR_TENSOR_CORES;
    let (kernel, bands) = match is_aligned(call.b) {
        true if dim >= DIM_FOR_TWO_BANDS => (kernels::multiply_two_bands_aligned::<T>(wide), 2),
        true => (kernels::multiply_band_aligned::<T>(wide), 1),
        false => (kernels::multiply_band_unaligned::<T>(wide), 1),
    };
    // The kernel's offsets within a stretch of blocks, and its strides, have 32 bits.
    let is_small = (call.a.pattern.longest_row * dim * dim).max(call.b.shape().0)
        <= i32::MAX as usize
        && !needs_wide(strides(call.b.frame).0 * size_of::<T>());
    (is_double && pays && is_small && cuda.device().has_fast_double_tensor_cores).then(|| Choice {
        kernel,
        block: TENSOR_BLOCK,
        threads_per_block_row: dim.div_ceil(bands * TENSOR_ROWS) * WARP,
        across: TENSOR_PANEL,
        along: 1,
    })
}

fn staged<T: Value>(call: &Spmm<'_, T, Cuda>) -> Option<Choice<T>> {
    let wide = call.a.pattern.columns.wide;
    let kernel = match call.a.geometry.block_dim {
        _ if call.c.shape().1 < COLUMNS_TO_STAGE => return None,
        2 => kernels::multiply_staged_2::<T>(wide),
        3 => kernels::multiply_staged_3::<T>(wide),
        4 => kernels::multiply_staged_4::<T>(wide),
        8 => kernels::multiply_staged_8::<T>(wide),
        16 => kernels::multiply_staged_16::<T>(wide),
        _ => return None,
    };
    Some(Choice {
        kernel,
        block: STAGING_BLOCK,
        threads_per_block_row: WARP,
        across: WARP,
        along: 1,
    })
}

fn in_bands<T: Value>(call: &Spmm<'_, T, Cuda>) -> Choice<T> {
    let (pattern, dim) = (call.a.pattern, call.a.geometry.block_dim);
    let wide = pattern.columns.wide;
    let kernel = match dim {
        2 => kernels::multiply_blocks_2::<T>(wide),
        3 => kernels::multiply_blocks_3::<T>(wide),
        4 => kernels::multiply_blocks_4::<T>(wide),
        _ => kernels::multiply_blocks::<T>(wide),
    };
    let across = call.c.shape().1.next_power_of_two().min(WARP);
    let along =
        1usize << (pattern.nnz() / pattern.rows / BLOCKS_PER_LANE).clamp(1, WARP / across).ilog2();
    let threads_per_block_row = dim.div_ceil(BAND_ROWS) * across * along;
    Choice { kernel, block: BLOCK, threads_per_block_row, across, along }
}
