//! The innermost step of a dense product: a tile of real sums, held in registers.

use bytemuck::Zeroable;

use crate::base::Real;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::ops::common::cpu::{prefetch, unrolled};

pub(crate) const ROWS: usize = 6;

/// The bytes across the widest tile of any instruction set.
pub(crate) const MOST_BYTES: usize = 256;

/// AVX-512 has twice the registers of the other sets.
pub(crate) const fn vectors<S: Isa>() -> usize {
    if size_of::<S::f64s>() == 64 { 4 } else { 2 }
}

/// The elements of `E` across a whole tile.
pub(crate) const fn width<E, S: Isa>() -> usize {
    vectors::<S>() * size_of::<S::f64s>() / size_of::<E>()
}

/// `C ← α·A·B + β·C`. Each sum is formed in the order of its terms, whatever the tile's shape.
///
/// Invariant: the shape is from 1×1 to [`ROWS`] × [`width`], the operands have it with so many
/// `terms`, the rows of B and C are contiguous, and C is this task's alone.
#[derive(Clone, Copy)]
pub(crate) struct Tile<R> {
    pub shape: (usize, usize),
    pub terms: usize,
    pub alpha: R,
    /// With the distances between its rows, and its terms.
    pub a: (*const R, usize, usize),
    /// With the distance between its rows.
    pub b: (*const R, usize),
    pub beta: R,
    pub c: (*mut R, usize),
    /// What to prefetch meanwhile, and the bytes to advance with each term. It need not exist.
    pub ahead: (*const u8, usize),
    /// Whether C bypasses the caches. Then its rows must be whole cache lines.
    pub is_streamed: bool,
}

impl<R: Real> Tile<R> {
    /// # Safety
    /// The invariant must hold.
    #[inline(always)]
    pub unsafe fn multiply<S: Isa>(&self, simd: S) {
        let lanes = size_of::<R::Vector<S>>() / size_of::<R>();
        // SAFETY: the caller's promise, and each arm's vectors cover the width.
        unsafe {
            match self.shape.1.div_ceil(lanes) {
                1 => self.with_vectors::<S, 1>(simd),
                3 if const { vectors::<S>() > 2 } => self.with_vectors::<S, 3>(simd),
                4 if const { vectors::<S>() > 2 } => self.with_vectors::<S, 4>(simd),
                _ => self.with_vectors::<S, 2>(simd),
            }
        }
    }

    #[inline(always)]
    unsafe fn with_vectors<S: Isa, const N: usize>(&self, simd: S) {
        let is_whole = self.shape.1 * size_of::<R>() == size_of::<[R::Vector<S>; N]>();
        // SAFETY: the caller's promise, and each arm's rows cover the height.
        unsafe {
            match (self.shape.0, is_whole) {
                (..=2, true) => Shaped::<R, 2, N, false>(self).enter(simd),
                (..=4, true) => Shaped::<R, 4, N, false>(self).enter(simd),
                (_, true) => Shaped::<R, ROWS, N, false>(self).enter(simd),
                (..=4, false) => Shaped::<R, 4, N, true>(self).enter(simd),
                (_, false) => Shaped::<R, ROWS, N, true>(self).enter(simd),
            }
        }
    }
}

/// Invariant: the tile has at most `M` rows, of `N` vectors whose last is `PARTIAL` or not.
struct Shaped<'a, R, const M: usize, const N: usize, const PARTIAL: bool>(&'a Tile<R>);

impl<R: Real, const M: usize, const N: usize, const PARTIAL: bool> Kernel
    for Shaped<'_, R, M, N, PARTIAL>
{
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let tile = self.0;
        let ((rows, cols), lanes) = (tile.shape, size_of::<R::Vector<S>>() / size_of::<R>());
        let mask = R::first_lanes(simd, cols - (N - 1) * lanes);
        macro_rules! load {
            ($row:expr, $at:expr) => {
                match PARTIAL && $at == N - 1 {
                    true => R::load_masked(simd, mask, $row.add($at * lanes)),
                    false => $row.add($at * lanes).cast::<R::Vector<S>>().read_unaligned(),
                }
            };
        }

        // Rows past the last repeat it, and are dropped.
        let mut offsets = [0; M];
        unrolled!(for row in 0..M => offsets[row] = row.min(rows - 1) * tile.a.1);
        if !tile.is_streamed {
            for row in 0..rows {
                let c = tile.c.0.wrapping_add(row * tile.c.1);
                unrolled!(for line in 0..size_of::<[R::Vector<S>; N]>().div_ceil(64) => {
                    prefetch(c.wrapping_byte_add(line * 64))
                });
            }
        }
        let mut sums = [[R::Vector::<S>::zeroed(); N]; M];
        let (mut a, mut b, mut ahead) = (tile.a.0, tile.b.0, tile.ahead.0);
        let steps = (tile.a.2, tile.b.1, tile.ahead.1);
        // SAFETY: the invariants.
        unsafe {
            for _ in 0..tile.terms {
                let mut across = [R::Vector::<S>::zeroed(); N];
                unrolled!(for at in 0..N => across[at] = load!(b, at));
                unrolled!(for row in 0..M => {
                    let (factor, sums) = (R::splat(simd, *a.add(offsets[row])), &mut sums[row]);
                    unrolled!(for at in 0..N => {
                        sums[at] = R::times_plus(simd, factor, across[at], sums[at])
                    });
                });
                prefetch(ahead);
                (a, b) = (a.wrapping_add(steps.0), b.wrapping_add(steps.1));
                ahead = ahead.wrapping_add(steps.2);
            }

            let (alpha, beta) = (R::splat(simd, tile.alpha), R::splat(simd, tile.beta));
            let (reads, is_streamed, (c, down)) = (!tile.beta.is_zero(), tile.is_streamed, tile.c);
            unrolled!(for row in 0..M => if row < rows {
                let (c, sums) = (c.add(row * down), &mut sums[row]);
                unrolled!(for at in 0..N => sums[at] = R::times(simd, sums[at], alpha));
                if reads {
                    unrolled!(for at in 0..N => {
                        sums[at] = R::plus(simd, sums[at], R::times(simd, load!(c, at), beta))
                    });
                }
                unrolled!(for at in 0..N => match c.add(at * lanes) {
                    to if PARTIAL && at == N - 1 => R::store_masked(simd, mask, to, sums[at]),
                    to if !PARTIAL && is_streamed => simd.stream(to.cast(), sums[at]),
                    to => to.cast::<R::Vector<S>>().write_unaligned(sums[at]),
                });
            });
        }
    }
}
