//! Merging sixteen columns of each of two runs at a time on AVX-512, without a branch on their values.

use std::arch::x86_64::*;

use super::{Merged, Run};

/// A run's next sixteen columns, padded with the largest number, and a bit for each that exists.
///
/// # Safety
/// The columns must have 32 bits.
#[inline]
#[target_feature(enable = "avx512f,bmi2")]
unsafe fn next_sixteen<W>(run: Run<'_, W>) -> (__m512i, u16) {
    let exists = _bzhi_u32(u32::MAX, run.columns.len().min(16) as u32) as u16;
    // SAFETY: only lanes inside the run are read.
    let stored = unsafe { _mm512_maskz_loadu_epi32(exists, run.columns.as_ptr().cast()) };
    let (padding, base) = (_mm512_set1_epi32(-1), _mm512_set1_epi32(run.base as i32));
    (_mm512_mask_sub_epi32(padding, exists, stored, base), exists)
}

/// Places each of A's next columns by a binary search among B's, in all lanes at once.
///
/// # Safety
/// The columns must have 32 bits.
#[inline]
#[target_feature(enable = "avx512f,bmi2,popcnt")]
pub unsafe fn merge<W>([a, b]: [Run<'_, W>; 2]) -> Merged {
    // SAFETY: the caller's promise.
    let ((a, in_a), (b, in_b)) = unsafe { (next_sixteen(a), next_sixteen(b)) };
    // Beyond the lesser of the last two, a column that was not loaded might come first.
    let last = _mm512_permutexvar_epi32(_mm512_set1_epi32(15), _mm512_min_epu32(a, b));
    let in_a = _mm512_mask_cmple_epu32_mask(in_a, a, last);
    let in_b = _mm512_mask_cmple_epu32_mask(in_b, b, last);

    // No column that is taken exceeds B's last, so four halvings find its place.
    let mut exceeded = _mm512_setzero_si512();
    for half in [8, 4, 2, 1] {
        let probe = _mm512_or_si512(exceeded, _mm512_set1_epi32(half - 1));
        let is_after = _mm512_cmpgt_epu32_mask(a, _mm512_permutexvar_epi32(probe, b));
        exceeded = _mm512_mask_or_epi32(exceeded, is_after, exceeded, _mm512_set1_epi32(half));
    }
    let shared = _mm512_mask_cmpeq_epi32_mask(in_a, a, _mm512_permutexvar_epi32(exceeded, b));

    // First a shared column has two places, of which A's comes first. Then B's is dropped.
    let lane_bits = _mm512_setr_epi32(
        1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768,
    );
    let of_a = _mm512_reduce_or_epi32(_mm512_maskz_sllv_epi32(in_a, lane_bits, exceeded)) as u32;
    let (of_both, taken) = (_pdep_u32(shared.into(), of_a), [in_a, in_b].map(u16::count_ones));
    let (kept, len) = (!(of_both << 1), taken[0] + taken[1] - shared.count_ones());
    let from = [_pext_u32(of_a, kept), _bzhi_u32(_pext_u32(!of_a | of_both, kept), len)];
    Merged { len, from, taken }
}
