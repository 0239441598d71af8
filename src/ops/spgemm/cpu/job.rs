//! Sharing a product's rows, and the pieces of its heaviest rows, out among threads.

use std::any::Any;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::ProductPlan;
use super::budget::Budget;
use super::heavy::cut;
use super::kernels::product_pattern::{Count, Finder, window};
use super::kernels::terms::{Piece, Shape, Task};
use super::packed::Words;
use super::tuning::{CACHED_ENTRIES, ROWS_PER_TALLY, TERMS_TO_GO_DIRECTLY};
use crate::base::{Result, Width};
use crate::device::cpu::prefix;
use crate::device::{Cpu, Indices, Offsets, Storage};
use crate::host::pool::Lease;
use crate::host::ranges::{balanced_part, pieces};
use crate::host::shared::Shared;
use crate::host::team::{Order, Team};
use crate::matrix::PatternRef;
use crate::ops::common::cpu::long_rows::LongRows;
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::cpu::tuning::{LONG_ROW, PREFETCH_SUMMANDS};
use crate::ops::spgemm::contract::Terms;

pub(crate) struct Job<'a, W> {
    cpu: &'a Cpu,
    terms: Terms<'a, Cpu>,
    plan: &'a ProductPlan,
    shape: Shape<'a, W>,
    team: Team<'a>,
    /// The rows that are done in `pieces` instead.
    heavy: LongRows<'a>,
    pieces: Option<Lease<'a, Vec<Piece>>>,
    /// The most terms of any row that the count had to sort.
    most_sorted: usize,
}

impl<'a, W: Width> Job<'a, W> {
    /// Every row is left whole.
    pub fn new(
        cpu: &'a Cpu,
        terms: Terms<'a, Cpu>,
        plan: &'a ProductPlan,
        masked: Option<&'a Words>,
    ) -> Self {
        let Terms { a, b, d } = terms;
        let guess = a
            .nnz()
            .saturating_mul(b.nnz() / b.rows.max(1))
            .saturating_add(d.map_or(0, |d| d.nnz()));
        let work = plan.terms.as_ref().map_or(guess, |terms| terms.total);
        let team = cpu.team(work.saturating_add(2 * a.nnz() + a.rows));
        let is_cached = b.nnz() < CACHED_ENTRIES;
        let shape = Shape {
            a: Rows::new(a),
            b: Rows::new(b),
            d: d.map(Rows::new),
            masked: masked.map(Words::view),
            likeness: plan.likeness.as_ref().map(|all| all.of_product.as_slice()),
            likeness_of_b: plan.likeness.as_ref().map_or(&[], |all| &all.of_b),
            cols: b.cols,
            is_batched: work < TERMS_TO_GO_DIRECTLY * a.nnz(),
            prefetched_factors: if is_cached {
                0
            } else {
                a.nnz().saturating_sub(2 * PREFETCH_SUMMANDS)
            },
        };
        Self {
            cpu,
            terms,
            plan,
            shape,
            team,
            heavy: LongRows::new(a.offsets, 0),
            pieces: None,
            most_sorted: 0,
        }
    }

    /// Cuts the rows that have more than half of one thread's share of the terms.
    pub fn with_pieces(mut self) -> Self {
        let threads = self.team.size();
        let Some(counted) = self.plan.terms.as_ref().filter(|_| threads > 1) else { return self };
        let (before, half_share) =
            (counted.buffer.view(), LONG_ROW.max(counted.total / threads / 2));
        self.heavy = LongRows::above(half_share, before, counted.largest_count);
        let pieces = self.pieces.insert(self.cpu.scratch.lease());
        pieces.clear();
        for row in self.heavy.all() {
            let count = before.range(row).len().div_ceil(2 * half_share).clamp(2, threads);
            cut::<W>(self.cpu, self.terms, row, count, pieces);
        }
        self
    }

    fn pieces(&self) -> &[Piece] {
        self.pieces.as_ref().map_or(&[], |pieces| pieces)
    }

    fn pieces_mut(&mut self) -> &mut [Piece] {
        self.pieces.as_mut().map_or(&mut [], |pieces| pieces)
    }

