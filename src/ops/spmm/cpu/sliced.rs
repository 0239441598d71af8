//! How a prepared matrix is stored.
//!
//! Rows of equal length are packed side by side, as in sliced ELLPACK but with no padding. That
//! makes the loops predictable, and inside a regular grid turns gathers into vector loads.

use std::iter::StepBy;
use std::ops::Range;
use std::slice;
use std::sync::OnceLock;

use super::kernels::rows::{ByColumns, ByRows, Strip};
use super::kernels::slices::{Kind, SLICE, Slice, Slices};
use super::repeats::Repeats;
use super::tuning::SLICE_WINDOW;
use super::window::Window;
use crate::base::{Result, Scalar, Value, Width, needs_wide};
use crate::device::{Cpu, Storage};
use crate::host::ranges::balanced_part;
use crate::host::shared::Shared;
use crate::matrix::{Geometry, PatternRef};
use crate::ops::common::cpu::blocks::Blocks;
use crate::ops::common::cpu::long_rows::{self, LongRows};
use crate::ops::common::cpu::sample;
use crate::ops::common::cpu::tuning::PREFETCH_ENTRIES;

/// A window's values take the place that its rows have in CSR. Long rows are in no window, and stay
/// as they are.
pub(crate) struct Sliced {
    windows: Vec<Window>,
    /// Zero-based.
    columns: Vec<u32>,
    /// As [`Window::locate_rows`] writes them.
    places: Vec<u32>,
}

impl Sliced {
    /// `None` for blocks, which share their loads already, and where 32 bits are too few.
    pub(crate) fn new<W: Width>(
        cpu: &Cpu,
        a: PatternRef<'_, Cpu>,
        geometry: Geometry,
    ) -> Result<Option<Self>> {
        let longest = a.longest_row.min(long_rows::threshold(a.nnz()));
        if geometry.is_blocked()
            || needs_wide(a.cols.max(2 * (a.nnz().min(SLICE_WINDOW * longest) + SLICE)))
        {
            return Ok(None);
        }
        let mut windows = Window::all(a);

        let (team, is_regular) = (cpu.team(a.nnz() + 8 * a.rows), sample::is_regular::<W>(a));
        let mut places = cpu.zeros(a.rows)?;
        let to_places = Shared::new(&mut places);
        team.run_each(&mut windows, |_, window| {
            window.cut::<W>(a, is_regular);
            // SAFETY: windows do not overlap.
            window.locate_rows(unsafe { to_places.slice(window.rows.clone()) });
            window.columns = 0..window.slices.iter().map(Slice::column_count).sum();
        });
        let mut total = 0;
        for Window { columns, .. } in &mut windows {
            *columns = total..total + columns.len();
            total = columns.end;
        }

        let mut columns = cpu.memory.with_capacity(total + PREFETCH_ENTRIES)?;
        let (from, to) = (a.columns.stored::<W>(), Shared::spare(&mut columns, total));
        team.run(windows.len(), |number| {
            let (window, zero_based) =
                (&windows[number], |it: W| (it.get() - a.columns.base) as u32);
            // SAFETY: windows do not overlap.
            let to = unsafe { to.slots(window.columns.clone()) };
            window.interleave(a, |slice| slice.kind == Kind::Gathered, from, zero_based, to);
        });
        // SAFETY: the windows wrote every column that was counted.
        unsafe { columns.set_len(total) };
        columns.resize(total + PREFETCH_ENTRIES, 0);
        Ok(Some(Self { windows, columns, places }))
    }

    /// Copies the values of the pattern that was sliced.
    pub(crate) fn arrange<T: Value>(
        &mut self,
        cpu: &Cpu,
        a: PatternRef<'_, Cpu>,
        from: &[T],
        to: &mut [T],
    ) {
        copy_long_rows(cpu, a, from, to);
        let to = Shared::new(to);
        cpu.team(from.len()).run_each(&mut self.windows, |_, window| {
            // SAFETY: windows do not overlap, and only values are written.
            let slots = unsafe { to.slots(window.entries.clone()) };
            window.interleave(a, |slice| slice.kind != Kind::Single, from, |value| value, slots);
            // SAFETY: windows do not overlap.
            let mut repeats = Repeats::new(unsafe { to.slice(window.entries.clone()) });
            window.slices.iter_mut().for_each(|it| it.values = repeats.locate(it.value_count()));
        });
    }

