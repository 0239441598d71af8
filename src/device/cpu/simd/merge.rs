//! Merging and expanding eight 32-bit words at a time on AVX2, without a branch on their values.

use std::arch::x86_64::*;

use super::{Merged, Run};

// Shuffles within four lanes.
const NEIGHBOUR: i32 = 0b10_11_00_01;

const OTHER_PAIR: i32 = 0b01_00_11_10;

const REVERSE: i32 = 0b00_01_10_11;

/// For each mask of items, and each 32-bit word of a vector: the word that fills it when the first
/// items move to the mask's places. The sign is set if the word's own item is not in the mask.
#[repr(align(32))]
struct Sources<const MASKS: usize>([[i32; 8]; MASKS]);

impl<const MASKS: usize> Sources<MASKS> {
    const fn new() -> Self {
        let (words, mut table, mut at) = (8 / MASKS.ilog2() as usize, [[0; 8]; MASKS], 0);
        while at < MASKS * 8 {
            let (mask, word, item) = (at / 8, at % 8, at % 8 / words);
            let source = (mask & ((1 << item) - 1)).count_ones() as usize * words + word % words;
            table[mask][word] = source as i32 | if mask >> item & 1 == 1 { 0 } else { i32::MIN };
            at += 1;
        }
        Self(table)
    }
}

#[inline(always)]
fn sources<P>(mask: u8) -> __m256i {
    let mask = usize::from(mask);
    bytemuck::cast(match size_of::<P>() {
        4 => const { &Sources::<256>::new() }.0[mask],
        8 => const { &Sources::<16>::new() }.0[mask % 16],
        _ => const { &Sources::<4>::new() }.0[mask % 4],
    })
}

#[inline]
#[target_feature(enable = "avx2")]
fn lane_numbers() -> __m256i {
    _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)
}

#[inline]
#[target_feature(enable = "avx2")]
fn signs(vector: __m256i) -> u32 {
    _mm256_movemask_ps(_mm256_castsi256_ps(vector)) as u32
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn expand<P>(vector: __m256, places: u8, filler: __m256) -> __m256 {
    let sources = sources::<P>(places);
    _mm256_blendv_ps(
        _mm256_permutevar8x32_ps(vector, sources),
        filler,
        _mm256_castsi256_ps(sources),
    )
}

/// A run's next eight columns, as signed numbers in the same order, padded with the largest.
///
/// # Safety
/// The columns must have 32 bits.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn next_eight<W>(run: Run<'_, W>) -> __m256i {
    let exists =
        _mm256_cmpgt_epi32(_mm256_set1_epi32(run.columns.len().min(8) as i32), lane_numbers());
    // SAFETY: only lanes inside the run are read.
    let stored = unsafe { _mm256_maskload_epi32(run.columns.as_ptr().cast(), exists) };
    let columns = _mm256_sub_epi32(stored, _mm256_set1_epi32(i32::MIN + run.base as i32));
    _mm256_blendv_epi8(_mm256_set1_epi32(i32::MAX), columns, exists)
}

/// Places each of A's next eight columns by counting those of B's next eight that it exceeds.
///
/// # Safety
/// The columns must have 32 bits.
#[inline]
#[target_feature(enable = "avx2,popcnt")]
pub unsafe fn merge<W>([a, b]: [Run<'_, W>; 2]) -> Merged {
    let len_of_a = a.columns.len().min(8) as u32;
    // SAFETY: the caller's promise.
    let (a, b) = unsafe { (next_eight(a), next_eight(b)) };
    if signs(_mm256_cmpeq_epi32(a, b)) == 0xff {
        let from = (1 << len_of_a) - 1;
        return Merged { len: len_of_a, from: [from; 2], taken: [len_of_a; 2] };
    }
    // Beyond the lesser of the last two, a column that was not loaded might come first.
    let last = _mm256_permutevar8x32_epi32(_mm256_min_epi32(a, b), _mm256_set1_epi32(7));
    let end = _mm256_min_epi32(last, _mm256_set1_epi32(i32::MAX - 1));
    let (a_is_late, b_is_late) = (_mm256_cmpgt_epi32(a, end), _mm256_cmpgt_epi32(b, end));

    let mut exceeded = _mm256_setzero_si256();
    for half in [b, _mm256_permute2x128_si256::<1>(b, b)] {
        exceeded = _mm256_sub_epi32(exceeded, _mm256_cmpgt_epi32(a, half));
        exceeded = _mm256_sub_epi32(
            exceeded,
            _mm256_cmpgt_epi32(a, _mm256_shuffle_epi32::<NEIGHBOUR>(half)),
        );
        exceeded = _mm256_sub_epi32(
            exceeded,
            _mm256_cmpgt_epi32(a, _mm256_shuffle_epi32::<OTHER_PAIR>(half)),
        );
        exceeded = _mm256_sub_epi32(
            exceeded,
            _mm256_cmpgt_epi32(a, _mm256_shuffle_epi32::<REVERSE>(half)),
        );
    }
    let in_both = _mm256_cmpeq_epi32(a, _mm256_permutevar8x32_epi32(b, exceeded));
    let shared = signs(_mm256_andnot_si256(a_is_late, in_both));
    let shared_before = _mm256_and_si256(sources::<u32>(shared as u8), _mm256_set1_epi32(7));
    let places = _mm256_sub_epi32(_mm256_add_epi32(lane_numbers(), exceeded), shared_before);

    // A's places go in the low half of a word, and those that it shares in the high half.
    let marks = _mm256_blend_epi16::<0x55>(_mm256_srli_epi16::<15>(in_both), _mm256_set1_epi32(1));
    let mut marks = _mm256_andnot_si256(a_is_late, _mm256_sllv_epi32(marks, places));
    marks = _mm256_or_si256(marks, _mm256_permute2x128_si256::<1>(marks, marks));
    marks = _mm256_or_si256(marks, _mm256_shuffle_epi32::<OTHER_PAIR>(marks));
    let marks =
        _mm256_cvtsi256_si32(_mm256_or_si256(marks, _mm256_shuffle_epi32::<NEIGHBOUR>(marks)))
            as u32;

    let taken = [8 - signs(a_is_late).count_ones(), 8 - signs(b_is_late).count_ones()];
    let len = taken[0] + taken[1] - shared.count_ones();
    Merged { len, from: [marks & 0xffff, (!marks | marks >> 16) & ((1 << len) - 1)], taken }
}
