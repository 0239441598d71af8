//! GMRES (Saad and Schultz, 1986), preconditioned on the right, with modified Gram–Schmidt.

use num_complex::Complex64;

use super::Space;
use super::run::{ONE, Run, ZERO};
use crate::error::Result;

pub(super) fn cycle<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    x: &mut V,
    vectors: &mut Vec<V>,
    restart: usize,
) -> Result<()> {
    let mut problems = vec![LeastSquares::new(); run.monitor.columns.len()];
    let (mut spare, mut steps) = (run.space.zeros_like(&vectors[0])?, 0);
    while steps < restart {
        steps += 1;
        let (basis, next) = run.grow(vectors, steps + 1)?.split_at_mut(steps);
        let next = &mut next[0];
        run.precondition(&basis[steps - 1], &mut spare)?;
        run.multiply(&spare, next)?;
        let mut projections = Vec::with_capacity(steps);
        for earlier in &*basis {
            let along = run.dots(earlier, next)?;
            run.update(|column| (-along[column], ONE), earlier, next)?;
            projections.push(along);
        }

        let (lengths, epsilon) = (run.norms(next)?, run.monitor.epsilon);
        for (at, (column, problem)) in run.monitor.columns.iter_mut().zip(&mut problems).enumerate()
        {
            let own = projections.iter().map(|along| along[at]).collect();
            if column.is_iterating() && !problem.extend(own, lengths[at], epsilon) {
                column.break_down();
            }
        }
        let estimates: Vec<_> = problems.iter().map(|problem| problem.residual.norm()).collect();
        if !run.monitor.advance(&estimates) {
            break;
        }
        run.update(|column| (ZERO, ONE / lengths[column]), &spare, next)?;
    }

    let weights: Vec<_> = problems.into_iter().map(LeastSquares::solve).collect();
    for (at, vector) in vectors[..steps].iter().enumerate() {
        let weight = |column: usize| weights[column].get(at).copied().unwrap_or(ZERO);
        run.combine(
            |column| (weight(column), if at == 0 { ZERO } else { ONE }),
            vector,
            &mut spare,
        )?;
    }
    run.precondition(&spare, &mut vectors[0])?;
    let scale = |column: usize| {
        if weights[column].is_empty() { 0.0 } else { run.monitor.columns[column].scale }
    };
    run.combine(|column| (scale(column).into(), ONE), &vectors[0], x)
}

/// `min ‖e₁ − H·y‖`, kept triangular by Givens rotations as the Hessenberg matrix H grows.
#[derive(Clone)]
struct LeastSquares {
    /// The triangle, column by column.
    columns: Vec<Vec<Complex64>>,
    /// Each one's cosine and sine.
    rotations: Vec<(Complex64, f64)>,
    /// The rotated e₁, whose last element is apart.
    side: Vec<Complex64>,
    residual: Complex64,
}

impl LeastSquares {
    fn new() -> Self {
        Self { columns: Vec::new(), rotations: Vec::new(), side: Vec::new(), residual: ONE }
    }

    /// Appends a column with `below` under its diagonal, unless H would be singular to rounding.
    fn extend(&mut self, mut column: Vec<Complex64>, below: f64, epsilon: f64) -> bool {
        let length = column.iter().fold(below, |length, element| length.hypot(element.norm()));
        for (at, &(cosine, sine)) in self.rotations.iter().enumerate() {
            let (upper, lower) = (column[at], column[at + 1]);
            (column[at], column[at + 1]) =
                (cosine.conj() * upper + sine * lower, cosine * lower - sine * upper);
        }
        let last = &mut column[self.rotations.len()];
        let pivot = last.norm().hypot(below);
        if !pivot.is_finite() || pivot <= epsilon * length {
            return false;
        }
        let (cosine, sine) = (std::mem::replace(last, pivot.into()) / pivot, below / pivot);
        self.side.push(cosine.conj() * self.residual);
        self.residual *= -sine;
        self.rotations.push((cosine, sine));
        self.columns.push(column);
        true
    }

    fn solve(self) -> Vec<Complex64> {
        let mut weights = self.side;
        for (at, column) in self.columns.iter().enumerate().rev() {
            let (earlier, own) = weights.split_at_mut(at);
            own[0] /= column[at].re;
            earlier
                .iter_mut()
                .zip(column)
                .for_each(|(weight, element)| *weight -= element * own[0]);
        }
        weights
    }
}
