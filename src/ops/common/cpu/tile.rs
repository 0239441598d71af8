//! A run of neighbouring elements of one dense row, held in `N` vector registers.

use bytemuck::Zeroable;
use num_traits::Zero;

use super::grid::Grid;
use super::unrolled;
use crate::base::{Element, Lanes, Scalar};
use crate::device::cpu::simd::Isa;

pub(crate) type Vector<T, S> = <<T as Element>::Real as Lanes>::Vector<S>;

/// How many elements of `T` one vector holds.
pub(crate) const fn lanes<T: Scalar, S: Isa>() -> usize {
    size_of::<Vector<T, S>>() / size_of::<T>()
}

/// The width of a tile: `N - 1` whole vectors and a last one that may be partial.
#[derive(Clone, Copy)]
pub(crate) struct Panel<T: Scalar, S: Isa, const N: usize> {
    simd: S,
    /// The elements in the last vector, at least one.
    last_len: usize,
    last_mask: <T::Real as Lanes>::Mask<S>,
}

#[derive(Clone, Copy)]
pub(crate) struct Tile<T: Scalar, S: Isa, const N: usize> {
    simd: S,
    vectors: [Vector<T, S>; N],
}

/// Work on a panel of columns, compiled for each number of vectors. `run` must be inlined.
pub(crate) trait PanelWork<T: Scalar, S: Isa> {
    fn run<const N: usize>(&self, panel: Panel<T, S, N>, first_column: usize);

    /// Runs the next panel of at most `left` columns, and returns its width. Each size of panel is a
    /// function of its own, since many small functions compile sooner than one large one.
    #[inline(never)]
    fn enter<const N: usize>(&self, simd: S, first_column: usize, left: usize) -> usize {
        let width = left.min(N * lanes::<T, S>());
        let last_len = width - (N - 1) * lanes::<T, S>();
        simd.enable(
            #[inline(always)]
            move || {
                let last_mask = T::Real::first_lanes(simd, last_len * T::PARTS);
                self.run(Panel::<T, S, N> { simd, last_len, last_mask }, first_column);
            },
        );
        width
    }
}

/// Cuts `cols` columns into panels of at most `MOST` vectors.
#[inline(always)]
pub(crate) fn for_each_panel<T: Scalar, S: Isa, const MOST: usize>(
    simd: S,
    cols: usize,
    work: &impl PanelWork<T, S>,
) {
    let mut first = 0;
    while first < cols {
        let (left, vectors) = (cols - first, (cols - first).div_ceil(lanes::<T, S>()));
        first += if const { MOST >= 8 } && vectors >= 8 {
            work.enter::<8>(simd, first, left)
        } else if const { MOST >= 4 } && vectors >= 4 {
            work.enter::<4>(simd, first, left)
        } else if const { MOST == 3 } && vectors >= 3 && vectors != 4 {
            work.enter::<3>(simd, first, left)
        } else if vectors >= 2 {
            work.enter::<2>(simd, first, left)
        } else {
            work.enter::<1>(simd, first, left)
        };
    }
}

impl<T: Scalar, S: Isa, const N: usize> Panel<T, S, N> {
    /// Whether a partial last vector is moved back over the one before, in place of being masked.
    /// The elements that they share are computed twice, to the same bits.
    const OVERLAPS: bool = N > 1;

    /// The bytes by which it is moved back.
    #[inline(always)]
    fn overlap(&self) -> usize {
        (lanes::<T, S>() - self.last_len) * size_of::<T>()
    }

