//! `C ← α·A·B + β·C` over bands of four rows, which share each load of B.

use super::rows::{ByRows, Strip};
use crate::base::Scalar;
use crate::device::cpu::simd::{Isa, Kernel, SimdLevel};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tile::{Panel, PanelWork, Tile, for_each_panel, lanes};
use crate::ops::common::cpu::unrolled;
use crate::ops::spmm::cpu::tuning::BANDS_PER_PANEL;

/// Rows in a band. Their sums take half of the vector registers.
pub(crate) const BAND: usize = 4;

/// The bytes of a dense row that a band sums at once.
pub(crate) fn panel_bytes(level: SimdLevel) -> usize {
    if level == SimdLevel::Avx512 { 256 } else { 64 }
}

/// The columns that just the same rows of a band have.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// A bit for each of those rows.
    pub rows: u8,
    pub len: u32,
}

/// Where a band starts in each array.
#[derive(Clone, Copy, Default)]
pub(crate) struct Start {
    pub run: u32,
    pub column: u32,
    pub value: u32,
}

/// Invariant: there is a start for each band of the strip's rows, and one after the last. Each
/// column of a run has a value for each of the run's rows.
#[derive(Clone, Copy)]
pub(crate) struct Bands<'a, T> {
    pub starts: &'a [Start],
    pub runs: &'a [Run],
    pub columns: &'a [u32],
    pub values: &'a [T],
}

impl<T: Scalar> Kernel for ByRows<Bands<'_, T>, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let Strip { a, cols, ref rows, .. } = self.0;
        let (count, vectors) = (a.starts.len() - 1, S::REGISTER_COUNT / BAND / 2);
        // With several panels, a few bands go through them all while their rows of B are in the cache.
        let at_once =
            if cols <= vectors * lanes::<T, S>() { count.max(1) } else { BANDS_PER_PANEL };
        for first in (0..count).step_by(at_once) {
            let a = Bands { starts: &a.starts[first..=count.min(first + at_once)], ..a };
            let work = InPanels(Strip { a, rows: rows.start + first * BAND..rows.end, ..self.0 });
            if const { S::REGISTER_COUNT >= 32 } {
                for_each_panel::<T, S, 4>(simd, cols, &work);
            } else {
                for_each_panel::<T, S, 2>(simd, cols, &work);
            }
        }
    }
}

/// A type of this module, so that its code is compiled apart from the other kernels'.
struct InPanels<'a, T>(Strip<Bands<'a, T>, T>);

impl<T: Scalar, S: Isa> PanelWork<T, S> for InPanels<'_, T> {
    #[inline(always)]
    fn run<const N: usize>(&self, panel: Panel<T, S, N>, first_column: usize) {
        let Strip { a, b, ref rows, .. } = self.0;
        let (b, output) = (b.skip_columns(first_column), self.0.output(panel, first_column));
        for (first, [start, end]) in rows.clone().step_by(BAND).zip(a.starts.array_windows()) {
            let mut sums = [panel.zero(); BAND];
            let mut columns = &a.columns[start.column as usize..];
            let mut values = a.values.as_ptr().wrapping_add(start.value as usize);
            // SAFETY: the runs' columns and values exist by the invariant, the rows are the strip's,
            // and the panel lies within `cols`.
            unsafe {
                for run in &a.runs[start.run as usize..end.run as usize] {
                    let own;
                    (own, columns) = columns.split_at_unchecked(run.len as usize);
                    macro_rules! with_constant_rows {
                        ($($rows:literal)*) => {
                            match run.rows {
                                $($rows => add_run::<T, S, N, $rows>(panel, &mut sums, own, values, b),)*
                                _ => add_run::<T, S, N, 15>(panel, &mut sums, own, values, b),
                            }
                        };
                    }
                    values = with_constant_rows!(1 2 3 4 5 6 7 8 9 10 11 12 13 14);
                }
                unrolled!(for row in 0..BAND => if let Some(&sum) = sums.get(row) && first + row < rows.end {
                    output.write(first + row, sum);
                });
            }
        }
    }
}

/// Adds a run's terms to the sums that the bits of `ROWS` name. Returns where its values end.
///
/// # Safety
/// The values must exist, and so must the panel of B in the rows that are named.
#[inline(always)]
unsafe fn add_run<T: Scalar, S: Isa, const N: usize, const ROWS: u8>(
    panel: Panel<T, S, N>,
    sums: &mut [Tile<T, S, N>; BAND],
    columns: &[u32],
    mut values: *const T,
    b: Grid<T>,
) -> *const T {
    for &column in columns {
        // SAFETY: the caller's promise.
        unsafe {
            let tile = panel.load(b.at(column as usize, 0));
            unrolled!(for row in 0..BAND => if let Some(sum) = sums.get_mut(row) && ROWS >> row & 1 == 1 {
                sum.add(*values, tile);
                values = values.add(1);
            });
        }
    }
    values
}
