//! A form of a prepared matrix for products with one column, on AVX-512.
//!
//! Eight neighbouring rows make a squad. In one step, each takes its next entry if that lies within
//! eight columns of the first that is left. So one load and one shuffle of x replace a gather, whether
//! the entries run along a diagonal, down a column or through a block.

use std::ops::Range;

use super::kernels::planning::{Cursors, for_each_step};
use super::kernels::steps::{SQUAD, Squad, Step, Steps};
use super::repeats::Repeats;
use super::sliced::Sliced;
use super::tuning::{CYCLES_PER_STEP, ENTRIES_TO_PAD, SQUADS_PER_SAMPLE};
use super::window;
use crate::base::{Result, Value, Width};
use crate::device::Cpu;
use crate::device::cpu::simd::SimdLevel;
use crate::host::limit::Memory;
use crate::host::memory::{cache_line_offset, cache_line_slack};
use crate::host::ranges::pieces;
use crate::matrix::PatternRef;
use crate::ops::common::cpu::rows::Rows;

/// For each window of the slices, its steps if they pay there.
pub(crate) struct Stepped<T>(Vec<Option<Window<T>>>);

struct Window<T> {
    squads: Vec<Squad>,
    steps: Vec<Step>,
    /// They start at the first cache line.
    values: Vec<T>,
    /// Where each value is among the window's values in the slices.
    sources: Vec<u32>,
    /// Whether each step has a value for every row. That saves instructions, and costs bytes.
    padded: bool,
}

impl<T: Value> Stepped<T> {
    /// The values are those that `sliced` has arranged. The handle must use AVX-512.
    pub fn new<W: Width>(
        cpu: &Cpu,
        a: PatternRef<'_, Cpu>,
        sliced: &Sliced,
        values: &[T],
    ) -> Result<Self> {
        assert_eq!(cpu.simd(), SimdLevel::Avx512);
        let windows = sliced.map_windows(cpu, |window| {
            // SAFETY: the handle proves that AVX-512 is there.
            let mut own = unsafe { Window::new::<W>(cpu.memory, a, (sliced, window))? };
            own.iter_mut().for_each(|own| own.refill(&values[window.entries.clone()]));
            Ok(own)
        });
        windows.map(Self)
    }

    pub fn refill(&mut self, cpu: &Cpu, sliced: &Sliced, values: &[T]) {
        cpu.team(values.len()).run_each(&mut self.0, |number, own| {
            if let Some(own) = own {
                own.refill(&values[sliced.windows()[number].entries.clone()]);
            }
        });
    }

    pub fn window(&self, number: usize) -> Option<Steps<'_, T>> {
        let Window { squads, steps, values, padded, .. } = self.0[number].as_ref()?;
        let values = &values[cache_line_offset(values.as_ptr())..];
        Some(Steps { squads, steps, values, padded: *padded })
    }
}

impl<T: Value> Window<T> {
    /// `None` if the window's slices would take less time.
    ///
    /// # Safety
    /// The processor must have AVX-512, and the window must be of A's slices.
    #[target_feature(enable = "avx512f,avx512vl,bmi2,popcnt")]
    unsafe fn new<W: Width>(
        memory: Memory,
        a: PatternRef<'_, Cpu>,
        (sliced, window): (&Sliced, &window::Window),
    ) -> Result<Option<Self>> {
        let (matrix, padded) = ((&Rows::<W>::new(a), a.cols), a.nnz() <= ENTRIES_TO_PAD);
        let entries_in = |rows: &Range<usize>| a.offsets.get(rows.end) - a.offsets.get(rows.start);
        let (mut tried_entries, mut tried_steps) = (0, 0);
        for rows in pieces(window.rows.clone(), SQUAD)
            .step_by(SQUADS_PER_SAMPLE)
            .filter(|_| a.cols >= SQUAD)
        {
            tried_entries += entries_in(&rows);
            // SAFETY: the caller's promise, and slices have 32-bit columns.
            unsafe { for_each_step(matrix, rows, |_| tried_steps += 1) };
        }
        let expected = tried_steps as f64 * window.entries.len() as f64 / tried_entries as f64;
        if tried_entries == 0 || CYCLES_PER_STEP[usize::from(padded)] * expected >= window.cycles()
        {
            return Ok(None);
        }

        let mut squads = memory.with_capacity(window.rows.len().div_ceil(SQUAD))?;
        let mut steps = memory.with_capacity(window.entries.len() / 4)?;
        for rows in pieces(window.rows.clone(), SQUAD) {
            memory.make_room(&mut steps, entries_in(&rows))?;
            let before = steps.len();
            // SAFETY: the caller's promise, and the sample had entries only if there are eight columns.
            unsafe { for_each_step(matrix, rows, |step| steps.push(step)) };
            squads.push(Squad { steps: (steps.len() - before) as u32, len: 0, values: 0 });
        }

        let total = if padded { SQUAD * steps.len() } else { window.entries.len() };
        let (mut sources, mut rest, mut len) = (memory.zeros(total + SQUAD)?, steps.as_slice(), 0);
        for (rows, squad) in pieces(window.rows.clone(), SQUAD).zip(&mut squads) {
            let places: [_; SQUAD] =
                std::array::from_fn(|lane| sliced.place((rows.start + lane).min(rows.end - 1)));
            let mut cursors = Cursors {
                places: places.map(|it| it.0 as u32),
                strides: places.map(|it| it.1 as u32),
            };
            let before = len;
            for &step in rest.split_off(..squad.steps as usize).expect("counted for the squads") {
                sources[len..][..SQUAD].copy_from_slice(&cursors.take(step, padded));
                len += if padded { SQUAD } else { step.rows().count_ones() as usize };
            }
            squad.len = (len - before) as u32;
        }
        sources.truncate(total);
        let values = memory.with_capacity(total + cache_line_slack::<T>())?;
        Ok(Some(Self { squads, steps, values, sources, padded }))
    }

    fn refill(&mut self, from: &[T]) {
        let start = cache_line_offset(self.values.as_ptr());
        self.values.clear();
        self.values.resize(start, T::zeroed());
        self.values.extend(self.sources.iter().map(|&at| from[at as usize]));
        let mut repeats = Repeats::new(&self.values[start..]);
        self.squads.iter_mut().for_each(|squad| squad.values = repeats.locate(squad.len as usize));
    }
}
