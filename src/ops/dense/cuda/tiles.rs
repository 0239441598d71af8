//! The kernels of dense × dense, and which suits a product.

use super::tuning::{
    LARGE_TILES_TO_FILL, MOST_SPLITS, MOST_WARP_SPLITS, ROWS_OF_A_TALL_RESULT, TERMS_PER_SPLIT,
};
use crate::base::{Scalar, Value};
use crate::device::cuda::kernels::dense as kernels;
use crate::device::cuda::kernels::dense::{
    DEPTH, HALF_COLS, HALF_ROWS, HALF_SHARED_BYTES, HALF_THREADS, LARGE_SIDE, LARGE_STAGES,
    LARGE_THREADS, LINE_PADDING, SMALL_ALONG, SMALL_SIDE, SQUARE_THREADS, STAGES, TALL_ALONG,
    TALL_COLS, TALL_ROWS, TERM_PADDING, THIN_ALONG, THIN_COLS, THIN_ROWS, TINY_ALONG, TINY_SIDE,
};
use crate::device::cuda::kernels::{BLOCK, WARP};
use crate::device::cuda::modules::Kernel;

pub(super) type GemmKernel<T> = Kernel<(kernels::Gemm<T>,)>;

pub(super) struct Tile<T: Value> {
    pub kernel: GemmKernel<T>,
    pub shape: (usize, usize),
    pub threads: usize,
    /// The shared memory that this product needs, and the most that any does.
    pub shared_bytes: (usize, usize),
    /// The terms that are worth a block of their own, and the most blocks to cut the sums for.
    pub splits: (usize, usize),
}

/// All take a result with no more columns than rows.
impl<T: Value> Tile<T> {
    pub fn on_plain_cores(shape: (usize, usize)) -> Self {
        let (kernel, shape, along) = match shape {
            (..=TINY_SIDE, _) => {
                (kernels::multiply_tiny::<T>(), (TINY_SIDE, TINY_SIDE), TINY_ALONG)
            }
            (..=64, _) => (kernels::multiply_small::<T>(), (SMALL_SIDE, SMALL_SIDE), SMALL_ALONG),
            (_, ..=THIN_COLS) => {
                (kernels::multiply_thin::<T>(), (THIN_ROWS, THIN_COLS), THIN_ALONG)
            }
            _ => (kernels::multiply_tall::<T>(), (TALL_ROWS, TALL_COLS), TALL_ALONG),
        };
        let splits = (TERMS_PER_SPLIT * along, MOST_SPLITS);
        Self { kernel, shape, threads: BLOCK, shared_bytes: (0, 0), splits }
    }

    /// For `count` products of a scalar type on Hopper.
    pub fn on_double_cores((rows, cols): (usize, usize), inner: usize, count: usize) -> Self {
        let large = (LARGE_SIDE, if T::Wide::IS_COMPLEX { LARGE_SIDE / 2 } else { LARGE_SIDE });
        let fills = rows.div_ceil(large.0) * cols.div_ceil(large.1) * count >= LARGE_TILES_TO_FILL;
        let is_tall = rows >= ROWS_OF_A_TALL_RESULT;
        let (kernel, shape, threads, stages) = match cols {
            ..=16 if is_tall => {
                (kernels::tensor_128_by_16::<T>(), (128, 16), SQUARE_THREADS, STAGES)
            }
            17..=32 if is_tall => {
                (kernels::tensor_128_by_32::<T>(), (128, 32), SQUARE_THREADS, STAGES)
            }
            ..=16 => (kernels::tensor_16::<T>(), (16, 16), WARP, STAGES),
            17..=32 => (kernels::tensor_32::<T>(), (32, 32), SQUARE_THREADS, STAGES),
            65.. if fills => (kernels::tensor_large::<T>(), large, LARGE_THREADS, LARGE_STAGES),
            _ => (kernels::tensor_64::<T>(), (64, 64), SQUARE_THREADS, STAGES),
        };
        let stage = ((shape.0 + shape.1) * (DEPTH + LINE_PADDING) + 2 * DEPTH * TERM_PADDING)
            * size_of::<T>();
        let shared_bytes = (stage * stages.min(inner.div_ceil(DEPTH)), stage * stages);
        let splits = (2 * TERMS_PER_SPLIT, MOST_WARP_SPLITS * WARP / threads);
        Self { kernel, shape, threads, shared_bytes, splits }
    }

    /// For half precision on Hopper, given whether the terms of A are contiguous, and those of B.
    pub fn on_half_cores(have_contiguous_terms: [bool; 2]) -> Self {
        let kernel = match have_contiguous_terms {
            [true, false] => kernels::half_rows_rows::<T>(),
            [true, true] => kernels::half_rows_columns::<T>(),
            [false, false] => kernels::half_columns_rows::<T>(),
            [false, true] => kernels::half_columns_columns::<T>(),
        };
        let (shape, shared_bytes) =
            ((HALF_ROWS, HALF_COLS), (HALF_SHARED_BYTES, HALF_SHARED_BYTES));
        Self { kernel, shape, threads: HALF_THREADS, shared_bytes, splits: (1, 1) }
    }
}
