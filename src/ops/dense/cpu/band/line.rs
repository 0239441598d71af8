//! One pass along a line of a band.

use bytemuck::Zeroable;

use super::super::tuning::PREFETCH_BYTES;
use super::super::vectors::{for_each_vector, load, store};
use crate::base::{Lanes, Scalar};
use crate::device::cpu::simd::Isa;
use crate::ops::common::cpu::tile::{Tile, Vector, lanes};
use crate::ops::common::cpu::{prefetch, unrolled};

/// Sums side by side, which hide the additions' latency.
const CHAINS: usize = 4;

/// Returns `Σ line·x` if it `GATHERS`, with the line `conjugated` or not. Adds `factor·line` to
/// `sums` if it `SCATTERS`.
///
/// # Safety
/// The arrays that are used must have `len` elements, and `sums` must be the caller's alone.
#[inline(always)]
pub(super) unsafe fn pass<T: Scalar, S: Isa, const GATHERS: bool, const SCATTERS: bool>(
    simd: S,
    (line, len): (*const T, usize),
    (x, conjugated): (*const T, bool),
    (factor, sums): (T, *mut T),
) -> T {
    let lanes = lanes::<T, S>();
    // The products of like parts, and of unlike ones.
    let mut chains = [[Vector::<T, S>::zeroed(); 2]; CHAINS];
    macro_rules! step {
        ($at:expr, $left:expr, $chain:expr) => {{
            let (at, [like, unlike]) = ($at, &mut chains[$chain]);
            let own = load(simd, line.add(at), $left);
            if GATHERS {
                let x = load(simd, x.add(at), $left);
                *like = T::Real::times_plus(simd, own, x, *like);
                if T::IS_COMPLEX {
                    *unlike = T::Real::times_plus(simd, own, T::Real::swap_pairs(simd, x), *unlike);
                }
            }
            if SCATTERS {
                let mut sum = Tile::<T, S, 1>::new(simd, load(simd, sums.add(at), $left));
                sum.add(factor, Tile::new(simd, own));
                store(simd, sums.add(at), $left, sum.into_vector());
            }
        }};
    }
    let whole = len / (CHAINS * lanes) * (CHAINS * lanes);
    // SAFETY: the caller's promise.
    unsafe {
        for first in (0..len / (CHAINS * lanes)).map(|at| at * CHAINS * lanes) {
            unrolled!(for chain in 0..CHAINS => {
                prefetch(line.add(first + chain * lanes).wrapping_byte_add(PREFETCH_BYTES));
                step!(first + chain * lanes, lanes, chain)
            });
        }
        for_each_vector!(at, left in len - whole, lanes => {
            prefetch(line.add(whole + at).wrapping_byte_add(PREFETCH_BYTES));
            step!(whole + at, left, 0)
        });
    }

    let [mut like, mut unlike] = chains[0];
    for [more_like, more_unlike] in chains.into_iter().skip(1) {
        (like, unlike) =
            (T::Real::plus(simd, like, more_like), T::Real::plus(simd, unlike, more_unlike));
    }
    if T::IS_COMPLEX {
        let signed = if conjugated { &mut unlike } else { &mut like };
        *signed =
            T::Real::times(simd, *signed, T::Real::alternate(simd, T::one().re(), -T::one().re()));
    }
    T::from_parts(T::Real::total(simd, like), T::Real::total(simd, unlike))
}
