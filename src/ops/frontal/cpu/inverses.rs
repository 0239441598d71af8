//! A panel's part of D⁻¹, and the way back to D.

use num_complex::Complex64;
use num_traits::{Float, Zero};

use super::super::contract::{Inverse, Pivoting, size};
use crate::base::{Scalar, cast};

#[derive(Clone, Copy)]
pub(super) struct Inverses<'a, T> {
    pub diagonal: &'a [T],
    /// It may be empty if there is no block of two.
    pub below: &'a [T],
}

/// The pivots of one row or two. Those of two have their lower triangle.
pub(super) enum Block<T> {
    Single(T),
    Double([T; 3]),
}

impl<T: Scalar> Inverses<'_, T> {
    #[inline(always)]
    pub fn at(self, pivot: usize) -> Inverse<T> {
        [self.diagonal[pivot], self.below.get(pivot).copied().unwrap_or(T::zero())]
    }

    /// A pivot's element of D⁻¹ times a vector.
    #[inline(always)]
    pub fn times(self, pivoting: Pivoting, pivot: usize, vector: impl Fn(usize) -> T) -> T {
        let coupling = |first: usize| self.below.get(first).copied().filter(|it| !it.is_zero());
        let own = self.diagonal[pivot] * vector(pivot);
        match (coupling(pivot.wrapping_sub(1)), coupling(pivot)) {
            (Some(above), _) => own + above * vector(pivot - 1),
            (_, Some(below)) => own + pivoting.mirror(below) * vector(pivot + 1),
            _ => own,
        }
    }

    /// The block of D that starts at a pivot.
    #[inline(always)]
    pub fn block(self, pivoting: Pivoting, pivot: usize) -> Block<T> {
        match self.at(pivot) {
            [inverse, below] if below.is_zero() => Block::Single(reciprocal(pivoting, inverse)),
            [first, below] => {
                Block::Double(inverted(pivoting, [first, below, self.diagonal[pivot + 1]]))
            }
        }
    }
}

/// Rounding leaves a Hermitian diagonal with imaginary parts, which are dropped.
#[inline(always)]
pub(super) fn reciprocal<T: Scalar>(pivoting: Pivoting, diagonal: T) -> T {
    match pivoting {
        Pivoting::Definite | Pivoting::Hermitian => {
            T::from_parts(diagonal.re().recip(), Zero::zero())
        }
        _ => T::one().over(diagonal),
    }
}

/// A block is accepted only if its determinant does not cancel, so inverting it twice changes little.
pub(super) fn inverted<T: Scalar>(pivoting: Pivoting, block: [T; 3]) -> [T; 3] {
    let block = block.map(T::to_complex64);
    let [first, below, last] = block.map(size);
    // In this unit, the determinant is near one.
    let unit = below.max(first.sqrt() * last.sqrt());
    let [a, b, c] = block.map(|it| it.unscale(unit));
    let determinant = a * c - b * pivoting.mirror(b);
    [c, -b, a].map(|it| cast::<Complex64, T>((it / determinant).unscale(unit)))
}
