//! Eliminating a front's candidates in panels, so that nearly all the work is in products.

use std::ops::Range;

use super::super::progress::Tally;
use super::super::tree::Cost;
use super::crew::Crew;
use super::factors::Store;
use super::front::Front;
use super::pivots::Leaf;
use super::shape::Shape;
use super::tuning::LEAF;
use crate::base::{Error, Result, Scalar};

pub(super) struct Paneller<'a, 'f, 'c, 't, T> {
    pub front: &'a mut Front<'f, T>,
    pub crew: &'a mut Crew<'c, T>,
    pub store: &'a mut Store<T>,
    /// The store's part of the arena.
    pub room: &'a mut [T],
    pub tally: &'a mut Tally<'t>,
    pub threshold: f64,
}

impl<T: Scalar> Paneller<'_, '_, '_, '_, T> {
    /// Candidates that fail the threshold are left for the parent. A root has none to leave them to.
    pub fn eliminate_all(&mut self) -> Result<()> {
        let candidates = self.front.shape.candidates;
        while self.front.start < candidates {
            let (before, mut untried) = (self.front.start, candidates);
            while self.front.start < untried {
                let panel = self.next_panel(untried);
                let done = self.eliminate(panel.clone())?;
                self.end_panel(done, panel.end)?;
                untried = self.set_aside(done..panel.end, untried);
            }
            // The partner in a block of two may lie outside a leaf, so the last try has them all.
            if self.front.start == before && self.front.is_symmetric() && candidates - before > LEAF
            {
                let done = self.leaf(before..candidates)?;
                self.end_panel(done, candidates)?;
            }
            if self.front.start == before {
                return if candidates < self.front.shape.size {
                    Ok(())
                } else {
                    Err(self.failure(before))
                };
            }
        }
        Ok(())
    }

    /// The panels before `end` are about even, since a narrow one would cost each later front a pass.
    fn next_panel(&self, end: usize) -> Range<usize> {
        let (start, widest) = (self.front.start, self.front.shape.panel);
        if end - start <= widest {
            return start..end;
        }
        start..start + (end - start).div_ceil((end - start).div_ceil(widest)).next_multiple_of(LEAF)
    }

    /// The columns before `pending` are up to date.
    fn end_panel(&mut self, done: usize, pending: usize) -> Result<()> {
        let (start, Shape { size, candidates, .. }) = (self.front.start, self.front.shape);
        self.front.update(self.crew, start..done, pending..candidates);
        self.front.update_border(self.crew, done);
        self.front.store(self.crew, done, self.store, self.room)?;
        if !self.tally.is_watched() {
            return Ok(());
        }
        // The border's own update is counted by the fronts that take it.
        let (pivoting, border) = (self.front.pivoting, size - candidates);
        let left = (done - start) * pivoting.sides() * (border * (border + 1) / 2);
        let all = Cost::of_front(pivoting, done - start, size - done).multiplications;
        self.tally.add((all - left as f64) as u64)
    }

    /// Returns the end of the pivots. The columns that failed follow them, and are up to date.
    fn eliminate(&mut self, columns: Range<usize>) -> Result<usize> {
        if columns.len() <= LEAF {
            return self.leaf(columns);
        }
        let middle = columns.start + (columns.len() / 2).next_multiple_of(LEAF);
        let half_done = self.eliminate(columns.start..middle)?;
        self.front.update(self.crew, columns.start..half_done, middle..columns.end);
        let untried = self.set_aside(half_done..middle, columns.end);
        let done = self.eliminate(half_done..untried)?;
        self.front.update(self.crew, half_done..done, untried..columns.end);
        Ok(done)
    }

    /// Moves the failed columns to just before `end`, and returns where they start there.
    fn set_aside(&mut self, failed: Range<usize>, end: usize) -> usize {
        let untried = (failed.end..end).rev();
        failed.clone().zip(untried).for_each(|(failed, other)| self.front.exchange(failed, other));
        end - failed.len()
    }

    fn leaf(&mut self, columns: Range<usize>) -> Result<usize> {
        let (mut outcome, threshold) = (Ok(0), self.threshold);
        let leaf = Leaf { front: self.front, columns, threshold, outcome: &mut outcome };
        // SAFETY: a leaf checks its own bounds.
        unsafe { self.crew.cpu.simd.run_up_to_avx2(leaf) };
        outcome.map_err(|row| self.failure(row))
    }

    fn failure(&self, row: usize) -> Error {
        self.front.pivoting.failure(self.front.names[0][row])
    }
}
