//! Iterative refinement: solving again for the residual, while that lowers the backward error.

use super::factored::Factored;
use super::inverse::COLUMNS_AT_ONCE;
use super::residual::{Equation, evaluate};
use super::rows::larger;
use crate::api::{Backend, Blas};
use crate::base::{Error, Operation, Result, Scalar, epsilon, magnitude};
use crate::device::Storage;
use crate::host::ranges::pieces;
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

pub(super) fn as_matrix<T: Scalar>(
    elements: &[T],
    shape: (usize, usize),
) -> Result<DenseRef<'_, T>> {
    DenseRef::new(shape, Layout::ColumnMajor, shape.0.max(1), elements)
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
        let per_column = if lent.is_some() { 2 } else { 3 };
        let mut vectors =
            cpu.scratch::<T>(n * (columns + per_column * columns.min(COLUMNS_AT_ONCE)))?;
        let (solution, room) = vectors.as_mut_slice().split_at_mut(n * columns);
        for some in pieces(0..columns, COLUMNS_AT_ONCE) {
            let (room, copy) = room.split_at_mut(2 * n * some.len());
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
            self.refine_block(on, operation, given, [best, room], &mut accuracy)?;
        }
        if !is_acceptable::<T>(accuracy.backward_error) {
            return Err(Error::Inaccurate { backward_error: accuracy.backward_error });
        }
        Blas::copy(cpu, as_matrix(solution, x.shape())?, x).map(|()| accuracy)
    }

    fn refine_block(
        &self,
        on: &B,
        operation: Operation,
        b: &[T],
        [best, room]: [&mut [T]; 2],
        accuracy: &mut Accuracy,
    ) -> Result<()> {
        let (cpu, n, good) = (on.cpu(), self.matrix().len(), GOOD * epsilon::<T>());
        let mut equations = cpu.scratch::<Equation<T>>(n)?;
        let ((residuals, steps), equations) =
            (room.split_at_mut(b.len()), equations.as_mut_slice());
        let mut errors = [Errors {
            strict: f64::INFINITY,
            lenient: f64::INFINITY,
            neglected: f64::INFINITY,
            is_visible: true,
        }; COLUMNS_AT_ONCE];
        // The columns that are still improving. Their residuals are in this order.
        let (mut open, mut count): ([usize; COLUMNS_AT_ONCE], _) =
            (std::array::from_fn(|at| at), b.len() / n);
        residuals.copy_from_slice(b);
        best.fill(T::zero());
        for step in 0..=MOST_STEPS {
            self.apply_inverse(
                on,
                operation,
                as_matrix(&residuals[..count * n], (n, count))?,
                DenseMut::new((n, count), Layout::ColumnMajor, n, &mut steps[..count * n])?,
            )?;
            accuracy.refinements = accuracy.refinements.max(step);
            let tried = std::mem::take(&mut count);
            for (column, trial) in open.into_iter().zip(steps.chunks_exact_mut(n)).take(tried) {
                let (b, best, before) =
                    (&b[column * n..][..n], &mut best[column * n..][..n], errors[column]);
                trial.iter_mut().zip(&*best).for_each(|(change, &so_far)| *change += so_far);
                evaluate(cpu, (self.matrix(), operation), [b, trial], equations);
                let now = self.errors(operation, equations, [b, trial]);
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
                    for (to, equation) in residuals[count * n..].iter_mut().zip(&*equations) {
                        let is_met = equation.error(equation.size) <= met;
                        *to =
                            if is_met { T::zero() } else { T::from_complex64(equation.residual()) };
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

    /// Where the true unknowns of an equation are zero, computed ones are all rounding, and no
    /// refinement makes their error small beside themselves. Arioli, Demmel and Duff excuse those.
    fn errors(&self, operation: Operation, equations: &[Equation<T>], [b, x]: [&[T]; 2]) -> Errors {
        let [of_equations, of_unknowns] = self.scales_of(operation);
        let largest =
            x.iter().zip(of_unknowns).map(|(&it, scale)| magnitude(it) / scale).fold(0.0, larger);
        let visible = epsilon::<T>().sqrt() * b.iter().map(|&it| magnitude(it)).fold(0.0, larger);
        let mut errors = Errors { strict: 0.0, lenient: 0.0, neglected: 0.0, is_visible: false };
        for ((equation, scale), given) in equations.iter().zip(of_equations).zip(b) {
            let (strict, usual) = (equation.error(equation.size), largest / scale);
            let is_excused = usual.is_finite() && equation.is_negligible(usual);
            errors.strict = larger(errors.strict, strict);
            errors.lenient =
                larger(errors.lenient, if is_excused { equation.error(usual) } else { strict });
            if !is_acceptable::<T>(strict) && !given.is_zero() {
                errors.neglected = larger(errors.neglected, strict * equation.size * scale);
                errors.is_visible |= strict * equation.size > visible;
            }
        }
        if is_acceptable::<T>(errors.lenient) {
            errors
        } else {
            Errors { neglected: f64::INFINITY, ..errors }
        }
    }
}
