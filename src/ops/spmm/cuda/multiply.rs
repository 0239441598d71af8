//! Sparse × dense: cutting A into tiles, and C into panels of columns.

use super::repacked::Plan;
use super::tuning::{
    COLUMNS_PER_THREAD, ENTRIES_PER_LANE_OF_MORE, ENTRIES_PER_LANE_OF_ONE_COLUMN,
    ENTRIES_TO_FILL_A_LANE, ENTRIES_TO_SCATTER, ENTRIES_TO_TILE_ONE_COLUMN, LANES_TO_DOUBLE,
    MOST_LANES_ACROSS,
};
use super::{blocks, groups};
use crate::base::{Result, Value, needs_wide};
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::driver::device_error;
use crate::device::cuda::kernels::spmm as kernels;
use crate::device::cuda::kernels::spmm::{LONGEST_UNCUT, TILE_STRIDE, VECTOR_BLOCK};
use crate::device::cuda::kernels::{BLOCK, WARP, WIDEST_LOAD};
use crate::device::cuda::launch::{MOST_BLOCKS_DOWN, Shape};
use crate::device::cuda::scratch::Scratch;
use crate::device::cuda::tuning::LONGEST_ROW_OF_ONE_GROUP;
use crate::device::{Array, Cuda, Storage};
use crate::host::ranges::pieces;
use crate::matrix::{DenseMut, DenseRef, Frame, Layout, PatternRef};
use crate::ops::common::cuda::{is_aligned, strides};
use crate::ops::rearrange::cuda::gather::copy_dense;
use crate::ops::spmm::contract::{Batch, Spmm};

/// The products of one launch.
#[derive(Clone, Copy)]
struct Items {
    count: usize,
    /// The elements from one product's values, B and C to the next's.
    steps: (usize, usize, usize),
}

const ONE_ITEM: Items = Items { count: 1, steps: (0, 0, 0) };

impl Items {
    /// Whether every product's B is [aligned](is_aligned), and the same of C.
    fn are_aligned<T: Value>(self, call: &Spmm<'_, T, Cuda>) -> [bool; 2] {
        [(call.b, self.steps.1), (call.c.view(), self.steps.2)].map(|(first, step)| {
            is_aligned(first) && (step * size_of::<T>()).is_multiple_of(WIDEST_LOAD)
        })
    }
}

pub(super) fn tiles(a: PatternRef<'_, Cuda>) -> usize {
    (a.nnz() + a.rows).div_ceil(TILE_STRIDE)
}

pub(super) fn by_columns(frame: Frame) -> bool {
    strides(frame).1 != 1
}

/// B as the kernels that go by rows take it, copied to `room` if need be.
fn row_major<'a, 'h, T: Value>(
    cuda: &'h Cuda,
    call: &Spmm<'a, T, Cuda>,
    must_be_packed: bool,
    room: &'a mut Option<Scratch<'h, T>>,
) -> Result<DenseRef<'a, T, Cuda>> {
    let (b, frame) = (call.b, Frame::packed(call.b.shape(), Layout::RowMajor));
    let is_far_apart = |frame| needs_wide(strides(frame).0 * size_of::<T>());
    if !call.a.geometry.is_blocked() && b.shape().0 > 1 && is_far_apart(frame) {
        return Err(device_error(
            "a row of B has 4 GiB or more; multiply by fewer columns at a time",
        ));
    }
    if call.alpha.is_known_zero() {
        // No kernel reads B then, so its layout can be any.
        return Ok(DenseRef { frame, conjugated: false, ..b });
    }
    let has_gaps = strides(b.frame).0 != b.shape().1;
    if b.has_plain_rows() && !is_far_apart(b.frame) && !(must_be_packed && has_gaps) {
        return Ok(b);
    }
    let packed = room.insert(cuda.scratch(frame.shape.0 * frame.shape.1)?);
    copy_dense(cuda, b, Coefficient::zero(), DenseMut { span: packed.span_mut(), frame })?;
    Ok(DenseRef { span: packed.span(), frame, conjugated: false })
}

