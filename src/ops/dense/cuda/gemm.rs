//! Dense × dense: bringing the factors to a tile's kernel, and splitting the sums of a small result.

use super::tiles::{self, Tile};
use super::tuning::{COLUMNS_FOR_DOUBLE_CORES, COLUMNS_FOR_HALF_CORES};
use crate::base::{Result, Triangle, Value};
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::kernels::dense as kernels;
use crate::device::cuda::kernels::{WARP, WIDEST_LOAD};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::scratch::Scratch;
use crate::device::{Array, Cuda, Storage};
use crate::matrix::{DenseMut, DenseRef, Frame};
use crate::ops::common::cuda::strides;
use crate::ops::dense::contract::{Gemm, GemmKernel};
use crate::ops::rearrange::cuda::gather::copy_dense;

impl<T: Value> GemmKernel<T, Cuda> for Cuda {
    fn gemm(&self, call: Gemm<'_, T, Cuda>) -> Result<()> {
        let Gemm { alpha, mut a, b, beta, mut c, mut items, triangle, has_real_diagonal } = call;
        let mut b = b.transpose();
        // A result with a triangle is square, and so is never turned.
        let (rows, cols) = c.shape();
        let prefers_turn = rows == cols && triangle.is_none() && strides(c.frame).1 != 1;
        if rows < cols || prefers_turn {
            (a, b, c, items) = (b, a, c.transpose(), items.picking([1, 0, 2]));
        }
        let ((rows, cols), inner, mut rooms) = (c.shape(), a.shape().1, (None, None));
        let is_half = size_of::<T>() < size_of::<T::Wide>();
        let tile = match (self.device().is_hopper, is_half) {
            (true, false) if cols >= COLUMNS_FOR_DOUBLE_CORES => {
                Tile::<T>::on_double_cores((rows, cols), inner, items.count)
            }
            (true, true) if cols >= COLUMNS_FOR_HALF_CORES && inner > 1 && items.count == 1 => {
                (a, b) = (in_chunks(self, a, &mut rooms.0)?, in_chunks(self, b, &mut rooms.1)?);
                Tile::on_half_cores([a, b].map(|it| strides(it.frame).1 == 1))
            }
            _ => Tile::on_plain_cores((rows, cols)),
        };

        let tiles = rows.div_ceil(tile.shape.0) * cols.div_ceil(tile.shape.1);
        let most_parts = if items.count == 1 { (tile.splits.1 / tiles).max(1) } else { 1 };
        let part_count = (inner / tile.splits.0).clamp(1, most_parts);
        let share = inner.div_ceil(part_count).next_multiple_of(WARP);
        let mut parts =
            self.scratch::<T::Wide>(if part_count > 1 { rows * cols * part_count } else { 0 })?;
        let part = (
            triangle == Some(Triangle::Lower),
            triangle == Some(Triangle::Upper),
            has_real_diagonal,
        );
        let mut launch = |kernel: tiles::GemmKernel<T>, shape| {
            let factors = (a, a.conjugated, rows, b, b.conjugated, cols, inner);
            let result = (Coefficient::Value(beta), c.view_mut(), items);
            let arguments = (
                Coefficient::Value(alpha),
                factors,
                result,
                part,
                parts.span_mut(),
                part_count,
                share,
            );
            // SAFETY: `ops` checked the shapes, and each element has room for the kernel's parts.
            unsafe { self.launch(kernel, shape, arguments) }
        };
        let blocks =
            Shape::blocks(tiles * items.count).with_panels(part_count).with_block(tile.threads);
        launch(tile.kernel, blocks.with_shared_bytes_of(tile.shared_bytes.0, tile.shared_bytes.1))?;
        if part_count > 1 {
            launch(kernels::add_parts::<T>(), Shape::threads(rows * cols * WARP))?;
        }
        Ok(())
    }
}

/// X, or a copy in `room` whose lines are each aligned to the widest load.
fn in_chunks<'a, 'h, T: Value>(
    cuda: &'h Cuda,
    x: DenseRef<'a, T, Cuda>,
    room: &'a mut Option<Scratch<'h, T>>,
) -> Result<DenseRef<'a, T, Cuda>> {
    if (x.span.address().addr() | (x.frame.leading_dim * size_of::<T>()))
        .is_multiple_of(WIDEST_LOAD)
    {
        return Ok(x);
    }
    let packed = Frame::packed(x.shape(), x.layout());
    let leading_dim = packed.leading_dim.next_multiple_of(WIDEST_LOAD / size_of::<T>());
    let frame = Frame { leading_dim, ..packed };
    let copy = room.insert(cuda.scratch(frame.extent() as usize)?);
    copy_dense(cuda, x, Coefficient::zero(), DenseMut { span: copy.span_mut(), frame })?;
    Ok(DenseRef { span: copy.span(), frame, conjugated: false })
}
