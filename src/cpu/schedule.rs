//! Triangular analysis: each row's level, and an order that keeps neighbouring rows together.
//!
//! Rows are sorted by level within windows only. Independent rows then follow each other, which
//! hides latency, while the unknowns in use still fit the cache.

use std::ops::Range;

use super::Cpu;
use super::kernels::rows::Rows;
use super::pipeline::{Pipeline, Step};
use crate::descriptor::Triangle;
use crate::engine::{Order, Schedule, System};
use crate::error::Result;
use crate::host::shared::Shared;
use crate::host::{memory, prefix};
use crate::index::Width;
use crate::storage::IndexBuffer;
use crate::tuning::{SOLVE_STEP, SOLVE_WINDOW};

/// The triangle's rows, once it is known how many entries each has off the diagonal.
struct Triangular<'a, W> {
    system: &'a System<'a, Cpu>,
    rows: Rows<'a, W>,
    lengths: Vec<W>,
}

pub(super) fn build<W: Width>(cpu: &Cpu, system: &System<'_, Cpu>) -> Result<Schedule<Cpu>> {
    let (pattern, codes) = (system.pattern, system.codes());
    let (n, team) = (pattern.rows, cpu.team(pattern.nnz() + 8 * pattern.rows));
    let source = |entry| system.sources.map_or(entry, |sources| sources.get(entry));

    let mut lengths = memory::zeros::<W>(n)?;
    let mut diagonals = IndexBuffer::host_zeros(n, codes.wide())?;
    let to_diagonals = diagonals.view_mut();
    team.run_chunks(&mut lengths, |first, lengths| {
        for (row, length) in (first..).zip(lengths) {
            let [before, mut diagonal, after] = pattern.split_row(row);
            *length = W::new(if system.triangle == Triangle::Lower { before } else { after }.len());
            // SAFETY: each row is one task's.
            unsafe { to_diagonals.set(row, diagonal.next().map_or(codes.zero(), source)) };
        }
    });
    let first_missing = team.find_first(n, |row| diagonals.view().get(row) == codes.zero());

    let triangle = Triangular { system, rows: Rows::new(pattern), lengths };
    let levels = triangle.levels()?;
    let mut order = memory::zeros::<W>(n)?;
    let mut windows: Vec<Vec<Step>> = (0..n.div_ceil(SOLVE_WINDOW)).map(|_| Vec::new()).collect();
    let to_order = Shared::new(&mut order);
    team.run_each(&mut windows, |window, steps| {
        let slots = window * SOLVE_WINDOW..n.min((window + 1) * SOLVE_WINDOW);
        // SAFETY: windows do not overlap.
        *steps = triangle.order_window(&levels, slots.start, unsafe { to_order.slice(slots) });
    });

    let length = |slot: usize| triangle.lengths[order[slot].get()].get() + 1;
    let offsets = prefix::offsets(team, n, false, length)?;
    let mut columns = memory::zeros::<W>(offsets.total)?;
    let mut sources = IndexBuffer::host_zeros(offsets.total, codes.wide())?;
    let (to_columns, to_sources) = (Shared::new(&mut columns), sources.view_mut());
    team.run_ranges(n, |slots| {
        let mut position = offsets.buffer.view().get(slots.start);
        let mut push = |column, source| {
            // SAFETY: these slots, counted just as they are written, are this task's alone.
            unsafe {
                to_columns.write(position, W::new(column));
                to_sources.set(position, source);
            }
            position += 1;
        };
        for row in order[slots].iter().map(|row| row.get()) {
            let copy = |entry| push(triangle.column(entry), source(entry));
            match system.triangle {
                Triangle::Lower => triangle.off_diagonal(row).for_each(copy),
                Triangle::Upper => triangle.off_diagonal(row).rev().for_each(copy),
            }
            push(row, diagonals.view().get(row));
        }
    });

    Ok(Schedule {
        offsets: offsets.buffer,
        columns: IndexBuffer::from_vec(columns),
        sources,
        diagonals,
        first_missing,
        levels: levels.iter().max().map_or(0, |highest| highest.get() + 1),
        plan: Pipeline::new(windows),
    })
}

impl<W: Width> Triangular<'_, W> {
    /// The row that plain substitution solves in a given turn.
    #[inline(always)]
    fn row_in_turn(&self, turn: usize) -> usize {
        if self.system.triangle == Triangle::Lower { turn } else { self.lengths.len() - 1 - turn }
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

    #[inline(always)]
    fn column(&self, entry: usize) -> usize {
        self.rows.columns[entry].get() - self.rows.base
    }

    /// A row's level exceeds that of every row it depends on.
    fn levels(&self) -> Result<Vec<W>> {
        let mut levels = memory::zeros::<W>(self.lengths.len())?;
        for turn in 0..levels.len() {
            let row = self.row_in_turn(turn);
            levels[row] = W::new(match self.system.order {
                Order::Natural => turn,
                Order::ByLevel => {
                    self.rows.columns[self.off_diagonal(row)].iter().fold(0, |level, column| {
                        level.max(levels[column.get() - self.rows.base].get() + 1)
                    })
                }
            });
        }
        Ok(levels)
    }

    /// Fills a window's slots with its rows, by level and then by length, so that the kernel's
    /// loops are predictable. Returns the window's steps.
    fn order_window(&self, levels: &[W], first_slot: usize, order: &mut [W]) -> Vec<Step> {
        const LENGTH_CLASSES: usize = 32;
        let key = |turn: usize| {
            let row = self.row_in_turn(first_slot + turn);
            let class = self.lengths[row].get().min(LENGTH_CLASSES - 1);
            (levels[row].get() * LENGTH_CLASSES + class) * SOLVE_WINDOW + turn
        };
        let mut keys: Vec<usize> = (0..order.len()).map(key).collect();
        keys.sort_unstable();

        let mut steps: Vec<Step> = Vec::new();
        for (slot, (key, to)) in (first_slot..).zip(keys.into_iter().zip(order)) {
            let row = self.row_in_turn(first_slot + key % SOLVE_WINDOW);
            let (level, entries) = (levels[row].get(), self.lengths[row].get() + 1);
            *to = W::new(row);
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
        steps
    }
}
