//! An output array whose disjoint parts are written by several threads.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// An exclusive borrow of an array, handed to tasks that agree on who writes where.
#[derive(Clone, Copy)]
pub(crate) struct Shared<'a, T> {
    address: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: elements are only reached through unsafe methods that demand disjoint use.
unsafe impl<T: Send> Send for Shared<'_, T> {}

// SAFETY: threads that share this reach elements only through methods that demand disjoint use.
unsafe impl<T: Send> Sync for Shared<'_, T> {}

impl<'a, T> Shared<'a, T> {
    pub fn new(slice: &'a mut [T]) -> Self {
        Self { address: slice.as_mut_ptr(), len: slice.len(), borrow: PhantomData }
    }

    /// The first `len` elements of a vector's spare capacity. They can only be written.
    pub fn spare(vector: &'a mut Vec<T>, len: usize) -> Self {
        let spare = &mut vector.spare_capacity_mut()[..len];
        Self { address: spare.as_mut_ptr().cast(), len, borrow: PhantomData }
    }

    /// # Safety
    /// No one else may use `position` at the same time.
    #[inline(always)]
    pub unsafe fn write(&self, position: usize, value: T) {
        assert!(position < self.len);
        // SAFETY: in bounds as asserted, and unshared by the caller's promise.
        unsafe { self.address.add(position).write(value) }
    }

    /// # Safety
    /// No one else may use `range` while the result lives, and it must be initialised.
    #[inline(always)]
    pub unsafe fn slice(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: in bounds as asserted; unshared and initialised by the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.address.add(range.start), range.len()) }
    }

    /// # Safety
    /// No one may write to `range` while the result lives, and it must be initialised.
    #[inline(always)]
    pub unsafe fn read(&self, range: Range<usize>) -> &'a [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: in bounds as asserted; unchanging and initialised by the caller's promise.
        unsafe { std::slice::from_raw_parts(self.address.add(range.start), range.len()) }
    }

    /// # Safety
    /// No one else may use `range` while the result lives, and only values may be written to it.
    #[inline(always)]
    pub unsafe fn slots(&self, range: Range<usize>) -> &'a mut [MaybeUninit<T>] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: in bounds as asserted, and unshared by the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.address.add(range.start).cast(), range.len()) }
    }
}
