//! Sparse × dense where the best term wins. The smallest is found as the largest of the negatives.

use std::hint::select_unpredictable;
use std::ops::Range;

use num_traits::{Float, One, Zero};

use crate::base::{Scalar, Width, with_width};
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::host::shared::Shared;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::rows::Matrix;
use crate::ops::reduce::contract::{Contest, Term};

/// Columns that a pass over a row takes together.
const PANEL: usize = 8;

pub(super) fn run<T: Scalar>(cpu: &Cpu, call: Contest<'_, T, Cpu>) {
    assert!(!T::IS_COMPLEX);
    let Contest { term, sign, a, b, mut c, winners } = call;
    let (cols, sign) = (c.shape().1, if sign > 0 { T::Real::one() } else { -T::Real::one() });
    let (b, c) = (Grid::reading(b), Grid::writing(&mut c));
    let winners = winners.map(|winners| Shared::new(winners.into_slice()));
    let team = cpu.team((a.pattern.nnz() + a.pattern.rows) * cols.div_ceil(4));
    team.run(team.tasks(), |part| {
        with_width!(a.pattern.columns.wide, W => {
            let (a, rows) = (Matrix::<T, W>::new(a), a.pattern.balanced_rows(team.tasks(), part));
            // SAFETY: `ops` checked the shapes and B's layout, and the parts are disjoint.
            unsafe { cpu.simd.run_up_to_avx2(Task { term, sign, a, rows, cols, b, c, winners }) };
        })
    });
}

/// Invariant: A and C have these rows, which are this task's alone. B has a contiguous row for each
/// column of A. B, C and the winners have `cols` columns.
struct Task<'a, T: Scalar, W> {
    term: Term,
    sign: T::Real,
    a: Matrix<'a, T, W>,
    rows: Range<usize>,
    cols: usize,
    b: Grid<T>,
    c: Grid<T>,
    winners: Option<Shared<'a, i64>>,
}

impl<T: Scalar, W: Width> Kernel for Task<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let (sign, zero, one) = (self.sign, T::Real::zero(), T::Real::one());
        // SAFETY: the caller's promise.
        unsafe {
            match self.term {
                Term::Product => self.all(|a, b| sign * a * b),
                Term::Sum => self.all(|a, b| sign * (a + b)),
                Term::Both => self.all(|a, b| if (a != zero) & (b != zero) { one } else { zero }),
            }
        }
    }
}

impl<T: Scalar, W: Width> Task<'_, T, W> {
    /// # Safety
    /// The invariant must hold.
    #[inline(always)]
    unsafe fn all(&self, term: impl Fn(T::Real, T::Real) -> T::Real + Copy) {
        let whole = self.cols / PANEL * PANEL;
        for row in self.rows.clone() {
            // SAFETY: the row is this task's, and the panels lie within the columns.
            unsafe {
                for first in (0..whole).step_by(PANEL) {
                    self.panel::<PANEL>(row, first, term);
                }
                for column in whole..self.cols {
                    self.panel::<1>(row, column, term);
                }
            }
        }
    }

    /// # Safety
    /// The invariant must hold, and the task must have this row and `N` columns from `first` on.
    #[inline(always)]
    unsafe fn panel<const N: usize>(
        &self,
        row: usize,
        first: usize,
        term: impl Fn(T::Real, T::Real) -> T::Real,
    ) {
        // SAFETY: the caller's promise.
        let (columns, values) = unsafe { self.a.row(row) };
        let number = |column: &W| (column.get() - self.a.rows.base) as i64;
        let (worst, unbeaten) = match (self.term, columns.first()) {
            (Term::Product, None) => (self.sign * T::Real::zero(), -1),
            (Term::Product, Some(column)) => (T::Real::neg_infinity(), number(column)),
            (Term::Sum, _) => (T::Real::neg_infinity(), -1),
            (Term::Both, _) => (T::Real::zero(), -1),
        };
        let (mut best, mut winners) = ([worst; N], [unbeaten; N]);
        for (column, value) in columns.iter().map(number).zip(values) {
            // SAFETY: B has a contiguous row for this column, with these elements.
            let elements = unsafe { self.b.at(column as usize, first).cast::<[T; N]>().read() };
            for at in 0..N {
                let new = term(value.re(), elements[at].re());
                let wins = ((new > best[at]) | new.is_nan()) & !best[at].is_nan();
                best[at] = select_unpredictable(wins, new, best[at]);
                winners[at] = select_unpredictable(wins, column, winners[at]);
            }
        }
        for at in 0..N {
            // SAFETY: these elements exist, and are this task's alone.
            unsafe {
                *self.c.at(row, first + at) = T::from_parts(self.sign * best[at], T::Real::zero());
                if let Some(to) = self.winners {
                    to.write(row * self.cols + first + at, winners[at]);
                }
            }
        }
    }
}
