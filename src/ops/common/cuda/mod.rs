//! Matrices as kernels take them.

mod tuning;

use crate::base::{Result, Value};
use crate::device::cuda::arguments::{Argument, Packet, passed_as};
use crate::device::cuda::kernels::{WARP, WIDEST_LOAD};
use crate::device::{Cuda, Indices, Span, SpanMut};
use crate::matrix::{DenseMut, DenseRef, Frame, Geometry, PatternRef, StoredMatrix, Target};
use tuning::{ENTRIES_PER_LANE, LONG_ROW};

type Pair = (usize, usize);

passed_as! {
    [] PatternRef<'a, Cuda> as (Indices<'a, Cuda>, Span<'a, u32, Cuda>, usize, Pair, usize),
        |a| (a.offsets, a.columns.words, a.columns.base, (a.rows, a.cols), a.nnz());
    [] Geometry as (Pair, usize, Pair), |it| (it.shape, it.block_dim, it.block_strides());
    [T] StoredMatrix<'a, T, Cuda> as (PatternRef<'a, Cuda>, Geometry, Span<'a, T, Cuda>),
        |matrix| (matrix.pattern, matrix.geometry, matrix.values);
    [T] Target<'a, T, Cuda> as (PatternRef<'a, Cuda>, Geometry, SpanMut<'a, T, Cuda>),
        |matrix| (matrix.pattern, matrix.geometry, matrix.values);
    [T] DenseRef<'a, T, Cuda> as (Span<'a, T, Cuda>, Pair), |dense| (dense.span, strides(dense.frame));
    [T] DenseMut<'a, T, Cuda> as (SpanMut<'a, T, Cuda>, Pair), |dense| (dense.span, strides(dense.frame));
}

/// For a kernel that gives every row as many.
pub(crate) fn lanes_along_rows(pattern: PatternRef<'_, Cuda>) -> usize {
    lanes_for(pattern, ENTRIES_PER_LANE)
}

/// The same, where a lane is to take so many entries of an average row.
pub(crate) fn lanes_for(pattern: PatternRef<'_, Cuda>, per_lane: usize) -> usize {
    let typical = (pattern.nnz() / pattern.rows.max(1)).div_ceil(per_lane).next_power_of_two();
    if pattern.longest_row > LONG_ROW { WARP } else { typical.min(WARP) }
}

/// Whether each row is whole, aligned vectors of the widest load.
pub(crate) fn is_aligned<T: Value>(dense: DenseRef<'_, T, Cuda>) -> bool {
    let (down, across) = strides(dense.frame);
    let sizes = ((down | dense.shape().1) * size_of::<T>()) | dense.span.address().addr();
    across == 1 && sizes.is_multiple_of(WIDEST_LOAD)
}

/// One column counts as contiguous, whatever the layout.
pub(crate) fn strides(frame: Frame) -> (usize, usize) {
    let (down, across) = frame.strides();
    (down, if frame.shape.1 == 1 { 1 } else { across })
}
