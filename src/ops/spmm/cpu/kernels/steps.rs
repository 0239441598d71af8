//! `y ← α·A·x + β·y` over squads of eight rows that take their steps together, on AVX-512.

use std::arch::x86_64::*;

use super::rows::Strip;
use crate::base::Scalar;
use crate::ops::common::cpu::blend;

/// Rows in a squad, and neighbouring elements of x that a step loads.
pub(crate) const SQUAD: usize = 8;

/// Up to one entry of each row of a squad, all within [`SQUAD`] columns.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub first_column: u32,
    /// A bit for each row that has an entry, and then for each row three bits of its distance from
    /// the first column.
    pub picks: u32,
}

impl Step {
    pub fn rows(self) -> u8 {
        self.picks as u8
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Squad {
    pub steps: u32,
    /// The number of its values.
    pub len: u32,
    /// Where its values start, or those of earlier squads that are the same.
    pub values: u32,
}

/// Invariant: there is a squad for every eight of the strip's rows, and their steps are in turn. A
/// step's eight columns exist. It has a value for each of its rows, or eight if they are `padded`.
#[derive(Clone, Copy)]
pub(crate) struct Steps<'a, T> {
    pub squads: &'a [Squad],
    pub steps: &'a [Step],
    pub values: &'a [T],
    pub padded: bool,
}

impl<T: Scalar> Strip<Steps<'_, T>, T> {
    /// # Safety
    /// The processor must have AVX-512, `T` must be real, and B must be one contiguous column.
    pub unsafe fn multiply(&self) {
        if const { !T::IS_COMPLEX } {
            // SAFETY: the caller's promise.
            unsafe { if self.a.padded { self.run::<true>() } else { self.run::<false>() } }
        }
    }

    /// # Safety
    /// As for [`multiply`](Self::multiply).
    #[target_feature(enable = "avx512f,popcnt")]
    unsafe fn run<const PADDED: bool>(&self) {
        let Strip { alpha, a: Steps { squads, mut steps, values, .. }, b, beta, c, .. } = *self;
        for (first, squad) in self.rows.clone().step_by(SQUAD).zip(squads) {
            let mut values = values.as_ptr().wrapping_add(squad.values as usize);
            // Two sums take turns, which hides the additions' latency.
            let (mut sums, mut others) = (_mm512_setzero_pd(), _mm512_setzero_pd());
            // SAFETY: the steps, their values and their columns exist by the invariant, and the
            // rows are the strip's.
            unsafe {
                let own;
                (own, steps) = steps.split_at_unchecked(squad.steps as usize);
                for step in own {
                    let x = b.origin.add(step.first_column as usize);
                    (sums, others) = (others, add::<T, PADDED>(sums, step, values, x));
                    values =
                        values.add(if PADDED { SQUAD } else { step.rows().count_ones() as usize });
                }
                let sums = total::<T>(sums, others);
                if beta.is_zero() && c.down == 1 && first + SQUAD <= self.rows.end {
                    let scaled = sums.map(|sum| sum.scaled(alpha));
                    c.origin.add(first).cast::<[T; SQUAD]>().write(scaled);
                    continue;
                }
                for (row, sum) in (first..self.rows.end).zip(sums) {
                    *c.at(row, 0) = blend(alpha, sum, beta, c.at(row, 0));
                }
            }
        }
    }
}

/// Adds a step's terms. The sums of rows that sit it out are not touched, whatever x holds.
///
/// # Safety
/// The step's values, and eight elements at `x`, must be readable.
#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn add<T, const PADDED: bool>(
    sums: __m512d,
    step: &Step,
    values: *const T,
    x: *const T,
) -> __m512d {
    let (rows, picks) = (step.rows(), _mm512_set1_epi32(step.picks as i32));
    // SAFETY: the caller's promise.
    unsafe {
        if size_of::<T>() == size_of::<f64>() {
            let picks = _mm512_srlv_epi64(picks, _mm512_setr_epi64(8, 11, 14, 17, 20, 23, 26, 29));
            let values = match PADDED {
                true => _mm512_loadu_pd(values.cast()),
                false => _mm512_maskz_expandloadu_pd(rows, values.cast()),
            };
            let picked = _mm512_permutexvar_pd(picks, _mm512_loadu_pd(x.cast()));
            return _mm512_mask3_fmadd_pd(values, picked, sums, rows);
        }
        let shifts = _mm256_setr_epi32(8, 11, 14, 17, 20, 23, 26, 29);
        let picks = _mm256_srlv_epi32(_mm512_castsi512_si256(picks), shifts);
        let values = match PADDED {
            true => _mm512_zextps256_ps512(_mm256_loadu_ps(values.cast())),
            false => _mm512_maskz_expandloadu_ps(rows.into(), values.cast()),
        };
        let picked =
            _mm512_zextps256_ps512(_mm256_permutevar8x32_ps(_mm256_loadu_ps(x.cast()), picks));
        _mm512_castps_pd(_mm512_mask3_fmadd_ps(values, picked, _mm512_castpd_ps(sums), rows.into()))
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn total<T: Scalar>(even: __m512d, odd: __m512d) -> [T; SQUAD] {
    let total = match size_of::<T>() == size_of::<f64>() {
        true => _mm512_add_pd(even, odd),
        false => _mm512_castps_pd(_mm512_add_ps(_mm512_castpd_ps(even), _mm512_castpd_ps(odd))),
    };
    bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&total)[..size_of::<[T; SQUAD]>()])
}
