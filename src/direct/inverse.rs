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

/// For each column, a power of two that brings it near one, in case the factors' type has a narrower range.
struct Units<'a> {
    /// Those of the equations, and of the unknowns.
    scales: [&'a [f64]; 2],
    units: [f64; COLUMNS_AT_ONCE],
    sizes: [f64; COLUMNS_AT_ONCE],
}

impl<'a> Units<'a> {
    fn new<U: Scalar>(
        scales: [&'a [f64]; 2],
        columns: usize,
        b: impl Fn(usize, usize) -> U,
    ) -> Self {
        let mut peaks = [0.0; COLUMNS_AT_ONCE];
        for (row, scale) in scales[0].iter().enumerate() {
            for (column, peak) in peaks[..columns].iter_mut().enumerate() {
                *peak = larger(*peak, magnitude(b(row, column)) * scale);
            }
        }
        let units = peaks.map(|peak| power_of_two(-exponent_of(peak)));
        Self { scales, units, sizes: units.map(f64::recip) }
    }

    #[inline]
    fn of_b<U: Scalar, T: Scalar>(&self, row: usize, column: usize, given: U) -> T {
        scaled(given.to_complex64().scale(self.scales[0][row]), self.units[column])
    }

    #[inline]
    fn of_x<T: Scalar, U: Scalar>(&self, row: usize, column: usize, found: T) -> U {
        scaled(found.to_complex64().scale(self.sizes[column]), self.scales[1][row])
    }
}

impl<T: Scalar, B: Backend> Factored<'_, T, B> {
    /// The length of each of the two vectors that a solve for so many columns works in.
    pub(super) fn room_for(&self, columns: usize) -> usize {
        self.factors.slots() * columns
    }

    /// Solves with the scaled matrix, in two vectors that have [room](Self::room_for) for it. Both closures take a row of
    /// the system and a column. `read` is also lent the first vector, in case B is there, and `write` the second, for X.
    pub(super) fn solve_scaled(
        &self,
        on: &B,
        (operation, columns): (Operation, usize),
        vectors: [&mut [T]; 2],
        read: impl Fn(&[T], usize, usize) -> T,
        mut write: impl FnMut(&mut [T], usize, usize, T),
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

        let [first, second] = vectors.map(|it| &mut it[..self.room_for(columns)]);
        // The rows and columns of a symmetric matrix have the same places, and this way B is read in order.
        for (row, place) in
            (0..rows.len()).map(|at| pair(transposed || pivoting != Pivoting::General, at))
        {
            let elements = second[place * columns..][..columns].iter_mut();
            elements.enumerate().for_each(|(column, it)| *it = turned(read(first, row, column)));
        }
        self.factors.substitute(
            on,
            self.scaled_matrix(),
            (transposed, columns),
            [second, first],
        )?;
        for (row, place) in (0..rows.len()).map(|at| pair(!transposed, at)) {
            let elements = first[place * columns..][..columns].iter();
            elements.enumerate().for_each(|(column, &it)| write(second, row, column, turned(it)));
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
        let len = self.room_for(b.shape().1.min(COLUMNS_AT_ONCE));
        let mut scratch = on.cpu().scratch::<T>(2 * len)?;
        for some in pieces(0..b.shape().1, COLUMNS_AT_ONCE) {
            let given = |row, column| b.get(row, some.start + column).expect("inside the shape");
            let units = Units::new(self.scales_of(operation), some.len(), given);
            self.solve_scaled(
                on,
                (operation, some.len()),
                scratch.as_mut_slice().split_at_mut(len).into(),
                |_, row, column| units.of_b(row, column, given(row, column)),
                |_, row, column, found| {
                    *x.get_mut(row, some.start + column).expect("inside the shape") =
                        units.of_x(row, column, found);
                },
            )?;
        }
        Ok(())
    }

    /// The same for a few columns, one after another, that start the first vector and end in the second. Both have
    /// [room](Self::room_for) for them, and the first is used up.
    pub(super) fn apply_inverse_within(
        &self,
        on: &B,
        (operation, columns): (Operation, usize),
        [b, x]: [&mut [T]; 2],
    ) -> Result<()> {
        let n = self.matrix().len();
        let units =
            Units::new(self.scales_of(operation), columns, |row, column| b[column * n + row]);
        self.solve_scaled(
            on,
            (operation, columns),
            [b, x],
            |b, row, column| units.of_b(row, column, b[column * n + row]),
            |x, row, column, found| x[column * n + row] = units.of_x(row, column, found),
        )
    }
}
