//! Triangular analysis: each row's level, and an order that keeps neighbouring rows together.
//!
//! Rows are sorted by level within windows only. Independent rows then follow each other, which
//! hides latency, while the unknowns in use still fit the cache.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::level_order::Sorter;
use super::pipeline::Pipeline;
use super::tuning::{SOLVE_STEP, SOLVE_WINDOW};
use crate::base::{Result, Triangle, Width, needs_wide, with_width};
use crate::device::{Cpu, IndexBuffer, Storage};
use crate::host::handoff::{Progress, Step};
use crate::host::ranges::pieces;
use crate::host::shared::Shared;
use crate::host::team;
use crate::ops::common::cpu::long_rows;
use crate::ops::triangular::contract::{Order, Schedule, System};

/// The triangle's rows, once it is known how many entries each has off the diagonal.
struct Triangular<'a, W> {
    system: &'a System<'a, Cpu>,
    columns: &'a [W],
    lengths: &'a [W],
}

/// One thread's work space.
struct Room<W> {
    /// For each row, a level from the entries whose rows had theirs early, and its other entries.
    early: Vec<(usize, Range<usize>)>,
    levels: Vec<W>,
    sorter: Sorter,
}

impl<W> Default for Room<W> {
    fn default() -> Self {
        Self { early: Vec::new(), levels: Vec::new(), sorter: Sorter::default() }
    }
}

