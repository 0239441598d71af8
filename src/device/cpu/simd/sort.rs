//! A bitonic sorting network on AVX2.
//!
//! A key's rank counts through the vectors first and through the lanes second. All but six of the
//! stages then compare whole vectors, and need no shuffle.

use std::arch::x86_64::__m256i;

use bytemuck::{Zeroable, cast};
use pulp::x86::V3;

use super::MOST_SORTED;

struct Network<const N: usize> {
    simd: V3,
    vectors: [__m256i; N],
}

/// Not inlined, since it is large and the same for every caller.
#[inline(never)]
#[target_feature(enable = "avx2")]
pub fn sort(simd: V3, keys: &mut [u32; MOST_SORTED], len: usize) {
    match len {
        0..=16 => Network::<2>::sort(simd, keys, len),
        17..=32 => Network::<4>::sort(simd, keys, len),
        33..=64 => Network::<8>::sort(simd, keys, len),
        65..=128 => Network::<16>::sort(simd, keys, len),
        _ => Network::<32>::sort(simd, keys, len),
    }
}

impl<const N: usize> Network<N> {
    #[inline(always)]
    fn sort(simd: V3, keys: &mut [u32; MOST_SORTED], len: usize) {
        let mut network = Self { simd, vectors: [Zeroable::zeroed(); N] };
        for (at, &keys) in keys.as_chunks::<8>().0[..N].iter().enumerate() {
            let last_lane = cast([len as i32 - 1 - 8 * at as i32; 8]);
            let padding = simd.avx2._mm256_cmpgt_epi32(cast([0, 1, 2, 3, 4, 5, 6, 7]), last_lane);
            network.vectors[at] = simd.avx2._mm256_or_si256(cast(keys), padding);
        }
        network.run();
        for (at, &vector) in network.vectors.iter().enumerate() {
            for (lane, &key) in cast::<_, [u32; 8]>(vector).iter().enumerate() {
                keys[lane * N + at] = key;
            }
        }
    }

    /// Spelt out, so that every loop has constant bounds.
    #[inline(always)]
    fn run(&mut self) {
        self.merge_vectors(2);
        self.merge_vectors(4);
        self.merge_vectors(8);
        self.merge_vectors(16);
        self.merge_vectors(32);

        self.mirror_lanes::<1, 0xaa>();
        self.halve_vectors(N);
        self.mirror_lanes::<3, 0xcc>();
        self.halve_lanes::<1, 0xaa>();
        self.halve_vectors(N);
        self.mirror_lanes::<7, 0xf0>();
        self.halve_lanes::<2, 0xcc>();
        self.halve_lanes::<1, 0xaa>();
        self.halve_vectors(N);
    }

    /// Sorts runs of vectors whose halves are sorted.
    #[inline(always)]
    fn merge_vectors(&mut self, run: usize) {
        if run <= N {
            self.order_vectors(run / 2, run - 1);
            self.halve_vectors(run / 2);
        }
    }

    /// Sorts bitonic runs of vectors.
    #[inline(always)]
    fn halve_vectors(&mut self, run: usize) {
        macro_rules! at_distances {
            ($($distance:literal)*) => {
                $(if $distance < run { self.order_vectors($distance, $distance) })*
            };
        }
        at_distances!(16 8 4 2 1);
    }

    /// Orders the pairs of vectors whose numbers differ in `bits`, of which `highest` is one.
    #[inline(always)]
    fn order_vectors(&mut self, highest: usize, bits: usize) {
        for pair in 0..N / 2 {
            let low = 2 * pair - pair % highest;
            let ordered = self.order(self.vectors[low], self.vectors[low ^ bits]);
            (self.vectors[low], self.vectors[low ^ bits]) = ordered;
        }
    }

    /// Orders each key with its mirror image in a run of lanes. `UPPER` names the upper halves.
    #[inline(always)]
    fn mirror_lanes<const BITS: usize, const UPPER: i32>(&mut self) {
        let avx2 = self.simd.avx2;
        for at in 0..N / 2 {
            let images = self.across::<BITS>(self.vectors[N - 1 - at]);
            let (less, more) = self.order(self.vectors[at], images);
            self.vectors[at] = avx2._mm256_blend_epi32::<UPPER>(less, more);
            self.vectors[N - 1 - at] =
                self.across::<BITS>(avx2._mm256_blend_epi32::<UPPER>(more, less));
        }
    }

    #[inline(always)]
    fn halve_lanes<const BIT: usize, const UPPER: i32>(&mut self) {
        for at in 0..N {
            let (less, more) = self.order(self.vectors[at], self.across::<BIT>(self.vectors[at]));
            self.vectors[at] = self.simd.avx2._mm256_blend_epi32::<UPPER>(less, more);
        }
    }

    #[inline(always)]
    fn order(&self, a: __m256i, b: __m256i) -> (__m256i, __m256i) {
        (self.simd.avx2._mm256_min_epu32(a, b), self.simd.avx2._mm256_max_epu32(a, b))
    }

    /// Gives each lane the key of the lane whose number differs in `BITS`.
    #[inline(always)]
    fn across<const BITS: usize>(&self, vector: __m256i) -> __m256i {
        let avx2 = self.simd.avx2;
        match BITS {
            1 => avx2._mm256_shuffle_epi32::<0b10_11_00_01>(vector),
            2 => avx2._mm256_shuffle_epi32::<0b01_00_11_10>(vector),
            3 => avx2._mm256_shuffle_epi32::<0b00_01_10_11>(vector),
            _ => avx2._mm256_permutevar8x32_epi32(vector, cast([7, 6, 5, 4, 3, 2, 1, 0])),
        }
    }
}
