//! `C ← α·A·B + β·C` over rows that were packed side by side.

use super::dots::{dot, locate_pair};
use super::rows::{ByColumns, ByRows, Strip};
use crate::base::Scalar;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tile::{Panel, PanelWork, Tile, for_each_panel};
use crate::ops::common::cpu::tuning::PREFETCH_ENTRIES;
use crate::ops::common::cpu::{blend, mul_add};

/// Rows in a slice: enough independent sums to hide their latency.
pub(crate) const SLICE: usize = 8;

const HALF: usize = SLICE / 2;

/// Rows of one length, so that none needs padding. Their entries are stored in turn.
pub(crate) struct Slice {
    /// Counted from the window's first row.
    pub rows: [u16; SLICE],
    pub len: u32,
    /// Where its values start among the window's, or those of earlier slices that are the same.
    pub values: u32,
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
    pub fn new(rows: [u16; SLICE], len: u32, kind: Kind) -> Self {
        Self { rows, len, values: 0, kind }
    }

    #[inline(always)]
    pub fn height(&self) -> usize {
        if self.kind == Kind::Single { 1 } else { SLICE }
    }

    #[inline(always)]
    pub fn column_count(&self) -> usize {
        self.len as usize * if self.kind == Kind::Gathered { SLICE } else { 1 }
    }

    #[inline(always)]
    pub fn value_count(&self) -> usize {
        self.len as usize * self.height()
    }
}

/// In a [`Strip`], C starts at the window's first row, and `rows` is not used.
///
/// Invariant: the values start with the window's. The columns start with the slices', and
/// [`PREFETCH_ENTRIES`] more columns follow.
#[derive(Clone, Copy)]
pub(crate) struct Slices<'a, T> {
    pub slices: &'a [Slice],
    pub columns: &'a [u32],
    pub values: &'a [T],
}

impl<'a, T> Slices<'a, T> {
    /// Takes off the first slice, with the arrays from its entries on.
    #[inline(always)]
    fn next(&mut self) -> Option<(&'a Slice, &'a [u32], &'a [T])> {
        let (slice, columns) = (self.slices.split_off_first()?, self.columns);
        self.columns = &columns[slice.column_count()..];
        Some((slice, columns, &self.values[slice.values as usize..]))
    }
}

/// The columns of B must be contiguous.
impl<T: Scalar> Kernel for ByColumns<Slices<'_, T>, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Strip { alpha, a, b, beta, c, cols, .. } = self.0;
        for column in 0..cols {
            let (mut rest, x) = (a, Grid { down: 1, ..b.skip_columns(column) });
            while let Some((slice, columns, values)) = rest.next() {
                let len = slice.len as usize;
                let to = |lane: usize| c.at(slice.rows[lane].into(), column);
                let mut sums = [T::zero(); SLICE];
                // SAFETY: the columns, moved along if shifted, and the rows are A's. Those that pad the
                // columns are zero, which B has, since A has an entry.
                unsafe {
                    match slice.kind {
                        Kind::Shifted => {
                            for (&column, factors) in
                                columns[..len].iter().zip(values.as_chunks().0)
                            {
                                let run = x.at(column as usize, 0).cast::<[T; SLICE]>().read();
                                add::<S, T>(&mut sums, factors, run);
                            }
                        }
                        Kind::Gathered => {
                            for (columns, factors) in columns.as_chunks::<SLICE>().0[..len]
                                .iter()
                                .zip(values.as_chunks().0)
                            {
                                let mut gathered = [T::zero(); SLICE];
                                for lane in (0..SLICE / 2).map(|pair| 2 * pair) {
                                    let [even, odd] =
                                        locate_pair(columns[lane..].as_ptr(), x.origin);
                                    (gathered[lane], gathered[lane + 1]) = (*even, *odd);
                                }
                                add::<S, T>(&mut sums, factors, gathered);
                            }
                        }
                        Kind::Single => {
                            *to(0) = blend(
                                alpha,
                                dot::<S, T, u32>((columns, values), len, x),
                                beta,
                                to(0),
                            );
                            continue;
                        }
                    }
                    if !beta.is_zero() {
                        (0..SLICE)
                            .for_each(|lane| *to(lane) = blend(alpha, sums[lane], beta, to(lane)));
                        continue;
                    }
                    sums.iter_mut().for_each(|sum| *sum = sum.scaled(alpha));
                    if slice.kind == Kind::Shifted && c.down == 1 {
                        to(0).cast::<[T; SLICE]>().write(sums);
                    } else {
                        (0..SLICE).for_each(|lane| *to(lane) = sums[lane]);
                    }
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

/// For a few columns, where one row's sums are too few to hide their latency, and for long rows.
impl<T: Scalar> Kernel for ByRows<Slices<'_, T>, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        if const { S::REGISTER_COUNT >= 32 } {
            for_each_panel::<T, S, 4>(simd, self.0.cols, &InPanels(&self.0));
        } else {
            for_each_panel::<T, S, 2>(simd, self.0.cols, &InPanels(&self.0));
        }
    }
}

