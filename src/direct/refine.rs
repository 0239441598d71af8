//! Iterative refinement: solving again for the residual, while that lowers the backward error.

use super::factored::Factored;
use super::inverse::COLUMNS_AT_ONCE;
use super::residual::{Equation, evaluate};
use super::rows::larger;
use crate::api::{Backend, Blas};
use crate::base::{Error, Operation, Result, Scalar, epsilon, magnitude};
use crate::device::{Cpu, Storage};
use crate::host::ranges::{pieces, split};
use crate::matrix::{DenseMut, DenseRef, Layout};

/// Backward errors, in roundings: one that is not worth another step, and the most that is accepted.
const GOOD: f64 = 8.0;
const ACCEPTED: f64 = 4096.0;

/// Each step must halve the error, and few ever do so this often.
const MOST_STEPS: usize = 20;

/// How good a solution is. Its relative error is at most about the product of the first two figures.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Accuracy {
    /// The [backward error](super::backward_error). An equation whose terms are all as small as
    /// rounding, beside the largest unknown, is measured against that unknown instead.
    pub backward_error: f64,
    /// The [estimate of the condition](super::Factorization::condition).
    pub condition: f64,
    /// The most steps of refinement that any column took.
    pub refinements: usize,
}

/// The backward error of a column, as it is and with negligible equations excused.
#[derive(Clone, Copy)]
struct Errors {
    strict: f64,
    lenient: f64,
    /// The largest scaled residual of an excused equation that has a right-hand side and is not met.
    /// It is infinite until the lenient error is acceptable.
    neglected: f64,
    /// Whether such a residual shows beside B as it was given. The scales of a matching can be extreme, and must not excuse that.
    is_visible: bool,
}

impl Errors {
    /// The rounding of a step can drown small equations that were met. A step towards neglected equations may
    /// cost the others as much as is acceptable.
    fn may_replace<T: Scalar>(self, before: Self) -> bool {
        if is_acceptable::<T>(self.strict.min(before.strict)) {
            return self.strict <= before.strict;
        }
        self.neglected < before.neglected
            || (self.neglected == before.neglected
                && self.lenient <= before.lenient.max(GOOD * epsilon::<T>()))
    }
}

fn is_acceptable<T: Scalar>(backward_error: f64) -> bool {
    backward_error <= ACCEPTED * epsilon::<T>()
}

