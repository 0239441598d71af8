//! Dense work element by element: sums of scaled matrices.

use std::ops::Range;

use num_complex::Complex64;
use num_traits::Zero;

use super::streamed;
use super::tuning::{DENSE_TILE, STREAMED_BYTES};
use crate::base::{Result, Scalar};
use crate::device::{Cpu, Span};
use crate::matrix::DenseMut;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::{COLUMNS_PER_UNIT_OF_WORK, ROWS_PER_STRIP};
use crate::ops::dense::contract::{CombineKernels, Items, Scale, Summand};

/// A summand, turned so that the output's rows are contiguous.
#[derive(Clone, Copy)]
struct Term<'a, T> {
    grid: Grid<T>,
    conjugated: bool,
    scale: &'a Scale<'a, T, Cpu>,
    /// The item's, if the scale is a diagonal.
    diagonal: Grid<T>,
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
            Scale::Diagonal(column) => {
                assert!(line < column.shape().0);
                // SAFETY: each item's diagonal has the first one's shape.
                let factor = unsafe { *self.diagonal.at(line, 0) };
                Some(if column.conjugated { factor.conjugate() } else { factor })
            }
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
    fn combine(
        &self,
        summands: [Summand<'_, T, Cpu>; 2],
        mut c: DenseMut<'_, T>,
        items: Items<'_, Cpu>,
    ) -> Result<()> {
        let (output, (mut rows, mut cols)) = (Grid::writing(&mut c), c.shape());
        let is_turned = cols == 1 || !output.has_contiguous_rows();
        let turn = |grid: Grid<T>| if is_turned { grid.transposed() } else { grid };
        let terms = summands.each_ref().map(|Summand { scale, matrix }| Term {
            grid: turn(matrix.map_or(output, Grid::reading)),
            conjugated: matrix.is_some_and(|it| it.conjugated),
            scale,
            diagonal: if let Scale::Diagonal(column) = *scale {
                Grid::reading(column)
            } else {
                output
            },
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

        // A complex factor would round differently in vectors, and so depend on where tasks start.
        let is_large_array =
            is_plain && rows * items.count == 1 && cols * size_of::<T>() >= STREAMED_BYTES;
        let factor =
            terms[0].factor(0, 0).filter(|it| it.im().is_zero() && summands[0].matrix.is_some());
        if let (true, Some(factor), None) = (is_large_array, factor, terms[1].factor(0, 0)) {
            // SAFETY: `ops` checked the shapes.
            unsafe { streamed::copy(self, factor, [terms[0].grid, output], cols) };
            return Ok(());
        }

        let width = cols.min(if is_plain || rows == 1 { DENSE_TILE } else { ROWS_PER_STRIP });
        let (height, tiles_across) = (DENSE_TILE / width, cols.div_ceil(width));
        let tiles = rows.div_ceil(height) * tiles_across;
        let work = rows * cols / if is_plain { COLUMNS_PER_UNIT_OF_WORK } else { 1 };
        let spacings =
            [0, 1].map(|at| items.spacings[if summands[at].matrix.is_some() { at } else { 2 }]);
        self.team((work + 8) * items.count).run_ranges(tiles * items.count, |own| {
            for (item, tile) in own.map(|number| (number / tiles, number % tiles)) {
                let (top, left) = (tile / tiles_across * height, tile % tiles_across * width);
                let terms = [0, 1].map(|at| Term {
                    grid: spacings[at].moved(terms[at].grid, item),
                    diagonal: items.spacings[1].moved(terms[at].diagonal, item),
                    ..terms[at]
                });
                let output = items.spacings[2].moved(output, item);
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

    fn mix(&self, matrix: [[T; 2]; 2], pair: [DenseMut<'_, T>; 2]) -> Result<()> {
        super::mix::mix(self, matrix, pair);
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
        self.team(rows * cols / COLUMNS_PER_UNIT_OF_WORK).run_ranges(rows, |rows| {
            if (cols, c.down) == (1, 1) {
                // SAFETY: these elements of C are contiguous, and this task's alone.
                let own =
                    unsafe { std::slice::from_raw_parts_mut(c.at(rows.start, 0), rows.len()) };
                // A scale of one in place of a branch lets the loop be vectors.
                for (value, scale) in own.iter_mut().zip(&scales[rows]) {
                    let scale = if scale.re().is_zero() { T::one() } else { *scale }.re();
                    let scaled = |part| if divides { part / scale } else { part * scale };
                    *value = T::from_parts(scaled(value.re()), scaled(value.im()));
                }
                return;
            }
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
            // The compiler makes vectors only if it sees which arrays are the same.
            (true, Some(a), Some(b)) if y == to => {
                columns
                    .for_each(|at| *to.add(at) = (*x.add(at)).scaled(a) + (*to.add(at)).scaled(b));
            }
            (true, Some(a), None) if x == to => {
                columns.for_each(|at| *to.add(at) = (*to.add(at)).scaled(a));
            }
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
            self.combine(terms, c.view_mut(), Items::ONE)?;
        }
        Ok(())
    }
}
