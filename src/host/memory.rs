//! Allocation that fails with an error instead of aborting.

use std::hint::black_box;
use std::mem::MaybeUninit;

use super::limit::Memory;
use crate::base::{Error, Plain, Result};

pub(crate) fn refused(bytes: usize) -> Error {
    Error::OutOfMemory { bytes: bytes as u128, reason: "which the system refused".into() }
}

impl Memory {
    /// An empty vector with room for `len` elements.
    pub fn with_capacity<T>(self, len: usize) -> Result<Vec<T>> {
        let bytes = self.check_room(len as u128, size_of::<T>())?;
        let mut vector: Vec<T> = Vec::new();
        vector.try_reserve_exact(len).map_err(|_| refused(bytes))?;
        prefer_huge_pages(vector.as_mut_ptr().cast(), bytes);
        self.take_pages(vector.spare_capacity_mut(), MaybeUninit::zeroed);
        Ok(vector)
    }

    /// Large vectors come as untouched pages, so whoever writes them first pays for them.
    pub fn zeros<T: bytemuck::Zeroable>(self, len: usize) -> Result<Vec<T>> {
        let bytes = self.check_room(len as u128, size_of::<T>())?;
        let mut vector: Vec<T> = bytemuck::try_zeroed_vec(len).map_err(|()| refused(bytes))?;
        prefer_huge_pages(vector.as_mut_ptr().cast(), bytes);
        self.take_pages(&mut vector, T::zeroed);
        Ok(vector)
    }

    /// The system counts a page only once it is written. Under a cap of the user's, the next request
    /// must be weighed with this one counted.
    fn take_pages<T>(self, elements: &mut [T], zero: impl Fn() -> T) {
        const SMALLEST_PAGE: usize = 4 << 10;
        if self.is_capped() && size_of::<T>() > 0 {
            let step = (SMALLEST_PAGE / size_of::<T>()).max(1);
            black_box(elements).iter_mut().step_by(step).for_each(|element| *element = zero());
        }
    }

    /// Makes `vector` at least `len` long. If it has to grow, it becomes all zeros.
    pub fn ensure_len<T: Plain>(self, vector: &mut Vec<T>, len: usize) -> Result<()> {
        if vector.len() < len {
            *vector = Vec::new();
            *vector = self.zeros(len)?;
        }
        Ok(())
    }

    /// Makes `vector` at least `len` long, with no room to spare, and keeps its elements.
    pub fn lengthen<T: Plain>(self, vector: &mut Vec<T>, len: usize) -> Result<()> {
        if vector.len() < len {
            self.grow(vector, len as u128)?;
            vector.resize(len, T::zeroed());
        }
        Ok(())
    }

    /// After this, so many more elements can be pushed without fail.
    pub fn make_room<T>(self, vector: &mut Vec<T>, more: usize) -> Result<()> {
        if vector.capacity() - vector.len() < more {
            self.grow(vector, vector.len() as u128 + more.max(vector.len()) as u128)?;
        }
        Ok(())
    }

    /// The same for a vector whose spare room would weigh more than its moves do.
    pub fn make_little_room<T>(self, vector: &mut Vec<T>, more: usize) -> Result<()> {
        if vector.capacity() - vector.len() < more {
            self.grow(vector, (vector.len() + vector.len() / 8) as u128 + more.max(128) as u128)?;
        }
        Ok(())
    }

    fn grow<T>(self, vector: &mut Vec<T>, capacity: u128) -> Result<()> {
        let bytes = self.check_room(capacity, size_of::<T>())?;
        vector.try_reserve_exact(capacity as usize - vector.len()).map_err(|_| refused(bytes))?;
        self.take_pages(vector.spare_capacity_mut(), MaybeUninit::zeroed);
        Ok(())
    }

    pub fn collect<T>(self, items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
        let mut vector = self.with_capacity(items.len())?;
        vector.extend(items);
        Ok(vector)
    }
}

/// The most elements that [`cache_line_offset`] can skip.
pub(crate) const fn cache_line_slack<T>() -> usize {
    CACHE_LINE / size_of::<T>()
}

/// How many elements to skip from `address` to reach a cache line, or to come close.
pub(crate) fn cache_line_offset<T>(address: *const T) -> usize {
    address.addr().wrapping_neg() % CACHE_LINE / size_of::<T>()
}

const CACHE_LINE: usize = 64;

/// Faulting in small pages costs more than computing a sum or a product into them.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(address: *mut u8, bytes: usize) {
    use rustix::mm::{Advice, madvise};
    const HUGE_PAGE: usize = 2 << 20;
    let skip = address.addr().wrapping_neg() % HUGE_PAGE;
    let whole_pages = bytes.saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    if whole_pages > 0 {
        // SAFETY: the range lies in our own allocation, and the advice leaves its contents alone.
        _ = unsafe { madvise(address.add(skip).cast(), whole_pages, Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: *mut u8, _: usize) {}