    /// Runs `kernel` on every task, lending each thread a state of its own. The number of a piece
    /// comes with it.
    pub fn run<S: Any + Send + Default>(
        &self,
        result: Option<Indices<'_, Cpu>>,
        reserve: impl Fn(&mut S, usize) -> Result<()>,
        kernel: impl Fn(&mut S, Shape<'_, W>, Task<'_>, usize) + Sync,
    ) -> Result<()> {
        let (a, team, pieces) = (self.terms.a, self.team, self.pieces());
        let mut states = self.cpu.states(team, |state| reserve(state, window(self.shape.cols)))?;

        let work = self.plan.terms.as_ref().map(|terms| terms.buffer.view()).or(result);
        let weight = |row| a.offsets.get(row) + work.map_or(0, |offsets| offsets.get(row));
        let (shape, heavy) = (self.shape, self.heavy);
        // The pieces are the largest tasks, so they must all start first.
        let team = if pieces.is_empty() { team } else { team.in_order(Order::Queued) };
        team.run_with(&mut states, pieces.len() + team.tasks(), |state, number| {
            match pieces.get(number) {
                Some(piece) => {
                    kernel(state, Shape { masked: None, ..shape }, Task::Piece(piece), number)
                }
                None => {
                    let rows = balanced_part(a.rows, weight, team.tasks(), number - pieces.len());
                    heavy.for_each_run(rows, |rows| kernel(state, shape, Task::Rows(rows), number));
                }
            }
        });
        Ok(())
    }

    /// Makes a finder ready for the rows that were counted.
    pub fn reserve(&self, finder: &mut Finder, width: usize) -> Result<()> {
        finder.reserve(self.cpu.memory, width, self.most_sorted)
    }

    /// The result's row offsets. The pieces learn their entries too.
    ///
    /// A long count ends as soon as the result, at `entry_bytes` each, can no longer be stored.
    pub fn count(&mut self, entry_bytes: usize) -> Result<Offsets> {
        let (cpu, Terms { a, b, .. }, rows) = (self.cpu, self.terms, self.terms.a.rows);
        let work = self.plan.terms.as_ref().map_or(a.offsets, |terms| terms.buffer.view());
        let budget = Budget::new(cpu.memory, a.nnz().saturating_mul(b.longest_row), entry_bytes);
        let (most_sorted, failure) = (AtomicUsize::new(0), OnceLock::new());
        let mut counts = cpu.scratch::<W>(rows + self.pieces().len())?;
        let counts = counts.as_mut_slice();
        let to_counts = Shared::new(counts);
        let count = |finder: &mut Finder, shape: Shape<'_, W>, task: Task<'_>, own| {
            // SAFETY: each row and each piece is one task's.
            let counts = unsafe { to_counts.slice(own) };
            // SAFETY: the task is of this job's operands, for which the finder was reserved.
            unsafe { cpu.simd.run_up_to_avx2(Count { shape, task, finder, counts }) };
            &*counts
        };
        self.run(
            None,
            |finder, width| self.reserve(finder, width),
            |finder, shape, task, number| {
                match (&task, &budget) {
                    (Task::Piece(_), _) => {
                        _ = count(finder, shape, task, rows + number..rows + number + 1)
                    }
                    (Task::Rows(own), None) => _ = count(finder, shape, task.clone(), own.clone()),
                    (Task::Rows(own), Some(budget)) => {
                        for own in
                            pieces(own.clone(), ROWS_PER_TALLY).take_while(|_| !budget.is_spent())
                        {
                            let counts = count(finder, shape, Task::Rows(own.clone()), own.clone());
                            budget.spend(
                                counts.iter().map(|it| it.get()).sum(),
                                work.get(own.end) - work.get(own.start),
                            );
                        }
                    }
                }
                match finder.take_most_sorted() {
                    Ok(terms) => _ = most_sorted.fetch_max(terms, Relaxed),
                    Err(error) => _ = failure.set(error),
                }
            },
        )?;
        failure.into_inner().map_or(Ok(()), Err)?;
        budget.map_or(Ok(()), |budget| budget.check(work.get(rows)))?;
        self.most_sorted = most_sorted.into_inner();

        self.heavy.all().for_each(|row| counts[row] = W::new(0));
        for (number, Piece { part, entries }) in self.pieces_mut().iter_mut().enumerate() {
            let start = counts[part.row].get();
            *entries = start..start + counts[rows + number].get();
            counts[part.row] = W::new(entries.end);
        }
        prefix::offsets(cpu.team(rows), rows, W::WIDE, |row| counts[row].get())
    }

    /// Finds the pieces' entries in the result's pattern.
    pub fn locate_pieces(&mut self, c: PatternRef<'_, Cpu>) {
        for Piece { part, entries } in self.pieces_mut() {
            let (own, columns) = (c.row(part.row), part.columns.clone().unwrap_or(0..c.cols));
            let before = |column| c.columns.lower_bound(own.clone(), column) - own.start;
            *entries = before(columns.start)..before(columns.end);
        }
    }
}
