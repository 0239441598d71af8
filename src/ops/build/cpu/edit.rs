//! Changing a matrix's values in place, with each row as one task's.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::{Result, Scalar, Width, with_width};
use crate::device::{Cpu, Span, SpanMut};
use crate::host::shared::Shared;
use crate::matrix::{Runs, Target};
use crate::ops::build::contract::{EditKernels, Filled, Sides};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::rows::Rows;
use crate::ops::rearrange::contract::Stripe;

impl<T: Scalar> EditKernels<T, Cpu> for Cpu {
    fn assemble(
        &self,
        runs: Runs<'_, Cpu>,
        values: Span<'_, T, Cpu>,
        to: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        runs.sum(self.team(values.len()), values.as_slice(), to.into_slice());
        Ok(())
    }

    fn set_diagonal(
        &self,
        a: Target<'_, T, Cpu>,
        diagonal: &Filled<'_, T, Cpu>,
        fixed: Option<Span<'_, u8, Cpu>>,
    ) -> Result<bool> {
        let (Stripe { top, left, len }, is_whole) = (diagonal.stripe, AtomicBool::new(true));
        let (to, values) = (Shared::new(a.values.into_slice()), diagonal.values.as_slice());
        self.team(4 * len).run_ranges(len, |own| with_width!(a.pattern.columns.wide, W => {
            let rows = Rows::<W>::new(a.pattern);
            for at in own.filter(|at| fixed.is_none_or(|marks| marks.as_slice()[top + at] == 1)) {
                // SAFETY: the stripe lies in the matrix, and each of its rows is one task's.
                unsafe {
                    match rows.find(top + at, left + at) {
                        Some(entry) => to.write(entry, values[at * diagonal.step()]),
                        None => return is_whole.store(false, Relaxed),
                    }
                }
            }
        }));
        Ok(is_whole.into_inner())
    }

    fn zero_lines(
        &self,
        Target { pattern, values, .. }: Target<'_, T, Cpu>,
        fixed: Span<'_, u8, Cpu>,
        sides: Option<Sides<'_, T, Cpu>>,
    ) -> Result<()> {
        let (values, fixed) = (Shared::new(values.into_slice()), fixed.as_slice());
        let sides = sides.map(|mut it| (it.diagonal, it.x, Grid::writing(&mut it.b)));
        // Updates each element of a row of B, given the element of a row of X in its column.
        let update = |row: usize, known: usize, update: &dyn Fn(T, T, T) -> T| {
            let Some((diagonal, x, b)) = sides else { return };
            for (column, x) in (0..).map_while(|column| Some((column, x.get(known, column)?))) {
                // SAFETY: B has X's shape and A's rows, each of which is one task's.
                unsafe { *b.at(row, column) = update(*b.at(row, column), diagonal, x) };
            }
        };
        let team = self.team(pattern.rows + if sides.is_some() { pattern.nnz() } else { 0 });
        team.run(team.tasks(), |part| {
            with_width!(pattern.columns.wide, W => {
                for row in pattern.balanced_rows(team.tasks(), part) {
                    // SAFETY: each row is one task's.
                    let values = unsafe { values.slice(pattern.row(row)) };
                    if fixed[row] == 1 {
                        values.fill(T::zero());
                        update(row, row, &|_, diagonal, x| x.scaled(diagonal));
                    } else if sides.is_some() {
                        let columns = pattern.columns.stored::<W>()[pattern.row(row)].iter();
                        let entries = columns.map(|it| it.get() - pattern.columns.base).zip(values);
                        for (column, value) in entries.filter(|it| fixed[it.0] == 1) {
                            let value = std::mem::replace(value, T::zero());
                            update(row, column, &|b, _, x| b - value * x);
                        }
                    }
                }
            })
        });
        Ok(())
    }
}
