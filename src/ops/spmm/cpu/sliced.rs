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
use super::tuning::{
    ENTRIES_TO_GO_ABREAST, LEAST_WINDOW, LONGEST_GATHERED_ROW, NARROW_BYTES, ROWS_PER_USEFUL_SLICE,
    SLICE_WINDOW, WINDOW_ENTRIES,
};
use crate::base::{Result, Scalar, Value, Width, needs_wide};
use crate::device::cpu::simd::SimdLevel;
use crate::device::{Cpu, Storage};
use crate::host::ranges::{balanced_part, pieces};
use crate::host::shared::Shared;
use crate::matrix::{Geometry, PatternRef};
use crate::ops::common::cpu::blocks::Blocks;
use crate::ops::common::cpu::long_rows::{self, LongRows};
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::cpu::sample;
use crate::ops::common::cpu::tuning::PREFETCH_ENTRIES;

/// A window's values take the place that its rows have in CSR. Long rows are in no window, and stay
/// as they are.
pub(crate) struct Sliced {
    windows: Vec<Window>,
    /// Zero-based.
    columns: Vec<u32>,
    /// For each row, twice where its values start in its window, plus one if they are a slice's width apart.
    places: Vec<u32>,
}

pub(crate) struct Window {
    pub rows: Range<usize>,
    pub entries: Range<usize>,
    /// Whether each row is a slice of its own, in order. Then its values are those of CSR.
    pub is_plain: bool,
    columns: Range<usize>,
    slices: Vec<Slice>,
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
        let height = window_height(a);
        let mut windows = Vec::new();
        LongRows::new(a.offsets, a.longest_row).for_each_run(0..a.rows, |run| {
            windows.extend(pieces(run, height).map(|rows| {
                let entries = a.offsets.get(rows.start)..a.offsets.get(rows.end);
                Window { rows, entries, is_plain: false, columns: 0..0, slices: Vec::new() }
            }));
        });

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

/// Small or dense matrices get short windows, in a number that threads can share evenly.
fn window_height(a: PatternRef<'_, Cpu>) -> usize {
    let count = (a.rows / LEAST_WINDOW).max(a.nnz() / (WINDOW_ENTRIES / 8)).clamp(1, 16);
    let tallest = WINDOW_ENTRIES / (a.nnz() / a.rows.max(1)).max(1);
    a.rows.div_ceil(1 << count.ilog2()).min(tallest).clamp(1, SLICE_WINDOW).next_multiple_of(SLICE)
}

/// Makes slices of runs of shifted rows, and of the others as soon as enough of one length are met.
fn cut<W: Width>(a: PatternRef<'_, Cpu>, rows: Range<usize>, is_regular: bool) -> Vec<Slice> {
    let (pattern, mut next) = (Rows::<W>::new(a), rows.start);
    let mut slices = Vec::with_capacity(rows.len() / 4);
    let mut waiting = [([0u16; SLICE], 0u8); LONGEST_GATHERED_ROW + 1];
    while next < rows.end {
        // SAFETY: the rows exist.
        let (alike, shift) =
            unsafe { pattern.alike(next..if is_regular { rows.end } else { next + 1 }) };
        let (first, len) = ((next - rows.start) as u16, a.row(next).len() as u32);
        let shifted = (shift * alike.len() / SLICE * SLICE) as u16;
        for first in (first..first + shifted).step_by(SLICE) {
            let rows = std::array::from_fn(|lane| first + lane as u16);
            slices.push(Slice::new(rows, len, Kind::Shifted));
        }
        for row in first + shifted..first + alike.len() as u16 {
            let Some((rows, count)) = waiting.get_mut(len as usize) else {
                slices.push(Slice::new([row; SLICE], len, Kind::Single));
                continue;
            };
            rows[usize::from(*count)] = row;
            *count = (*count + 1) % SLICE as u8;
            if *count == 0 {
                slices.push(Slice::new(*rows, len, Kind::Gathered));
            }
        }
        next = alike.end;
    }
    for (len, (rows, count)) in (0..).zip(&waiting) {
        let single = |&row| Slice::new([row; SLICE], len, Kind::Single);
        slices.extend(rows[..usize::from(*count)].iter().map(single));
    }
    slices
}

impl Window {
    fn has_long_rows(&self) -> bool {
        self.entries.len() >= ENTRIES_TO_GO_ABREAST * self.rows.len()
    }

    /// Whether dense rows of so many bytes are better multiplied by a copy of its values in the
    /// order of CSR.
    pub fn wants_order(&self, level: SimdLevel, bytes: usize) -> bool {
        let goes_abreast = level == SimdLevel::Avx512 && self.has_long_rows();
        bytes > NARROW_BYTES && !goes_abreast && !self.is_plain
    }

    fn cut<W: Width>(&mut self, a: PatternRef<'_, Cpu>, is_regular: bool) {
        self.slices = cut::<W>(a, self.rows.clone(), is_regular);
        self.is_plain =
            !self.has_long_rows() && self.rows.len() < ROWS_PER_USEFUL_SLICE * self.slices.len();
        if self.is_plain {
            let single =
                |(own, row)| Slice::new([own; SLICE], a.row(row).len() as u32, Kind::Single);
            self.slices = (0..).zip(self.rows.clone()).map(single).collect();
        }
    }

    /// About the cycles that its slices take to multiply one column.
    #[cfg(target_arch = "x86_64")]
    pub fn cycles(&self) -> f64 {
        0.9 * self.columns.len() as f64 + 0.15 * self.entries.len() as f64 + self.rows.len() as f64
    }

    fn locate_rows(&self, places: &mut [u32]) {
        let mut start = 0;
        for slice in &self.slices {
            for (lane, &row) in slice.rows[..slice.height()].iter().enumerate() {
                places[usize::from(row)] =
                    2 * (start + lane) as u32 + u32::from(slice.kind != Kind::Single);
            }
            start += slice.value_count();
        }
    }

    /// Writes all of `to`, from what `from` has for each entry: of all a slice's rows in turn, if it
    /// `takes_all`, or else of its first.
    fn interleave<P: Copy, Q>(
        &self,
        a: PatternRef<'_, Cpu>,
        takes_all: impl Fn(&Slice) -> bool,
        from: &[P],
        convert: impl Fn(P) -> Q,
        mut to: &mut [std::mem::MaybeUninit<Q>],
    ) {
        for slice in &self.slices {
            let len = slice.len as usize;
            let row = |lane: usize| {
                &from[a.offsets.get(self.rows.start + usize::from(slice.rows[lane]))..][..len]
            };
            let lanes = if takes_all(slice) { SLICE } else { 1 };
            let own = to.split_off_mut(..len * lanes).expect("sized for the slices");
            if lanes == 1 {
                own.iter_mut().zip(row(0)).for_each(|(to, &item)| _ = to.write(convert(item)));
                continue;
            }
            let rows: [&[P]; SLICE] = std::array::from_fn(row);
            for (step, to) in (0..len).zip(own.as_chunks_mut::<SLICE>().0) {
                to.iter_mut().zip(rows).for_each(|(to, row)| _ = to.write(convert(row[step])));
            }
        }
    }
}
