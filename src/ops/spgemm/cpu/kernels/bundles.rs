//! The values of rows of a product that follow from each other, four rows at a time.
//!
//! Such rows send their terms to the same positions, so one vector holds a sum of each.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::segments::DenseRow;
use super::terms::{Factors, Shape, settled};
use crate::base::{Result, Scalar, Width};
use crate::host::limit::Memory;
use crate::ops::common::cpu::prefetch;
use crate::ops::spgemm::cpu::tuning::LONGEST_BUNDLED_ROW;

const LANES: usize = 4;

/// Rows that are [alike](Shape::alike), with the first one's columns and room for the values of all.
pub(crate) struct Bundle<'a, T, W> {
    pub shape: Shape<'a, W>,
    pub factors: Factors<'a, T>,
    pub alike: Range<usize>,
    pub shift: usize,
    pub columns: &'a [W],
    pub values: &'a mut [MaybeUninit<T>],
}

pub(crate) struct Bundler<T> {
    /// The position of each of the first row's columns, counted from the lowest.
    positions: Vec<u16>,
    /// All zero between rows.
    sums: DenseRow<T>,
}

impl<T> Default for Bundler<T> {
    fn default() -> Self {
        Self { positions: Vec::new(), sums: DenseRow::default() }
    }
}

impl<T: Scalar> Bundler<T> {
    pub fn reserve(&mut self, memory: Memory, width: usize) -> Result<()> {
        memory.ensure_len(&mut self.positions, width)?;
        self.sums.reserve(memory, LANES * width.min(LONGEST_BUNDLED_ROW))
    }

    #[inline(always)]
    pub fn takes<W: Width>(&self, columns: &[W]) -> bool {
        let span =
            columns.first().zip(columns.last()).map(|(first, last)| last.get() - first.get());
        columns.len() <= LONGEST_BUNDLED_ROW && span.is_some_and(|span| span < self.positions.len())
    }

    /// Aligned, since a vector that straddles two cache lines takes twice as long to add to.
    #[inline(always)]
    fn sums(&mut self) -> &mut [[T; LANES]] {
        self.sums.sums().as_chunks_mut().0
    }

    /// Writes all the bundle's values.
    ///
    /// # Safety
    /// The rows must exist, and the columns must be exact and [taken](Self::takes).
    #[inline(always)]
    pub unsafe fn sum<W: Width>(&mut self, bundle: Bundle<'_, T, W>) {
        let (len, origin) = (bundle.columns.len(), bundle.columns[0].get());
        for (position, column) in bundle.columns.iter().enumerate() {
            self.positions[column.get() - origin] = position as u16;
        }
        for first in (0..bundle.alike.len()).step_by(LANES) {
            // Lanes past the last row repeat it.
            let last = bundle.alike.len() - 1;
            let rows = [first, last.min(first + 1), last.min(first + 2), last.min(first + 3)];
            // SAFETY: the caller's promise.
            unsafe {
                match bundle.shift {
                    0 => self.add_terms::<W, 0>(&bundle, rows),
                    _ => self.add_terms::<W, 1>(&bundle, rows),
                }
            }
            let (sums, values) = (&mut self.sums()[..len], &mut bundle.values[first * len..]);
            for (lane, row) in values.chunks_exact_mut(len).take(LANES).enumerate() {
                row.iter_mut()
                    .zip(&*sums)
                    .for_each(|(value, sums)| _ = value.write(settled(sums[lane % LANES])));
            }
            sums.fill([T::zero(); LANES]);
        }
    }

    /// # Safety
    /// As for [`sum`](Self::sum), and `rows`, counted from the first, must be the bundle's.
    #[inline(always)]
    unsafe fn add_terms<W: Width, const SHIFT: usize>(
        &mut self,
        bundle: &Bundle<'_, T, W>,
        rows: [usize; LANES],
    ) {
        let (shape @ Shape { a, b, .. }, factors) = (&bundle.shape, bundle.factors);
        // SAFETY: the rows exist, and are not empty.
        unsafe {
            let Range { start: mut factor, end } = a.range(bundle.alike.start);
            // The last row of B that is named is the one that no earlier row has read.
            let newest = b.range(a.column(end - 1));
            let later = newest.start + (rows[0] + 2 * LANES) * newest.len();
            for entry in (later..later + SHIFT * LANES * newest.len()).step_by(64 / size_of::<T>())
            {
                prefetch(factors.b.as_ptr().wrapping_add(entry));
            }
            while factor < end {
                // Rows of B with the same columns share each load and store of a sum.
                let has_two_more = SHIFT == 0 && factor + 2 < end;
                if has_two_more
                    && shape.repeats_summand(factor + 1)
                    && shape.repeats_summand(factor + 2)
                {
                    self.add_summands::<W, 0, 3>(bundle, rows, factor);
                    factor += 3;
                } else {
                    self.add_summands::<W, SHIFT, 1>(bundle, rows, factor);
                    factor += 1;
                }
            }
        }
    }

    /// Adds the terms of `COUNT` entries of each row in A, given the first in the bundle's first row.
    ///
    /// # Safety
    /// As for [`add_terms`](Self::add_terms), and the later entries must repeat their summands.
    #[inline(always)]
    unsafe fn add_summands<W: Width, const SHIFT: usize, const COUNT: usize>(
        &mut self,
        bundle: &Bundle<'_, T, W>,
        rows: [usize; LANES],
        factor: usize,
    ) {
        let (Shape { a, b, .. }, factors) = (&bundle.shape, bundle.factors);
        let positions = self.positions.as_ptr().wrapping_sub(bundle.columns[0].get() + b.base);
        let sums = self.sums().as_mut_ptr();
        // SAFETY: alike rows have equally long rows in A, and name equally long, consecutive rows of B if
        // they are shifted. Every term's column has a position, below the row's length.
        unsafe {
            let (row_len, summand) = (a.range(bundle.alike.start).len(), b.range(a.column(factor)));
            let (mut scales, mut values) =
                ([[T::zero(); LANES]; COUNT], [[factors.b.as_ptr(); LANES]; COUNT]);
            for turn in 0..COUNT {
                for lane in 0..LANES {
                    scales[turn][lane] = factors.scale(factor + turn + rows[lane] * row_len);
                    values[turn][lane] =
                        factors.b.as_ptr().add((turn + SHIFT * rows[lane]) * summand.len());
                }
            }
            for entry in summand {
                let position = *positions.wrapping_add(b.columns.get_unchecked(entry).get());
                let mut lanes = *sums.add(position.into());
                for turn in 0..COUNT {
                    for lane in 0..LANES {
                        lanes[lane] += scales[turn][lane] * *values[turn][lane].add(entry);
                    }
                }
                *sums.add(position.into()) = lanes;
            }
        }
    }
}