/// A type of this module, so that its code is compiled apart from the other kernels'.
struct InPanels<'s, 'a, T>(&'s Strip<Slices<'a, T>, T>);

impl<T: Scalar, S: Isa> PanelWork<T, S> for InPanels<'_, '_, T> {
    /// Sums half a slice at once. A single row has its entries dealt out to those sums in turn.
    #[inline(always)]
    fn run<const N: usize>(&self, panel: Panel<T, S, N>, first_column: usize) {
        let Strip { mut a, b, prefetches, .. } = *self.0;
        let (b, output) = (b.skip_columns(first_column), self.0.output(panel, first_column));
        while let Some((slice, columns, values)) = a.next() {
            let (len, is_single) = (slice.len as usize, slice.kind == Kind::Single);
            let (steps, stride) = if is_single { (len / HALF, HALF) } else { (len, SLICE) };
            // SAFETY: the entries are the slice's, their columns and its rows are A's, more
            // columns follow by the invariant, and the panel lies within `cols`.
            unsafe {
                let row_of_b = |at: usize| b.at(*columns.get_unchecked(at) as usize, 0);
                for first in (0..slice.height().div_ceil(HALF)).map(|group| group * HALF) {
                    let mut sums = [panel.zero(); HALF];
                    if slice.kind == Kind::Shifted {
                        for lane in 0..if prefetches && len > 0 { HALF } else { 0 } {
                            panel.prefetch(
                                row_of_b(len - 1).wrapping_add((2 * SLICE + first + lane) * b.down),
                            );
                        }
                        let b = b.skip_rows(first);
                        sums = sum_shifted(
                            panel,
                            &columns[..len],
                            values.as_ptr().wrapping_add(first),
                            b,
                        );
                    } else {
                        for start in (0..steps).map(|step| step * stride + first) {
                            if prefetches {
                                for at in start..start + HALF {
                                    panel.prefetch(row_of_b(at + PREFETCH_ENTRIES));
                                }
                            }
                            for (at, sum) in (start..).zip(&mut sums) {
                                sum.add(*values.get_unchecked(at), panel.load(row_of_b(at)));
                            }
                        }
                    }
                    if is_single {
                        let mut sum = sums[0];
                        for at in steps * HALF..len {
                            if prefetches {
                                panel.prefetch(row_of_b(at + PREFETCH_ENTRIES));
                            }
                            sum.add(*values.get_unchecked(at), panel.load(row_of_b(at)));
                        }
                        for &other in &sums[1..] {
                            sum = sum.plus(T::one(), other);
                        }
                        output.write(slice.rows[0].into(), sum);
                        continue;
                    }
                    for (lane, &sum) in sums.iter().enumerate() {
                        output.write(slice.rows[(first + lane) % SLICE].into(), sum);
                    }
                }
            }
        }
    }
}

/// Sums half of a shifted slice, whose values are a slice apart from one column to the next.
///
/// # Safety
/// The values must exist, and so must the panel of B in the rows that are named.
#[inline(always)]
unsafe fn sum_shifted<T: Scalar, S: Isa, const N: usize>(
    panel: Panel<T, S, N>,
    mut columns: &[u32],
    mut values: *const T,
    b: Grid<T>,
) -> [Tile<T, S, N>; HALF] {
    let mut sums = [panel.zero(); HALF];
    while let Some(&first) = columns.first() {
        // Three neighbouring columns name six rows of B between them, and not twelve.
        let has_run = N > 2 && columns.get(2).is_some_and(|&third| third - first == 2);
        let (b, run) = (b.skip_rows(first as usize), if has_run { 3 } else { 1 });
        // SAFETY: the caller's promise.
        unsafe {
            if has_run {
                add_run::<T, S, N, 3>(panel, &mut sums, values, b);
            } else {
                add_run::<T, S, N, 1>(panel, &mut sums, values, b);
            }
        }
        (columns, values) = (&columns[run..], values.wrapping_add(run * SLICE));
    }
    sums
}

/// Adds the terms of `RUN` neighbouring columns, of which the first names B's first row.
///
/// # Safety
/// As for [`sum_shifted`].
#[inline(always)]
unsafe fn add_run<T: Scalar, S: Isa, const N: usize, const RUN: usize>(
    panel: Panel<T, S, N>,
    sums: &mut [Tile<T, S, N>; HALF],
    values: *const T,
    b: Grid<T>,
) {
    for row in 0..HALF + RUN - 1 {
        // SAFETY: the caller's promise.
        unsafe {
            let tile = panel.load(b.at(row, 0));
            for step in 0..RUN {
                if let Some(sum) = sums.get_mut(row.wrapping_sub(step)) {
                    sum.add(*values.add(step * SLICE + row - step), tile);
                }
            }
        }
    }
}
