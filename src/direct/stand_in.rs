//! Fronts that stand in for [thin factors](super::thin) which are not good enough.
//!
//! Thin factors are judged only in ways that no scaling of the rows or columns can flatter. They are always tried
//! first, so that the bits do not depend on earlier calls.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::condition::probe;
use super::engine::Factors;
use super::factored::{Factored, is_of_pivots};
use super::refine::Accuracy;
use super::residual::{Equation, evaluate};
use super::rows::scaled;
use crate::api::Backend;
use crate::base::{Error, Operation, Result, Scalar, epsilon};
use crate::device::Storage;
use crate::host::ranges::split;
use crate::matrix::{DenseMut, DenseRef};

pub(super) struct StandIn<'a, T: Scalar, B: Backend> {
    /// The form of factors that is not in use, once both have been needed.
    idle: Option<Factors<T, B>>,
    /// For right-hand sides on which the thin factors have failed.
    whole: OnceLock<Box<Factored<'a, T, B>>>,
}

impl<T: Scalar, B: Backend> StandIn<'_, T, B> {
    pub fn new() -> Self {
        Self { idle: None, whole: OnceLock::new() }
    }
}

impl<T: Scalar, B: Backend> Factored<'_, T, B> {
    pub(super) fn eliminate(&mut self, on: &B) -> Result<()> {
        self.stand_in.whole.take();
        if let Some(thin) = self.stand_in.idle.as_mut().filter(|idle| idle.are_thin()) {
            std::mem::swap(&mut self.factors, thin);
        }
        match self.eliminate_once(on) {
            Err(error) if is_of_pivots(&error) && self.factors.are_thin() => {
                let fronts = self
                    .stand_in
                    .idle
                    .take()
                    .map_or_else(|| Factors::reserve(on, &self.analysis, false), Ok)?;
                self.stand_in.idle = Some(std::mem::replace(&mut self.factors, fronts));
                self.eliminate_once(on)
            }
            outcome => outcome,
        }
    }

    /// Fails unless one substitution solves a right-hand side in the rows' own scales, to a quarter of the digits of each
    /// equation. It is not refined, since callers may substitute without refining too.
    pub(super) fn try_on_probe(&self, on: &B) -> Result<()> {
        let (cpu, a, n) = (on.cpu(), self.matrix(), self.matrix().len());
        let (operation, room) = (Operation::NonTranspose, self.room_for(1));
        let mut vectors = cpu.scratch::<T>(n + 2 * room)?;
        let [b, residual, x] = split(vectors.as_mut_slice(), [n, room, room]);
        a.fill_rows(cpu, b, |row| scaled(T::one(), probe(row) * a.peak(row, |_| 1.0)));
        residual[..n].copy_from_slice(b);
        self.apply_inverse_within(on, (operation, 1), [residual, x])?;
        let judge = |_, it: Equation<T>| (T::zero(), [it.error(it.size)]);
        let [backward_error] = evaluate(cpu, (a, operation), (|row| b[row], x), residual, judge)?;
        if backward_error <= epsilon::<T>().sqrt().sqrt() {
            Ok(())
        } else {
            Err(Error::Inaccurate { backward_error, row: None })
        }
    }

    /// The shapes must [fit](super::factored::check_sides).
    pub(super) fn solve(
        &self,
        on: &B,
        operation: Operation,
        b: DenseRef<'_, T, B>,
        x: DenseMut<'_, T, B>,
    ) -> Result<Accuracy> {
        on.reading(b, |b| {
            on.overwriting(x, |mut x| match self.refine(on, operation, b, (&mut x).into()) {
                Err(Error::Inaccurate { .. }) if self.factors.are_thin() => {
                    self.by_fronts(on)?.refine(on, operation, b, x)
                }
                outcome => outcome,
            })
        })
    }

    /// Two threads may both make them, so that neither waits.
    fn by_fronts(&self, on: &B) -> Result<&Self> {
        if let Some(whole) = self.stand_in.whole.get() {
            return Ok(whole);
        }
        let lent = if let Cow::Borrowed(values) = self.values { Some(values) } else { None };
        let mut whole = Self::reserve(on, self.analysis.clone(), lent, false)?;
        if let Cow::Owned(copy) = &mut whole.values {
            copy.copy_from_slice(&self.values);
        }
        whole.eliminate_once(on)?;
        Ok(self.stand_in.whole.get_or_init(|| Box::new(whole)))
    }
}
