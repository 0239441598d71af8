//! `C[i, j] ← α·Σ A[i, k]·B[j, k] + β·C[i, j]` over a run of C's entries.

use num_traits::Zero;

use crate::base::{Scalar, Value, Width};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::cpu::tuning::PREFETCH_SUMMANDS;
use crate::ops::common::cpu::{blend, mul_add, prefetch};

pub(crate) trait Dot: Value {
    fn dot<S: Isa>(simd: S, x: &[Self], y: &[Self]) -> Self::Wide;
}

impl<T: Scalar> Dot for T {
    #[inline(always)]
    fn dot<S: Isa>(_: S, x: &[T], y: &[T]) -> T {
        dot::<S, T>(x, y)
    }
}

/// Invariant, from whoever builds one: A and B have a contiguous row of `inner` elements for each of
/// C's rows, and columns; and `values` are C's from its entry `first` on.
pub(crate) struct Dots<'a, T: Value, W> {
    pub alpha: T::Wide,
    pub a: Grid<T>,
    pub b: Grid<T>,
    pub inner: usize,
    pub beta: T::Wide,
    pub c: Rows<'a, W>,
    pub first: usize,
    pub values: &'a mut [T],
}

impl<T: Dot, W: Width> Kernel for Dots<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let Self { alpha, a, b, inner, beta, c, first, values } = self;
        // SAFETY: the entries exist, so a row holds each, and A and B have the rows that they name.
        unsafe {
            let line = |grid: Grid<T>, row| std::slice::from_raw_parts(grid.at(row, 0), inner);
            let mut row = c.offsets.row_of(first);
            for (entry, value) in (first..).zip(values) {
                while c.range(row).end <= entry {
                    row += 1;
                }
                if entry + PREFETCH_SUMMANDS < c.columns.len() {
                    prefetch(b.at(c.column(entry + PREFETCH_SUMMANDS), 0));
                }
                let sum = T::dot(simd, line(a, row), line(b, c.column(entry)));
                let old = if beta.is_zero() { beta } else { value.widen() };
                *value = T::narrow(blend(alpha, sum, beta, &old));
            }
        }
    }
}

#[inline(always)]
fn dot<S: Isa, T: Scalar>(x: &[T], y: &[T]) -> T {
    const LANES: usize = 8;
    let (x, y, mut sums) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>(), [T::zero(); LANES]);
    for (x, y) in x.0.iter().zip(y.0) {
        for lane in 0..LANES {
            sums[lane] = mul_add::<S, T>(x[lane], y[lane], sums[lane]);
        }
    }
    let [a, b, c, d, e, f, g, h] = sums;
    let mut sum = ((a + e) + (c + g)) + ((b + f) + (d + h));
    for (&x, &y) in x.1.iter().zip(y.1) {
        sum = mul_add::<S, T>(x, y, sum);
    }
    sum
}