impl<T: Scalar, B: Backend> Factored<'_, T, B> {
    pub(super) fn refine(
        &self,
        on: &B,
        operation: Operation,
        b: DenseRef<'_, T>,
        x: DenseMut<'_, T>,
    ) -> Result<Accuracy> {
        let ((n, columns), mut accuracy) = (
            b.shape(),
            Accuracy { backward_error: 0.0, condition: self.condition()?, refinements: 0 },
        );
        if n == 0 {
            return Ok(accuracy);
        }
        let (cpu, lent) = (on.cpu(), b.as_slice().filter(|_| columns == 1));
        let at_once = columns.min(COLUMNS_AT_ONCE);
        let (copied, room) = (if lent.is_some() { 0 } else { n * at_once }, self.room_for(at_once));
        let mut vectors = cpu.scratch::<T>(n * columns + copied + 2 * room)?;
        let [solution, copy, residuals, steps] =
            split(vectors.as_mut_slice(), [n * columns, copied, room, room]);
        for some in pieces(0..columns, COLUMNS_AT_ONCE) {
            if lent.is_none() {
                let own = b.submatrix((0, some.start), (n, some.len()))?;
                Blas::copy(cpu, own, DenseMut::new(own.shape(), Layout::ColumnMajor, n, copy)?)?;
            }
            let given = lent.unwrap_or_else(|| &copy[..n * some.len()]);
            if let Some(at) = given.iter().position(|it| !it.to_complex64().is_finite()) {
                let (row, column) = (at % n, some.start + at / n);
                return Err(Error::invalid(format!(
                    "row {row}, column {column} (from zero) of B is NaN or infinite; only finite systems can be solved"
                )));
            }
            let best = &mut solution[some.start * n..some.end * n];
            self.refine_block(on, operation, given, [best, residuals, steps], &mut accuracy)?;
        }
        if !is_acceptable::<T>(accuracy.backward_error) {
            return Err(Error::Inaccurate { backward_error: accuracy.backward_error, row: None });
        }
        Blas::copy(cpu, DenseRef::new(x.shape(), Layout::ColumnMajor, n, solution)?, x)
            .map(|()| accuracy)
    }

    fn refine_block(
        &self,
        on: &B,
        operation: Operation,
        b: &[T],
        [best, residuals, steps]: [&mut [T]; 3],
        accuracy: &mut Accuracy,
    ) -> Result<()> {
        let (cpu, n, good) = (on.cpu(), self.matrix().len(), GOOD * epsilon::<T>());
        let mut errors = [Errors {
            strict: f64::INFINITY,
            lenient: f64::INFINITY,
            neglected: f64::INFINITY,
            is_visible: true,
        }; COLUMNS_AT_ONCE];
        // The columns that are still improving. Their residuals are in this order.
        let (mut open, mut count): ([usize; COLUMNS_AT_ONCE], _) =
            (std::array::from_fn(|at| at), b.len() / n);
        residuals[..b.len()].copy_from_slice(b);
        best.fill(T::zero());
        for step in 0..=MOST_STEPS {
            self.apply_inverse_within(on, (operation, count), [residuals, steps])?;
            accuracy.refinements = accuracy.refinements.max(step);
            let tried = std::mem::take(&mut count);
            for (column, trial) in open.into_iter().zip(steps.chunks_exact_mut(n)).take(tried) {
                let (b, best, before) =
                    (&b[column * n..][..n], &mut best[column * n..][..n], errors[column]);
                trial.iter_mut().zip(&*best).for_each(|(change, &so_far)| *change += so_far);
                let residual = &mut residuals[count * n..];
                let now = self.errors(cpu, operation, [b, trial], residual)?;
                if !now.may_replace::<T>(before) {
                    continue;
                }
                best.copy_from_slice(trial);
                errors[column] = now;
                let turns_to_neglected =
                    now.neglected > 0.0 && now.neglected < before.neglected / 2.0;
                let is_improving =
                    now.strict < before.strict / 2.0 || now.lenient < before.lenient / 2.0;
                if turns_to_neglected || (now.strict > good && is_improving) {
                    // Where one step was not enough, the rounding of the met equations may drown the others, and is left out.
                    let met = match step {
                        _ if turns_to_neglected => ACCEPTED * epsilon::<T>(),
                        0 => 0.0,
                        _ => (2.0 * good).min(now.strict / 4.0),
                    };
                    if met > 0.0 {
                        let unmet = |_, it: Equation<T>| {
                            (
                                if it.error(it.size) <= met {
                                    T::zero()
                                } else {
                                    it.rounded_residual()
                                },
                                [],
                            )
                        };
                        evaluate(
                            cpu,
                            (self.matrix(), operation),
                            (|row| b[row], trial),
                            residual,
                            unmet,
                        )?;
                    }
                    (open[count], count) = (column, count + 1);
                }
            }
            if count == 0 {
                break;
            }
        }
        for &Errors { strict, lenient, is_visible, .. } in &errors[..b.len() / n] {
            let is_strict = is_acceptable::<T>(strict) || is_visible || self.factors.are_thin();
            let own = if is_strict { strict } else { lenient };
            accuracy.backward_error = accuracy.backward_error.max(own);
        }
        Ok(())
    }

    /// Also writes the residual. Where the true unknowns of an equation are zero, computed ones are all rounding, and no
    /// refinement makes their error small beside themselves. Arioli, Demmel and Duff excuse those.
    fn errors(
        &self,
        cpu: &Cpu,
        operation: Operation,
        [b, x]: [&[T]; 2],
        residual: &mut [T],
    ) -> Result<Errors> {
        let [of_equations, of_unknowns] = self.scales_of(operation);
        let largest =
            x.iter().zip(of_unknowns).map(|(&it, scale)| magnitude(it) / scale).fold(0.0, larger);
        let visible = epsilon::<T>().sqrt() * b.iter().map(|&it| magnitude(it)).fold(0.0, larger);
        let judge = |row: usize, equation: Equation<T>| {
            let (strict, usual) = (equation.error(equation.size), largest / of_equations[row]);
            let is_excused = usual.is_finite() && equation.is_negligible(usual);
            let lenient = if is_excused { equation.error(usual) } else { strict };
            let is_unmet = !is_acceptable::<T>(strict) && !b[row].is_zero();
            let unmet = if is_unmet { strict * equation.size } else { 0.0 };
            (equation.rounded_residual(), [strict, lenient, unmet * of_equations[row], unmet])
        };
        let [strict, lenient, neglected, unmet] =
            evaluate(cpu, (self.matrix(), operation), (|row| b[row], x), residual, judge)?;
        let neglected = if is_acceptable::<T>(lenient) { neglected } else { f64::INFINITY };
        Ok(Errors { strict, lenient, neglected, is_visible: unmet > visible })
    }
}
