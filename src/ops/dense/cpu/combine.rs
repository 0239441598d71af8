//! Dense work element by element: sums of scaled matrices, and small triangular solves.

use std::ops::Range;

use num_complex::Complex64;
use num_traits::Zero;

use super::tuning::DENSE_TILE;
use crate::base::{Diagonal, Result, Scalar, Triangle};
use crate::device::{Cpu, Span};
use crate::host::ranges::pieces;
use crate::matrix::DenseMut;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::{COLUMNS_PER_UNIT_OF_WORK, ROWS_PER_STRIP};
use crate::ops::dense::contract::{CombineKernels, DenseBackend, Scale, SmallSolve, Summand};

/// A summand, turned so that the output's rows are contiguous.
struct Term<'a, T> {
    grid: Grid<T>,
    conjugated: bool,
    scale: &'a Scale<'a, T, Cpu>,
    is_turned: bool,
}

impl<T: Scalar> Term<'_, T> {
    /// `None` if the element is not to be read.
    #[inline(always)]
    fn factor(&self, row: usize, column: usize) -> Option<T> {
        let line = if self.is_turned { row } else { column };
        match *self.scale {
            Scale::Coefficient(factor) => Some(factor).filter(|it| !it.is_zero()),
            Scale::Coefficients(factors) => {
                Some(factors.as_slice()[line]).filter(|it| !it.is_zero())
            }
            Scale::Diagonal(factors) => Some(factors.as_slice()[line]),
        }
    }

    /// Whether a row is an array with one factor.
    fn has_plain_rows(&self) -> bool {
        let is_uniform = self.is_turned || matches!(self.scale, Scale::Coefficient(_));
        is_uniform && self.grid.has_contiguous_rows() && !self.conjugated
    }

    /// # Safety
    /// The element must exist.
    #[inline(always)]
    unsafe fn get(&self, row: usize, column: usize) -> Option<T> {
        // SAFETY: the caller's promise.
        let (factor, value) = (self.factor(row, column)?, unsafe { *self.grid.at(row, column) });
        Some(if self.conjugated { value.conjugate() } else { value }.scaled(factor))
    }
}

impl<T: Scalar> CombineKernels<T, Cpu> for Cpu {
    fn combine(&self, summands: [Summand<'_, T, Cpu>; 2], mut c: DenseMut<'_, T>) -> Result<()> {
        let (output, (mut rows, mut cols)) = (Grid::writing(&mut c), c.shape());
        let is_turned = cols == 1 || !output.has_contiguous_rows();
        let turn = |grid: Grid<T>| if is_turned { grid.transposed() } else { grid };
        let terms = summands.each_ref().map(|Summand { scale, matrix }| Term {
            grid: turn(matrix.map_or(output, Grid::reading)),
            conjugated: matrix.is_some_and(|it| it.conjugated),
            scale,
            is_turned,
        });
        let output = turn(output);
        if is_turned {
            (rows, cols) = (cols, rows);
        }
        let is_plain = output.has_contiguous_rows() && terms.iter().all(Term::has_plain_rows);
        let is_one_array = |term: &Term<'_, T>| {
            term.grid.down == cols && matches!(term.scale, Scale::Coefficient(_))
        };
        if is_plain && output.down == cols && terms.iter().all(is_one_array) {
            (rows, cols) = (1, rows * cols);
        }

        let width = cols.min(if is_plain || rows == 1 { DENSE_TILE } else { ROWS_PER_STRIP });
        let (height, tiles_across) = (DENSE_TILE / width, cols.div_ceil(width));
        let team = self.team(rows * cols / if is_plain { COLUMNS_PER_UNIT_OF_WORK } else { 1 });
        team.run_ranges(rows.div_ceil(height) * tiles_across, |tiles| {
            for (top, left) in
                tiles.map(|tile| (tile / tiles_across * height, tile % tiles_across * width))
            {
                for row in top..rows.min(top + height) {
                    // SAFETY: `ops` checked the shapes, and the tiles are disjoint.
                    unsafe {
                        combine_row(&terms, output, is_plain, row, left..cols.min(left + width))
                    };
                }
            }
        });
        Ok(())
    }

    fn scale_rows(
        &self,
        scales: Span<'_, T, Cpu>,
        divides: bool,
        mut c: DenseMut<'_, T>,
    ) -> Result<()> {
        let scales = scales.as_slice();
        let ((rows, cols), c) = (c.shape(), Grid::writing(&mut c));
        self.team(rows * cols).run_ranges(rows, |rows| {
            for (row, scale) in rows.map(|row| (row, scales[row].re())).filter(|it| !it.1.is_zero())
            {
                let scaled = |part| if divides { part / scale } else { part * scale };
                for column in 0..cols {
                    // SAFETY: the element is C's, and its row is this task's alone.
                    let value = unsafe { &mut *c.at(row, column) };
                    *value = T::from_parts(scaled(value.re()), scaled(value.im()));
                }
            }
        });
        Ok(())
    }

