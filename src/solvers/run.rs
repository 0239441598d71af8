//! Driving a method's iterations: how far they run before the host looks, and replaying them.
//!
//! The stop test is part of each iteration, and a column that has stopped stays as it is. So looks
//! decide how long a solve takes, and never its result.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;

use super::engine::{Replay, Table};
use super::iterate::Iterate;
use super::monitor::{Column, Monitor};
use super::registers::{OWN_BLOCKS, OWN_REGISTERS, RESIDUAL};
use super::system::{ONE, System, ZERO};
use super::work::Work;
use super::{Preconditioner, Space};
use crate::base::{Result, RowScaling};
use crate::sweep::Block;
use crate::{Cpu, Layout};

/// Iterations in a recording. More would save little, and take longer to record.
const BATCH: usize = 8;

/// Iterations that are not all alike are recorded up to this one. Later ones are long, and many.
const LAST_RECORDED: usize = 64;

/// The most iterations between looks, so that a watcher hears of them often enough.
const LONGEST_STRIDE: usize = 256;

/// A preconditioner does its work even after a stop, so a stride is then at most one in this many of
/// the iterations so far.
const SHARE_AT_RISK: usize = 8;

/// One iteration, given its number in the cycle.
pub(super) type Iteration<'i, S, V> = &'i dyn Fn(&mut Work<'_, S, V>, usize) -> Result<()>;

pub(super) struct Run<'a, 'p, S, V> {
    pub system: System<'a, S, V>,
    pub m: &'a dyn Preconditioner<S, V>,
    pub monitor: Monitor<'a, 'p>,
    /// Whether iterations may go on while the host does not look.
    pub runs_ahead: bool,
    /// The iterate and its residual, and then the method's own.
    pub blocks: Vec<V>,
    /// The registers as they were last seen.
    pub table: Table,
    registers: Box<dyn Any>,
    /// By the number of their first iteration.
    batches: HashMap<usize, Batch<S>>,
}

/// A batch is recorded when it comes a second time.
enum Batch<S> {
    Met,
    Recorded(Replay<S>),
    Unrecordable,
}

impl<'a, 'p, S: Space<V>, V> Run<'a, 'p, S, V> {
    pub fn new(
        (system, m): (System<'a, S, V>, &'a dyn Preconditioner<S, V>),
        monitor: Monitor<'a, 'p>,
        blocks: Vec<V>,
        hears_each_iteration: bool,
    ) -> Self {
        let runs_ahead = !hears_each_iteration
            && system.space.engine().runs_ahead(system.space)
            && system.a.is_replayable()
            && m.is_replayable();
        let (table, registers, batches) = (Vec::new().into(), Box::new(()), HashMap::new());
        Self { system, m, monitor, runs_ahead, blocks, table, registers, batches }
    }

    /// Another method, or another scaling, has other iterations.
    pub fn forget_recordings(&mut self) {
        self.batches.clear();
    }

    /// Returns whether any column goes on. Its residual then has unit length, so that no inner
    /// product leaves the range.
    pub fn begin_cycle(&mut self, iterate: &mut Iterate<'_, V>) -> Result<bool> {
        let [current, residual, ..] = &mut self.blocks[..] else { unreachable!("both were made") };
        iterate.judge(&self.system, &mut self.monitor, [current, residual])?;
        let columns = &self.monitor.columns;
        if !columns.iter().any(Column::is_iterating) {
            return Ok(false);
        }
        if self.monitor.is_careful {
            self.system.scale_rows(RowScaling::Divide, residual)?;
        }
        let to_unit = |at: usize| {
            (ZERO, if columns[at].is_iterating() { ONE / columns[at].scale } else { ONE })
        };
        self.system.combine(&to_unit, current, residual)?;

        self.table.as_mut_slice().fill(ZERO);
        self.grow(0, 0)?;
        self.monitor.load(&mut self.table);
        self.write().map(|()| true)
    }

    /// Makes sure of so many blocks and registers of the method's own. New ones are zero. No
    /// iteration may have run since the last look.
    pub fn grow(&mut self, blocks: usize, registers: usize) -> Result<()> {
        let space = self.system.space;
        while self.blocks.len() < OWN_BLOCKS + blocks {
            self.blocks.push(space.zeros_like(&self.blocks[RESIDUAL.position])?);
        }
        if self.table.shape().0 < OWN_REGISTERS + registers {
            let shape = (OWN_REGISTERS + registers, self.monitor.columns.len());
            let mut larger = Table::zeros(&Cpu::new(), shape, Layout::RowMajor)?;
            let known = self.table.as_slice();
            larger.as_mut_slice()[..known.len()].copy_from_slice(known);
            self.forget_recordings();
            (self.registers, self.table) = (space.engine().new_registers(space, &larger)?, larger);
        }
        Ok(())
    }

    /// Where M⁻¹ of `r` is to be found, given a block that has `room` for it.
    pub fn preconditioned(&self, r: Block, room: Block) -> Block {
        if self.m.is_identity() { r } else { room }
    }

    /// The steps in `space`, or in the solve's own.
    pub fn work<'w>(&'w mut self, space: Option<&'w S>) -> Work<'w, S, V> {
        Work {
            system: self.system.in_space(space.unwrap_or(self.system.space)),
            m: self.m,
            is_careful: self.monitor.is_careful,
            blocks: &mut self.blocks,
            registers: &mut *self.registers,
        }
    }

    /// Fetches the table, which waits for a device.
    pub fn look(&mut self) -> Result<()> {
        self.table = self.system.space.engine().read(self.system.space, &*self.registers)?;
        Ok(())
    }

    pub fn write(&mut self) -> Result<()> {
        self.system.space.engine().write(self.system.space, &self.table, &mut *self.registers)
    }

    /// The cycle's iterations from `first` on, and before `end`, that are to run before the next look.
    pub fn stride(&self, first: usize, end: usize) -> Range<usize> {
        if !self.runs_ahead {
            return first..first + 1;
        }
        let (taken, is_cheap) =
            (self.monitor.iteration, self.m.is_identity() || self.m.diagonal().is_some());
        let bearable = if is_cheap { taken.max(BATCH) } else { taken / SHARE_AT_RISK };
        let wanted = first + self.monitor.likely_to_come().min(bearable).clamp(1, LONGEST_STRIDE);
        let whole_batches = wanted - wanted % BATCH;
        first..end.min(if whole_batches > first { whole_batches } else { wanted })
    }

    /// Runs some iterations of a cycle that has `period` of them, or else endless ones that are alike.
    pub fn advance(
        &mut self,
        numbers: Range<usize>,
        period: Option<usize>,
        iteration: Iteration<'_, S, V>,
    ) -> Result<()> {
        let mut next = numbers.start;
        while next < numbers.end {
            let batch = next..(next + BATCH).min(period.unwrap_or(usize::MAX));
            let same_as = if period.is_some() { next } else { 0 };
            let is_whole = next.is_multiple_of(BATCH) && batch.end <= numbers.end;
            if self.runs_ahead && is_whole && same_as < LAST_RECORDED {
                next = batch.end;
                self.run_batch(same_as, batch, iteration)?;
            } else {
                iteration(&mut self.work(None), next)?;
                next += 1;
            }
        }
        Ok(())
    }

    fn run_batch(
        &mut self,
        key: usize,
        numbers: Range<usize>,
        iteration: Iteration<'_, S, V>,
    ) -> Result<()> {
        let (space, known) = (self.system.space, self.batches.remove(&key));
        let mut run = |space: &S| {
            numbers.clone().try_for_each(|number| iteration(&mut self.work(Some(space)), number))
        };
        let batch = match known {
            None => Batch::Met,
            // Memory may run out, or another thread may spoil the capture. The solve is then only
            // slower, and a fault in the calls themselves comes again when they run.
            Some(Batch::Met) => {
                space.engine().record(space, &mut run).map_or(Batch::Unrecordable, Batch::Recorded)
            }
            Some(batch) => batch,
        };
        if let Batch::Recorded(replay) = &batch { replay(space) } else { run(space) }?;
        self.batches.insert(key, batch);
        Ok(())
    }

    /// Repeats an iteration that keeps the residual up to date, until the cycle ends.
    pub fn repeat(&mut self, iteration: impl Fn(&mut Work<'_, S, V>) -> Result<()>) -> Result<()> {
        let mut done = 0;
        loop {
            let numbers = self.stride(done, usize::MAX);
            done = numbers.end;
            self.advance(numbers, None, &|work, _| iteration(work))?;
            self.look()?;
            if self.system.has_scales() && self.monitor.is_any_at_goal(&self.table) {
                let residual = &self.blocks[RESIDUAL.position];
                let norms = self.system.all_norms(residual, self.monitor.is_careful)?;
                self.monitor.aim_again(&norms, &mut self.table);
                self.write()?;
            }
            if !self.monitor.advance(&self.table) {
                return Ok(());
            }
        }
    }
}
