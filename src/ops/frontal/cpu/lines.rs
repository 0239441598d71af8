//! Loops along one column, written so that the compiler makes vectors of them.

use num_traits::Zero;

use super::super::contract::size;
use crate::base::Scalar;

/// Sums or maxima that a loop keeps apart, so that they do not wait for each other.
const LANES: usize = 8;

/// The largest [`size`].
#[inline(always)]
pub(super) fn peak<T: Scalar>(line: &[T]) -> T::Real {
    let larger = |peak: T::Real, other| if other > peak { other } else { peak };
    let (whole, rest) = line.as_chunks::<LANES>();
    let mut peaks = [T::Real::zero(); LANES];
    for chunk in whole {
        for lane in 0..LANES {
            peaks[lane] = larger(peaks[lane], size(chunk[lane]));
        }
    }
    rest.iter().map(|&it| size(it)).chain(peaks).fold(T::Real::zero(), larger)
}

#[inline(always)]
pub(super) fn subtract_multiple<T: Scalar>(from: &mut [T], line: &[T], factor: T) {
    for (from, &element) in from.iter_mut().zip(line) {
        *from -= element * factor;
    }
}

#[inline(always)]
pub(super) fn dot<T: Scalar>(x: &[T], y: &[T]) -> T {
    let ((x_whole, x_rest), (y_whole, y_rest)) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
    let mut sums = [T::zero(); LANES];
    for (x, y) in x_whole.iter().zip(y_whole) {
        for lane in 0..LANES {
            sums[lane] += x[lane] * y[lane];
        }
    }
    let halves: [T; LANES / 2] = std::array::from_fn(|lane| sums[lane] + sums[lane + LANES / 2]);
    let whole = (halves[0] + halves[2]) + (halves[1] + halves[3]);
    x_rest.iter().zip(y_rest).fold(whole, |sum, (&x, &y)| sum + x * y)
}
