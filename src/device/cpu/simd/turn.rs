//! A small transposition in AVX registers.

use std::arch::x86_64::{
    _mm256_castps_pd, _mm256_loadu2_m128, _mm256_storeu_pd, _mm256_unpackhi_pd, _mm256_unpackhi_ps,
    _mm256_unpacklo_pd, _mm256_unpacklo_ps,
};

/// # Safety
/// As for [`Isa::turn`](super::Isa::turn), and AVX must be there.
#[inline(always)]
pub(super) unsafe fn turn<P>(from: (*const P, usize), to: (*mut P, usize)) {
    let half = 16 / size_of::<P>();
    // SAFETY: the caller's promise.
    unsafe {
        let line = |line: usize| from.0.add(line * from.1).cast();
        macro_rules! load {
            ($line:expr) => {
                _mm256_loadu2_m128(line($line + half), line($line))
            };
        }
        macro_rules! store_interleaved {
            ($line:expr, $first:expr, $second:expr) => {{
                let (first, second) = (_mm256_castps_pd($first), _mm256_castps_pd($second));
                _mm256_storeu_pd(to.0.add($line * to.1).cast(), _mm256_unpacklo_pd(first, second));
                let next = to.0.add(($line + 1) * to.1);
                _mm256_storeu_pd(next.cast(), _mm256_unpackhi_pd(first, second));
            }};
        }
        match half {
            1 => _mm256_storeu_pd(to.0.cast(), _mm256_castps_pd(load!(0))),
            2 => store_interleaved!(0, load!(0), load!(1)),
            _ => {
                let [a, b, c, d] = [load!(0), load!(1), load!(2), load!(3)];
                store_interleaved!(0, _mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
                store_interleaved!(2, _mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
            }
        }
    }
}
