//! Vectors of `f32` that are stored in half precision.

use bytemuck::Zeroable;

use super::Isa;
use crate::base::Value;

pub(crate) const fn lanes<S: Isa>() -> usize {
    size_of::<S::f32s>() / size_of::<f32>()
}

fn is_f16<H: Value>() -> bool {
    std::any::TypeId::of::<H>() == std::any::TypeId::of::<half::f16>()
}

/// # Safety
/// H must have half precision, and a vector's worth of it must be readable at `from`.
#[inline(always)]
pub(crate) unsafe fn load<S: Isa, H: Value>(_: S, from: *const H) -> S::f32s {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the caller's promise. Only the sets that have these instructions have such vectors.
    unsafe {
        use std::arch::x86_64::*;

        use bytemuck::cast;
        let (eight, sixteen) = (from.cast::<__m128i>(), from.cast::<__m256i>());
        match (lanes::<S>(), is_f16::<H>()) {
            (8, true) => return cast(_mm256_cvtph_ps(eight.read_unaligned())),
            (16, true) => return cast(_mm512_cvtph_ps(sixteen.read_unaligned())),
            (8, _) => {
                return cast(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(
                    eight.read_unaligned(),
                )));
            }
            (16, _) => {
                let words = _mm512_cvtepu16_epi32(sixteen.read_unaligned());
                return cast(_mm512_slli_epi32::<16>(words));
            }
            _ => {}
        }
    }
    let mut vector = S::f32s::zeroed();
    for lane in 0..lanes::<S>() {
        // SAFETY: the caller's promise, by which the wide type is `f32`.
        unsafe { (&raw mut vector).cast::<H::Wide>().add(lane).write((*from.add(lane)).widen()) };
    }
    vector
}

#[inline(always)]
pub(crate) fn splat<S: Isa, H: Value<Wide = f32>>(simd: S, value: H) -> S::f32s {
    match (lanes::<S>(), size_of::<H>()) {
        // SAFETY: H has half precision, and no vector has more lanes.
        (8.., 2) => unsafe { load(simd, [value; 16].as_ptr()) },
        _ => simd.splat_f32s(value.widen()),
    }
}

/// Rounds to the nearest.
///
/// # Safety
/// A vector's worth of H must be writable at `to`.
#[inline(always)]
pub(crate) unsafe fn store<S: Isa, H: Value<Wide = f32>>(_: S, to: *mut H, vector: S::f32s) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the caller's promise. Only the sets that have these instructions have such vectors.
    unsafe {
        use std::arch::x86_64::*;

        use bytemuck::cast;
        const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT;
        let (eight, sixteen) = (to.cast::<__m128i>(), to.cast::<__m256i>());
        match (lanes::<S>(), is_f16::<H>()) {
            (8, true) => return eight.write_unaligned(_mm256_cvtps_ph::<NEAREST>(cast(vector))),
            (16, true) => return sixteen.write_unaligned(_mm512_cvtps_ph::<NEAREST>(cast(vector))),
            _ => {}
        }
    }
    for lane in 0..lanes::<S>() {
        // SAFETY: the caller's promise, and a half that is not `f16` is `bf16`.
        unsafe {
            let value = *(&raw const vector).cast::<f32>().add(lane);
            if is_f16::<H>() {
                *to.add(lane) = H::narrow(value);
            } else {
                *to.add(lane).cast() = nearest_bf16(value);
            }
        }
    }
}

/// Its bits, without the branches that would keep a loop of these from becoming vectors.
#[inline(always)]
fn nearest_bf16(value: f32) -> u16 {
    const QUIET: u32 = 1 << 22;
    let bits = value.to_bits();
    let to_even = bits.wrapping_add(0x7FFF + (bits >> 16 & 1));
    ((if value.is_nan() { bits | QUIET } else { to_even }) >> 16) as u16
}
