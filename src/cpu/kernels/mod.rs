//! The inner loops. They know nothing of threads.

/// `for $at in 0..$count`, for a constant count of at most eight.
///
/// LLVM would unroll such a loop too, but anew in each kernel that inlines it, which slows the build.
macro_rules! unrolled {
    (for $at:ident in 0..$count:expr => $body:expr) => {{
        const { assert!($count <= 8) };
        unrolled!($at, $count, $body, 0 1 2 3 4 5 6 7);
    }};
    ($at:ident, $count:expr, $body:expr, $($turn:literal)*) => {
        $(if const { $turn < $count } {
            let $at: usize = $turn;
            $body;
        })*
    };
}

mod alike;
mod block_spmm;
pub(super) mod blocks;
mod bundles;
pub(super) mod destinations;
pub(super) mod eliminate;
pub(super) mod level_order;
mod marks;
pub(super) mod masked;
pub(super) mod product_pattern;
pub(super) mod product_values;
pub(super) mod rows;
pub(super) mod sampled;
pub(super) mod scatter;
pub(super) mod slices;
pub(super) mod small_product;
pub(super) mod spmm;
pub(super) mod substitute;
pub(super) mod sum;
pub(super) mod terms;
mod tile;
pub(super) mod transpose;

use std::mem::MaybeUninit;

use bytemuck::Pod;
use num_traits::Float;

use super::simd::Isa;
use crate::scalar::Scalar;

/// `a·b + c`, fused where that is fast.
#[inline(always)]
pub(super) fn mul_add<S: Isa, T: Scalar>(a: T, b: T, c: T) -> T {
    if !S::FUSED {
        a * b + c
    } else if T::IS_COMPLEX {
        let re = a.re().mul_add(b.re(), (-a.im()).mul_add(b.im(), c.re()));
        T::from_parts(re, a.re().mul_add(b.im(), a.im().mul_add(b.re(), c.im())))
    } else {
        T::from_parts(a.re().mul_add(b.re(), c.re()), c.im())
    }
}

/// `α·sum + β·old`, where zero β does not read `old`.
///
/// # Safety
/// `old` must be readable.
#[inline(always)]
pub(super) unsafe fn blend<T: Scalar>(alpha: T, sum: T, beta: T, old: *const T) -> T {
    let new = sum.scaled(alpha);
    // SAFETY: the caller's promise.
    if beta.is_zero() { new } else { new + unsafe { *old }.scaled(beta) }
}

/// Hints that `address` will be read soon. It need not be valid.
#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// The `N` items from `start` on, with zeros for those past the end.
#[inline(always)]
fn read_padded<P: Pod, const N: usize>(items: &[P], start: usize) -> [P; N] {
    #[cold]
    fn pad<P: Pod, const N: usize>(rest: &[P], padded: &mut MaybeUninit<[P; N]>) -> *const P {
        let padded = padded.write([P::zeroed(); N]);
        padded[..rest.len()].copy_from_slice(rest);
        padded.as_ptr()
    }
    let mut padded = MaybeUninit::<[P; N]>::uninit();
    // Choosing between addresses, and not between values, keeps the values in registers.
    let from = if start + N <= items.len() {
        items.as_ptr().wrapping_add(start)
    } else {
        pad(&items[start..], &mut padded)
    };
    // SAFETY: there are `N` items at either address.
    unsafe { from.cast::<[P; N]>().read() }
}