    #[inline(always)]
    fn is_whole(&self) -> bool {
        lanes::<T, S>() == 1 || self.last_len == lanes::<T, S>()
    }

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
        // SAFETY: the whole vectors, and the last one once it is moved or masked, make up the width.
        unsafe {
            unrolled!(for at in 0..N - 1 => vectors[at] = from.add(at).read_unaligned());
            let (from, last) = (from.add(N - 1), &mut vectors[N - 1]);
            if Self::OVERLAPS {
                *last = from.byte_sub(self.overlap()).read_unaligned();
            } else if const { S::MASKED } {
                *last = T::Real::load_masked(self.simd, self.last_mask, from.cast());
            } else {
                // Lanes past the end repeat the last element, which takes no branch.
                let (from, last) = (from.cast::<T>(), (&raw mut *last).cast::<T>());
                last.write_unaligned(*from);
                for lane in 1..lanes::<T, S>() {
                    last.add(lane).write_unaligned(*from.add(lane.min(self.last_len - 1)));
                }
            }
        }
        Tile { simd: self.simd, vectors }
    }

    /// # Safety
    /// The panel's width of elements must be writable at `to`.
    #[inline(always)]
    pub unsafe fn store(&self, to: *mut T, tile: Tile<T, S, N>) {
        let (to, last) = (to.cast::<Vector<T, S>>(), tile.vectors[N - 1]);
        // SAFETY: the whole vectors, and the last one once it is moved or masked, make up the width.
        unsafe {
            unrolled!(for at in 0..N - 1 => to.add(at).write_unaligned(tile.vectors[at]));
            if Self::OVERLAPS {
                to.add(N - 1).byte_sub(self.overlap()).write_unaligned(last);
            } else if self.is_whole() {
                // Masked stores are slow on some processors.
                to.add(N - 1).write_unaligned(last);
            } else {
                T::Real::store_masked(self.simd, self.last_mask, to.add(N - 1).cast(), last);
            }
        }
    }

    /// Whether each row of this panel of `grid` is whole cache lines.
    #[inline(always)]
    pub fn fills_cache_lines(&self, grid: Grid<T>) -> bool {
        let sizes =
            grid.origin.addr() | (grid.down * size_of::<T>()) | size_of::<[Vector<T, S>; N]>();
        self.is_whole() && sizes.is_multiple_of(64)
    }

    /// Stores past the caches.
    ///
    /// # Safety
    /// As for [`store`](Self::store), in a grid of which the panel fills cache lines.
    #[inline(always)]
    pub unsafe fn stream(&self, to: *mut T, tile: Tile<T, S, N>) {
        let to = to.cast::<Vector<T, S>>();
        // SAFETY: the vectors are whole and aligned, by the caller's promise.
        unsafe { unrolled!(for at in 0..N => self.simd.stream(to.add(at), tile.vectors[at])) }
    }

    /// Hints that the tile at `address` will be used soon.
    #[inline(always)]
    pub fn prefetch(&self, address: *const T) {
        unrolled!(for line in 0..size_of::<[Vector<T, S>; N]>().div_ceil(64) => {
            super::prefetch(address.wrapping_byte_add(line * 64));
        });
    }
}

impl<T: Scalar, S: Isa, const N: usize> Tile<T, S, N> {
    #[inline(always)]
    pub fn times(mut self, scalar: T) -> Self {
        let (simd, re) = (self.simd, T::Real::splat(self.simd, scalar.re()));
        let old = self;
        unrolled!(for at in 0..N => self.vectors[at] = T::Real::times(simd, re, old.vectors[at]));
        self.plus_imaginary(scalar, old)
    }

    /// `self += entry·other`, where every part of a matrix's entry counts, even if it is zero.
    #[inline(always)]
    pub fn add(&mut self, entry: T, other: Self) {
        self.add_real(entry.re(), other);
        if T::IS_COMPLEX {
            self.add_imaginary(entry.im(), other);
        }
    }

    /// `self + scalar·other`.
    #[inline(always)]
    pub fn plus(mut self, scalar: T, other: Self) -> Self {
        self.add_real(scalar.re(), other);
        self.plus_imaginary(scalar, other)
    }

    /// `self / pivot`.
    #[inline(always)]
    pub fn over(mut self, pivot: T) -> Self {
        let mut scale = pivot.re();
        if T::IS_COMPLEX {
            let (turn, size) = pivot.as_divisor();
            (self, scale) = (self.times(turn), size);
        }
        let (simd, scale) = (self.simd, T::Real::splat(self.simd, scale));
        unrolled!(for at in 0..N => self.vectors[at] = T::Real::divided(simd, self.vectors[at], scale));
        self
    }

    /// `self + i·Im(scalar)·other`, where a zero part counts for nothing, as in `Element::scaled`.
    #[inline(always)]
    fn plus_imaginary(mut self, scalar: T, other: Self) -> Self {
        if T::IS_COMPLEX && !scalar.im().is_zero() {
            self.add_imaginary(scalar.im(), other);
        }
        self
    }

    /// `self += re·other`.
    #[inline(always)]
    fn add_real(&mut self, re: T::Real, other: Self) {
        let (simd, re) = (self.simd, T::Real::splat(self.simd, re));
        unrolled!(for at in 0..N => {
            self.vectors[at] = T::Real::times_plus(simd, re, other.vectors[at], self.vectors[at]);
        });
    }

    /// `self += i·im·other`.
    #[inline(always)]
    fn add_imaginary(&mut self, im: T::Real, other: Self) {
        let (simd, im) = (self.simd, T::Real::alternate(self.simd, -im, im));
        unrolled!(for at in 0..N => {
            let swapped = T::Real::swap_pairs(simd, other.vectors[at]);
            self.vectors[at] = T::Real::times_plus(simd, im, swapped, self.vectors[at]);
        });
    }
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
    pub fn expanded(self, places: u16) -> Self {
        let (simd, filler) = (self.simd, T::Real::splat(self.simd, -T::Real::zero()));
        Self { simd, vectors: [simd.expand::<T, _>(self.vectors[0], places, filler)] }
    }

    #[inline(always)]
    pub fn into_vector(self) -> Vector<T, S> {
        self.vectors[0]
    }
}
