//! Allocation that fails with an error instead of aborting.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Error, Result};
use crate::storage::Plain;

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Caps the bytes of any one matrix or work array that sparlin allocates from now on, on the
/// host or on a device, for the whole process. `None` lifts the cap.
///
/// A larger request fails with [`Error::OutOfMemory`], which gives its size.
pub fn set_memory_limit(bytes: Option<usize>) {
    LIMIT.store(bytes.unwrap_or(usize::MAX), Ordering::Relaxed);
}

/// Errors if `count` items of `item_bytes` each exceed the limit; otherwise returns their size.
pub(crate) fn check_limit(count: u128, item_bytes: usize) -> Result<usize> {
    let bytes = count.saturating_mul(item_bytes as u128);
    if bytes > isize::MAX as u128 {
        return Err(Error::OutOfMemory { bytes, refusal: "more than can be addressed" });
    }
    if bytes > LIMIT.load(Ordering::Relaxed) as u128 {
        return Err(Error::OutOfMemory { bytes, refusal: "more than the memory limit" });
    }
    Ok(bytes as usize)
}

fn refused(bytes: usize) -> Error {
    Error::OutOfMemory { bytes: bytes as u128, refusal: "which the system refused" }
}

/// An empty vector with room for `len` elements.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let bytes = check_limit(len as u128, size_of::<T>())?;
    let mut vector: Vec<T> = Vec::new();
    vector.try_reserve_exact(len).map_err(|_| refused(bytes))?;
    prefer_huge_pages(vector.as_mut_ptr().cast(), bytes);
    Ok(vector)
}

/// Large vectors come as untouched pages, so whoever writes them first pays for them.
pub(crate) fn zeros<T: Plain>(len: usize) -> Result<Vec<T>> {
    let bytes = check_limit(len as u128, size_of::<T>())?;
    let mut vector: Vec<T> = bytemuck::try_zeroed_vec(len).map_err(|()| refused(bytes))?;
    prefer_huge_pages(vector.as_mut_ptr().cast(), bytes);
    Ok(vector)
}

/// Makes `vector` at least `len` long. If it has to grow, it becomes all zeros.
pub(crate) fn ensure_len<T: Plain>(vector: &mut Vec<T>, len: usize) -> Result<()> {
    if vector.len() < len {
        *vector = Vec::new();
        *vector = zeros(len)?;
    }
    Ok(())
}

/// After this, one `push` cannot fail.
pub(crate) fn make_room_for_one<T>(vector: &mut Vec<T>) -> Result<()> {
    if vector.len() == vector.capacity() {
        let bytes = check_limit(vector.len() as u128 + 1, size_of::<T>())?;
        vector.try_reserve(1).map_err(|_| refused(2 * bytes))?;
    }
    Ok(())
}

pub(crate) fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut vector = with_capacity(items.len())?;
    vector.extend(items);
    Ok(vector)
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
    const HUGE_PAGE: usize = 2 << 20;
    let skip = address.addr().wrapping_neg() % HUGE_PAGE;
    let whole_pages = bytes.saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    if whole_pages > 0 {
        // SAFETY: the range lies in our own allocation, and the advice leaves its contents alone.
        unsafe { libc::madvise(address.add(skip).cast(), whole_pages, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: *mut u8, _: usize) {}
