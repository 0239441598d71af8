//! Triangular analysis: each row's level, and an order that keeps neighbouring rows together.
//!
//! Rows are sorted by level within windows only. Independent rows then follow each other, which
//! hides latency, while the unknowns in use still fit the cache.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::pipeline::{Pipeline, Progress, Step};
use super::{Cpu, long_rows};
use crate::descriptor::Triangle;
use crate::engine::{Order, Schedule, System};
use crate::error::Result;
use crate::host::memory;
use crate::host::shared::Shared;
use crate::host::team::pieces;
use crate::index::{Width, needs_wide, with_width};
use crate::storage::{IndexBuffer, Storage};
use crate::tuning::{SOLVE_STEP, SOLVE_WINDOW};

/// The triangle's rows, once it is known how many entries each has off the diagonal.
struct Triangular<'a, W> {
    system: &'a System<'a, Cpu>,
    columns: &'a [W],
    lengths: &'a [W],
}

pub(super) fn build<W: Width>(cpu: &Cpu, system: &System<'_, Cpu>) -> Result<Schedule<Cpu>> {
    with_width!(system.codes().wide(), Code => build_with_codes::<W, Code>(cpu, system))
}

fn build_with_codes<W: Width, Code: Width>(
    cpu: &Cpu,
    system: &System<'_, Cpu>,
) -> Result<Schedule<Cpu>> {
    let (pattern, missing) = (system.pattern, system.codes().zero());
    let (n, team) = (pattern.rows, cpu.team(pattern.nnz() + 8 * pattern.rows));
    let source = |entry| Code::new(system.sources.map_or(entry, |sources| sources.get(entry)));

    let (mut lengths, mut levels) = (cpu.scratch::<W>(n)?, cpu.scratch::<W>(n)?);
    let mut diagonals = memory::with_capacity(n)?;
    let to_diagonals = Shared::spare(&mut diagonals, n);
    let (total, first_missing) = (AtomicUsize::new(n), AtomicUsize::new(n));
    team.run_chunks(lengths.as_mut_slice(), |first, lengths| {
        for (row, length) in (first..).zip(&mut *lengths) {
            let (others, diagonal) = split::<W>(system, row);
            *length = W::new(others);
            if diagonal.is_none() && row < first_missing.load(Relaxed) {
                first_missing.fetch_min(row, Relaxed);
            }
            // SAFETY: each row is one task's.
            unsafe { to_diagonals.write(row, diagonal.map_or(Code::new(missing), source)) };
        }
        total.fetch_add(lengths.iter().map(|length| length.get()).sum(), Relaxed);
    });
    // SAFETY: every row was written.
    unsafe { diagonals.set_len(n) };

    let (total, levels) = (total.into_inner(), Shared::new(levels.as_mut_slice()));
    let triangle =
        Triangular { system, columns: pattern.columns.stored(), lengths: lengths.as_mut_slice() };
    let mut offsets = IndexBuffer::zeros(cpu, n + 1, needs_wide(total))?;
    let (mut columns, mut sources) = (memory::with_capacity(total)?, memory::with_capacity(total)?);
    let (to_columns, to_sources) =
        (Shared::spare(&mut columns, total), Shared::spare(&mut sources, total));
    let (mut windows, to_offsets) =
        (triangle.windows(long_rows::threshold(total)), offsets.view_mut());

    // Levels, and places in the arrays, pass from each window to the next. All else overlaps.
    let (levelled, next_position) = (Progress::default(), AtomicUsize::new(0));
    team.run_each(&mut windows, |number, (turns, steps)| {
        let entries: usize = turns.clone().map(|turn| triangle.length_in_turn(turn) + 1).sum();
        levelled.wait_for(number);
        // SAFETY: the earlier windows have their levels, and the later ones wait.
        let keys = unsafe { triangle.level(turns.clone(), levels) };
        let mut position = next_position.fetch_add(entries, Relaxed);
        levelled.publish(number + 1);

        for (slot, key) in turns.clone().zip(sorted(keys)) {
            let row = triangle.row_in_turn(turns.start + key % SOLVE_WINDOW);
            let (others, start) = (triangle.off_diagonal(row), position);
            position += others.len() + 1;
            add_to_steps(steps, slot, key / SOLVE_WINDOW / LENGTH_CLASSES, others.len() + 1);
            // SAFETY: the slot, and the positions that were counted for it, are this window's.
            let (columns, sources) = unsafe {
                to_offsets.set(slot + 1, position);
                (to_columns.slots(start..position), to_sources.slots(start..position))
            };
            // From the farthest off the diagonal to the nearest.
            let is_lower = system.triangle == Triangle::Lower;
            for (number, (column, code)) in
                columns[..others.len()].iter_mut().zip(&mut *sources).enumerate()
            {
                let entry = if is_lower { others.start + number } else { others.end - 1 - number };
                column.write(W::new(triangle.columns[entry].get() - pattern.columns.base));
                code.write(source(entry));
            }
            columns[others.len()].write(W::new(row));
            sources[others.len()].write(diagonals[row]);
        }
    });
    // SAFETY: the windows wrote every position that was counted.
    unsafe {
        columns.set_len(total);
        sources.set_len(total);
    }

    let windows: Vec<_> = windows.into_iter().map(|(_, steps)| steps).collect();
    Ok(Schedule {
        offsets,
        columns: IndexBuffer::from_vec(columns),
        sources: IndexBuffer::from_vec(sources),
        diagonals: IndexBuffer::from_vec(diagonals),
        first_missing: Some(first_missing.into_inner()).filter(|&row| row < n),
        levels: windows.iter().flatten().map(|step| step.highest_level + 1).max().unwrap_or(0),
        plan: Pipeline::new(windows, long_rows::threshold(total)),
    })
}

