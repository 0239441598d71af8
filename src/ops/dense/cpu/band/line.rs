//! One pass along some lines of a band, over places that they all hold.

use bytemuck::Zeroable;

use super::super::vectors::{for_each_vector, load, store};
use crate::base::{Lanes, Scalar};
use crate::device::cpu::simd::Isa;
use crate::ops::common::cpu::tile::{Tile, Vector, lanes};
use crate::ops::common::cpu::{prefetch, unrolled};

/// Invariant: the arrays that are used have `len` elements, and `sums` are this task's alone.
pub(super) struct Pass<T, const N: usize> {
    pub lines: [*const T; N],
    pub len: usize,
    /// The bytes by which prefetches run ahead in each line.
    pub ahead: usize,
    pub x: *const T,
    pub conjugates: bool,
    pub factors: [T; N],
    pub sums: *mut T,
}

impl<T: Scalar, const N: usize> Pass<T, N> {
    /// Returns each `Σ line·x` if it `GATHERS`, where the lines may be conjugated. Adds each
    /// `factor·line` to the sums if it `SCATTERS`.
    ///
    /// # Safety
    /// The invariant must hold.
    #[inline(always)]
    pub unsafe fn run<S: Isa, const GATHERS: bool, const SCATTERS: bool>(self, simd: S) -> [T; N] {
        let Self { lines, len, ahead, x, conjugates, factors, sums } = self;
        // The products of like parts, and of unlike ones.
        let zero = Vector::<T, S>::zeroed();
        let (mut like, mut unlike) = ([zero; N], [zero; N]);
        // SAFETY: the invariant.
        unsafe {
            for_each_vector!(at, left in len, lanes::<T, S>() => {
                let x = if GATHERS { load(simd, x.add(at), left) } else { zero };
                let old = if SCATTERS { load(simd, sums.add(at), left) } else { zero };
                let mut sum = Tile::<T, S, 1>::new(simd, old);
                unrolled!(for line in 0..N => {
                    let own = load(simd, lines[line].add(at), left);
                    prefetch(lines[line].add(at).wrapping_byte_add(ahead));
                    if GATHERS {
                        like[line] = T::Real::times_plus(simd, own, x, like[line]);
                    }
                    if GATHERS && T::IS_COMPLEX {
                        let swapped = T::Real::swap_pairs(simd, x);
                        unlike[line] = T::Real::times_plus(simd, own, swapped, unlike[line]);
                    }
                    if SCATTERS {
                        sum.add(factors[line], Tile::new(simd, own));
                    }
                });
                if SCATTERS {
                    store(simd, sums.add(at), left, sum.into_vector());
                }
            });
        }

        let (mut totals, signs) =
            ([T::zero(); N], T::Real::alternate(simd, T::one().re(), -T::one().re()));
        unrolled!(for line in 0..N => {
            let [like, unlike] = match (T::IS_COMPLEX, conjugates) {
                (false, _) => [like[line], unlike[line]],
                (_, false) => [T::Real::times(simd, like[line], signs), unlike[line]],
                (_, true) => [like[line], T::Real::times(simd, unlike[line], signs)],
            };
            totals[line] = T::from_parts(T::Real::total(simd, like), T::Real::total(simd, unlike));
        });
        totals
    }
}
