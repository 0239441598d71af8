//! GMRES (Saad and Schultz, 1986), preconditioned on the right, with modified Gram–Schmidt.

use num_complex::Complex64;

use super::Space;
use super::run::Run;
use super::system::{ONE, ZERO};
use crate::base::Result;

/// H has lost rank once its least singular value is within so many roundings of zero.
const ROUNDINGS_OF_RANK: f64 = 32.0;

pub(super) fn cycle<S: Space<V>, V>(
    run: &mut Run<'_, '_, S, V>,
    x: &mut V,
    vectors: &mut Vec<V>,
    restart: usize,
) -> Result<()> {
    let mut problems = vec![LeastSquares::new(); run.monitor.columns.len()];
    let (mut spare, mut steps) = (run.system.space.zeros_like(&vectors[0])?, 0);
    while steps < restart {
        steps += 1;
        let (basis, next) = run.grow(vectors, steps + 1)?.split_at_mut(steps);
        let next = &mut next[0];
        run.precondition(&basis[steps - 1], &mut spare)?;
        run.multiply(&spare, next)?;
        let mut projections = Vec::with_capacity(steps);
        for earlier in &*basis {
            let along = run.system.dots(earlier, next)?;
            run.update(|column| (-along[column], ONE), earlier, next)?;
            projections.push(along);
        }

        let (lengths, epsilon) = (run.system.norms(next)?, run.monitor.epsilon);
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
        run.system.combine(
            &|column| (weight(column), if at == 0 { ZERO } else { ONE }),
            vector,
            &mut spare,
        )?;
    }
    run.precondition(&spare, &mut vectors[0])?;
    let scale = |column: usize| {
        if weights[column].is_empty() { 0.0 } else { run.monitor.columns[column].scale }
    };
    run.system.combine(&|column| (scale(column).into(), ONE), &vectors[0], x)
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
    /// The length of H's longest column, which is about its norm.
    size: f64,
}

impl LeastSquares {
    fn new() -> Self {
        Self {
            columns: Vec::new(),
            rotations: Vec::new(),
            side: Vec::new(),
            residual: ONE,
            size: 0.0,
        }
    }

    /// Appends a column with `below` under its diagonal, unless H would be singular to rounding.
    fn extend(&mut self, mut column: Vec<Complex64>, below: f64, epsilon: f64) -> bool {
        let length = column.iter().fold(below, |length, element| length.hypot(element.norm()));
        for (at, &(cosine, sine)) in self.rotations.iter().enumerate() {
            let (upper, lower) = (column[at], column[at + 1]);
            (column[at], column[at + 1]) =
                (cosine.conj() * upper + sine * lower, cosine * lower - sine * upper);
        }
        let (last, above) = column.split_last_mut().expect("it has a diagonal element");
        let pivot = last.norm().hypot(below);
        // The pivot alone can hide a loss of rank, but the inverse's new column shows it.
        let weights = back_substitute(&self.columns, above.to_vec());
        let least = pivot / weights.iter().fold(1.0, |all: f64, one| all.hypot(one.norm()));
        self.size = self.size.max(length);
        if !least.is_finite() || least <= ROUNDINGS_OF_RANK * epsilon * self.size {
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
        back_substitute(&self.columns, self.side)
    }
}

/// Solves with the upper triangle that has these `columns`, and a real diagonal.
fn back_substitute(columns: &[Vec<Complex64>], mut side: Vec<Complex64>) -> Vec<Complex64> {
    for (at, column) in columns.iter().enumerate().rev() {
        let (earlier, own) = side.split_at_mut(at);
        own[0] /= column[at].re;
        earlier.iter_mut().zip(column).for_each(|(weight, element)| *weight -= element * own[0]);
    }
    side
}
