//! Dense × dense: choosing a tile, and splitting the sums of a small result.

use super::tuning::{MOST_SPLITS, TERMS_PER_SPLIT};
use crate::base::{Result, Scalar, Triangle};
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::dense as kernels;
use crate::device::cuda::kernels::dense::{
    SMALL_ALONG, SMALL_SIDE, TALL_ALONG, TALL_COLS, TALL_ROWS, THIN_ALONG, THIN_COLS, THIN_ROWS,
    TINY_ALONG, TINY_SIDE,
};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::modules::Kernel;
use crate::device::{Array, Cuda, Storage};
use crate::ops::dense::contract::{Gemm, GemmKernel};

struct Tile<T: Scalar> {
    kernel: Kernel<(kernels::Gemm<T>,)>,
    shape: (usize, usize),
    /// The threads of a block that split each sum.
    along: usize,
}

impl<T: Scalar> Tile<T> {
    /// For a result with no more columns than rows.
    fn suiting(shape: (usize, usize)) -> Self {
        match shape {
            (..=TINY_SIDE, _) => Self {
                kernel: kernels::multiply_tiny::<T>(),
                shape: (TINY_SIDE, TINY_SIDE),
                along: TINY_ALONG,
            },
            (..=64, _) => Self {
                kernel: kernels::multiply_small::<T>(),
                shape: (SMALL_SIDE, SMALL_SIDE),
                along: SMALL_ALONG,
            },
            (_, ..=THIN_COLS) => Self {
                kernel: kernels::multiply_thin::<T>(),
                shape: (THIN_ROWS, THIN_COLS),
                along: THIN_ALONG,
            },
            _ => Self {
                kernel: kernels::multiply_tall::<T>(),
                shape: (TALL_ROWS, TALL_COLS),
                along: TALL_ALONG,
            },
        }
    }
}

impl<T: Scalar> GemmKernel<T, Cuda> for Cuda {
    fn gemm(&self, call: Gemm<'_, T, Cuda>) -> Result<()> {
        let Gemm { alpha, mut a, b, beta, mut c, triangle, has_real_diagonal } = call;
        let mut b = b.transpose();
        // A result with a triangle is square, and so is never turned.
        if c.shape().0 < c.shape().1 {
            (a, b, c) = (b, a, c.transpose());
        }
        let ((rows, cols), inner, tile) = (c.shape(), a.shape().1, Tile::<T>::suiting(c.shape()));
        let tiles = rows.div_ceil(tile.shape.0) * cols.div_ceil(tile.shape.1);
        let part_count =
            (inner / (TERMS_PER_SPLIT * tile.along)).clamp(1, MOST_SPLITS.div_ceil(tiles));
        let share = inner.div_ceil(part_count).next_multiple_of(WARP);
        let mut parts =
            self.scratch::<T>(if part_count > 1 { rows * cols * part_count } else { 0 })?;

        let part = (
            triangle == Some(Triangle::Lower),
            triangle == Some(Triangle::Upper),
            has_real_diagonal,
        );
        let mut launch = |kernel: Kernel<(kernels::Gemm<T>,)>, shape| {
            let factors = (a, a.conjugated, rows, b, b.conjugated, cols, inner);
            let arguments = (
                Coefficient::Value(alpha),
                factors,
                Coefficient::Value(beta),
                c.view_mut(),
                part,
                parts.span_mut(),
                (part_count, share),
            );
            // SAFETY: `ops` checked the shapes, and each element has room for the kernel's parts.
            unsafe { self.launch(kernel, shape, arguments) }
        };
        launch(tile.kernel, Shape::blocks(tiles).with_panels(part_count))?;
        if part_count > 1 {
            launch(kernels::add_parts::<T>(), Shape::threads(rows * cols * WARP))
        } else {
            Ok(())
        }
    }
}
