//! Level 2 on the CPU, line by line.

mod line;
mod multiply;
mod narrow;
mod solve;
mod substitution;

use std::ops::Range;

use num_traits::Zero;

use super::tuning::WORK_OF_A_PIVOT;
use super::vectors::{for_each_vector, load, store};
use crate::base::{Result, Scalar};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::device::{Cpu, Span, SpanMut};
use crate::host::ranges::pieces;
use crate::matrix::{Band, DenseMut};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tile::{Tile, lanes};
use crate::ops::common::cpu::tuning::{COLUMNS_PER_UNIT_OF_WORK, ROWS_PER_STRIP};
use crate::ops::dense::contract::{BandDiagonal, BandKernels, BandMatrix, BandUpdate};

impl<T: Scalar> BandKernels<T, Cpu> for Cpu {
    fn multiply(
        &self,
        (alpha, a, x): (T, BandMatrix<'_, T, Cpu>, Span<'_, T, Cpu>),
        beta: T,
        y: DenseMut<'_, T>,
    ) -> Result<()> {
        multiply::multiply(self, (alpha, a, x.as_slice()), beta, y)
    }

    fn solve(&self, a: BandMatrix<'_, T, Cpu>, x: SpanMut<'_, T, Cpu>) -> Result<()> {
        solve::solve(self, a, x.into_slice())
    }

    fn update(&self, call: BandUpdate<'_, T, Cpu>) -> Result<()> {
        let BandUpdate { elements, band, first, second, has_real_diagonal } = call;
        let elements = Grid { origin: elements.address(), down: 0, across: 1 };
        let (first, second) =
            (first.map(Span::as_slice).into(), second.map(|it| it.map(Span::as_slice).into()));
        let team = self.team(band.lines * (band.width() + 16) / COLUMNS_PER_UNIT_OF_WORK);
        team.run_ranges(band.lines, |lines| {
            // SAFETY: `ops` checked the lengths, and the lines are this task's alone.
            unsafe {
                self.simd.run(Update { elements, band, lines, first, second, has_real_diagonal })
            };
        });
        Ok(())
    }

    fn unpack(
        &self,
        a: BandMatrix<'_, T, Cpu>,
        is_whole: bool,
        to: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        let ((rows, cols), to) = (a.shape(), to.into_slice());
        if !is_whole {
            self.team(rows * WORK_OF_A_PIVOT).run_chunks(&mut to[..rows], |first, own| {
                own.iter_mut().zip(first..).for_each(|(to, row)| *to = a.on_diagonal(row));
            });
            return Ok(());
        }
        let to = Grid::row_major(to, cols);
        self.team(rows * cols).run_ranges(rows, |rows| {
            for columns in pieces(0..cols, ROWS_PER_STRIP) {
                for row in rows.clone() {
                    // SAFETY: there is room for the whole matrix, and the row is this task's alone.
                    columns.clone().for_each(|at| unsafe { *to.at(row, at) = a.get(row, at) });
                }
            }
        });
        Ok(())
    }

    fn first_zero(&self, pivots: Span<'_, T, Cpu>) -> Result<Option<usize>> {
        Ok(pivots.as_slice().iter().position(T::is_zero))
    }
}

impl<T: Scalar> BandMatrix<'_, T, Cpu> {
    /// For a matrix whose diagonal is not in the band.
    #[inline(always)]
    fn on_diagonal(&self, line: usize) -> T {
        assert!(line < self.band.lines);
        // SAFETY: each line holds its diagonal element.
        let stored = || unsafe { *self.elements.address().add(self.band.offset(line, line)) };
        match self.diagonal {
            BandDiagonal::Unit => T::one(),
            BandDiagonal::RealPart => T::from_parts(stored().re(), Zero::zero()),
            BandDiagonal::Conjugated => stored().conjugate(),
            BandDiagonal::Stored | BandDiagonal::InBand => stored(),
        }
    }

    #[inline(always)]
    fn get(&self, row: usize, column: usize) -> T {
        let held = |line: usize, place, conjugated: Option<bool>| {
            let is_held =
                line < self.band.lines && self.band.held_by(line..line + 1).contains(&place);
            let conjugated = conjugated.filter(|_| is_held)?;
            // SAFETY: the band holds the element.
            let stored = unsafe { *self.elements.address().add(self.band.offset(line, place)) };
            Some(if conjugated { stored.conjugate() } else { stored })
        };
        if row == column && self.diagonal != BandDiagonal::InBand {
            return self.on_diagonal(row);
        }
        held(row, column, self.as_rows)
            .or_else(|| held(column, row, self.as_columns))
            .unwrap_or(T::zero())
    }
}

/// Invariant: as for a [`BandUpdate`], whose `lines` are this task's alone.
struct Update<'a, T> {
    elements: Grid<T>,
    band: Band,
    lines: Range<usize>,
    first: (&'a [T], &'a [T]),
    second: Option<(&'a [T], &'a [T])>,
    has_real_diagonal: bool,
}

impl<T: Scalar> Kernel for Update<'_, T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        for line in self.lines {
            let start = self.elements.origin.wrapping_add(self.band.offset(line, 0));
            let at = |place| start.wrapping_add(place);
            let (places, first) = (self.band.held_by(line..line + 1), self.first);
            // SAFETY: the invariant. A matrix with a real diagonal holds it.
            unsafe {
                for_each_vector!(done, left in places.len(), lanes::<T, S>() => {
                    let place = places.start + done;
                    let mut sum = Tile::<T, S, 1>::new(simd, load(simd, at(place), left));
                    sum.add(first.0[line], Tile::new(simd, load(simd, first.1.as_ptr().add(place), left)));
                    if let Some((factors, terms)) = self.second {
                        sum.add(factors[line], Tile::new(simd, load(simd, terms.as_ptr().add(place), left)));
                    }
                    store(simd, at(place), left, sum.into_vector())
                });
                if self.has_real_diagonal {
                    *at(line) = T::from_parts((*at(line)).re(), Zero::zero());
                }
            }
        }
    }
}
