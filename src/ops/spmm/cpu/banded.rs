//! A second form of a prepared matrix, for products with many columns.
//!
//! Four neighbouring rows make a band. Its columns are grouped by which of the rows have them, so
//! each row of B is loaded once for the whole band, and nothing is padded.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::kernels::bands::{BAND, Bands, Run, Start};
use super::sliced::Sliced;
use super::tuning::{BANDS_PER_SAMPLE, ENTRIES_PER_RUN};
use crate::base::{Result, Value, Width};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::host::ranges::pieces;
use crate::matrix::PatternRef;

/// The sets of a band's rows, as bits.
const SETS: usize = 1 << BAND;

/// For each window of the slices, its bands if they pay there.
pub(crate) struct Banded<T>(Vec<Option<Window<T>>>);

struct Window<T> {
    starts: Vec<Start>,
    runs: Vec<Run>,
    columns: Vec<u32>,
    values: Vec<T>,
    /// Where each value is among the window's values in the slices.
    sources: Vec<u32>,
}

impl<T: Value> Banded<T> {
    /// Bands the windows that then take fewer loads of B than `percent` of their entries. The values
    /// are those that `sliced` has arranged.
    pub fn new<W: Width>(
        cpu: &Cpu,
        a: PatternRef<'_, Cpu>,
        sliced: &Sliced,
        values: &[T],
        percent: usize,
    ) -> Result<Self> {
        sliced
            .map_windows(cpu, |window| {
                if !pays::<W>(a, window.rows.clone(), percent) {
                    return Ok(None);
                }
                let mut own = Window::new::<W>(cpu.memory, a, sliced, window.rows.clone())?;
                own.refill(&values[window.entries.clone()]);
                Ok(Some(own))
            })
            .map(Self)
    }

    pub fn refill(&mut self, cpu: &Cpu, sliced: &Sliced, values: &[T]) {
        cpu.team(values.len()).run_each(&mut self.0, |number, own| {
            if let Some(own) = own {
                own.refill(&values[sliced.windows()[number].entries.clone()]);
            }
        });
    }

    pub fn window(&self, number: usize) -> Option<Bands<'_, T>> {
        let Window { starts, runs, columns, values, .. } = self.0[number].as_ref()?;
        Some(Bands { starts, runs, columns, values })
    }
}

impl<T: Value> Window<T> {
    fn new<W: Width>(
        memory: Memory,
        a: PatternRef<'_, Cpu>,
        sliced: &Sliced,
        rows: Range<usize>,
    ) -> Result<Self> {
        let entries = a.offsets.get(rows.end) - a.offsets.get(rows.start);
        let mut window = Self {
            starts: memory.collect(std::iter::once(Start::default()))?,
            runs: Vec::new(),
            columns: Vec::new(),
            values: memory.zeros(entries)?,
            // The last takes what is written for a row that lacks the column.
            sources: memory.zeros(entries + 1)?,
        };
        memory.make_room(&mut window.starts, rows.len().div_ceil(BAND))?;
        let mut merged = Vec::new();
        for band in pieces(rows, BAND) {
            merged.clear();
            memory.make_room(&mut merged, a.offsets.get(band.end) - a.offsets.get(band.start))?;
            merge::<W>(a, band.clone(), |column, set| merged.push((column, set)));
            memory.make_room(&mut window.runs, SETS)?;
            memory.make_room(&mut window.columns, merged.len())?;
            let places =
                std::array::from_fn(|row| sliced.place((band.start + row).min(band.end - 1)));
            window.append(&merged, places);
        }
        window.sources.pop();
        Ok(window)
    }

    fn refill(&mut self, from: &[T]) {
        self.values.iter_mut().zip(&self.sources).for_each(|(to, &at)| *to = from[at as usize]);
    }

    /// Takes a band's columns with their sets of rows, and where each row's values start in the
    /// slices and how far apart they are.
    fn append(&mut self, merged: &[(u32, u8)], mut places: [(usize, usize); BAND]) {
        let mut counts = [0; SETS];
        merged.iter().for_each(|&(_, set)| counts[usize::from(set)] += 1);
        let mut end = *self.starts.last().expect("it begins with one");
        let cursors = |set: usize| {
            let own = (end.column as usize, end.value as usize);
            self.runs
                .extend((counts[set] > 0).then_some(Run { rows: set as u8, len: counts[set] }));
            end.column += counts[set];
            end.value += counts[set] * set.count_ones();
            own
        };
        let mut cursors: [_; SETS] = std::array::from_fn(cursors);
        self.starts.push(Start { run: self.runs.len() as u32, ..end });
        self.columns.resize(end.column as usize, 0);
        let (columns, sources) = (self.columns.as_mut_slice(), self.sources.as_mut_slice());
        for &(column, set) in merged {
            let cursor = &mut cursors[usize::from(set) % SETS];
            let (next_column, mut next_value) = *cursor;
            columns[next_column] = column;
            for (row, (place, stride)) in places.iter_mut().enumerate() {
                let has = set >> row & 1 == 1;
                sources[select_unpredictable(has, next_value, sources.len() - 1)] = *place as u32;
                *place += select_unpredictable(has, *stride, 0);
                next_value += usize::from(has);
            }
            *cursor = (next_column + 1, next_value);
        }
    }
}

/// Visits each column that any of a band's rows has, with the set of those rows.
fn merge<W: Width>(a: PatternRef<'_, Cpu>, band: Range<usize>, mut visit: impl FnMut(u32, u8)) {
    let row =
        |at| if at < band.len() { &a.columns.stored::<W>()[a.row(band.start + at)] } else { &[] };
    let mut rests: [&[W]; BAND] = std::array::from_fn(row);
    loop {
        let heads = rests.map(|rest| rest.first().map_or(usize::MAX, |it| it.get()));
        let least = heads.into_iter().fold(usize::MAX, usize::min);
        if least == usize::MAX {
            return;
        }
        let set = (0..BAND).fold(0, |set, at| set | u8::from(heads[at] == least) << at);
        visit((least - a.columns.base) as u32, set);
        for (rest, head) in rests.iter_mut().zip(heads) {
            *rest = &rest[usize::from(head == least)..];
        }
    }
}

/// Whether bands would save these rows enough loads of B, in runs that are long enough.
fn pays<W: Width>(a: PatternRef<'_, Cpu>, rows: Range<usize>, percent: usize) -> bool {
    let (mut entries, mut loads, mut runs) = (0, 0, 0);
    for band in pieces(rows, BAND).step_by(BANDS_PER_SAMPLE) {
        let mut sets = 0u32;
        merge::<W>(a, band, |_, set| {
            (entries, loads, sets) =
                (entries + set.count_ones() as usize, loads + 1, sets | 1 << set);
        });
        runs += sets.count_ones() as usize;
    }
    100 * loads < percent * entries && entries >= ENTRIES_PER_RUN * runs
}
