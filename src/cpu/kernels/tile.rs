//! A run of neighbouring elements of one dense row, held in `N` vector registers.

use bytemuck::Zeroable;
use num_traits::Zero;

use crate::cpu::grid::Grid;
use crate::cpu::simd::{Isa, Lanes};
use crate::scalar::{Element, Scalar};

pub(super) type Vector<T, S> = <<T as Element>::Real as Lanes>::Vector<S>;

/// How many elements of `T` one vector holds.
pub(super) const fn lanes<T: Scalar, S: Isa>() -> usize {
    size_of::<Vector<T, S>>() / size_of::<T>()
}

/// The width of a tile: `N - 1` whole vectors and a last one that may be partial.
#[derive(Clone, Copy)]
pub(super) struct Panel<T: Scalar, S: Isa, const N: usize> {
    simd: S,
    last: <T::Real as Lanes>::Mask<S>,
    whole: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Tile<T: Scalar, S: Isa, const N: usize> {
    simd: S,
    vectors: [Vector<T, S>; N],
}

/// Work on a panel of columns, compiled for each number of vectors.
pub(super) trait PanelWork<T: Scalar, S: Isa> {
    fn run<const N: usize>(&self, panel: Panel<T, S, N>, first_column: usize);
}

/// Cuts `cols` columns into panels of at most `MOST` vectors.
#[inline(always)]
pub(super) fn for_each_panel<T: Scalar, S: Isa, const MOST: usize>(
    simd: S,
    cols: usize,
    work: &impl PanelWork<T, S>,
) {
    let mut first = 0;
    while first < cols {
        let (left, vectors) = (cols - first, (cols - first).div_ceil(lanes::<T, S>()));
        first += if const { MOST >= 8 } && vectors >= 8 {
            run_panel::<T, S, 8>(simd, first, left, work)
        } else if const { MOST >= 4 } && vectors >= 4 {
            run_panel::<T, S, 4>(simd, first, left, work)
        } else if vectors >= 2 {
            run_panel::<T, S, 2>(simd, first, left, work)
        } else {
            run_panel::<T, S, 1>(simd, first, left, work)
        };
    }
}

/// Returns the panel's width.
#[inline(always)]
fn run_panel<T: Scalar, S: Isa, const N: usize>(
    simd: S,
    first: usize,
    left: usize,
    work: &impl PanelWork<T, S>,
) -> usize {
    let lanes = lanes::<T, S>();
    let width = left.min(N * lanes);
    let last = T::Real::first_lanes(simd, (width - (N - 1) * lanes) * T::PARTS);
    work.run(Panel::<T, S, N> { simd, last, whole: width == N * lanes }, first);
    width
}

impl<T: Scalar, S: Isa, const N: usize> Panel<T, S, N> {
    #[inline(always)]
    pub fn zero(&self) -> Tile<T, S, N> {
        Tile { simd: self.simd, vectors: [Zeroable::zeroed(); N] }
    }

    /// # Safety
    /// The panel's width of elements must be readable at `from`.
    #[inline(always)]
    pub unsafe fn load(&self, from: *const T) -> Tile<T, S, N> {
        let from = from.cast::<Vector<T, S>>();
        let mut vectors = [Zeroable::zeroed(); N];
        // SAFETY: the whole vectors, and the masked lanes of the last, make up the width.
        unsafe {
            for (at, vector) in vectors[..N - 1].iter_mut().enumerate() {
                *vector = from.add(at).read_unaligned();
            }
            vectors[N - 1] = T::Real::load_masked(self.simd, self.last, from.add(N - 1).cast());
        }
        Tile { simd: self.simd, vectors }
    }

    /// # Safety
    /// The panel's width of elements must be writable at `to`.
    #[inline(always)]
    pub unsafe fn store(&self, to: *mut T, tile: Tile<T, S, N>) {
        let (to, last) = (to.cast::<Vector<T, S>>(), tile.vectors[N - 1]);
        // SAFETY: the whole vectors, and the masked lanes of the last, make up the width.
        unsafe {
            for at in 0..N - 1 {
                to.add(at).write_unaligned(tile.vectors[at]);
            }
            // Masked stores are slow on some processors.
            if self.whole {
                to.add(N - 1).write_unaligned(last);
            } else {
                T::Real::store_masked(self.simd, self.last, to.add(N - 1).cast(), last);
            }
        }
    }

