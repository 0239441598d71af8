//! `y ← α·A·x + β·y` over rows that were packed side by side.

use super::spmm::dot;
use super::{blend, mul_add};
use crate::cpu::grid::Grid;
use crate::cpu::simd::{Isa, Kernel};
use crate::scalar::Scalar;

/// Rows in a slice: enough independent sums to hide their latency.
pub(crate) const SLICE: usize = 8;

/// Rows of one length, so that none needs padding. Their entries are stored in turn.
pub(crate) struct Slice {
    /// Counted from the window's first row.
    pub rows: [u16; SLICE],
    pub len: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Each row is the one before moved by a column, so only the first's columns are stored.
    Shifted,
    Gathered,
    /// Only the first row, which found too few of its length.
    Single,
}

impl Slice {
    /// The rows whose columns are stored.
    #[inline(always)]
    pub fn indexed_rows(&self) -> &[u16] {
        &self.rows[..if self.kind == Kind::Gathered { SLICE } else { 1 }]
    }

    #[inline(always)]
    pub fn all_rows(&self) -> &[u16] {
        &self.rows[..if self.kind == Kind::Single { 1 } else { SLICE }]
    }
}

/// Invariant, from whoever builds one: the arrays start with the slices' entries, `x` is
/// contiguous and has an element for each column, and the slices' rows of `y` are this task's
/// alone.
pub(crate) struct SlicedProduct<'a, T> {
    pub alpha: T,
    pub slices: &'a [Slice],
    pub columns: &'a [u32],
    pub values: &'a [T],
    pub x: Grid<T>,
    pub beta: T,
    /// From the window's first row on.
    pub y: Grid<T>,
}

impl<T: Scalar> Kernel for SlicedProduct<'_, T> {
    #[inline(always)]
    fn run<S: Isa>(mut self, _: S) {
        let (alpha, beta, x, y) = (self.alpha, self.beta, Grid { down: 1, ..self.x }, self.y);
        for slice in self.slices {
            let columns = self.columns.split_off(..slice.len as usize * slice.indexed_rows().len());
            let values = self.values.split_off(..slice.len as usize * slice.all_rows().len());
            let (columns, values) = columns.zip(values).expect("the invariant");
            let to = |lane: usize| y.at(slice.rows[lane].into(), 0);
            let mut sums = [T::zero(); SLICE];
            // SAFETY: the columns, moved along if shifted, and the rows are A's.
            unsafe {
                match slice.kind {
                    Kind::Shifted => {
                        for (&column, factors) in columns.iter().zip(values.as_chunks().0) {
                            let run = x.at(column as usize, 0).cast::<[T; SLICE]>().read();
                            add::<S, T>(&mut sums, factors, run);
                        }
                    }
                    Kind::Gathered => {
                        for (columns, factors) in
                            columns.as_chunks::<SLICE>().0.iter().zip(values.as_chunks().0)
                        {
                            let mut gathered = [T::zero(); SLICE];
                            for lane in 0..SLICE {
                                gathered[lane] = *x.at(columns[lane] as usize, 0);
                            }
                            add::<S, T>(&mut sums, factors, gathered);
                        }
                    }
                    Kind::Single => {
                        *to(0) = blend(alpha, dot::<S, T, u32>((columns, values), x), beta, to(0));
                        continue;
                    }
                }
                if beta.is_zero() {
                    (0..SLICE).for_each(|lane| *to(lane) = sums[lane].scaled(alpha));
                } else {
                    (0..SLICE)
                        .for_each(|lane| *to(lane) = blend(alpha, sums[lane], beta, to(lane)));
                }
            }
        }
    }
}

#[inline(always)]
fn add<S: Isa, T: Scalar>(sums: &mut [T; SLICE], factors: &[T; SLICE], x: [T; SLICE]) {
    for lane in 0..SLICE {
        sums[lane] = mul_add::<S, T>(factors[lane], x[lane], sums[lane]);
    }
}
