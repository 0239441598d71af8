//! The small problem that gives GMRES its weights.

use num_complex::Complex64;

use crate::solvers::system::ONE;

/// H has lost rank once its least singular value is within so many roundings of zero.
const ROUNDINGS_OF_RANK: f64 = 32.0;

/// `min ‖e₁ − H·y‖`, kept triangular by Givens rotations as the Hessenberg matrix H grows.
#[derive(Clone)]
pub(super) struct LeastSquares {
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
    pub fn new() -> Self {
        Self {
            columns: Vec::new(),
            rotations: Vec::new(),
            side: Vec::new(),
            residual: ONE,
            size: 0.0,
        }
    }

    pub fn steps(&self) -> usize {
        self.columns.len()
    }

    pub fn residual(&self) -> f64 {
        self.residual.norm()
    }

    /// Appends a column with `below` under its diagonal, unless H would be singular to rounding.
    pub fn extend(&mut self, mut column: Vec<Complex64>, below: f64, epsilon: f64) -> bool {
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

    pub fn solve(self) -> Vec<Complex64> {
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
