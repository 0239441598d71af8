//! Sparse × dense: choosing how many lanes a row gets, and how wide their loads are.

use super::Cuda;
use super::gather::pack_rows;
use super::launch::{Coefficient, Shape, WARP, strides};
use super::modules::Family;
use crate::engine::Spmm;
use crate::error::Result;
use crate::matrix::{DenseRef, Frame, Layout};
use crate::scalar::Scalar;
use crate::storage::Array;

/// Mirrors `cuda-kernels/spmm.cu`.
const SEGMENT: usize = 128;
const WIDEST_LOAD: usize = 16;

/// Entries for each lane along a row. One column needs many lanes to read A coalesced; more
/// columns keep lanes busy by themselves.
const ENTRIES_PER_LANE_OF_ONE_COLUMN: usize = 3;
const ENTRIES_PER_LANE: usize = 16;

pub(super) fn multiply<T: Scalar>(cuda: &Cuda, call: Spmm<'_, T, Cuda>) -> Result<()> {
    let Spmm { alpha, a, mut b, beta, c } = call;
    let (pattern, cols) = (a.pattern, c.shape().1);
    let packed;
    if b.conjugated || strides(b.frame).1 != 1 {
        packed = pack_rows(cuda, b)?;
        b = DenseRef {
            span: packed.span(),
            frame: Frame::packed(b.shape(), Layout::RowMajor),
            conjugated: false,
        };
    }

    if a.geometry.is_blocked() {
        return multiply_blocks(cuda, Spmm { alpha, a, b, beta, c });
    }

    // The lanes along a row set the order of its sum, so alignment must have no say in them.
    let widest = WIDEST_LOAD / size_of::<T>();
    let lanes_for = |cols: usize| cols.next_power_of_two().min(WARP);
    let most_along = WARP / lanes_for(cols.div_ceil(widest));
    let per_lane = if cols == 1 { ENTRIES_PER_LANE_OF_ONE_COLUMN } else { ENTRIES_PER_LANE };
    let along = 1usize << (pattern.nnz() / pattern.rows / per_lane).clamp(1, most_along).ilog2();

    let is_aligned = |dense: DenseRef<'_, T, Cuda>| {
        dense.span.address().addr().is_multiple_of(WIDEST_LOAD)
            && dense.frame.leading_dim.is_multiple_of(widest)
    };
    let wide_loads =
        cols % widest == 0 && is_aligned(b) && (strides(c.frame).1 != 1 || is_aligned(c.view()));
    let vectors = if wide_loads { cols / widest } else { cols };
    let (segments_kernel, rows_kernel) = match wide_loads {
        true => (c"sum_segments_wide", c"multiply_rows_wide"),
        false => (c"sum_segments_narrow", c"multiply_rows_narrow"),
    };

    let module = Family::Spmm.typed_at_width::<T>(pattern.columns.wide);
    let operands = (Coefficient(alpha), pattern, a.values, b, cols);
    let segments = pattern.nnz().div_ceil(SEGMENT);
    let has_long_rows = pattern.longest_row > SEGMENT;
    let mut segment_sums =
        has_long_rows.then(|| cuda.allocate::<T>(segments.saturating_mul(cols))).transpose()?;
    if let Some(sums) = &mut segment_sums {
        let across = WARP / most_along;
        let shape = Shape::threads(segments * WARP).with_panels(vectors.div_ceil(across));
        let arguments = (operands, sums, across.ilog2(), most_along.ilog2());
        // SAFETY: `ops` checked the shapes, loads are aligned, and each segment has a row of sums.
        unsafe { cuda.launch(module, segments_kernel, shape, arguments)? };
    }
    let across = lanes_for(vectors).min(WARP / along);
    let shape = Shape::threads(pattern.rows * across * along).with_panels(vectors.div_ceil(across));
    let arguments =
        (operands, segment_sums.as_ref(), across.ilog2(), along.ilog2(), Coefficient(beta), c);
    // SAFETY: as above, and the segments were summed if any row is long.
    unsafe { cuda.launch(module, rows_kernel, shape, arguments) }
}

fn multiply_blocks<T: Scalar>(cuda: &Cuda, call: Spmm<'_, T, Cuda>) -> Result<()> {
    const BAND_ROWS: usize = 4;
    let Spmm { alpha, a, b, beta, c } = call;
    let (pattern, dim, cols) = (a.pattern, a.geometry.block_dim, c.shape().1);
    let kernel = match dim {
        2 => c"multiply_blocks_2",
        3 => c"multiply_blocks_3",
        4 => c"multiply_blocks_4",
        _ => c"multiply_blocks",
    };
    let across = cols.next_power_of_two().min(WARP);
    let along = 1usize << (pattern.nnz() / pattern.rows / 2).clamp(1, WARP / across).ilog2();
    let shape = Shape::threads(pattern.rows * dim.div_ceil(BAND_ROWS) * across * along)
        .with_panels(cols.div_ceil(across));
    let arguments =
        (Coefficient(alpha), a, b, Coefficient(beta), c, cols, (across.ilog2(), along.ilog2()));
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