    /// Whether each row of this panel of `grid` is whole cache lines.
    #[inline(always)]
    pub fn fills_cache_lines(&self, grid: Grid<T>) -> bool {
        let sizes =
            grid.origin.addr() | (grid.down * size_of::<T>()) | size_of::<[Vector<T, S>; N]>();
        self.whole && sizes.is_multiple_of(64)
    }

    /// Stores past the caches.
    ///
    /// # Safety
    /// As for [`store`](Self::store), in a grid of which the panel fills cache lines.
    #[inline(always)]
    pub unsafe fn stream(&self, to: *mut T, tile: Tile<T, S, N>) {
        for at in 0..N {
            // SAFETY: the vectors are whole and aligned, by the caller's promise.
            unsafe { self.simd.stream(to.cast::<Vector<T, S>>().add(at), tile.vectors[at]) };
        }
    }

    /// Hints that the tile at `address` will be used soon.
    #[inline(always)]
    pub fn prefetch(&self, address: *const T) {
        for line in 0..size_of::<[Vector<T, S>; N]>().div_ceil(64) {
            super::prefetch(address.wrapping_byte_add(line * 64));
        }
    }
}

impl<T: Scalar, S: Isa, const N: usize> Tile<T, S, N> {
    #[inline(always)]
    pub fn times(mut self, scalar: T) -> Self {
        let (simd, re) = (self.simd, T::Real::splat(self.simd, scalar.re()));
        for vector in &mut self.vectors {
            *vector = plus_imaginary(simd, scalar, *vector, T::Real::times(simd, re, *vector));
        }
        self
    }

    /// `self += entry·other`, where every part of a matrix's entry counts, even if it is zero.
    #[inline(always)]
    pub fn add(&mut self, entry: T, other: Self) {
        let (simd, re) = (self.simd, T::Real::splat(self.simd, entry.re()));
        let im = T::Real::alternate(simd, -entry.im(), entry.im());
        // Not `zip`, which is inlined only at link time. Until then, it would keep the tiles in memory.
        for at in 0..N {
            let (sum, vector) = (&mut self.vectors[at], other.vectors[at]);
            *sum = T::Real::times_plus(simd, re, vector, *sum);
            if T::IS_COMPLEX {
                *sum = T::Real::times_plus(simd, im, T::Real::swap_pairs(simd, vector), *sum);
            }
        }
    }

    /// `self + scalar·other`.
    #[inline(always)]
    pub fn plus(mut self, scalar: T, other: Self) -> Self {
        let (simd, re) = (self.simd, T::Real::splat(self.simd, scalar.re()));
        for at in 0..N {
            let sum = T::Real::times_plus(simd, re, other.vectors[at], self.vectors[at]);
            self.vectors[at] = plus_imaginary(simd, scalar, other.vectors[at], sum);
        }
        self
    }

    /// `self / pivot`.
    #[inline(always)]
    pub fn over(mut self, pivot: T) -> Self {
        let mut scale = pivot.re();
        if T::IS_COMPLEX {
            let (turn, size) = pivot.as_divisor();
            (self, scale) = (self.times(turn), size);
        }
        for vector in &mut self.vectors {
            *vector = T::Real::divided(self.simd, *vector, T::Real::splat(self.simd, scale));
        }
        self
    }
}

/// `sum + i·Im(scalar)·vector`.
#[inline(always)]
fn plus_imaginary<T: Scalar, S: Isa>(
    simd: S,
    scalar: T,
    vector: Vector<T, S>,
    sum: Vector<T, S>,
) -> Vector<T, S> {
    // As in `Element::scaled`.
    if !T::IS_COMPLEX || scalar.im().is_zero() {
        return sum;
    }
    let im = T::Real::alternate(simd, -scalar.im(), scalar.im());
    T::Real::times_plus(simd, im, T::Real::swap_pairs(simd, vector), sum)
}

/// One whole vector.
impl<T: Scalar, S: Isa> Tile<T, S, 1> {
    #[inline(always)]
    pub fn new(simd: S, vector: Vector<T, S>) -> Self {
        Self { simd, vectors: [vector] }
    }

    /// Moves the first elements to the places that the bits name. The others become negative zero,
    /// which changes nothing that it is added to.
    #[inline(always)]
    pub fn expanded(self, places: u8) -> Self {
        let (simd, filler) = (self.simd, T::Real::splat(self.simd, -T::Real::zero()));
        Self { simd, vectors: [simd.expand::<T, _>(self.vectors[0], places, filler)] }
    }

    #[inline(always)]
    pub fn into_vector(self) -> Vector<T, S> {
        self.vectors[0]
    }
}
