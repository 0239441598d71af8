//! The caller's own arrays, in any backend's memory.

use std::fmt;

use bytemuck::Pod;

use crate::cpu::Cpu;
use crate::error::{Result, check_length};
use crate::index::{Index, IndexBase};
use crate::matrix::format::Format;
use crate::matrix::validate::Compressed;
use crate::matrix::{BsrRef, CsrRef, Direction, General, Geometry, PatternRef, SparseRef};
use crate::ops::Backend;
use crate::scalar::Scalar;
use crate::storage::{Array, Indices, Span, SpanMut};

/// An owned array in the memory of backend `B`. On the CPU, a `Vec` or a slice serves as well.
pub struct Buffer<T: Pod + Send + Sync, B: Backend = Cpu>(B::Buffer<T>);

/// A borrowed [`Buffer`], `Vec` or slice.
pub struct Slice<'a, T, B: Backend = Cpu>(pub(super) Span<'a, T, B>);

/// A mutably borrowed [`Buffer`], `Vec` or slice.
pub struct SliceMut<'a, T, B: Backend = Cpu>(pub(super) SpanMut<'a, T, B>);

impl<T: Pod + Send + Sync, B: Backend> Buffer<T, B> {
    /// `len` zeros.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros(on: &B, len: usize) -> Result<Self> {
        on.zeros(len).map(Self)
    }

    /// A copy of `host`.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn upload(on: &B, host: &[T]) -> Result<Self> {
        on.upload(host).map(Self)
    }

    /// Copies the elements to the host, and waits for them.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn download(&self, on: &B) -> Result<Vec<T>> {
        on.download(self.0.span())
    }
}

impl<'a, T: Scalar, I: Index, B: Backend> CsrRef<'a, T, I, B> {
    /// Borrows three arrays in a backend's memory. The indices are copied to the host to be
    /// checked, so make the view once and keep it.
    ///
    /// # Errors
    /// As for [`Csr::new`](crate::Csr::new).
    pub fn from_buffers(
        on: &B,
        shape: (usize, usize),
        row_offsets: &'a Buffer<I, B>,
        columns: &'a Buffer<I, B>,
        values: &'a Buffer<T, B>,
        base: IndexBase,
    ) -> Result<Self> {
        checked_view(on, Geometry::scalar(shape), row_offsets, columns, values, base)
    }
}

impl<'a, T: Scalar, I: Index, B: Backend> BsrRef<'a, T, I, B> {
    /// The same as [`CsrRef::from_buffers`], for blocks.
    ///
    /// # Errors
    /// As for [`Bsr::new`](crate::Bsr::new).
    pub fn from_buffers(
        on: &B,
        shape: (usize, usize),
        block_dim: usize,
        direction: Direction,
        row_offsets: &'a Buffer<I, B>,
        columns: &'a Buffer<I, B>,
        values: &'a Buffer<T, B>,
        base: IndexBase,
    ) -> Result<Self> {
        checked_view(
            on,
            Geometry::blocked::<I>(shape, block_dim, direction)?,
            row_offsets,
            columns,
            values,
            base,
        )
    }
}

fn checked_view<'a, T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    geometry: Geometry,
    offsets: &'a Buffer<I, B>,
    columns: &'a Buffer<I, B>,
    values: &'a Buffer<T, B>,
    base: IndexBase,
) -> Result<SparseRef<'a, T, I, B, F>> {
    let shape = geometry.shape_in_blocks();
    let longest_row = Compressed::new(shape, &offsets.download(on)?, &columns.download(on)?, base)
        .check_sorted()?;
    let [offsets, columns] =
        [offsets, columns].map(|buffer| Indices::new(buffer.0.span(), base.get()));
    let values = values.0.span();
    check_length("values", values.len(), columns.len().saturating_mul(geometry.block_len()))?;
    let pattern = PatternRef::from_valid(shape.1, longest_row, offsets, columns);
    Ok(SparseRef::from_stored(General { pattern, geometry, values }))
}

impl<'a, T: Pod + Send + Sync, B: Backend> From<&'a Buffer<T, B>> for Slice<'a, T, B> {
    fn from(buffer: &'a Buffer<T, B>) -> Self {
        Self(buffer.0.span())
    }
}

impl<'a, T: Pod + Send + Sync, B: Backend> From<&'a mut Buffer<T, B>> for SliceMut<'a, T, B> {
    fn from(buffer: &'a mut Buffer<T, B>) -> Self {
        Self(buffer.0.span_mut())
    }
}

impl<'a, T> From<&'a [T]> for Slice<'a, T> {
    fn from(slice: &'a [T]) -> Self {
        Self(slice.into())
    }
}

impl<'a, T> From<&'a mut [T]> for SliceMut<'a, T> {
    fn from(slice: &'a mut [T]) -> Self {
        Self(slice.into())
    }
}

impl<'a, T> From<&'a Vec<T>> for Slice<'a, T> {
    fn from(vector: &'a Vec<T>) -> Self {
        vector.as_slice().into()
    }
}

impl<'a, T> From<&'a mut Vec<T>> for SliceMut<'a, T> {
    fn from(vector: &'a mut Vec<T>) -> Self {
        vector.as_mut_slice().into()
    }
}

impl<T: Pod + Send + Sync, B: Backend> fmt::Debug for Buffer<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer of {}", self.0.span().len())
    }
}

impl<T, B: Backend> fmt::Debug for Slice<'_, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Slice of {}", self.0.len())
    }
}

impl<T, B: Backend> fmt::Debug for SliceMut<'_, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SliceMut of {}", self.0.len())
    }
}