/// How many entries a row has off the diagonal in the triangle, and its diagonal entry.
#[inline(always)]
fn split<W: Width>(system: &System<'_, Cpu>, row: usize) -> (usize, Option<usize>) {
    let (entries, columns) = (system.pattern.row(row), system.pattern.columns);
    let (own, diagonal) = (&columns.stored::<W>()[entries.clone()], W::new(row + columns.base));
    // A matrix that stores one triangle needs no search.
    let before = match own {
        [.., last] if *last == diagonal => own.len() - 1,
        [first, ..] if *first == diagonal => 0,
        _ => own.partition_point(|&column| column < diagonal),
    };
    let is_stored = own.get(before) == Some(&diagonal);
    let after = own.len() - before - usize::from(is_stored);
    (
        if system.triangle == Triangle::Lower { before } else { after },
        is_stored.then_some(entries.start + before),
    )
}

/// Rows of one level are sorted by length, up to this, so that the kernel's loops are predictable.
const LENGTH_CLASSES: usize = 32;

impl<W: Width> Triangular<'_, W> {
    /// The row that plain substitution solves in a given turn.
    #[inline(always)]
    fn row_in_turn(&self, turn: usize) -> usize {
        if self.system.triangle == Triangle::Lower { turn } else { self.lengths.len() - 1 - turn }
    }

    #[inline(always)]
    fn length_in_turn(&self, turn: usize) -> usize {
        self.lengths[self.row_in_turn(turn)].get()
    }

    #[inline(always)]
    fn off_diagonal(&self, row: usize) -> Range<usize> {
        let (Range { start, end }, length) =
            (self.system.pattern.row(row), self.lengths[row].get());
        if self.system.triangle == Triangle::Lower {
            start..start + length
        } else {
            end - length..end
        }
    }

    /// The turns of each window, with no steps yet. A long row has a window to itself.
    fn windows(&self, threshold: usize) -> Vec<(Range<usize>, Vec<Step>)> {
        let (n, mut windows, mut start) = (self.lengths.len(), Vec::new(), 0);
        let searched = if self.system.pattern.longest_row >= threshold { n } else { 0 };
        for long in (0..searched).filter(|&turn| self.length_in_turn(turn) >= threshold) {
            windows.extend(pieces(start..long, SOLVE_WINDOW).chain(pieces(long..long + 1, 1)));
            start = long + 1;
        }
        windows.extend(pieces(start..n, SOLVE_WINDOW));
        windows.into_iter().map(|turns| (turns, Vec::new())).collect()
    }

    /// Gives each row a level above those of the rows it depends on. Returns keys made of the
    /// level, the class of the length, and the turn within the window.
    ///
    /// # Safety
    /// The earlier turns must have their levels, and no one else may use `levels` meanwhile.
    unsafe fn level(&self, turns: Range<usize>, levels: Shared<'_, W>) -> Vec<usize> {
        // SAFETY: the caller's promise.
        let (levels, base) =
            (unsafe { levels.slice(0..self.lengths.len()) }, self.system.pattern.columns.base);
        let key = |turn| {
            let row = self.row_in_turn(turn);
            let others = &self.columns[self.off_diagonal(row)];
            let above = |level: usize, column: &W| level.max(levels[column.get() - base].get() + 1);
            let level = if self.system.order == Order::Natural {
                turn
            } else {
                others.iter().fold(0, above)
            };
            levels[row] = W::new(level);
            (level * LENGTH_CLASSES + others.len().min(LENGTH_CLASSES - 1)) * SOLVE_WINDOW + turn
                - turns.start
        };
        turns.clone().map(key).collect()
    }
}

/// A radix sort, of keys that are in order of turn already.
fn sorted(mut keys: Vec<usize>) -> Vec<usize> {
    let rank = |key: usize| key / SOLVE_WINDOW;
    let (lowest, highest) = keys
        .iter()
        .fold((usize::MAX, 0), |(low, high), &key| (low.min(rank(key)), high.max(rank(key))));
    let bits = usize::BITS - (highest - lowest).leading_zeros();
    let passes = bits.div_ceil(keys.len().max(16).ilog2() + 1);
    let digit_bits = bits.div_ceil(passes.max(1));
    let (mut spare, mut next) = (vec![0; keys.len()], vec![0u16; 1 << digit_bits]);
    for shift in (0..passes).map(|pass| pass * digit_bits) {
        let digit = |key| (rank(key) - lowest) >> shift & ((1 << digit_bits) - 1);
        next.fill(0);
        keys.iter().for_each(|&key| next[digit(key)] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &key in &keys {
            spare[usize::from(next[digit(key)])] = key;
            next[digit(key)] += 1;
        }
        std::mem::swap(&mut keys, &mut spare);
    }
    keys
}

fn add_to_steps(steps: &mut Vec<Step>, slot: usize, level: usize, entries: usize) {
    match steps.last_mut() {
        Some(step) if step.entries < SOLVE_STEP || step.highest_level == level => {
            (step.slots.end, step.highest_level) = (slot + 1, level);
            step.entries += entries;
        }
        _ => steps.push(Step {
            slots: slot..slot + 1,
            lowest_level: level,
            highest_level: level,
            entries,
        }),
    }
}
