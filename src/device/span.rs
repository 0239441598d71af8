//! Borrowed arrays that may live on a device.
//!
//! A span is a raw address, not a slice, because device memory cannot be dereferenced here and
//! because the padding of a dense view may be borrowed by someone else.

use std::marker::PhantomData;

use super::{Cpu, Storage};
use crate::base::Plain;

/// A shared borrow of `len` elements in `B`'s memory.
pub(crate) struct Span<'a, T, B: Storage> {
    address: *const T,
    len: usize,
    allocation: Option<&'a B::Allocation>,
    borrow: PhantomData<&'a [T]>,
}

/// An exclusive borrow of `len` elements in `B`'s memory.
pub(crate) struct SpanMut<'a, T, B: Storage> {
    span: Span<'a, T, B>,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: a span is a `&[T]` in all but its address space.
unsafe impl<T: Sync, B: Storage> Send for Span<'_, T, B> {}

// SAFETY: a span only reads, as a `&[T]` does.
unsafe impl<T: Sync, B: Storage> Sync for Span<'_, T, B> {}

impl<T, B: Storage> Copy for Span<'_, T, B> {}

impl<T, B: Storage> Clone for Span<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T, B: Storage> Span<'a, T, B> {
    /// # Safety
    /// The elements that will be read must stay valid and unchanged for `'a`.
    pub unsafe fn from_raw(
        address: *const T,
        len: usize,
        allocation: Option<&'a B::Allocation>,
    ) -> Self {
        Self { address, len, allocation, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn address(self) -> *const T {
        self.address
    }

    pub fn len(self) -> usize {
        self.len
    }

    #[cfg(feature = "cuda")]
    pub fn allocation(self) -> Option<&'a B::Allocation> {
        self.allocation
    }

    pub fn skip(self, count: usize) -> Self {
        assert!(count <= self.len);
        Self { address: self.address.wrapping_add(count), len: self.len - count, ..self }
    }

    pub fn take(self, len: usize) -> Self {
        assert!(len <= self.len);
        Self { len, ..self }
    }

    /// These bytes as elements of a type that is no more strictly aligned.
    pub fn cast<U: Plain>(self) -> Span<'a, U, B>
    where
        T: Plain,
    {
        assert!(align_of::<U>() <= align_of::<T>());
        let len = self.len * size_of::<T>() / size_of::<U>();
        Span { address: self.address.cast(), len, allocation: self.allocation, borrow: PhantomData }
    }
}

impl<'a, T, B: Storage> SpanMut<'a, T, B> {
    /// # Safety
    /// The elements that will be used must be valid, and used by no one else, for `'a`.
    pub unsafe fn from_raw(
        address: *mut T,
        len: usize,
        allocation: Option<&'a B::Allocation>,
    ) -> Self {
        // SAFETY: the caller's promise is the stronger one.
        Self { span: unsafe { Span::from_raw(address, len, allocation) }, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn address(&self) -> *mut T {
        self.span.address.cast_mut()
    }

    pub fn len(&self) -> usize {
        self.span.len
    }

    pub fn as_span(&self) -> Span<'_, T, B> {
        self.span
    }

    pub fn reborrow(&mut self) -> SpanMut<'_, T, B> {
        SpanMut { span: self.span, borrow: PhantomData }
    }

    /// # Safety
    /// No element may be used through both.
    pub unsafe fn twice(self) -> [Self; 2] {
        [(); 2].map(|()| SpanMut { span: self.span, borrow: PhantomData })
    }

    #[cfg(feature = "cuda")]
    pub fn split_at(self, count: usize) -> (Self, Self) {
        let [before, after] = [self.span.take(count), self.span.skip(count)];
        (Self { span: before, borrow: PhantomData }, Self { span: after, borrow: PhantomData })
    }

    pub fn skip(self, count: usize) -> Self {
        Self { span: self.span.skip(count), borrow: PhantomData }
    }

    pub fn take(self, len: usize) -> Self {
        Self { span: self.span.take(len), borrow: PhantomData }
    }

    /// These bytes as elements of a type that is no more strictly aligned.
    pub fn cast<U: Plain>(self) -> SpanMut<'a, U, B>
    where
        T: Plain,
    {
        SpanMut { span: self.span.cast(), borrow: PhantomData }
    }
}

impl<'a, B: Storage> SpanMut<'a, u8, B> {
    /// As many elements as fit, each aligned to its own size, as devices need.
    pub fn align_to<T: Plain>(self) -> SpanMut<'a, T, B> {
        let skipped = self.address().addr().wrapping_neg() % size_of::<T>();
        let Span { address, len, allocation, .. } = self.span.skip(skipped.min(self.len()));
        // SAFETY: those bytes are borrowed exclusively, and any bytes make a `T`.
        unsafe { SpanMut::from_raw(address.cast_mut().cast(), len / size_of::<T>(), allocation) }
    }
}

impl<'a, T> From<&'a [T]> for Span<'a, T, Cpu> {
    fn from(slice: &'a [T]) -> Self {
        // SAFETY: the slice is borrowed for `'a`.
        unsafe { Self::from_raw(slice.as_ptr(), slice.len(), None) }
    }
}

impl<'a, T> From<&'a mut [T]> for SpanMut<'a, T, Cpu> {
    fn from(slice: &'a mut [T]) -> Self {
        // SAFETY: the slice is borrowed exclusively for `'a`.
        unsafe { Self::from_raw(slice.as_mut_ptr(), slice.len(), None) }
    }
}

impl<'a, T> Span<'a, T, Cpu> {
    /// Not for the span of a dense view, whose padding is not borrowed.
    #[inline(always)]
    pub fn as_slice(self) -> &'a [T] {
        // SAFETY: host memory, borrowed whole for `'a`.
        unsafe { std::slice::from_raw_parts(self.address, self.len) }
    }
}

impl<'a, T> SpanMut<'a, T, Cpu> {
    /// Not for the span of a dense view, whose padding is not borrowed.
    pub fn into_slice(self) -> &'a mut [T] {
        // SAFETY: host memory, borrowed whole and exclusively for `'a`.
        unsafe { std::slice::from_raw_parts_mut(self.address(), self.len()) }
    }
}
