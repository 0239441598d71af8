//! The place of each term of a product in its row, listed for a numeric phase that is to be repeated.

use super::tuning::{LONGEST_PLACED_ROW, PERCENT_OF_A_SUMMAND, PLACED_SUMS_OF_A_BLOCK};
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

/// For each kernel, the terms of a summand that it loads at once, and the lanes that take a row.
const KERNELS: [(usize, usize); 5] = [(4, 4), (8, 8), (16, 8), (32, 32), (96, 32)];

pub(crate) struct Places {
    starts: IndexBuffer<Cuda>,
    list: Buffer<u16>,
    /// One of [`KERNELS`].
    kernel: (usize, usize),
    longest_row: usize,
}

impl Places {
    /// For so many terms, which are few enough for 31 bits. `None` if some row is too long.
    pub fn list(
        cuda: &Cuda,
        Terms { a, b, .. }: Terms<'_, Cuda>,
        c: PatternRef<'_, Cuda>,
        total: usize,
    ) -> Result<Option<Self>> {
        let wanted = (PERCENT_OF_A_SUMMAND * total / a.nnz()).div_ceil(100);
        let kernel @ (_, lanes) =
            KERNELS.into_iter().find(|it| it.0 >= wanted).unwrap_or(KERNELS[4]);
        let longest_row = longest_row(cuda, c.offsets, c.longest_row)?;
        if longest_row > LONGEST_PLACED_ROW.min(PLACED_SUMS_OF_A_BLOCK * lanes / PLACING_BLOCK) {
            return Ok(None);
        }
        let (wide, mut counts) = (c.columns.wide, cuda.allocate_indices(a.rows, false)?);
        let (shape, arguments) = (Shape::threads(a.rows * WARP), (a, b, counts.view_mut().words));
        // SAFETY: `ops` checked the shapes, and there is a count for each row.
        unsafe { cuda.launch(kernels::count_places(wide), shape, arguments)? };
        let (starts, mut list) =
            (Scan::new(cuda, counts.view())?.offsets(false)?, cuda.allocate(total)?);
        let arguments = (a, b, c, starts.view().words, &mut list, lanes.ilog2());
        // SAFETY: C's pattern is the product's, and the terms were just counted.
        unsafe {
            cuda.launch(
                kernels::list_places_in_rows(wide),
                Shape::threads(a.rows * lanes),
                arguments,
            )?
        };
        Ok(Some(Self { starts, list, kernel, longest_row }))
    }

    /// # Safety
    /// The matrices must have the patterns that were listed.
    pub unsafe fn sum<T: Scalar>(
        &self,
        cuda: &Cuda,
        Product { alpha, a, b, .. }: Product<'_, T, Cuda>,
        c: Target<'_, T, Cuda>,
    ) -> Result<()> {
        let ((terms, lanes), wide) = (self.kernel, a.pattern.columns.wide);
        let kernel = match terms {
            4 => kernels::sum_places_4::<T>(wide),
            8 => kernels::sum_places_8::<T>(wide),
            16 => kernels::sum_places_16::<T>(wide),
            32 => kernels::sum_places_32::<T>(wide),
            _ => kernels::sum_places_96::<T>(wide),
        };
        let shape = Shape::groups(a.pattern.rows, lanes, PLACING_BLOCK)
            .with_shared_bytes(PLACING_BLOCK / lanes * self.longest_row * size_of::<T>());
        let patterns = (a.pattern, b.pattern.offsets, c.pattern.offsets);
        let places = (self.starts.view().words, &self.list, self.longest_row);
        // SAFETY: the caller's promise, and each group has room for the longest row.
        unsafe {
            cuda.launch(kernel, shape, (alpha, patterns, a.values, b.values, c.values, places))
        }
    }
}
