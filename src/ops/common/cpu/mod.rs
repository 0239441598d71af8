//! The parts that CPU kernels are made of.

mod alike;
pub(crate) mod blocks;
pub(crate) mod builder;
pub(crate) mod grid;
pub(crate) mod growing;
pub(crate) mod long_rows;
pub(crate) mod reach;
pub(crate) mod rows;
pub(crate) mod sample;
pub(crate) mod tile;
mod transpose;
pub(crate) mod tuning;

use std::mem::MaybeUninit;

use bytemuck::Pod;
use num_traits::Float;

use crate::base::Scalar;
use crate::device::cpu::simd::Isa;

/// `for $at in 0..$count`, for a constant count of at most eight.
///
/// LLVM would unroll such a loop too, but anew in each kernel that inlines it, which slows the build.
macro_rules! unrolled {
    (for $at:ident in 0..$count:expr => $body:expr) => {{
        const { assert!($count <= 8) };
        unrolled!($at, $count, $body, 0 1 2 3 4 5 6 7);
    }};
    ($at:ident, $count:expr, $body:expr, $($turn:literal)*) => {
        $(#[allow(unconditional_panic, reason = "turns past the count are never taken")]
        if const { $turn < $count } {
            let $at: usize = $turn;
            $body;
        })*
    };
}
pub(crate) use unrolled;

/// `a·b + c`, fused where that is fast.
#[inline(always)]
pub(crate) fn mul_add<S: Isa, T: Scalar>(a: T, b: T, c: T) -> T {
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
pub(crate) unsafe fn blend<T: Scalar>(alpha: T, sum: T, beta: T, old: *const T) -> T {
    let new = sum.scaled(alpha);
    // SAFETY: the caller's promise.
    if beta.is_zero() { new } else { new + unsafe { *old }.scaled(beta) }
}

/// Hints that `address` will be read soon. It need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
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
pub(crate) fn read_padded<P: Pod, const N: usize>(items: &[P], start: usize) -> [P; N] {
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

/// Orders this thread's streamed stores before whatever tells another thread that it is done.
pub(crate) fn end_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