pub(crate) fn build<W: Width>(cpu: &Cpu, system: &System<'_, Cpu>) -> Result<Schedule<Cpu>> {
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
    let mut diagonals = cpu.memory.with_capacity(n)?;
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
    let (mut columns, mut sources) =
        (cpu.memory.with_capacity(total)?, cpu.memory.with_capacity(total)?);
    let (to_columns, to_sources) =
        (Shared::spare(&mut columns, total), Shared::spare(&mut sources, total));
    let (mut windows, to_offsets) =
        (triangle.windows(long_rows::threshold(total)), offsets.view_mut());

    // Levels, and places in the arrays, pass from each window to the next. A window that has to wait
    // meanwhile takes the entries whose rows are done.
    let (levelled, next_position) = (Progress::default(), AtomicUsize::new(0));
    let mut rooms = cpu.states(team, |_: &mut Room<W>| Ok(()))?;
    let (count, to_windows) = (windows.len(), Shared::new(&mut windows));
    team.in_order(team::Order::Queued).run_with(&mut rooms, count, |room, number| {
        // SAFETY: each window is one task's.
        let (turns, steps) = unsafe { &mut to_windows.slice(number..number + 1)[0] };
        let entries: usize = turns.clone().map(|turn| triangle.length_in_turn(turn) + 1).sum();
        let finished = levelled.wait_for(0);
        room.early.clear();
        if finished < turns.start {
            // SAFETY: so many turns have their levels.
            let early = |turn| unsafe { triangle.level_early(turn, finished, levels) };
            room.early.extend(turns.clone().map(early));
            levelled.wait_for(turns.start);
        }
        // SAFETY: the earlier windows have their levels, and the later ones read only those.
        let own_levels =
            unsafe { triangle.level(turns.clone(), &room.early, levels, &mut room.levels) };
        let position = next_position.fetch_add(entries, Relaxed);
        levelled.publish(turns.end);

        let lengths = turns.clone().map(|turn| triangle.length_in_turn(turn));
        let order = room.sorter.sort(own_levels, lengths);
        // SAFETY: the positions were counted for this window.
        let (mut columns, mut sources) = unsafe {
            let own = position..position + entries;
            (to_columns.slots(own.clone()), to_sources.slots(own))
        };
        for (slot, &within) in turns.clone().zip(order) {
            let row = triangle.row_in_turn(turns.start + usize::from(within));
            let others = triangle.off_diagonal(row);
            add_to_steps(steps, slot, own_levels[usize::from(within)].get(), others.len() + 1);
            let zero_based = |column: &W| W::new(column.get() - pattern.columns.base);
            let own = triangle.columns[others.clone()].iter().map(zero_based);
            triangle.fill_slot(&mut columns, own, W::new(row));
            match system.sources {
                None => triangle.fill_slot(&mut sources, others.map(Code::new), diagonals[row]),
                Some(_) => triangle.fill_slot(&mut sources, others.map(source), diagonals[row]),
            }
            // SAFETY: the slot is this window's.
            unsafe { to_offsets.set(slot + 1, position + entries - columns.len()) };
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

impl<W: Width> Triangular<'_, W> {
    /// The row that plain substitution solves in a given turn, and also the turn of a given row.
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

    /// The lowest level above `least` and those of the rows that some entries name.
    ///
    /// # Safety
    /// Those rows must have their levels.
    #[inline(always)]
    unsafe fn above(&self, least: usize, entries: Range<usize>, levels: Shared<'_, W>) -> usize {
        let rows =
            self.columns[entries].iter().map(|it| it.get() - self.system.pattern.columns.base);
        // SAFETY: the caller's promise, and no one changes a level.
        rows.fold(least, |level, row| level.max(unsafe { levels.read(row..row + 1)[0].get() } + 1))
    }

    /// A level above the rows that a turn names among the `finished` ones, and its other entries.
    ///
    /// # Safety
    /// So many turns must have their levels.
    unsafe fn level_early(
        &self,
        turn: usize,
        finished: usize,
        levels: Shared<'_, W>,
    ) -> (usize, Range<usize>) {
        let Range { start, end } = self.off_diagonal(self.row_in_turn(turn));
        let (own, base) = (self.columns[start..end].iter(), self.system.pattern.columns.base);
        let is_finished = |column: &&W| self.row_in_turn(column.get() - base) < finished;
        let (known, others) = if self.system.triangle == Triangle::Lower {
            let edge = start + own.take_while(is_finished).count();
            (start..edge, edge..end)
        } else {
            let edge = end - own.rev().take_while(is_finished).count();
            (edge..end, start..edge)
        };
        // SAFETY: the caller's promise.
        (unsafe { self.above(0, known, levels) }, others)
    }

    /// Gives each row a level above those of the rows it depends on, and lists them in `own` too.
    ///
    /// # Safety
    /// The earlier turns must have their levels, and no one else may use the others meanwhile.
    unsafe fn level<'o>(
        &self,
        turns: Range<usize>,
        early: &[(usize, Range<usize>)],
        levels: Shared<'_, W>,
        own: &'o mut Vec<W>,
    ) -> &'o [W] {
        own.clear();
        own.extend(turns.enumerate().map(|(within, turn)| {
            let row = self.row_in_turn(turn);
            let (least, entries) =
                early.get(within).cloned().unwrap_or_else(|| (0, self.off_diagonal(row)));
            // SAFETY: the caller's promise, and a row names only those of earlier turns.
            unsafe {
                let level = W::new(match self.system.order {
                    Order::Natural => turn,
                    Order::ByLevel => self.above(least, entries, levels),
                });
                levels.write(row, level);
                level
            }
        }));
        own
    }

    /// Takes a slot off the front of `to`, and fills it from the farthest entry to the diagonal.
    #[inline(always)]
    fn fill_slot<P>(
        &self,
        to: &mut &mut [MaybeUninit<P>],
        others: impl DoubleEndedIterator<Item = P> + ExactSizeIterator,
        diagonal: P,
    ) {
        let slot = to.split_off_mut(..=others.len()).expect("counted for the window");
        slot[others.len()].write(diagonal);
        let write = |(item, to): (P, &mut MaybeUninit<P>)| _ = to.write(item);
        match self.system.triangle {
            Triangle::Lower => others.zip(slot).for_each(write),
            Triangle::Upper => others.rev().zip(slot).for_each(write),
        }
    }
}

#[inline(always)]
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
