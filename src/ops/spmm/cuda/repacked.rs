//! A prepared matrix: a copy, and the forms of it that suit each kind of product.

use super::multiply::{multiply, tiles};
use super::slices::Slices;
use super::tuning::{ENTRIES_OF_ONE_THREAD, JUMPS_PER_ROW};
use crate::base::{Result, Value};
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::spmm as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::cuda::tuning::LONGEST_ROW_OF_ONE_THREAD;
use crate::device::{Array, Cuda, Span, Storage};
use crate::matrix::{Geometry, Pattern, StoredMatrix};
use crate::ops::rearrange::contract::GatherKernel;
use crate::ops::spmm::contract::{RepackedKernels, Spmm};

pub(crate) struct Repacked<T> {
    pattern: Pattern<Cuda>,
    geometry: Geometry,
    plan: Option<Plan<T>>,
    values: Buffer<T>,
}

pub(super) struct Plan<T> {
    /// Where each tile starts, and the last ends. Without them, each block searches for its own.
    pub cuts: Buffer<[u64; 2]>,
    /// Whether column-major operands are best taken as they are.
    pub suits_columns: bool,
    pub slices: Option<Slices<T>>,
}

impl<T> Repacked<T> {
    pub fn slices(&self) -> Option<&Slices<T>> {
        self.plan.as_ref()?.slices.as_ref()
    }

    pub(super) fn stored(&self) -> StoredMatrix<'_, T, Cuda> {
        StoredMatrix {
            pattern: self.pattern.view(),
            geometry: self.geometry,
            values: self.values.span(),
        }
    }
}

impl<T: Value> RepackedKernels<T, Cuda> for Cuda {
    fn repack(&self, a: StoredMatrix<'_, T, Cuda>) -> Result<Repacked<T>> {
        let mut values = self.allocate(a.values.len())?;
        self.gather(a.values, 1, None, false, values.span_mut())?;
        let (pattern, plan) = (a.pattern.to_owned(self)?, plan(self, a)?);
        Ok(Repacked { pattern, geometry: a.geometry, plan, values })
    }

    fn refill(&self, values: Span<'_, T, Cuda>, to: &mut Repacked<T>) -> Result<()> {
        self.gather(values, 1, None, false, to.values.span_mut())?;
        let a = StoredMatrix { pattern: to.pattern.view(), geometry: to.geometry, values };
        let slices = to.plan.as_mut().and_then(|plan| plan.slices.as_mut());
        slices.map_or(Ok(()), |slices| slices.refill(self, a))
    }

    fn spmm_repacked(&self, call: Spmm<'_, T, Cuda, &Repacked<T>>) -> Result<()> {
        let a = call.a;
        multiply(self, call.with(a.stored()), a.plan.as_ref())
    }
}

/// `None` for blocks, which are not tiled.
fn plan<T: Value>(cuda: &Cuda, stored: StoredMatrix<'_, T, Cuda>) -> Result<Option<Plan<T>>> {
    if stored.geometry.is_blocked() {
        return Ok(None);
    }
    let a = stored.pattern;
    let len = tiles(a) + 1;
    let (mut cuts, mut jumps) = (cuda.allocate(len)?, cuda.zeros::<usize>(1)?);
    let has_short_rows =
        a.longest_row <= LONGEST_ROW_OF_ONE_THREAD && a.nnz() <= ENTRIES_OF_ONE_THREAD * a.rows;
    // SAFETY: there is room for `len` cuts, and the count of jumps is zero.
    unsafe {
        cuda.launch(
            kernels::list_cuts(a.columns.wide),
            Shape::threads(len * WARP),
            (a.offsets, a.rows, &mut cuts, len),
        )?;
        let shape = Shape::threads(if has_short_rows { a.rows } else { 0 });
        cuda.launch(kernels::count_jumps(a.columns.wide), shape, (a, &mut jumps))?;
    }
    let suits_columns = has_short_rows && cuda.download(jumps.span())?[0] <= JUMPS_PER_ROW * a.rows;
    Ok(Some(Plan { cuts, suits_columns, slices: Slices::new(cuda, stored)? }))
}
