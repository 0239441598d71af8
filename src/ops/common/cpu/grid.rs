//! Dense operands as raw, strided memory, and copies between their layouts.

use std::ops::Range;

use super::transpose::Transpose;
use super::tuning::{ROWS_PER_STRIP, STREAMED_COPY_BYTES};
use super::{end_streaming, prefetch};
use crate::base::{Result, Scalar, Storable};
use crate::device::cpu::memory::Scratch;
use crate::device::{Cpu, Storage};
use crate::matrix::{DenseMut, DenseRef, Frame};

/// The elements of a dense operand. It has no lifetime and no bounds: whoever holds one must
/// keep to the view that it came from.
#[derive(Clone, Copy)]
pub(crate) struct Grid<T> {
    pub origin: *mut T,
    /// The distance between neighbouring rows.
    pub down: usize,
    /// The distance between neighbouring columns.
    pub across: usize,
}

// SAFETY: elements are reached only through unsafe code, whose tasks keep to their own rows.
unsafe impl<T: Send> Send for Grid<T> {}

// SAFETY: a shared grid gives out only addresses, whose users keep to their own rows.
unsafe impl<T: Sync> Sync for Grid<T> {}

impl<T: Storable> Grid<T> {
    /// Must not be written through.
    pub fn reading(view: DenseRef<'_, T>) -> Self {
        Self::framed(view.span.address().cast_mut(), view.frame)
    }

    pub fn writing(view: &mut DenseMut<'_, T>) -> Self {
        Self::framed(view.span.address(), view.frame)
    }
}

impl<T: Copy> Grid<T> {
    pub fn row_major(elements: &mut [T], cols: usize) -> Self {
        Self { origin: elements.as_mut_ptr(), down: cols, across: 1 }
    }

    fn framed(origin: *mut T, frame: Frame) -> Self {
        let (down, across) = frame.strides();
        Self { origin, down, across: if frame.shape.1 == 1 { 1 } else { across } }
    }

    pub fn has_contiguous_rows(self) -> bool {
        self.across == 1
    }

    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> *mut T {
        self.origin.wrapping_add(row * self.down + column * self.across)
    }

    /// A view of these elements with row `first` where row zero was.
    #[inline(always)]
    pub fn numbered_from(self, first: usize) -> Self {
        Self { origin: self.origin.wrapping_sub(first.wrapping_mul(self.down)), ..self }
    }

    pub fn transposed(self) -> Self {
        Self { down: self.across, across: self.down, ..self }
    }

    /// The rows from `first` on.
    #[inline(always)]
    pub fn skip_rows(self, first: usize) -> Self {
        Self { origin: self.at(first, 0), ..self }
    }

    /// The columns from `first` on.
    #[inline(always)]
    pub fn skip_columns(self, first: usize) -> Self {
        Self { origin: self.at(0, first), ..self }
    }

    /// Hints that some rows of a column will be used soon, if they are contiguous. They need not exist.
    #[inline(always)]
    pub fn prefetch_column(self, rows: Range<usize>, column: usize) {
        if self.down == 1 {
            rows.step_by(64 / size_of::<T>()).for_each(|row| prefetch(self.at(row, column)));
        }
    }

    /// Calls `update(from's element, own element)` over some rows, in an order that suits caches.
    ///
    /// # Safety
    /// Both grids must have those rows and `cols` columns, and the rows must be the caller's alone.
    #[inline(always)]
    pub unsafe fn update<U: Copy>(
        self,
        from: Grid<U>,
        rows: Range<usize>,
        cols: usize,
        update: impl Fn(U, &mut T),
    ) {
        // SAFETY: inside both grids, and unshared, by the caller's promise.
        let element =
            |row, column| unsafe { update(*from.at(row, column), &mut *self.at(row, column)) };
        if self.has_contiguous_rows() && from.has_contiguous_rows() {
            return rows.for_each(|row| (0..cols).for_each(|column| element(row, column)));
        }
        for start in rows.clone().step_by(ROWS_PER_STRIP) {
            for column in 0..cols {
                // There may be more columns than the hardware can follow.
                let later = start + ROWS_PER_STRIP..start + 2 * ROWS_PER_STRIP;
                self.prefetch_column(later.clone(), column);
                from.prefetch_column(later, column);
                (start..rows.end.min(start + ROWS_PER_STRIP)).for_each(|row| element(row, column));
            }
        }
    }
}

impl Cpu {
    /// `to ← from`, conjugated if asked.
    ///
    /// # Safety
    /// Both grids must have `shape`, and `to` must be writable.
    pub(crate) unsafe fn copy<T: Scalar>(
        &self,
        from: Grid<T>,
        conjugate: bool,
        to: Grid<T>,
        (rows, cols): (usize, usize),
    ) {
        let transposes = !conjugate && to.has_contiguous_rows() != from.has_contiguous_rows();
        let streamed = rows * cols * size_of::<T>() >= STREAMED_COPY_BYTES;
        self.team(rows * cols).run_ranges(rows, |rows| {
            if transposes {
                let (from, to) = (from.skip_rows(rows.start), to.skip_rows(rows.start));
                // SAFETY: the shapes are the caller's promise, and the ranges are disjoint.
                unsafe { self.transpose(from, to, (rows.len(), cols), streamed) };
                return end_streaming();
            }
            let copy =
                |value: T, to: &mut T| *to = if conjugate { value.conjugate() } else { value };
            // SAFETY: the shapes are the caller's promise, and the ranges are disjoint.
            unsafe { to.update(from, rows, cols, copy) };
        });
    }

    /// `to ← from` on this thread, which must call [`end_streaming`] afterwards if it is `streamed`.
    ///
    /// # Safety
    /// Both grids must have `shape`, and `to` must be the caller's alone.
    pub(crate) unsafe fn transpose<T: Scalar>(
        &self,
        mut from: Grid<T>,
        mut to: Grid<T>,
        mut shape: (usize, usize),
        streamed: bool,
    ) {
        if !to.has_contiguous_rows() {
            (from, to, shape) = (from.transposed(), to.transposed(), (shape.1, shape.0));
        }
        // SAFETY: the caller's promise.
        unsafe { self.simd.run_up_to_avx2(Transpose { from, to, shape, streamed }) };
    }

    /// X with contiguous rows and no conjugation, copied to `room` if need be.
    pub(crate) fn with_plain_rows<'h, T: Scalar>(
        &'h self,
        x: DenseRef<'_, T>,
        room: &mut Option<Scratch<'h, T>>,
    ) -> Result<Grid<T>> {
        if x.has_plain_rows() {
            return Ok(Grid::reading(x));
        }
        let (rows, cols) = x.shape();
        let copy = Grid::row_major(room.insert(self.scratch(rows * cols)?).as_mut_slice(), cols);
        // SAFETY: both have X's shape.
        unsafe { self.copy(Grid::reading(x), x.conjugated, copy, (rows, cols)) };
        Ok(copy)
    }
}
