//! Sparse × dense: cutting A into tiles, and C into panels of columns.

use super::Cuda;
use super::driver::device_error;
use super::gather::copy_dense;
use super::launch::{BLOCK, Coefficient, MOST_BLOCKS_DOWN, Shape, WARP, strides};
use super::memory::Buffer;
use super::modules::Family;
use super::tuning::{
    COLUMNS_PER_THREAD, COLUMNS_TO_STAGE, ENTRIES_OF_ONE_THREAD, ENTRIES_PER_LANE_OF_MORE,
    ENTRIES_PER_LANE_OF_ONE_COLUMN, ENTRIES_TO_FILL_A_LANE, ENTRIES_TO_SCATTER,
    ENTRIES_TO_TILE_ONE_COLUMN, JUMPS_PER_ROW, LANES_TO_DOUBLE, LONGEST_ROW_OF_ONE_GROUP,
    LONGEST_ROW_OF_ONE_THREAD, MOST_LANES_ACROSS,
};
use crate::engine::Spmm;
use crate::error::Result;
use crate::index::needs_wide;
use crate::matrix::{DenseMut, DenseRef, Frame, Geometry, Layout, PatternRef};
use crate::scalar::Scalar;
use crate::storage::{Array, Storage};

// These mirror the constants of `cuda-kernels/include`.
const LONGEST_UNCUT: usize = 128;
const TILE_STRIDE: usize = 4 * BLOCK - LONGEST_UNCUT;
const VECTOR_BLOCK: usize = 128;
const WIDEST_LOAD: usize = 16;

pub(crate) struct SpmmPlan {
    /// Where each tile starts, and the last ends. Without them, each block searches for its own.
    cuts: Buffer<[u64; 2]>,
    /// Whether column-major operands are best taken as they are.
    suits_columns: bool,
}

fn tiles(a: PatternRef<'_, Cuda>) -> usize {
    (a.nnz() + a.rows).div_ceil(TILE_STRIDE)
}

/// `None` for blocks, which are not tiled.
pub(super) fn plan(
    cuda: &Cuda,
    a: PatternRef<'_, Cuda>,
    geometry: Geometry,
) -> Result<Option<SpmmPlan>> {
    if geometry.is_blocked() {
        return Ok(None);
    }
    let len = tiles(a) + 1;
    let (mut cuts, mut jumps) = (cuda.allocate(len)?, cuda.zeros::<usize>(1)?);
    let has_short_rows =
        a.longest_row <= LONGEST_ROW_OF_ONE_THREAD && a.nnz() <= ENTRIES_OF_ONE_THREAD * a.rows;
    // SAFETY: there is room for `len` cuts, and the count of jumps is zero.
    unsafe {
        cuda.launch(
            Family::Indices.plain(),
            c"list_cuts",
            Shape::threads(len * WARP),
            (a.offsets, a.rows, &mut cuts, len),
        )?;
        let shape = Shape::threads(if has_short_rows { a.rows } else { 0 });
        cuda.launch(
            Family::Remap.at_width(a.columns.wide),
            c"count_jumps",
            shape,
            (a, &mut jumps),
        )?;
    }
    let suits_columns = has_short_rows && cuda.download(jumps.span())?[0] <= JUMPS_PER_ROW * a.rows;
    Ok(Some(SpmmPlan { cuts, suits_columns }))
}