/// Brings the dense operands to the layouts that a kernel wants.
pub(super) fn multiply<T: Value>(
    cuda: &Cuda,
    call: Spmm<'_, T, Cuda>,
    plan: Option<&Plan<T>>,
) -> Result<()> {
    let is_column_major =
        by_columns(call.b.frame) && by_columns(call.c.frame) && !call.b.conjugated;
    let cols = call.c.shape().1;
    let has_plain_coefficients = !call.alpha.is_known_zero()
        && [call.alpha, call.beta].into_iter().all(|it| Cuda::known(it).is_some());
    let slices = plan.and_then(|plan| plan.slices.as_ref()).filter(|_| has_plain_coefficients);
    let has_near_columns = is_column_major && !needs_wide(strides(call.b.frame).1 * size_of::<T>());
    if let Some(slices) = slices.filter(|it| has_near_columns && it.slicing.suits_columns()) {
        return slices.multiply_columns(cuda, call);
    }
    if is_column_major && plan.is_some_and(|it| it.suits_columns) {
        return multiply_columns(cuda, call);
    }
    let (slices, mut room) = (slices.filter(|_| cols == 1), None);
    let call = Spmm { b: row_major(cuda, &call, slices.is_some(), &mut room)?, ..call };
    if call.a.geometry.is_blocked() {
        return blocks::multiply(cuda, call);
    }
    if let Some(slices) = slices {
        return slices.multiply_column(cuda, call);
    }
    if has_plain_coefficients && groups::suit(&call) {
        return groups::multiply(cuda, call);
    }
    // A second pass would round half precision twice.
    let is_narrow = size_of::<T>() < size_of::<T::Wide>();
    let has_long_rows = call.a.pattern.nnz() >= ENTRIES_TO_SCATTER * call.a.pattern.rows;
    if !by_columns(call.c.frame) || has_long_rows || (is_narrow && !call.beta.is_known_zero()) {
        return multiply_by_rows(cuda, call, plan, ONE_ITEM);
    }
    let Spmm { alpha, a, b, beta, c } = call;
    let frame = Frame::packed(c.shape(), Layout::RowMajor);
    let mut sums = cuda.scratch(frame.shape.0 * frame.shape.1)?;
    let first_pass = Spmm {
        alpha,
        a,
        b,
        beta: Coefficient::zero(),
        c: DenseMut { span: sums.span_mut(), frame },
    };
    multiply_by_rows(cuda, first_pass, plan, ONE_ITEM)?;
    copy_dense(cuda, DenseRef { span: sums.span(), frame, conjugated: false }, beta, c)
}

pub(super) fn multiply_batch<T: Value>(
    cuda: &Cuda,
    whole: Spmm<'_, T, Cuda>,
    batch: Batch<'_, T, Cuda>,
) -> Result<()> {
    let mut room = None;
    let mut whole = Spmm { b: row_major(cuda, &whole, false, &mut room)?, ..whole };
    let elements = |frame: Frame, (rows, cols): (usize, usize)| {
        rows * frame.strides().0 + cols * frame.strides().1
    };
    let steps = (
        elements(batch.values.frame, (1, 0)),
        elements(whole.b.frame, batch.b_step),
        elements(whole.c.frame, batch.c_step),
    );
    pieces(0..batch.len(), MOST_BLOCKS_DOWN).try_for_each(|numbers| {
        let items = Items { count: numbers.len(), steps };
        multiply_by_rows(cuda, batch.item(&mut whole, numbers.start)?, None, items)
    })
}

fn multiply_columns<T: Value>(
    cuda: &Cuda,
    Spmm { alpha, a, b, beta, c }: Spmm<'_, T, Cuda>,
) -> Result<()> {
    let cols = c.shape().1;
    let shape = Shape::threads(a.pattern.rows).with_panels(cols.div_ceil(COLUMNS_PER_THREAD));
    let operands = (alpha, a.pattern, a.values, b, beta, c);
    // SAFETY: `ops` checked the shapes.
    unsafe {
        cuda.launch(
            kernels::multiply_columns::<T>(a.pattern.columns.wide),
            shape,
            (operands, cols, ONE_ITEM.steps),
        )
    }
}

