//! Real rows times a column, four entries at a time, on AVX2.
//!
//! A row's last step reads on into the next row and masks those terms. So a row takes one loop, and
//! rows of up to four entries take no branch that could be mispredicted.

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::ops::Range;

use super::dots::locate_pair;
use crate::base::{Scalar, Width};

pub(super) const QUAD: usize = 4;

/// Four numbers of type `T`, in the low half of the register if they are single.
///
/// Every method needs a processor with AVX2 and FMA, and must be inlined where those are enabled.
#[derive(Clone, Copy)]
pub(super) struct Quad<T>(__m256d, PhantomData<T>);

impl<T: Scalar> Quad<T> {
    const IS_DOUBLE: bool = size_of::<T>() == size_of::<f64>();

    /// The sums of every fourth term of a row's `entries`.
    ///
    /// # Safety
    /// They and [`QUAD`] more must be readable, and `x` must have all their columns.
    #[inline(always)]
    pub unsafe fn of_row<W: Width>(
        (columns, values): (*const W, *const T),
        Range { start: mut at, end }: Range<usize>,
        x: *const T,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let mut sums = Self::double(_mm256_setzero_pd());
            loop {
                let factors = Self::load(values.wrapping_add(at));
                let gathered = Self::gather(columns.wrapping_add(at), x);
                at += QUAD;
                if at >= end {
                    return sums.plus_all_but(at - end, factors, gathered);
                }
                sums = sums.plus(factors, gathered);
            }
        }
    }

    /// # Safety
    /// Four numbers must be readable.
    #[inline(always)]
    unsafe fn load(from: *const T) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            match Self::IS_DOUBLE {
                true => Self::double(_mm256_loadu_pd(from.cast())),
                false => Self::single(_mm_loadu_ps(from.cast())),
            }
        }
    }

    /// The processor's own gather is slower than this on many.
    ///
    /// # Safety
    /// Four columns must be readable, and `x` must have them.
    #[inline(always)]
    unsafe fn gather<W: Width>(columns: *const W, x: *const T) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let ([a, b], [c, d]) = (locate_pair(columns, x), locate_pair(columns.add(2), x));
            match Self::IS_DOUBLE {
                true => Self::double(_mm256_setr_pd(*a.cast(), *b.cast(), *c.cast(), *d.cast())),
                false => Self::single(_mm_setr_ps(*a.cast(), *b.cast(), *c.cast(), *d.cast())),
            }
        }
    }

    /// `self + a·b`.
    #[inline(always)]
    unsafe fn plus(self, a: Self, b: Self) -> Self {
        // SAFETY: the processor has the instructions, as the type demands.
        unsafe {
            match Self::IS_DOUBLE {
                true => Self::double(_mm256_fmadd_pd(a.0, b.0, self.0)),
                false => Self::single(_mm_fmadd_ps(a.low(), b.low(), self.low())),
            }
        }
    }

    /// `self + a·b` in all lanes but so many of the last, whatever those hold.
    #[inline(always)]
    unsafe fn plus_all_but(self, last: usize, a: Self, b: Self) -> Self {
        let edge = const { &[[-1i64; QUAD], [0; QUAD]] }.as_flattened().as_ptr();
        // SAFETY: at most four lanes are left out, so the mask lies in the table.
        unsafe {
            let mask = Self::load(edge.add(QUAD).cast::<T>().sub(QUAD).add(last));
            match Self::IS_DOUBLE {
                true => {
                    let terms = _mm256_and_pd(_mm256_mul_pd(a.0, b.0), mask.0);
                    Self::double(_mm256_add_pd(self.0, terms))
                }
                false => {
                    let terms = _mm_and_ps(_mm_mul_ps(a.low(), b.low()), mask.low());
                    Self::single(_mm_add_ps(self.low(), terms))
                }
            }
        }
    }

    #[inline(always)]
    pub fn total(self) -> T {
        let [a, b, c, d] = self.lanes();
        (a + b) + (c + d)
    }

    /// Each one's [`total`](Self::total), in fewer steps.
    #[inline(always)]
    pub unsafe fn totals([a, b, c, d]: [Self; QUAD]) -> Self {
        // SAFETY: the processor has the instructions, as the type demands.
        unsafe {
            if !Self::IS_DOUBLE {
                let halves = (_mm_hadd_ps(a.low(), b.low()), _mm_hadd_ps(c.low(), d.low()));
                return Self::single(_mm_hadd_ps(halves.0, halves.1));
            }
            let (first, second) = (_mm256_hadd_pd(a.0, b.0), _mm256_hadd_pd(c.0, d.0));
            let crossed = _mm256_permute2f128_pd::<0x21>(first, second);
            Self::double(_mm256_add_pd(crossed, _mm256_blend_pd::<0b1100>(first, second)))
        }
    }

    #[inline(always)]
    pub fn lanes(self) -> [T; QUAD] {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&self.0)[..size_of::<[T; QUAD]>()])
    }

    #[inline(always)]
    fn double(vector: __m256d) -> Self {
        Self(vector, PhantomData)
    }

    #[inline(always)]
    unsafe fn single(vector: __m128) -> Self {
        // SAFETY: the processor has the instructions, as the type demands.
        Self::double(unsafe { _mm256_castps_pd(_mm256_castps128_ps256(vector)) })
    }

    #[inline(always)]
    unsafe fn low(self) -> __m128 {
        // SAFETY: the processor has the instructions, as the type demands.
        unsafe { _mm256_castps256_ps128(_mm256_castpd_ps(self.0)) }
    }
}