/// Brings the dense operands to the layouts that a kernel wants.
pub(super) fn multiply<T: Scalar>(
    cuda: &Cuda,
    call: Spmm<'_, T, Cuda>,
    plan: Option<&SpmmPlan>,
) -> Result<()> {
    let Spmm { alpha, a, mut b, beta, c } = call;
    let by_columns = |frame| strides(frame).1 != 1;
    if plan.is_some_and(|it| it.suits_columns)
        && by_columns(b.frame)
        && by_columns(c.frame)
        && !b.conjugated
    {
        return multiply_columns(cuda, Spmm { alpha, a, b, beta, c });
    }
    let mut packed;
    if alpha.is_zero() {
        // No kernel reads B then, so its layout can be any.
        b = DenseRef { frame: Frame::packed(b.shape(), Layout::RowMajor), conjugated: false, ..b };
    } else if b.conjugated || by_columns(b.frame) || needs_wide(strides(b.frame).0 * size_of::<T>())
    {
        let frame = Frame::packed(b.shape(), Layout::RowMajor);
        packed = cuda.scratch(frame.shape.0 * frame.shape.1)?;
        copy_dense(cuda, b, T::zero(), DenseMut { span: packed.span_mut(), frame })?;
        b = DenseRef { span: packed.span(), frame, conjugated: false };
    }
    if a.geometry.is_blocked() {
        return multiply_blocks(cuda, Spmm { alpha, a, b, beta, c });
    }
    if b.shape().0 > 1 && needs_wide(strides(b.frame).0 * size_of::<T>()) {
        return Err(device_error(
            "a row of B has 4 GiB or more; multiply by fewer columns at a time",
        ));
    }
    if !by_columns(c.frame) {
        return multiply_row_major(cuda, Spmm { alpha, a, b, beta, c }, plan);
    }
    if a.pattern.nnz() >= ENTRIES_TO_SCATTER * a.pattern.rows {
        return multiply_tiles(cuda, Spmm { alpha, a, b, beta, c }, plan);
    }
    let frame = Frame::packed(c.shape(), Layout::RowMajor);
    let mut sums = cuda.scratch(frame.shape.0 * frame.shape.1)?;
    multiply_row_major(
        cuda,
        Spmm { alpha, a, b, beta: T::zero(), c: DenseMut { span: sums.span_mut(), frame } },
        plan,
    )?;
    copy_dense(cuda, DenseRef { span: sums.span(), frame, conjugated: false }, beta, c)
}

fn multiply_columns<T: Scalar>(
    cuda: &Cuda,
    Spmm { alpha, a, b, beta, c }: Spmm<'_, T, Cuda>,
) -> Result<()> {
    let (cols, module) =
        (c.shape().1, Family::SpmmRows.typed_at_width::<T>(a.pattern.columns.wide));
    let shape = Shape::threads(a.pattern.rows).with_panels(cols.div_ceil(COLUMNS_PER_THREAD));
    let operands = (Coefficient(alpha), a.pattern, a.values, b, Coefficient(beta), c);
    // SAFETY: `ops` checked the shapes.
    unsafe { cuda.launch(module, c"multiply_columns", shape, (operands, cols)) }
}

/// Whether each row is whole, aligned vectors of the widest load.
fn is_aligned<T: Scalar>(dense: DenseRef<'_, T, Cuda>) -> bool {
    let (down, across) = strides(dense.frame);
    let sizes = ((down | dense.shape().1) * size_of::<T>()) | dense.span.address().addr();
    across == 1 && sizes.is_multiple_of(WIDEST_LOAD)
}

