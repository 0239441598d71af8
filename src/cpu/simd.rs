//! Choosing an instruction set at run time, and vector arithmetic that is generic over it.

use bytemuck::{Pod, cast};
#[cfg(target_arch = "x86_64")]
use pulp::x86::{V3, V4};
use pulp::{MemMask, Scalar128b, Simd, WithSimd};

/// An instruction set for the CPU kernels. Results may differ between levels in their last bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SimdLevel {
    /// Whatever the compiler makes of plain code for the target, such as SSE2 or NEON.
    Portable,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512.
    Avx512,
}

impl SimdLevel {
    /// The levels that this processor has, from the slowest to the fastest.
    pub fn available() -> impl Iterator<Item = Self> {
        let all = [Self::Portable, Self::Avx2, Self::Avx512];
        all.into_iter().filter(|&level| Dispatch::at(level).is_some())
    }
}

/// Proof that an instruction set is there.
pub(crate) trait Isa: Simd {
    /// Whether a fused multiply-add is one instruction, and not a slow library call.
    const FUSED: bool;

    /// Stores one of this set's vectors past the caches, where it has a way to.
    ///
    /// # Safety
    /// `to` must be writable, and aligned to the vector's size.
    #[inline(always)]
    unsafe fn stream<V: Pod>(self, to: *mut V, vector: V) {
        // SAFETY: the caller's promise.
        unsafe { to.write(vector) }
    }
}

impl Isa for Scalar128b {
    const FUSED: bool = cfg!(target_arch = "aarch64");
}

#[cfg(target_arch = "x86_64")]
impl Isa for V3 {
    const FUSED: bool = true;

    #[inline(always)]
    unsafe fn stream<V: Pod>(self, to: *mut V, vector: V) {
        // SAFETY: the caller's promise, and `self` proves that the instruction is there.
        unsafe { std::arch::x86_64::_mm256_stream_pd(to.cast(), cast(vector)) }
    }
}

#[cfg(target_arch = "x86_64")]
impl Isa for V4 {
    const FUSED: bool = true;

    #[inline(always)]
    unsafe fn stream<V: Pod>(self, to: *mut V, vector: V) {
        // SAFETY: the caller's promise, and `self` proves that the instruction is there.
        unsafe { std::arch::x86_64::_mm512_stream_pd(to.cast(), cast(vector)) }
    }
}

/// Code to be compiled for each instruction set. `run`, and all it calls, must be inlined.
pub(crate) trait Kernel {
    fn run<S: Isa>(self, simd: S);
}

#[derive(Clone, Copy)]
pub(super) enum Dispatch {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(V4),
}

impl Dispatch {
    pub fn best() -> Self {
        SimdLevel::available().last().and_then(Self::at).unwrap_or(Self::Portable)
    }

    pub fn at(level: SimdLevel) -> Option<Self> {
        match level {
            SimdLevel::Portable => Some(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 => V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx512 => V4::try_new().map(Self::Avx512),
            #[cfg(not(target_arch = "x86_64"))]
            _ => None,
        }
    }

    pub fn level(self) -> SimdLevel {
        match self {
            Self::Portable => SimdLevel::Portable,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => SimdLevel::Avx2,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => SimdLevel::Avx512,
        }
    }

    pub fn run(self, kernel: impl Kernel) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => Simd::vectorize(simd, Bound(kernel, simd)),
            _ => self.run_scalar(kernel),
        }
    }

    /// For kernels that use no vectors, which AVX-512 would only compile once more.
    pub fn run_scalar(self, kernel: impl Kernel) {
        #[cfg(target_arch = "x86_64")]
        let avx2 = match self {
            Self::Portable => None,
            Self::Avx2(simd) => Some(simd),
            Self::Avx512(simd) => Some(*simd),
        };
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = avx2 {
            return Simd::vectorize(simd, Bound(kernel, simd));
        }
        kernel.run(Scalar128b);
    }
}

struct Bound<K, S>(K, S);

impl<K: Kernel, S: Isa> WithSimd for Bound<K, S> {
    type Output = ();

