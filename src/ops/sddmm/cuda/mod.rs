//! Sampled products on a GPU.

mod softmax;
mod tuning;

use num_traits::Zero;

use super::contract::{Sampled, SddmmBackend, SddmmKernel, SoftmaxKernel};
use crate::base::{Result, Value, needs_wide};
use crate::device::cuda::arguments::Coefficient;
use crate::device::cuda::driver::device_error;
use crate::device::cuda::kernels::WIDEST_LOAD;
use crate::device::cuda::kernels::sddmm as kernels;
use crate::device::cuda::kernels::sddmm::{ROW_BLOCK, ROW_LANES};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::scratch::Scratch;
use crate::device::{Array, Cuda, Storage};
use crate::matrix::{DenseMut, DenseRef, Frame, Layout, PatternRef};
use crate::ops::common::cuda::{is_aligned, strides};
use crate::ops::rearrange::cuda::gather::copy_dense;
use tuning::{
    ENTRIES_OF_A_GROUP, ENTRIES_TO_HOLD_A_ROW, MOST_SPREAD_OF_HELD_ROWS, VECTORS_OF_FOUR_LANES,
};

impl SddmmBackend for Cuda {
    fn sddmm_kernel<T: Value>(&self) -> &dyn SddmmKernel<T, Self> {
        self
    }

    fn softmax_kernel<T: Value>(&self) -> &dyn SoftmaxKernel<T, Self> {
        self
    }
}

impl<T: Value> SddmmKernel<T, Cuda> for Cuda {
    fn sddmm(&self, call: Sampled<'_, T, Cuda>) -> Result<()> {
        let Sampled { alpha, mut a, mut b, beta, c } = call;
        let per_vector = WIDEST_LOAD / size_of::<T>();
        let vectors = a.shape().1.div_ceil(per_vector);
        if needs_wide(vectors * WIDEST_LOAD) {
            return Err(device_error(
                "a row of A has 4 GiB or more; sum over fewer columns at a time",
            ));
        }
        let mut rooms = (None, None);
        if !alpha.is_zero() {
            a = in_vectors(self, a, vectors * per_vector, &mut rooms.0)?;
            b = in_vectors(self, b, vectors * per_vector, &mut rooms.1)?;
        }
        let (pattern, wide) = (c.pattern, c.pattern.columns.wide);
        let arguments = (
            Coefficient::Value(alpha),
            a,
            b,
            vectors,
            Coefficient::Value(beta),
            c.pattern,
            c.values,
        );
        let along = groups_along_rows(pattern, vectors).filter(|_| !alpha.is_zero());
        // SAFETY: `ops` checked the shapes, and the rows are whole, aligned vectors if they are read.
        unsafe {
            if let Some(along) = along {
                let kernel = match vectors {
                    ..=ROW_LANES => kernels::sample_rows_of_one::<T>(wide),
                    _ => kernels::sample_rows_of_two::<T>(wide),
                };
                let shape = Shape::groups(pattern.rows * along, ROW_LANES, ROW_BLOCK);
                return self.launch(kernel, shape, (arguments, along.ilog2()));
            }
            let kernel = match vectors {
                _ if vectors <= VECTORS_OF_FOUR_LANES => kernels::sample_short::<T>(wide),
                _ => kernels::sample_long::<T>(wide),
            };
            self.launch(kernel, Shape::entries(pattern.nnz()), arguments)
        }
    }
}

/// The groups of lanes that share each row, if rows are long and even enough to keep A's in registers.
fn groups_along_rows(pattern: PatternRef<'_, Cuda>, vectors: usize) -> Option<usize> {
    let average = pattern.nnz() / pattern.rows.max(1);
    let suits = (VECTORS_OF_FOUR_LANES + 1..=2 * ROW_LANES).contains(&vectors)
        && average >= ENTRIES_TO_HOLD_A_ROW
        && pattern.longest_row <= MOST_SPREAD_OF_HELD_ROWS * average;
    suits.then(|| (average / ENTRIES_OF_A_GROUP).next_power_of_two())
}

/// X, or a copy in `room` whose rows are filled up to `width` with zeros. Those only meet each other.
fn in_vectors<'a, 'h, T: Value>(
    cuda: &'h Cuda,
    x: DenseRef<'a, T, Cuda>,
    width: usize,
    room: &'a mut Option<Scratch<'h, T>>,
) -> Result<DenseRef<'a, T, Cuda>> {
    if is_aligned(x) && !x.conjugated && !needs_wide(strides(x.frame).0) {
        return Ok(x);
    }
    let frame = Frame { shape: x.shape(), layout: Layout::RowMajor, leading_dim: width };
    let copy = room.insert(cuda.scratch(frame.shape.0 * width)?);
    if width > frame.shape.1 {
        cuda.fill(copy.span_mut(), 0)?;
    }
    copy_dense(cuda, x, Coefficient::zero(), DenseMut { span: copy.span_mut(), frame })?;
    Ok(DenseRef { span: copy.span(), frame, conjugated: false })
}