    /// Puts arranged values back in the order of the pattern that was sliced.
    pub(crate) fn restore<T: Value>(
        &self,
        cpu: &Cpu,
        a: PatternRef<'_, Cpu>,
        from: &[T],
        to: &mut [T],
    ) {
        copy_long_rows(cpu, a, from, to);
        let to = Shared::new(to);
        cpu.team(from.len()).run(self.windows.len(), |number| {
            let window = &self.windows[number];
            for row in window.rows.clone() {
                let (start, stride) = self.place(row);
                // SAFETY: windows do not overlap.
                for (step, to) in unsafe { to.slice(a.row(row)) }.iter_mut().enumerate() {
                    *to = from[window.entries.start + start + step * stride];
                }
            }
        });
    }

    /// Writes the `summary` of each row's arranged values, but for the long rows.
    pub(crate) fn summarise_rows<'a, T: Value>(
        &self,
        cpu: &Cpu,
        values: &'a [T],
        to: &mut [T],
        summary: impl Fn(StepBy<slice::Iter<'a, T>>) -> T + Sync,
    ) {
        let to = Shared::new(to);
        cpu.team(values.len()).run(self.windows.len(), |number| {
            let window = &self.windows[number];
            // SAFETY: windows do not overlap.
            let to = unsafe { to.slice(window.rows.clone()) };
            let mut rest = &values[window.entries.clone()];
            for slice in &window.slices {
                let own = rest.split_off(..slice.value_count()).expect("sized for the slices");
                for (lane, &row) in slice.rows[..slice.height()].iter().enumerate() {
                    let from_lane = own.get(lane..).unwrap_or_default();
                    to[usize::from(row)] = summary(from_lane.iter().step_by(slice.height()));
                }
            }
        });
    }

    /// The columns that are stored, which is how many loads of B a product with one column takes.
    pub(crate) fn gathers(&self) -> usize {
        self.columns.len() - PREFETCH_ENTRIES
    }

    pub(crate) fn windows(&self) -> &[Window] {
        &self.windows
    }

    /// Makes another form of each window for which that pays.
    pub(crate) fn map_windows<F: Send>(
        &self,
        cpu: &Cpu,
        make: impl Fn(&Window) -> Result<Option<F>> + Sync,
    ) -> Result<Vec<Option<F>>> {
        let mut forms = cpu.memory.collect(self.windows.iter().map(|_| None))?;
        let (entries, failure) =
            (self.windows.last().map_or(0, |it| it.entries.end), OnceLock::new());
        cpu.team(4 * entries).run_each(&mut forms, |number, form| {
            match make(&self.windows[number]) {
                Ok(made) => *form = made,
                Err(error) => _ = failure.set(error),
            }
        });
        failure.into_inner().map_or(Ok(forms), Err)
    }

    /// Where a row's values start among its window's, and how far apart they are.
    pub(crate) fn place(&self, row: usize) -> (usize, usize) {
        let place = self.places[row] as usize;
        (place / 2, 1 + (SLICE - 1) * (place % 2))
    }

    /// The numbers of one of `parts` runs of windows with about as much work each.
    pub(crate) fn balanced_windows(&self, parts: usize, part: usize) -> Range<usize> {
        // Counting half of each window as before it cuts at the nearest edge.
        let weight_before = |number: usize| match self.windows.get(number) {
            Some(Window { rows, entries, .. }) => {
                rows.start + rows.end + (entries.start + entries.end) / 2
            }
            None => self.windows.last().map_or(0, |it| 2 * it.rows.end + it.entries.end) + 1,
        };
        balanced_part(self.windows.len(), weight_before, parts, part)
    }

    /// Multiplies a window's rows. The strip's values must have been [arranged](Self::arrange).
    pub(crate) fn multiply<T: Scalar>(
        &self,
        cpu: &Cpu,
        window: usize,
        strip: Strip<Blocks<'_, T>, T>,
        by_rows: bool,
    ) {
        let window = &self.windows[window];
        let slices = Slices {
            slices: &window.slices,
            columns: &self.columns[window.columns.start..],
            values: &strip.a.values[window.entries.start..],
        };
        let strip = Strip { c: strip.c.skip_rows(window.rows.start), ..strip.with(slices) };
        // SAFETY: the strip's invariant, and its values were arranged for these slices.
        unsafe {
            if by_rows {
                cpu.simd.run(ByRows(strip))
            } else {
                cpu.simd.run_up_to_avx2(ByColumns(strip))
            }
        }
    }
}

fn copy_long_rows<T: Value>(cpu: &Cpu, a: PatternRef<'_, Cpu>, from: &[T], to: &mut [T]) {
    for entries in LongRows::new(a.offsets, a.longest_row).all().map(|row| a.row(row)) {
        cpu.team(entries.len()).run_chunks(&mut to[entries.clone()], |first, to| {
            to.copy_from_slice(&from[entries.start + first..][..to.len()]);
        });
    }
}
