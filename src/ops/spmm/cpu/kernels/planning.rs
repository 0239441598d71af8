//! Finding the steps of a squad, on AVX-512.

use std::arch::x86_64::*;
use std::ops::Range;

use bytemuck::cast;

use super::steps::{SQUAD, Step};
use crate::base::Width;
use crate::ops::common::cpu::rows::Rows;

/// Visits the steps of up to eight rows.
///
/// # Safety
/// The processor must have AVX-512. The rows must exist, in a matrix whose `cols` columns are at least
/// eight and fit 32 bits.
#[inline]
#[target_feature(enable = "avx512f,avx512vl,bmi2")]
pub(crate) unsafe fn for_each_step<W: Width>(
    (a, cols): (&Rows<'_, W>, usize),
    rows: Range<usize>,
    mut visit: impl FnMut(Step),
) {
    // SAFETY: the caller's promise.
    let row = |lane| if lane < rows.len() { unsafe { a.row(rows.start + lane) } } else { &[] };
    let mut rests: [&[W]; SQUAD] = std::array::from_fn(row);
    let (width, last_first) =
        (_mm256_set1_epi32(SQUAD as i32), _mm256_set1_epi32((cols - SQUAD) as i32));
    loop {
        // Eight steps take at most eight columns of each row, and those fit four registers.
        let pair = |lane: usize| {
            let low = _mm512_castsi256_si512(next_eight(rests[lane], a.base));
            _mm512_inserti64x4::<1>(low, next_eight(rests[lane + 1], a.base))
        };
        let (top, upper, lower, bottom) = (pair(0), pair(2), pair(4), pair(6));
        let mut places = _mm256_setr_epi32(0, 8, 16, 24, 0, 8, 16, 24);
        for _ in 0..SQUAD {
            let pick = |left, right| {
                _mm512_castsi512_si256(_mm512_permutex2var_epi32(
                    left,
                    _mm512_castsi256_si512(places),
                    right,
                ))
            };
            let heads = _mm256_blend_epi32::<0xf0>(pick(top, upper), pick(lower, bottom));
            let are_left = _mm256_cmpneq_epi32_mask(heads, _mm256_set1_epi32(-1));
            if are_left == 0 {
                return;
            }
            let first = _mm256_min_epu32(least(heads), last_first);
            let distances = _mm256_sub_epi32(heads, first);
            let rows = _mm256_mask_cmplt_epu32_mask(are_left, distances, width);
            places = _mm256_mask_add_epi32(places, rows, places, _mm256_set1_epi32(1));
            let bytes = _mm_cvtsi128_si64(_mm256_cvtepi32_epi8(distances)) as u64;
            let picks = (_pext_u64(bytes, 0x0707_0707_0707_0707) as u32) << SQUAD | u32::from(rows);
            visit(Step { first_column: _mm256_cvtsi256_si32(first) as u32, picks });
        }
        for (lane, place) in cast::<_, [u32; SQUAD]>(places).into_iter().enumerate() {
            rests[lane] = &rests[lane][place as usize - SQUAD * (lane % 4)..];
        }
    }
}

/// Zero-based, and padded with the largest number.
#[inline]
#[target_feature(enable = "avx512f,avx512vl,bmi2")]
fn next_eight<W: Width>(columns: &[W], base: usize) -> __m256i {
    let exists = _bzhi_u32(u32::MAX, columns.len().min(SQUAD) as u32) as u8;
    // SAFETY: only lanes inside the row are read.
    let stored = unsafe {
        match W::WIDE {
            true => {
                _mm512_cvtepi64_epi32(_mm512_maskz_loadu_epi64(exists, columns.as_ptr().cast()))
            }
            false => _mm256_maskz_loadu_epi32(exists, columns.as_ptr().cast()),
        }
    };
    _mm256_mask_sub_epi32(_mm256_set1_epi32(-1), exists, stored, _mm256_set1_epi32(base as i32))
}

/// The least lane, in every lane.
#[inline]
#[target_feature(enable = "avx2")]
fn least(lanes: __m256i) -> __m256i {
    let lanes = _mm256_min_epu32(lanes, _mm256_shuffle_epi32::<0b10_11_00_01>(lanes));
    let lanes = _mm256_min_epu32(lanes, _mm256_shuffle_epi32::<0b01_00_11_10>(lanes));
    _mm256_min_epu32(lanes, _mm256_permute2x128_si256::<1>(lanes, lanes))
}

/// Where each row of a squad has its next value, and how far apart its values are.
pub(crate) struct Cursors {
    pub places: [u32; SQUAD],
    pub strides: [u32; SQUAD],
}

impl Cursors {
    /// The places of a step's values: each in its row's lane with zeros between if they are `padded`,
    /// or else in the first lanes.
    #[inline]
    #[target_feature(enable = "avx512f,avx512vl")]
    pub fn take(&mut self, step: Step, padded: bool) -> [u32; SQUAD] {
        let (places, rows) = (cast(self.places), step.rows());
        self.places = cast(_mm256_mask_add_epi32(places, rows, places, cast(self.strides)));
        cast(match padded {
            true => _mm256_maskz_mov_epi32(rows, places),
            false => _mm256_maskz_compress_epi32(rows, places),
        })
    }
}
