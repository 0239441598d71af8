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
    equations: &'a [Equation<T>],
    /// Room for one more solution.
    vector: &'a mut [T],
}

impl<T: Scalar, B: Backend> Factored<'_, T, B> {
    /// This is the first round of Hager's method, on the scaled matrix.
    pub(super) fn estimate_condition(&self, on: &B) -> Result<f64> {
        let (cpu, a, n) = (on.cpu(), self.scaled_matrix(), self.matrix().len());
        if n == 0 {
            return Ok(1.0);
        }
        // One array holds all three, so that a solve can take the same memory later. Aligning may cost a figure.
        let figures_len = ((n + 1) * size_of::<f64>()).div_ceil(size_of::<T>());
        let mut room = cpu.scratch::<T>(figures_len + 2 * n)?;
        let (figures, vectors) = room.as_mut_slice().split_at_mut(figures_len);
        let (_, figures, _) =
            bytemuck::pod_align_to_mut::<u8, f64>(bytemuck::cast_slice_mut(figures));
        let ((right, vector), of_columns) = (vectors.split_at_mut(n), &mut figures[..n]);
        let given = |row| scaled::<T, T>(T::one(), probe(row));
        self.solve_scaled(
            on,
            (Operation::NonTranspose, 1),
            |row, _| given(row),
            |row, _, it| right[row] = it,
        )?;

        let mut equations = cpu.scratch::<Equation<T>>(n)?;
        of_columns.fill(0.0);
        for (row, equation) in equations.as_mut_slice().iter_mut().enumerate() {
            let mut sum = Equation::of(given(row));
            for (column, entry) in a.row(row) {
                // The extent spares a root, and the estimate stays one from below.
                of_columns[column] += extent(entry);
                sum = sum.less(entry, right[column]);
            }
            *equation = sum;
        }
        let norm = of_columns.iter().copied().fold(0.0, larger);

        let mut trial = Trial { on, factors: self, equations: equations.as_mut_slice(), vector };
        let sign = |row: usize| {
            if right[row].is_zero() {
                T::one()
            } else {
                scaled(right[row], magnitude(right[row]).recip())
            }
        };
        let condition = norm * trial.judge(sign, right.iter().map(|&it| magnitude(it)).sum())?;
        // An inverse can be huge and yet well determined, and so hide a singular part elsewhere.
        if condition * epsilon::<T>() * USUAL_GROWTH >= 1.0 {
            let (unknown, reach) = trial.least_settled(of_columns)?;
            trial.judge(|row| if row == unknown { T::one() } else { T::zero() }, reach)?;
        }
        Ok(condition.max(1.0))
    }
}

impl<T: Scalar, B: Backend> Trial<'_, '_, T, B> {
    /// Fails unless the matrix fixes this combination of the unknowns, whose size is `scale`. Returns
    /// the largest weight that an equation has in it.
    fn judge(&mut self, combination: impl Fn(usize) -> T, scale: f64) -> Result<f64> {
        let weights = &mut *self.vector;
        self.factors.solve_scaled(
            self.on,
            (Operation::ConjugateTranspose, 1),
            |row, _| combination(row),
            |row, _, it| weights[row] = it,
        )?;
        let (mut mismatch, mut sensitivity) = (Complex64::ZERO, 0.0);
        for (&weight, equation) in weights.iter().zip(self.equations) {
            mismatch += weight.to_complex64().conj().unscale(scale) * equation.residual();
            sensitivity += magnitude(weight) / scale * equation.size;
        }

        // The reciprocal of the sensitivity is the share by which the entries must change to be singular.
        let (nearness, mismatch) = (sensitivity * epsilon::<T>(), mismatch.norm());
        let heaviest = place_of_largest(weights.iter().map(|&it| magnitude(it)));
        if nearness < 1.0 && mismatch < MOST_MISMATCH {
            Ok(magnitude(weights[heaviest]))
        } else if nearness * USUAL_GROWTH < 1.0 {
            Err(Error::Inaccurate { backward_error: (mismatch / sensitivity).min(1.0) })
        } else {
            Err(Pivot::new(heaviest, PivotKind::Numerical).met_in(Division::Sparse))
        }
    }

    /// The unknown that rounding moves most beside its reach, and that reach. This is the size at which
    /// it would outweigh the terms of one of its equations.
    fn least_settled(&mut self, reaches: &mut [f64]) -> Result<(usize, f64)> {
        let (equations, changes) = (self.equations, &mut *self.vector);
        let nudge = |row: usize, _| {
            T::from_complex64(
                equations[row].residual() + epsilon::<T>() * probe(row) * equations[row].size,
            )
        };
        self.factors.solve_scaled(self.on, (Operation::NonTranspose, 1), nudge, |row, _, it| {
            changes[row] = it
        })?;
        let a = self.factors.scaled_matrix();
        reaches.fill(f64::INFINITY);
        for (row, equation) in equations.iter().enumerate() {
            for (column, entry) in a.row(row) {
                reaches[column] = reaches[column].min(equation.size / magnitude(entry));
            }
        }
        let unknown = place_of_largest(
            changes.iter().zip(&*reaches).map(|(&change, reach)| magnitude(change) / reach),
        );
        Ok((unknown, reaches[unknown]))
    }
}

/// The first, if several are.
fn place_of_largest(sizes: impl Iterator<Item = f64>) -> usize {
    sizes.enumerate().min_by(|one, other| other.1.total_cmp(&one.1)).map_or(0, |(place, _)| place)
}
