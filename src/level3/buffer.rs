//! The caller's own arrays, in any backend's memory.

use std::fmt;

use bytemuck::Pod;

use crate::api::Backend;
use crate::base::{Result, check_length};
use crate::device::{Array, Cpu, Span, SpanMut};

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
        on.zeros(len).inspect(B::hand_out).map(Self)
    }

    /// A copy of `host`.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn from_host(on: &B, host: &[T]) -> Result<Self> {
        on.upload(host).inspect(B::hand_out).map(Self)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.span().len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies the elements to the host, and waits for them.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn download(&self, on: &B) -> Result<Vec<T>> {
        on.download(self.0.span())
    }
}

impl<T: Pod + Send + Sync, B: Backend> Slice<'_, T, B> {
    /// As [`Buffer::download`].
    ///
    /// # Errors
    /// If the device has failed, or memory runs out.
    pub fn download(&self, on: &B) -> Result<Vec<T>> {
        on.download(self.0)
    }
}

impl<T: Pod + Send + Sync, B: Backend> SliceMut<'_, T, B> {
    /// Overwrites the elements with those of `host`, and waits for that.
    ///
    /// # Errors
    /// If their number differs, or the transfer fails.
    pub fn set_values(&mut self, on: &B, host: &[T]) -> Result<()> {
        check_length("elements", host.len(), self.0.len())?;
        on.write(host, self.0.reborrow())
    }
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

impl<T, B: Backend> Copy for Slice<'_, T, B> {}

impl<T, B: Backend> Clone for Slice<'_, T, B> {
    fn clone(&self) -> Self {
        *self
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
