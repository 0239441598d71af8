//! One thread's substitution with a band.
//!
//! A vector load of an unknown that was just stored stalls. So rows go in groups, whose own triangle is
//! solved in registers, and vectors touch only the unknowns of other groups.

use std::ops::Range;

use super::super::tuning::PREFETCH_BYTES;
use super::line::Pass;
use crate::base::Scalar;
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::ops::common::cpu::{mul_add, unrolled};
use crate::ops::dense::contract::{BandDiagonal, BandMatrix};

pub(super) const GROUP: usize = 8;

/// Invariant: A is a triangle, and x has an element for each line.
pub(super) struct Substitution<'a, T> {
    pub a: BandMatrix<'a, T, Cpu>,
    /// The first turns, in whole groups, whose unknowns are there already.
    pub known: usize,
    pub x: &'a mut [T],
}

impl<T: Scalar> Kernel for Substitution<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(mut self, simd: S) {
        let n = self.x.len();
        for first in (0..n).step_by(GROUP) {
            let (group, mut sums) = (first..n.min(first + GROUP), [T::zero(); GROUP]);
            // SAFETY: the invariant, and the group's turns are below n.
            unsafe {
                if first >= self.known {
                    for (sum, turn) in sums.iter_mut().zip(group.clone()) {
                        if self.a.as_rows.is_some() {
                            [*sum] = self.pass(turn, 0..first).run::<S, true, false>(simd);
                        }
                    }
                    self.solve_group::<S>(group.clone(), sums);
                }
                if self.a.as_columns.is_some() {
                    for turn in group.clone() {
                        self.pass(turn, group.end.max(self.known)..n).run::<S, false, true>(simd);
                    }
                }
            }
        }
    }
}

impl<T: Scalar> Substitution<'_, T> {
    /// An upper triangle is solved from its last row.
    #[inline(always)]
    fn line(&self, turn: usize) -> usize {
        if self.a.is_lower() { turn } else { self.x.len() - 1 - turn }
    }

    /// Along what a turn's line holds of some `other` turns.
    #[inline(always)]
    fn pass(&mut self, turn: usize, other: Range<usize>) -> Pass<T, 1> {
        let (a, n, line) = (self.a, self.x.len(), self.line(turn));
        let wanted = if a.is_lower() { other } else { n - other.end..n - other.start };
        let held = a.band.held_by(line..line + 1);
        let places = held.start.max(wanted.start)..held.end.min(wanted.end);
        let (factor, others) = (-self.x[line], self.x.as_mut_ptr().wrapping_add(places.start));
        Pass {
            lines: [a.elements.address().wrapping_add(a.band.offset(line, places.start))],
            len: places.len(),
            ahead: if a.is_lower() { PREFETCH_BYTES } else { PREFETCH_BYTES.wrapping_neg() },
            x: others,
            conjugates: false,
            factors: [factor],
            sums: others,
        }
    }

    /// The `sums` are what the earlier groups take from the right-hand sides.
    ///
    /// # Safety
    /// The invariant must hold, and the turns must be the matrix's.
    #[inline(always)]
    unsafe fn solve_group<S: Isa>(&mut self, turns: Range<usize>, sums: [T; GROUP]) {
        let (a, width, mut solved) = (self.a, self.a.band.width(), [T::zero(); GROUP]);
        let onwards: isize = if a.is_lower() { 1 } else { -1 };
        let mut diagonals = [a.elements.address(); GROUP];
        unrolled!(for own in 0..GROUP => if own < turns.len() {
            let line = self.line(turns.start + own);
            diagonals[own] = diagonals[own].wrapping_add(a.band.offset(line, line));
            let mut rest = self.x[line] - sums[own];
            unrolled!(for earlier in 0..GROUP => if earlier < own && own - earlier <= width {
                let apart = (own - earlier) as isize * onwards;
                let (diagonal, by) =
                    if a.as_rows.is_some() { (own, -apart) } else { (earlier, apart) };
                // SAFETY: a triangle's line holds the `width` places beside its diagonal.
                let element = unsafe { *diagonals[diagonal].wrapping_offset(by) };
                rest = mul_add::<S, T>(-element, solved[earlier], rest);
            });
            solved[own] = match a.diagonal {
                BandDiagonal::Unit => rest,
                _ => rest.over(a.on_diagonal(line)),
            };
            self.x[line] = solved[own];
        });
    }
}