fn multiply_by_rows<T: Value>(
    cuda: &Cuda,
    call: Spmm<'_, T, Cuda>,
    plan: Option<&Plan<T>>,
    items: Items,
) -> Result<()> {
    let (pattern, cols, widest) = (call.a.pattern, call.c.shape().1, WIDEST_LOAD / size_of::<T>());
    let wide = pattern.columns.wide;
    let average = pattern.nnz() / pattern.rows;
    let prefers_tiles =
        by_columns(call.c.frame) || (cols == 1 && average >= ENTRIES_TO_TILE_ONE_COLUMN);
    if prefers_tiles || pattern.longest_row > LONGEST_ROW_OF_ONE_GROUP || cols > MOST_BLOCKS_DOWN {
        return multiply_tiles(cuda, call, plan, items);
    }
    // The lanes along a row set the order of its sum, so alignment must have no say in them.
    let lanes_for = |vectors: usize| vectors.next_power_of_two().min(WARP);
    let per_lane =
        if cols == 1 { ENTRIES_PER_LANE_OF_ONE_COLUMN } else { ENTRIES_PER_LANE_OF_MORE };
    let most_along = WARP / lanes_for(cols.div_ceil(widest));
    let along = 1usize << (average / per_lane).clamp(1, most_along).ilog2();

    let is_aligned = items.are_aligned(&call) == [true; 2];
    let Spmm { alpha, a, b, beta, c } = call;
    let doubles =
        average < ENTRIES_TO_FILL_A_LANE && cols.is_multiple_of(2 * widest * LANES_TO_DOUBLE);
    let (kernel, vectors, most_across) = match is_aligned {
        true if doubles => {
            let pairs = cols / widest / 2;
            (kernels::multiply_rows_double::<T>(wide), pairs, 1 << pairs.trailing_zeros())
        }
        true => (kernels::multiply_rows_wide::<T>(wide), cols / widest, WARP),
        false => (kernels::multiply_rows_narrow::<T>(wide), cols, WARP),
    };
    let across = lanes_for(vectors).min(WARP / along).min(most_across);
    let shape = Shape::threads(pattern.rows * across * along)
        .with_panels(vectors.div_ceil(across))
        .with_batch(items.count);
    let operands = (alpha, pattern, a.values, b, beta, c);
    // SAFETY: `ops` checked the shapes, `row_major` the distance between B's rows, the loads are aligned, and
    // there is a block for each panel.
    unsafe {
        cuda.launch(kernel, shape, (operands, cols, items.steps, across.ilog2(), along.ilog2()))
    }
}

fn multiply_tiles<T: Value>(
    cuda: &Cuda,
    call: Spmm<'_, T, Cuda>,
    plan: Option<&Plan<T>>,
    items: Items,
) -> Result<()> {
    let [b_is_aligned, c_is_aligned] = items.are_aligned(&call);
    let Spmm { alpha, a, b, beta, c } = call;
    let (pattern, cols) = (a.pattern, c.shape().1);
    // The lanes set the order of each sum, so alignment must have no say in them.
    let per_lane = if cols == 1 { 1 } else { WIDEST_LOAD / size_of::<T>() };
    let lanes = cols.div_ceil(per_lane).next_power_of_two().min(MOST_LANES_ACROSS);
    let panels = cols.div_ceil(lanes * per_lane);
    let wide = pattern.columns.wide;
    let kernel = match cols {
        1 => kernels::multiply_vector::<T>(wide),
        _ if b_is_aligned => kernels::multiply_aligned::<T>(wide),
        _ => kernels::multiply_unaligned::<T>(wide),
    };

    let blocks = tiles(pattern).saturating_mul(panels);
    let with_cut_rows =
        if pattern.longest_row > LONGEST_UNCUT { blocks.saturating_mul(items.count) } else { 0 };
    let mut partial_sums =
        cuda.scratch::<T::Wide>(with_cut_rows.saturating_mul(2 * lanes * per_lane))?;
    let mut arrivals = cuda.counters(with_cut_rows)?;
    let panel = (cols, items.steps, c_is_aligned, lanes.ilog2(), panels);
    let operands = (alpha, pattern, a.values, b, beta, c);
    let arguments = (
        operands,
        panel,
        plan.map(|plan| &plan.cuts),
        partial_sums.span_mut(),
        arrivals.span_mut(),
    );
    // SAFETY: `ops` checked the shapes, the cuts are this pattern's, and if a row can be cut, each
    // block has its partial sums and its counter.
    unsafe {
        cuda.launch(
            kernel,
            Shape::blocks(blocks).with_batch(items.count).with_block(if cols == 1 {
                VECTOR_BLOCK
            } else {
                BLOCK
            }),
            arguments,
        )
    }
}
