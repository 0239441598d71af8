//! Applying the inverse: into the factors' order and scale, through the factors, and back.

use super::factored::Factored;
use super::rows::{larger, scaled};
use super::scaling::{exponent_of, power_of_two};
use crate::api::Backend;
use crate::base::{Operation, Result, Scalar, magnitude};
use crate::device::Storage;
use crate::host::ranges::pieces;
use crate::matrix::{DenseMut, DenseRef};
use crate::ops::frontal::contract::Pivoting;
use crate::ops::frontal::source::Sequence;

/// Right-hand sides that share a pass over the factors.
pub(super) const COLUMNS_AT_ONCE: usize = 32;

impl<T: Scalar, B: Backend> Factored<'_, T, B> {
    /// Solves with the scaled matrix. Both closures take a row of the system, and a column.
    pub(super) fn solve_scaled(
        &self,
        on: &B,
        (operation, columns): (Operation, usize),
        read: impl Fn(usize, usize) -> T,
        mut write: impl FnMut(usize, usize, T),
    ) -> Result<()> {
        let (Sequence { rows, places }, pivoting) =
            (self.factors.sequence(), self.analysis.0.pivoting);
        let is_transposed = operation != Operation::NonTranspose;
        // The transpose of a Hermitian matrix is its conjugate.
        let is_hermitian = matches!(pivoting, Pivoting::Definite | Pivoting::Hermitian);
        let conjugates =
            (operation == Operation::ConjugateTranspose) != (is_transposed && is_hermitian);
        let turned = |value: T| if conjugates { value.conjugate() } else { value };

        let transposed = is_transposed && pivoting == Pivoting::General;
        // A row or column of A, and its place.
        let pair = |of_column: bool, at: usize| {
            if of_column { (at, places[at] as usize) } else { (rows[at] as usize, at) }
        };

        let len = self.factors.slots() * columns;
        let mut scratch = on.cpu().scratch::<T>(2 * len)?;
        let (b, x) = scratch.as_mut_slice().split_at_mut(len);
        // The rows and columns of a symmetric matrix have the same places, and this way B is read in order.
        for (row, place) in
            (0..rows.len()).map(|at| pair(transposed || pivoting != Pivoting::General, at))
        {
            let elements = b[place * columns..][..columns].iter_mut();
            elements.enumerate().for_each(|(column, it)| *it = turned(read(row, column)));
        }
        self.factors.substitute(on, self.scaled_matrix(), (transposed, columns), [b, x])?;
        for (row, place) in (0..rows.len()).map(|at| pair(!transposed, at)) {
            let elements = x[place * columns..][..columns].iter();
            elements.enumerate().for_each(|(column, &it)| write(row, column, turned(it)));
        }
        Ok(())
    }

    /// The scales of op(A)'s equations, and of its unknowns.
    pub(super) fn scales_of(&self, operation: Operation) -> [&[f64]; 2] {
        let [rows, columns] = self.scales.sides();
        if operation == Operation::NonTranspose { [rows, columns] } else { [columns, rows] }
    }

    /// `X ← op(A)⁻¹·B`.
    pub(super) fn apply_inverse<U: Scalar>(
        &self,
        on: &B,
        operation: Operation,
        b: DenseRef<'_, U>,
        mut x: DenseMut<'_, U>,
    ) -> Result<()> {
        if b.frame.is_empty() {
            return Ok(());
        }
        let (columns, [equations, unknowns]) = (b.shape().1, self.scales_of(operation));
        for some in pieces(0..columns, COLUMNS_AT_ONCE) {
            let element = |row, column| b.get(row, some.start + column).expect("inside the shape");
            // Each column is brought near one, in case the factors' type has a narrower range.
            let mut peaks = [0.0; COLUMNS_AT_ONCE];
            for (row, scale) in equations.iter().enumerate() {
                for (column, peak) in peaks[..some.len()].iter_mut().enumerate() {
                    *peak = larger(*peak, magnitude(element(row, column)) * scale);
                }
            }
            let units = peaks.map(|peak| power_of_two(-exponent_of(peak)));
            let read = |row, column| {
                scaled(element(row, column).to_complex64().scale(equations[row]), units[column])
            };
            let sizes = units.map(f64::recip);
            self.solve_scaled(on, (operation, some.len()), read, |row, column, value| {
                *x.get_mut(row, some.start + column).expect("inside the shape") =
                    scaled(value.to_complex64().scale(sizes[column]), unknowns[row]);
            })?;
        }
        Ok(())
    }
}