fn multiply_row_major<T: Scalar>(
    cuda: &Cuda,
    call: Spmm<'_, T, Cuda>,
    plan: Option<&SpmmPlan>,
) -> Result<()> {
    let (pattern, cols, widest) = (call.a.pattern, call.c.shape().1, WIDEST_LOAD / size_of::<T>());
    let average = pattern.nnz() / pattern.rows;
    let prefers_tiles = cols == 1 && average >= ENTRIES_TO_TILE_ONE_COLUMN;
    if prefers_tiles || pattern.longest_row > LONGEST_ROW_OF_ONE_GROUP || cols > MOST_BLOCKS_DOWN {
        return multiply_tiles(cuda, call, plan);
    }
    // The lanes along a row set the order of its sum, so alignment must have no say in them.
    let lanes_for = |vectors: usize| vectors.next_power_of_two().min(WARP);
    let per_lane =
        if cols == 1 { ENTRIES_PER_LANE_OF_ONE_COLUMN } else { ENTRIES_PER_LANE_OF_MORE };
    let most_along = WARP / lanes_for(cols.div_ceil(widest));
    let along = 1usize << (average / per_lane).clamp(1, most_along).ilog2();

    let Spmm { alpha, a, b, beta, c } = call;
    let doubles =
        average < ENTRIES_TO_FILL_A_LANE && cols.is_multiple_of(2 * widest * LANES_TO_DOUBLE);
    let (kernel, vectors, most_across) = match is_aligned(b) && is_aligned(c.view()) {
        true if doubles => {
            let pairs = cols / widest / 2;
            (c"multiply_rows_double", pairs, 1 << pairs.trailing_zeros())
        }
        true => (c"multiply_rows_wide", cols / widest, WARP),
        false => (c"multiply_rows_narrow", cols, WARP),
    };
    let across = lanes_for(vectors).min(WARP / along).min(most_across);
    let shape = Shape::threads(pattern.rows * across * along).with_panels(vectors.div_ceil(across));
    let operands = (Coefficient(alpha), pattern, a.values, b, Coefficient(beta), c);
    let module = Family::SpmmRows.typed_at_width::<T>(pattern.columns.wide);
    // SAFETY: `ops` checked the shapes, the loads are aligned, and there is a block for each panel.
    unsafe { cuda.launch(module, kernel, shape, (operands, cols, across.ilog2(), along.ilog2())) }
}

fn multiply_tiles<T: Scalar>(
    cuda: &Cuda,
    Spmm { alpha, a, b, beta, c }: Spmm<'_, T, Cuda>,
    plan: Option<&SpmmPlan>,
) -> Result<()> {
    let (pattern, cols) = (a.pattern, c.shape().1);
    // The lanes set the order of each sum, so alignment must have no say in them.
    let per_lane = if cols == 1 { 1 } else { WIDEST_LOAD / size_of::<T>() };
    let lanes = cols.div_ceil(per_lane).next_power_of_two().min(MOST_LANES_ACROSS);
    let panels = cols.div_ceil(lanes * per_lane);
    let kernel = match cols {
        1 => c"multiply_vector",
        _ if is_aligned(b) => c"multiply_aligned",
        _ => c"multiply_unaligned",
    };

    let blocks = tiles(pattern).saturating_mul(panels);
    let with_cut_rows = if pattern.longest_row > LONGEST_UNCUT { blocks } else { 0 };
    let mut partial_sums = cuda.scratch::<T>(with_cut_rows.saturating_mul(2 * lanes * per_lane))?;
    let mut arrivals = cuda.counters(with_cut_rows)?;
    let panel = (cols, is_aligned(c.view()), lanes.ilog2(), panels);
    let operands = (Coefficient(alpha), pattern, a.values, b, Coefficient(beta), c);
    let arguments = (
        operands,
        panel,
        plan.map(|plan| &plan.cuts),
        partial_sums.span_mut(),
        arrivals.span_mut(),
    );
    let module = Family::Spmm.typed_at_width::<T>(pattern.columns.wide);
    // SAFETY: `ops` checked the shapes, the cuts are this pattern's, and if a row can be cut, each
    // block has its partial sums and its counter.
    unsafe {
        cuda.launch(
            module,
            kernel,
            Shape::blocks(blocks).with_block(if cols == 1 { VECTOR_BLOCK } else { BLOCK }),
            arguments,
        )
    }
}

fn multiply_blocks<T: Scalar>(cuda: &Cuda, call: Spmm<'_, T, Cuda>) -> Result<()> {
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
    let along = 1usize << (pattern.nnz() / pattern.rows / 2).clamp(1, WARP / across).ilog2();
    let (kernel, shape) = match staged {
        Some(kernel) => (kernel, Shape::groups(pattern.rows, WARP, STAGING_BLOCK)),
        None => (in_bands, Shape::threads(pattern.rows * dim.div_ceil(BAND_ROWS) * across * along)),
    };
    let shape = shape.with_panels(cols.div_ceil(across));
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