    fn fill_hashed(&self, first: usize, mut c: DenseMut<'_, T>) -> Result<()> {
        let ((rows, cols), c) = (c.shape(), Grid::writing(&mut c));
        self.team(rows * cols).run_ranges(rows, |rows| {
            for (row, value) in rows.map(|row| (row, hashed(first.wrapping_add(row)))) {
                // SAFETY: the elements are C's, and their row is this task's alone.
                (0..cols).for_each(|column| unsafe { *c.at(row, column) = value });
            }
        });
        Ok(())
    }

    /// Solves a strip of columns at a time, in a row-major copy.
    fn solve_small(&self, call: SmallSolve<'_, T, Cpu>) -> Result<()> {
        let SmallSolve { a, triangle, diagonal, mut x } = call;
        let ((n, cols), x) = (x.shape(), Grid::writing(&mut x));
        let row_in_turn = |turn| if triangle == Triangle::Lower { turn } else { n - 1 - turn };
        let element = |row, column| a.get(row, column).expect("inside the triangle");
        self.team(n * n * cols / COLUMNS_PER_UNIT_OF_WORK).run_ranges(cols, |columns| {
            let mut strip = [[T::zero(); ROWS_PER_STRIP]; Cpu::SMALL_SOLVE];
            for columns in pieces(columns, ROWS_PER_STRIP) {
                let (x, width) = (x.skip_columns(columns.start), columns.len());
                let grid = |strip: &mut [[T; ROWS_PER_STRIP]]| {
                    Grid::row_major(strip.as_flattened_mut(), ROWS_PER_STRIP)
                };
                // SAFETY: the strip has room for these columns of X, which are this task's.
                unsafe { grid(&mut strip).update(x, 0..n, width, |value, to| *to = value) };
                for (turn, row) in (0..n).map(row_in_turn).enumerate() {
                    let mut rest = strip[row];
                    for solved in (0..turn).map(row_in_turn) {
                        let factor = element(row, solved);
                        rest[..width]
                            .iter_mut()
                            .zip(&strip[solved])
                            .for_each(|(rest, &x)| *rest -= factor * x);
                    }
                    if diagonal == Diagonal::Stored {
                        let pivot = element(row, row);
                        rest[..width].iter_mut().for_each(|rest| *rest = rest.over(pivot));
                    }
                    strip[row] = rest;
                }
                // SAFETY: the strip holds these columns of X, which are this task's.
                unsafe { x.update(grid(&mut strip), 0..n, width, |value, to| *to = value) };
            }
        });
        Ok(())
    }

    #[cfg(feature = "mpi")]
    fn add_rows(
        &self,
        from: crate::device::Span<'_, T, Cpu>,
        rows: crate::device::Indices<'_, Cpu>,
        mut c: DenseMut<'_, T>,
    ) -> Result<()> {
        let ((height, cols), from, c) = (c.shape(), from.as_slice(), Grid::writing(&mut c));
        self.team(from.len()).run_ranges(rows.len(), |range| {
            for (row, terms) in range.map(|at| (rows.get(at), &from[at * cols..][..cols])) {
                assert!(row < height);
                for (column, &term) in terms.iter().enumerate() {
                    // SAFETY: inside C as asserted, and no other task has this row.
                    unsafe { *c.at(row, column) += term };
                }
            }
        });
        Ok(())
    }
}

/// The halves of SplitMix64's output at a position, as parts between −1 and 1.
fn hashed<T: Scalar>(position: usize) -> T {
    let mut hash = (position as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^= hash >> 31;
    let [re, im] = [hash >> 32, hash].map(|half| f64::from(half as i32) / 2f64.powi(31));
    T::from_complex64(Complex64::new(re, im))
}

/// # Safety
/// The elements must exist, and be the caller's alone in `output`.
#[inline(always)]
unsafe fn combine_row<T: Scalar>(
    terms @ [first, second]: &[Term<'_, T>; 2],
    output: Grid<T>,
    is_plain: bool,
    row: usize,
    columns: Range<usize>,
) {
    let (to, [x, y]) = (output.at(row, 0), terms.each_ref().map(|term| term.grid.at(row, 0)));
    // SAFETY: the caller's promise. A term may be the output itself, so no reference is made.
    unsafe {
        match (is_plain, first.factor(row, 0), second.factor(row, 0)) {
            (true, Some(a), Some(b)) => {
                columns
                    .for_each(|at| *to.add(at) = (*x.add(at)).scaled(a) + (*y.add(at)).scaled(b));
            }
            (true, Some(a), None) => columns.for_each(|at| *to.add(at) = (*x.add(at)).scaled(a)),
            (true, None, None) => columns.for_each(|at| *to.add(at) = T::zero()),
            _ => columns.for_each(|at| {
                *output.at(row, at) = match (first.get(row, at), second.get(row, at)) {
                    (Some(x), Some(y)) => x + y,
                    (x, y) => x.or(y).unwrap_or(T::zero()),
                };
            }),
        }
    }
}

impl Cpu {
    /// `C ← β·C`, where zero β overwrites whatever C holds.
    pub(crate) fn scale<T: Scalar>(&self, beta: T, c: &mut DenseMut<'_, T>) -> Result<()> {
        if !beta.is_one() && !c.frame.is_empty() {
            let terms = [beta, T::zero()].map(|factor| Summand::new(factor, None));
            self.combine(terms, c.view_mut())?;
        }
        Ok(())
    }
}
