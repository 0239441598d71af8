//! Vector arithmetic that is generic over the instruction set.

use bytemuck::{Pod, cast};
use pulp::{MemMask, Simd};

/// Vectors of `f32` or `f64`.
pub(crate) trait Lanes: Sized {
    type Vector<S: Fusing>: Pod;
    type Mask<S: Fusing>: Copy;

    fn splat<S: Fusing>(simd: S, value: Self) -> Self::Vector<S>;
    /// `(even, odd, even, odd, …)`.
    fn alternate<S: Fusing>(simd: S, even: Self, odd: Self) -> Self::Vector<S>;
    fn swap_pairs<S: Fusing>(simd: S, a: Self::Vector<S>) -> Self::Vector<S>;
    fn total<S: Fusing>(simd: S, a: Self::Vector<S>) -> Self;
    fn plus<S: Fusing>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    fn times<S: Fusing>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    fn divided<S: Fusing>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `a·b + c`.
    fn times_plus<S: Fusing>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;

    fn first_lanes<S: Fusing>(simd: S, count: usize) -> Self::Mask<S>;
    /// # Safety
    /// The lanes in `mask` must be readable at `from`.
    unsafe fn load_masked<S: Fusing>(
        simd: S,
        mask: Self::Mask<S>,
        from: *const Self,
    ) -> Self::Vector<S>;
    /// # Safety
    /// The lanes in `mask` must be writable at `to`.
    unsafe fn store_masked<S: Fusing>(
        simd: S,
        mask: Self::Mask<S>,
        to: *mut Self,
        a: Self::Vector<S>,
    );
}

macro_rules! impl_lanes {
    (
        $real:ty, $vector:ident, $mask:ident, $splat:ident, $splat_pair:ident, $swap:ident,
        $add:ident, $mul:ident, $div:ident, $mul_add:ident, $between:ident, $load:ident, $store:ident,
        $total:ident
    ) => {
        impl Lanes for $real {
            type Vector<S: Fusing> = S::$vector;
            type Mask<S: Fusing> = S::$mask;

            #[inline(always)]
            fn splat<S: Fusing>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn alternate<S: Fusing>(simd: S, even: Self, odd: Self) -> S::$vector {
                cast(simd.$splat_pair(num_complex::Complex::new(even, odd)))
            }

            #[inline(always)]
            fn swap_pairs<S: Fusing>(simd: S, a: S::$vector) -> S::$vector {
                cast(simd.$swap(cast(a)))
            }

            #[inline(always)]
            fn total<S: Fusing>(simd: S, a: S::$vector) -> Self {
                simd.$total(a)
            }

            #[inline(always)]
            fn plus<S: Fusing>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn times<S: Fusing>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$mul(a, b)
            }

            #[inline(always)]
            fn divided<S: Fusing>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$div(a, b)
            }

            #[inline(always)]
            fn times_plus<S: Fusing>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                c: S::$vector,
            ) -> S::$vector {
                if S::FUSED { simd.$mul_add(a, b, c) } else { simd.$add(simd.$mul(a, b), c) }
            }

            #[inline(always)]
            fn first_lanes<S: Fusing>(simd: S, count: usize) -> S::$mask {
                simd.$between(0, count as _).mask()
            }

            #[inline(always)]
            unsafe fn load_masked<S: Fusing>(
                simd: S,
                mask: S::$mask,
                from: *const Self,
            ) -> S::$vector {
                // SAFETY: the caller's promise is the one that pulp asks for.
                unsafe { simd.$load(MemMask::new(mask), from) }
            }

            #[inline(always)]
            unsafe fn store_masked<S: Fusing>(
                simd: S,
                mask: S::$mask,
                to: *mut Self,
                a: S::$vector,
            ) {
                // SAFETY: the caller's promise is the one that pulp asks for.
                unsafe { simd.$store(MemMask::new(mask), to, a) }
            }
        }
    };
}

#[rustfmt::skip]
impl_lanes!(
    f32, f32s, m32s, splat_f32s, splat_c32s, swap_re_im_c32s, add_f32s, mul_f32s, div_f32s,
    mul_add_f32s, mask_between_m32s, mask_load_ptr_f32s, mask_store_ptr_f32s, reduce_sum_f32s
);

#[rustfmt::skip]
impl_lanes!(
    f64, f64s, m64s, splat_f64s, splat_c64s, swap_re_im_c64s, add_f64s, mul_f64s, div_f64s,
    mul_add_f64s, mask_between_m64s, mask_load_ptr_f64s, mask_store_ptr_f64s, reduce_sum_f64s
);

/// An instruction set, as far as arithmetic must know it.
pub(crate) trait Fusing: Simd {
    /// Whether a fused multiply-add is one instruction, and not a slow library call.
    const FUSED: bool;
}
