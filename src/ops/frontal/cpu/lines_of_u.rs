//! Applying a panel of L to later columns of a front that is not symmetric.

use std::ops::Range;

use super::super::contract::Pivoting;
use super::crew::Crew;
use super::hand::Hand;
use super::lines::subtract_multiple;
use super::tuning::{LEAF, LINES_OF_U};
use super::update::Update;
use crate::base::Scalar;
use crate::host::ranges::pieces;
use crate::ops::common::cpu::grid::Grid;

/// Some columns of a front, as `lines` of its transpose `u`. Either the lines or the front's rows are contiguous.
///
/// Invariant: the lines are this thread's alone, and clear of the columns of L.
pub(super) struct LinesOfU<T> {
    pub l: Grid<T>,
    pub u: Grid<T>,
    pub lines: Range<usize>,
}

impl<T: Scalar> LinesOfU<T> {
    /// Turns the pivots' rows into those of D·U, and updates the later rows before `end`.
    ///
    /// # Safety
    /// The invariant must hold, and both grids must have those rows.
    pub unsafe fn eliminate(&self, crew: &mut Crew<'_, T>, pivots: Range<usize>, end: usize) {
        let work = pivots.len().pow(2) * self.lines.len();
        crew.share(work, [self.lines.clone(), 0..0], |hand, [own, _]| {
            for lines in pieces(own, LINES_OF_U) {
                // SAFETY: the caller's promise, and the tasks' lines are disjoint.
                unsafe { Self { lines, ..*self }.solve(hand, pivots.clone()) };
            }
        });
        // SAFETY: the caller's promise.
        unsafe { crew.subtract(&self.update(pivots.clone(), pivots.end..end)) };
    }

    unsafe fn solve(&self, hand: &mut Hand<'_, T>, pivots: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe {
            if pivots.len() <= LEAF {
                return hand.simd.enable(
                    #[inline(always)]
                    || self.solve_one_by_one(pivots),
                );
            }
            let middle = pivots.start + (pivots.len() / 2).next_multiple_of(LEAF);
            self.solve(hand, pivots.start..middle);
            hand.subtract(&self.update(pivots.start..middle, middle..pivots.end));
            self.solve(hand, middle..pivots.end);
        }
    }

    #[inline(always)]
    unsafe fn solve_one_by_one(&self, pivots: Range<usize>) {
        let (l, u, lines) = (self.l, self.u.skip_rows(self.lines.start), self.lines.len());
        // SAFETY: the caller's promise, and each pair of slices is disjoint.
        unsafe {
            let slice = |start: *mut T, len| std::slice::from_raw_parts_mut(start, len);
            for known in pivots.start..pivots.end - 1 {
                let factors =
                    std::slice::from_raw_parts(l.at(known + 1, known), pivots.end - known - 1);
                if u.down == 1 {
                    for (&factor, later) in factors.iter().zip(known + 1..) {
                        subtract_multiple(
                            slice(u.at(0, later), lines),
                            slice(u.at(0, known), lines),
                            factor,
                        );
                    }
                } else {
                    for line in 0..lines {
                        subtract_multiple(
                            slice(u.at(line, known + 1), factors.len()),
                            factors,
                            *u.at(line, known),
                        );
                    }
                }
            }
        }
    }

    /// What the rows of some pivots contribute to `later` ones. It runs along whichever is contiguous.
    fn update(&self, pivots: Range<usize>, later: Range<usize>) -> Update<'static, T> {
        let [l, u] = [self.l, self.u].map(|it| it.skip_columns(pivots.start));
        let (area, l, u, c) = match self.u.down {
            1 => ([self.lines.clone(), later], u, l, self.u),
            _ => ([later, self.lines.clone()], l, u, self.u.transposed()),
        };
        Update {
            pivoting: Pivoting::General,
            area,
            terms: pivots.len(),
            l,
            inverses: None,
            u,
            c,
            places: None,
        }
    }
}