    #[inline(always)]
    fn with_simd<Same: Simd>(self, _: Same) {
        self.0.run(self.1);
    }
}

/// Vectors of `f32` or `f64`.
pub(crate) trait Lanes: Sized {
    type Vector<S: Isa>: Pod;
    type Mask<S: Isa>: Copy;

    fn splat<S: Isa>(simd: S, value: Self) -> Self::Vector<S>;
    /// `(even, odd, even, odd, …)`.
    fn alternate<S: Isa>(simd: S, even: Self, odd: Self) -> Self::Vector<S>;
    fn swap_pairs<S: Isa>(simd: S, a: Self::Vector<S>) -> Self::Vector<S>;
    fn times<S: Isa>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    fn divided<S: Isa>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `a·b + c`.
    fn times_plus<S: Isa>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;

    fn first_lanes<S: Isa>(simd: S, count: usize) -> Self::Mask<S>;
    /// # Safety
    /// The lanes in `mask` must be readable at `from`.
    unsafe fn load_masked<S: Isa>(
        simd: S,
        mask: Self::Mask<S>,
        from: *const Self,
    ) -> Self::Vector<S>;
    /// # Safety
    /// The lanes in `mask` must be writable at `to`.
    unsafe fn store_masked<S: Isa>(simd: S, mask: Self::Mask<S>, to: *mut Self, a: Self::Vector<S>);
}

macro_rules! impl_lanes {
    (
        $real:ty, $vector:ident, $mask:ident, $splat:ident, $splat_pair:ident, $swap:ident,
        $add:ident, $mul:ident, $div:ident, $mul_add:ident, $between:ident, $load:ident, $store:ident
    ) => {
        impl Lanes for $real {
            type Vector<S: Isa> = S::$vector;
            type Mask<S: Isa> = S::$mask;

            #[inline(always)]
            fn splat<S: Isa>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn alternate<S: Isa>(simd: S, even: Self, odd: Self) -> S::$vector {
                cast(simd.$splat_pair(num_complex::Complex::new(even, odd)))
            }

            #[inline(always)]
            fn swap_pairs<S: Isa>(simd: S, a: S::$vector) -> S::$vector {
                cast(simd.$swap(cast(a)))
            }

            #[inline(always)]
            fn times<S: Isa>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$mul(a, b)
            }

            #[inline(always)]
            fn divided<S: Isa>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$div(a, b)
            }

            #[inline(always)]
            fn times_plus<S: Isa>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                c: S::$vector,
            ) -> S::$vector {
                if S::FUSED { simd.$mul_add(a, b, c) } else { simd.$add(simd.$mul(a, b), c) }
            }

            #[inline(always)]
            fn first_lanes<S: Isa>(simd: S, count: usize) -> S::$mask {
                simd.$between(0, count as _).mask()
            }

            #[inline(always)]
            unsafe fn load_masked<S: Isa>(
                simd: S,
                mask: S::$mask,
                from: *const Self,
            ) -> S::$vector {
                // SAFETY: the caller's promise is the one that pulp asks for.
                unsafe { simd.$load(MemMask::new(mask), from) }
            }

            #[inline(always)]
            unsafe fn store_masked<S: Isa>(simd: S, mask: S::$mask, to: *mut Self, a: S::$vector) {
                // SAFETY: the caller's promise is the one that pulp asks for.
                unsafe { simd.$store(MemMask::new(mask), to, a) }
            }
        }
    };
}

#[rustfmt::skip]
impl_lanes!(
    f32, f32s, m32s, splat_f32s, splat_c32s, swap_re_im_c32s, add_f32s, mul_f32s, div_f32s,
    mul_add_f32s, mask_between_m32s, mask_load_ptr_f32s, mask_store_ptr_f32s
);
#[rustfmt::skip]
impl_lanes!(
    f64, f64s, m64s, splat_f64s, splat_c64s, swap_re_im_c64s, add_f64s, mul_f64s, div_f64s,
    mul_add_f64s, mask_between_m64s, mask_load_ptr_f64s, mask_store_ptr_f64s
);
