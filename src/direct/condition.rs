//! Estimating the condition, and telling a singular matrix from a merely difficult one.
//!
//! Rounding seldom leaves a pivot of exactly zero. So two solves find the vectors that the inverse
//! stretches most from either side, and the matrix itself is then tried on those.

use num_complex::Complex64;

use super::factored::Factored;
use super::residual::Equation;
use super::rows::{extent, larger, scaled};
use crate::api::Backend;
use crate::base::{
    Division, Error, Operation, Pivot, PivotKind, Result, Scalar, epsilon, magnitude,
};
use crate::device::Storage;
use crate::host::ranges::split;
use crate::ops::frontal::source::Source;

/// If the factors miss their matrix by this share along those vectors, they fix no digit there.
const MOST_MISMATCH: f64 = 0.25;

/// Growth in the factors by which rounding can still be the cause of such a miss.
const USUAL_GROWTH: f64 = 1e4;

/// From a half to one and a half, and with no period that a null vector could share.
#[inline]
pub(super) fn probe(row: usize) -> f64 {
    0.5 + fastrand::Rng::with_seed(row as u64).f64()
}

/// The scaled system with the probe as its right-hand side, once it is solved.
struct Trial<'a, 'm, T: Scalar, B: Backend> {
    on: &'a B,
    factors: &'a Factored<'m, T, B>,
    solution: &'a [T],
    /// Room for further solves.
    vectors: [&'a mut [T]; 2],
}

fn given<T: Scalar>(row: usize) -> T {
    scaled(T::one(), probe(row))
}

impl<T: Scalar, B: Backend> Factored<'_, T, B> {
    /// This is the first round of Hager's method, on the scaled matrix.
    pub(super) fn estimate_condition(&self, on: &B) -> Result<f64> {
        let (n, room) = (self.matrix().len(), self.room_for(1));
        if n == 0 {
            return Ok(1.0);
        }
        let mut scratch = on.cpu().scratch::<T>(n + 2 * room)?;
        let [right, first, second] = split(scratch.as_mut_slice(), [n, room, room]);
        self.solve_scaled(
            on,
            (Operation::NonTranspose, 1),
            [first, second],
            |_, row, _| given(row),
            |_, row, _, it| right[row] = it,
        )?;

        let mut trial = Trial { on, factors: self, solution: right, vectors: [first, second] };
        let sign = |row: usize| {
            if right[row].is_zero() {
                T::one()
            } else {
                scaled(right[row], magnitude(right[row]).recip())
            }
        };
        let condition = trial.judge(sign, right.iter().map(|&it| magnitude(it)).sum())?;
        // An inverse can be huge and yet well determined, and so hide a singular part elsewhere.
        if condition * epsilon::<T>() * USUAL_GROWTH >= 1.0 {
            let (unknown, reach) = trial.least_settled()?;
            trial.judge(|row| if row == unknown { T::one() } else { T::zero() }, reach)?;
        }
        Ok(condition.max(1.0))
    }
}

/// A row of the trial's system.
#[inline]
fn equation<T: Scalar>(a: Source<'_, T>, solution: &[T], row: usize) -> Equation<T> {
    a.row(row).fold(Equation::of(given(row)), |sum, (column, entry)| {
        sum.less_roughly(entry, solution[column])
    })
}

impl<T: Scalar, B: Backend> Trial<'_, '_, T, B> {
    /// Leaves the result in the second vector.
    fn solve(&mut self, operation: Operation, b: impl Fn(usize) -> T) -> Result<()> {
        let vectors = self.vectors.each_mut().map(|it| &mut **it);
        self.factors.solve_scaled(
            self.on,
            (operation, 1),
            vectors,
            |_, row, _| b(row),
            |x, row, _, it| x[row] = it,
        )
    }

    /// Fails unless the matrix fixes this combination of the unknowns, whose size is `scale`. Returns
    /// the matrix's norm times the largest weight that an equation has in the combination.
    fn judge(&mut self, combination: impl Fn(usize) -> T, scale: f64) -> Result<f64> {
        self.solve(Operation::ConjugateTranspose, combination)?;
        let (a, solution) = (self.factors.scaled_matrix(), self.solution);
        let [of_columns, weights] = self.vectors.each_mut().map(|it| &mut it[..solution.len()]);
        let (mut mismatch, mut sensitivity) = (Complex64::ZERO, 0.0);
        of_columns.fill(T::zero());
        for (row, &weight) in weights.iter().enumerate() {
            let mut equation = Equation::of(given(row));
            for (column, entry) in a.row(row) {
                // The extent spares a root, and the estimate stays one from below.
                of_columns[column] += T::from_complex64(extent(entry).into());
                equation = equation.less_roughly(entry, solution[column]);
            }
            mismatch += weight.to_complex64().conj().unscale(scale) * equation.residual();
            sensitivity += magnitude(weight) / scale * equation.size;
        }
        let norm = of_columns.iter().map(|&it| extent(it)).fold(0.0, larger);

        // The reciprocal of the sensitivity is the share by which the entries must change to be singular.
        let (nearness, mismatch) = (sensitivity * epsilon::<T>(), mismatch.norm());
        let heaviest = place_of_largest(weights.iter().map(|&it| magnitude(it)));
        if nearness < 1.0 && mismatch < MOST_MISMATCH {
            Ok(norm * magnitude(weights[heaviest]))
        } else if nearness * USUAL_GROWTH < 1.0 {
            // The sensitivity misses a null vector that meets only zeros, as a repeated constraint's does.
            Err(Error::Inaccurate {
                backward_error: (mismatch / sensitivity).min(1.0),
                row: Some(heaviest),
            })
        } else {
            Err(singular_in(heaviest))
        }
    }

    /// The unknown that rounding moves most beside its reach, and that reach. This is the size at which
    /// it would outweigh the terms of one of its equations.
    fn least_settled(&mut self) -> Result<(usize, f64)> {
        let (a, solution) = (self.factors.scaled_matrix(), self.solution);
        self.solve(Operation::NonTranspose, |row| {
            let own = equation(a, solution, row);
            T::from_complex64(own.residual() + epsilon::<T>() * probe(row) * own.size)
        })?;
        let (changes, mut most_moved, mut found) = (&*self.vectors[1], 0.0, (0, 1.0));
        for row in 0..solution.len() {
            let size = equation(a, solution, row).size;
            for (column, entry) in a.row(row) {
                let moved = extent(entry) * extent(changes[column]);
                if !changes[column].to_complex64().is_finite() {
                    return Err(singular_in(row));
                }
                if moved > most_moved * size {
                    (most_moved, found) = (moved / size, (column, size / magnitude(entry)));
                }
            }
        }
        Ok(found)
    }
}

fn singular_in(row: usize) -> Error {
    Pivot::new(row, PivotKind::Numerical).met_in(Division::Sparse)
}

/// The first, if several are.
fn place_of_largest(sizes: impl Iterator<Item = f64>) -> usize {
    sizes.enumerate().min_by(|one, other| other.1.total_cmp(&one.1)).map_or(0, |(place, _)| place)
}
