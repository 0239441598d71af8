//! Building matrices on a GPU.

mod edit;

use super::contract::{BuildBackend, BuildKernels, EditKernels, Filled, Outline, Shelf};
use crate::base::{Result, Scalar};
use crate::device::cuda::indices;
use crate::device::cuda::kernels::build as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::cuda::memory::Buffer;
use crate::device::{Array, Cuda, IndexBuffer, Indices, Offsets, SpanMut, Storage};
use crate::matrix::{Pattern, PatternAndValues, StoredMatrix};

type Built<T> = Result<PatternAndValues<T, Cuda>>;

impl BuildBackend for Cuda {
    fn build_kernels<T: Scalar>(&self) -> &dyn BuildKernels<T, Self> {
        self
    }

    fn edit_kernels<T: Scalar>(&self) -> &dyn EditKernels<T, Self> {
        self
    }
}

/// A matrix whose rows are counted, and not yet filled.
struct Unfilled<T> {
    offsets: Offsets<Cuda>,
    columns: IndexBuffer<Cuda>,
    values: Buffer<T>,
}

impl<T: Scalar> Unfilled<T> {
    fn new(cuda: &Cuda, counts: &IndexBuffer<Cuda>) -> Result<Self> {
        let offsets = indices::offsets(cuda, counts.view())?;
        let columns = cuda.allocate_indices(offsets.total, counts.view().wide)?;
        Ok(Self { values: cuda.allocate(offsets.total)?, offsets, columns })
    }

    fn arrays(&mut self) -> (Indices<'_, Cuda>, SpanMut<'_, u32, Cuda>, SpanMut<'_, T, Cuda>) {
        (self.offsets.buffer.view(), self.columns.view_mut().words, self.values.span_mut())
    }

    /// # Safety
    /// Each row must have been filled, with columns that ascend strictly below `cols`.
    unsafe fn finish(self, cols: usize) -> PatternAndValues<T, Cuda> {
        // SAFETY: the caller's promise.
        (unsafe { Pattern::from_offsets(cols, self.offsets, self.columns) }, self.values)
    }
}

impl<T: Scalar> BuildKernels<T, Cuda> for Cuda {
    fn stack(&self, Outline { shape, wide }: Outline, shelves: &[Shelf<'_, T, Cuda>]) -> Built<T> {
        let blocks = shelves.iter().flat_map(|shelf| {
            shelf.blocks.iter().map(|&(left, block)| (shelf.rows.start, left, block))
        });
        let add_lengths =
            |top: usize, block: StoredMatrix<'_, T, Cuda>, to: &mut IndexBuffer<_>| {
                let threads = Shape::threads(block.pattern.rows);
                // SAFETY: the block lies within the matrix, and there is a count for each row of that.
                unsafe {
                    self.launch(kernels::add_lengths::<T>(wide), threads, (block.pattern, top, to))
                }
            };
        let mut counts = IndexBuffer::zeros(self, shape.0, wide)?;
        blocks.clone().try_for_each(|(top, _, block)| add_lengths(top, block, &mut counts))?;

        let mut c = Unfilled::new(self, &counts)?;
        self.fill(counts.view_mut().words, 0)?;
        for (top, left, block) in blocks {
            let entries = Shape::entries(block.pattern.nnz());
            let arguments = (block.pattern, block.values, top, left, &counts, c.arrays());
            // SAFETY: the offsets were counted from the same blocks, and the counts from those so far.
            unsafe { self.launch(kernels::place_block::<T>(wide), entries, arguments)? };
            add_lengths(top, block, &mut counts)?;
        }
        // SAFETY: each row joins rows of blocks that lie side by side, from left to right.
        Ok(unsafe { c.finish(shape.1) })
    }

    fn kron(
        &self,
        Outline { shape, wide }: Outline,
        [a, b]: [StoredMatrix<'_, T, Cuda>; 2],
    ) -> Built<T> {
        let mut counts = self.allocate_indices(shape.0, wide)?;
        let arguments = (a.pattern, b.pattern, &mut counts);
        // SAFETY: there is a count for each pair of rows.
        unsafe { self.launch(kernels::count_kron::<T>(wide), Shape::threads(shape.0), arguments)? };
        let mut c = Unfilled::new(self, &counts)?;
        let entries = Shape::entries(c.offsets.total);
        let arguments = (a.pattern, a.values, b.pattern, b.values, c.arrays());
        // SAFETY: the offsets were counted from the same factors. Each row has a row of B for each
        // entry of a row of A, in its own stretch of columns.
        unsafe {
            self.launch(kernels::fill_kron::<T>(wide), entries, arguments)?;
            Ok(c.finish(shape.1))
        }
    }

    fn diagonals(&self, Outline { shape, wide }: Outline, all: &[Filled<'_, T, Cuda>]) -> Built<T> {
        let offsets = all.iter().map(|it| it.stripe.left as i64 - it.stripe.top as i64);
        let offsets = self.upload(&offsets.collect::<Vec<_>>())?;
        let (listed, mut counts) = ((&offsets, all.len()), self.allocate_indices(shape.0, wide)?);
        let (rows, arguments) = (Shape::threads(shape.0), (listed, shape, &mut counts));
        // SAFETY: there is a count for each row.
        unsafe { self.launch(kernels::count_diagonals::<T>(wide), rows, arguments)? };
        let mut c = Unfilled::new(self, &counts)?;
        for (number, it) in all.iter().enumerate() {
            let elements = Shape::threads(it.stripe.len);
            let arguments = (listed, number, it.stripe, it.values, it.step(), c.arrays());
            // SAFETY: the offsets were counted from the same diagonals, and each has its values.
            unsafe { self.launch(kernels::fill_diagonal::<T>(wide), elements, arguments)? };
        }
        // SAFETY: each row has an element of each diagonal that crosses it, and their offsets ascend.
        Ok(unsafe { c.finish(shape.1) })
    }
}
