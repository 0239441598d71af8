//! The place of each term of a product in its row, listed for a numeric phase that is to be repeated.

use super::tuning::{LONGEST_PLACED_ROW, SUMMAND_TO_PLACE};
use crate::base::{Result, Scalar};
use crate::device::cuda::indices::{Scan, longest_row};
use crate::device::cuda::kernels::WARP;
use crate::device::cuda::kernels::spgemm as kernels;
use crate::device::cuda::kernels::spgemm::PLACING_BLOCK;
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Cuda, IndexBuffer};
use crate::matrix::{PatternRef, Target};
use crate::ops::spgemm::contract::{Product, Terms};

pub(crate) struct Places {
    starts: IndexBuffer<Cuda>,
    list: Buffer<u16>,
    /// Whether an average summand has more terms than a warp has lanes.
    has_long_summands: bool,
    longest_row: usize,
}

impl Places {
    /// For so many terms, which are few enough for 31 bits. `None` if the summands are too short
    /// to keep a warp busy, or some row is too long.
    pub fn list(
        cuda: &Cuda,
        Terms { a, b, .. }: Terms<'_, Cuda>,
        c: PatternRef<'_, Cuda>,
        total: usize,
    ) -> Result<Option<Self>> {
        let longest_row = longest_row(cuda, c.offsets, c.longest_row)?;
        if total < SUMMAND_TO_PLACE * a.nnz() || longest_row > LONGEST_PLACED_ROW {
            return Ok(None);
        }
        let (wide, mut counts) = (c.columns.wide, cuda.allocate_indices(a.rows, false)?);
        let (shape, arguments) = (Shape::threads(a.rows * WARP), (a, b, counts.view_mut().words));
        // SAFETY: `ops` checked the shapes, and there is a count for each row.
        unsafe { cuda.launch(kernels::count_places(wide), shape, arguments)? };
        let (starts, mut list) =
            (Scan::new(cuda, counts.view())?.offsets(false)?, cuda.allocate(total)?);
        let arguments = (a, b, c, starts.view().words, &mut list);
        // SAFETY: C's pattern is the product's, and the terms were just counted.
        unsafe { cuda.launch(kernels::list_places_in_rows(wide), shape, arguments)? };
        Ok(Some(Self { starts, list, has_long_summands: total > WARP * a.nnz(), longest_row }))
    }

    /// # Safety
    /// The matrices must have the patterns that were listed.
    pub unsafe fn sum<T: Scalar>(
        &self,
        cuda: &Cuda,
        Product { alpha, a, b, .. }: Product<'_, T, Cuda>,
        c: Target<'_, T, Cuda>,
    ) -> Result<()> {
        let kernel = match self.has_long_summands {
            true => kernels::sum_long_summands::<T>(a.pattern.columns.wide),
            false => kernels::sum_short_summands::<T>(a.pattern.columns.wide),
        };
        let shape = Shape::groups(a.pattern.rows, WARP, PLACING_BLOCK)
            .with_shared_bytes(PLACING_BLOCK / WARP * self.longest_row * size_of::<T>());
        let patterns = (a.pattern, b.pattern.offsets, c.pattern.offsets);
        let places = (self.starts.view().words, &self.list, self.longest_row);
        // SAFETY: the caller's promise, and each warp has room for the longest row.
        unsafe {
            cuda.launch(kernel, shape, (alpha, patterns, a.values, b.values, c.values, places))
        }
    }
}
