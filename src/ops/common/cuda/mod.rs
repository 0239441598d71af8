//! Matrices as kernels take them.

mod tuning;

use crate::base::Value;
use crate::device::Cuda;
use crate::device::cuda::launch::{Argument, WARP, passed_as};
use crate::matrix::{DenseMut, DenseRef, Frame, Geometry, PatternRef, StoredMatrix, Target};
use tuning::{ENTRIES_PER_LANE, LONG_ROW};

passed_as! {
    [] PatternRef<'_, Cuda>, 8, |a| (a.offsets, a.columns.words, a.columns.base, a.rows, a.cols, a.nnz());
    [] Geometry, 5, |geometry| (geometry.shape, geometry.block_dim, geometry.block_strides());
    [T] StoredMatrix<'_, T, Cuda>, 14, |matrix| (matrix.pattern, matrix.geometry, matrix.values);
    [T] Target<'_, T, Cuda>, 14, |matrix| (matrix.pattern, matrix.geometry, matrix.values);
    [T] DenseRef<'_, T, Cuda>, 3, |dense| (dense.span, strides(dense.frame));
    [T] DenseMut<'_, T, Cuda>, 3, |dense| (dense.span, strides(dense.frame));
}

/// For a kernel that gives every row as many.
pub(crate) fn lanes_along_rows(pattern: PatternRef<'_, Cuda>) -> usize {
    let typical =
        (pattern.nnz() / pattern.rows.max(1)).div_ceil(ENTRIES_PER_LANE).next_power_of_two();
    if pattern.longest_row > LONG_ROW { WARP } else { typical.min(WARP) }
}

/// Whether each row is whole, aligned vectors of the widest load.
pub(crate) fn is_aligned<T: Value>(dense: DenseRef<'_, T, Cuda>) -> bool {
    let (down, across) = strides(dense.frame);
    let sizes = ((down | dense.shape().1) * size_of::<T>()) | dense.span.address().addr();
    across == 1 && sizes.is_multiple_of(WIDEST_LOAD)
}

pub(crate) const WIDEST_LOAD: usize = 16;

/// One column counts as contiguous, whatever the layout.
pub(crate) fn strides(frame: Frame) -> (usize, usize) {
    let (down, across) = frame.strides();
    (down, if frame.shape.1 == 1 { 1 } else { across })
}
