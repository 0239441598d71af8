//! Dense × dense: choosing a tile, and splitting the sums of a small result.

use std::ffi::CStr;

use super::tuning::{MOST_SPLITS, TERMS_PER_SPLIT};
use crate::base::{Result, Scalar, Triangle};
use crate::device::cuda::launch::{Coefficient, Shape, WARP};
use crate::device::cuda::modules::Family;
use crate::device::{Array, Cuda, Storage};
use crate::ops::dense::contract::{Gemm, GemmKernel};

/// A kernel of `cuda-kernels/gemm.cu`.
struct Tile {
    kernel: &'static CStr,
    shape: (usize, usize),
    /// The threads of a block that split each sum.
    along: usize,
}

impl Tile {
    /// For a result with no more columns than rows.
    fn suiting(shape: (usize, usize)) -> Self {
        match shape {
            (..=8, _) => Self { kernel: c"multiply_tiny", shape: (8, 8), along: 16 },
            (..=64, _) => Self { kernel: c"multiply_small", shape: (32, 32), along: 4 },
            (_, ..=8) => Self { kernel: c"multiply_thin", shape: (256, 8), along: 1 },
            _ => Self { kernel: c"multiply_tall", shape: (128, 32), along: 1 },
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
        let ((rows, cols), inner, tile) = (c.shape(), a.shape().1, Tile::suiting(c.shape()));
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
        let mut launch = |kernel, shape| {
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
            unsafe { self.launch(Family::Gemm.typed::<T>(), kernel, shape, arguments) }
        };
        launch(tile.kernel, Shape::blocks(tiles).with_panels(part_count))?;
        if part_count > 1 {
            launch(c"add_parts", Shape::threads(rows * cols * WARP))
        } else {
            Ok(())
        }
    }
}
