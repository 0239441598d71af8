//! Chebyshev filters, which damp the unwanted part of a spectrum with products alone.

use std::ops::Range;

use super::room::{Product, Room, Tall};
use crate::base::{Result, Scalar, epsilon, real};
use crate::{Backend, Blas, DenseRef};

/// A filter should raise the last wanted vector by e to this power, which pays for a step's dense work.
const GAIN: f64 = 4.0;

/// Beyond this degree, the search does better to look at its progress.
const MOST_DEGREE: f64 = 64.0;

/// A Chebyshev polynomial that stays within one on an interval, and grows below it.
pub(super) struct Filter {
    center: f64,
    half_width: f64,
    degree: usize,
}

impl Filter {
    /// For a block with these ascending `values`, of which `count` are wanted. `None` if no filter is
    /// better than the plain residual.
    pub fn new<T: Scalar>(spectrum: &Range<f64>, values: &[f64], count: usize) -> Option<Self> {
        let (last_wanted, top) = (values[count - 1], spectrum.end);
        // The block's last value may be too near for any degree to tell the two apart.
        let least_gap = (top - last_wanted) * (0.5 * GAIN / MOST_DEGREE).powi(2) / 4.0;
        let cut = values[values.len() - 1].max(last_wanted + least_gap);
        let (center, half_width) = (top.midpoint(cut), (top - cut) / 2.0);
        let growth = |value: f64| ((center - value) / half_width).acosh();
        // The lowest vectors must not drown the others, and nothing may overflow.
        let lowest = growth(values[0].min(spectrum.start));
        let bearable = -0.4 * epsilon::<T>().ln() / (lowest - growth(last_wanted));
        let degree = (GAIN / growth(last_wanted)).ceil().min(bearable).min(MOST_DEGREE);
        (half_width > 0.0 && lowest.is_finite() && degree >= 2.0).then_some(Self {
            center,
            half_width,
            degree: degree as usize,
        })
    }

    /// How the filter changes Ritz vectors with these values, beyond their length.
    pub fn apply<'r, T: Scalar, B: Backend>(
        &self,
        room: &'r Room<'_, T, B>,
        a: Product<'_, T, B>,
        vectors: DenseRef<'_, T, B>,
        values: &[f64],
    ) -> Result<Tall<'r, T, B>> {
        let (mut x, mut last) = (room.copy_of(vectors)?, room.take(vectors.shape())?);
        for step in 0..self.degree {
            let (factor, kept) = if step == 0 { (1.0, 0.0) } else { (2.0, -1.0) };
            room.on.axpby(
                real(factor * self.center / self.half_width),
                &*x,
                real(kept),
                &mut *last,
            )?;
            a(-factor / self.half_width, &x, 1.0, &mut last)?;
            std::mem::swap(&mut x, &mut last);
        }
        let gain = |at: usize| {
            (self.degree as f64 * ((self.center - values[at]) / self.half_width).max(1.0).acosh())
                .cosh()
        };
        room.mix(|at| (-1.0, gain(at).recip()), vectors, &mut x).map(|()| x)
    }
}
