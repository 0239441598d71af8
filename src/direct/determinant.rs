//! What the pivots tell of a matrix: its determinant, and the signs of its eigenvalues.

use num_complex::Complex64;

use super::Factorization;
use super::scaling::exponent_of;
use crate::api::Backend;
use crate::base::{Result, Scalar};
use crate::decompositions::Inertia;
use crate::host::limit::HOST;
use crate::ops::frontal::contract::{Inverse, Pivoting};
use crate::ops::frontal::source::Sequence;

/// A determinant as `sign · exp(log_abs)`, since it is seldom in range itself.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LogDeterminant<T> {
    /// A number whose absolute value is one.
    pub sign: T,
    /// The natural logarithm of the determinant's absolute value.
    pub log_abs: f64,
}

/// A block of D⁻¹, whose determinant is `determinant · unit ^ rows`.
struct Block {
    rows: usize,
    first: Complex64,
    determinant: Complex64,
    unit: f64,
}

impl<T: Scalar, B: Backend> Factorization<T, B> {
    /// The determinant of A.
    ///
    /// # Errors
    /// If memory runs out, or the last factorisation failed.
    #[doc(alias("slogdet", "logdet", "det"))]
    pub fn log_determinant(&self, on: &B) -> Result<LogDeterminant<T>> {
        self.condition()?;
        let (Sequence { rows, places }, pivoting) =
            (self.own.factors.sequence(), self.own.analysis.0.pivoting);
        let exponents: f64 =
            self.own.scales.sides().into_iter().flatten().map(|&scale| exponent_of(scale)).sum();
        let (mut sign, mut log_abs) = (Complex64::ONE, -exponents * std::f64::consts::LN_2);
        let mut pivot_rows = HOST.zeros::<u32>(rows.len())?;
        self.own.factors.visit_pivots(on, &mut |[rows, columns], inverses| {
            rows.iter().zip(columns).for_each(|(&row, &column)| pivot_rows[column as usize] = row);
            for Block { rows, determinant, unit, .. } in blocks(pivoting, inverses) {
                sign *= determinant.conj().unscale(determinant.norm());
                log_abs -= determinant.norm().ln() + rows as f64 * unit.ln();
            }
        })?;
        for order in [rows, places, &pivot_rows] {
            sign *= parity(order)?;
        }
        Ok(LogDeterminant { sign: T::from_complex64(sign.unscale(sign.norm())), log_abs })
    }

    /// How many eigenvalues have each sign. It is `None` after LU, and for a complex matrix that is not
    /// Hermitian.
    ///
    /// # Errors
    /// If memory runs out, or the last factorisation failed.
    pub fn inertia(&self, on: &B) -> Result<Option<Inertia>> {
        self.condition()?;
        let (pivoting, mut negative) = (self.own.analysis.0.pivoting, 0);
        if !matches!(pivoting, Pivoting::Definite | Pivoting::Hermitian) {
            return Ok(None);
        }
        let negative_in = |block: Block| match (block.determinant.re < 0.0, block.first.re < 0.0) {
            (true, _) => 1,
            (false, true) => block.rows,
            (false, false) => 0,
        };
        self.own.factors.visit_pivots(on, &mut |_, inverses| {
            negative += blocks(pivoting, inverses).map(negative_in).sum::<usize>();
        })?;
        Ok(Some(Inertia { positive: self.own.matrix().len() - negative, negative }))
    }
}

fn blocks<T: Scalar>(pivoting: Pivoting, inverses: &[Inverse<T>]) -> impl Iterator<Item = Block> {
    let mut inverses = inverses.iter().map(|inverse| inverse.map(T::to_complex64));
    std::iter::from_fn(move || {
        let [first, below] = inverses.next()?;
        if below == Complex64::ZERO {
            return Some(Block { rows: 1, first, determinant: first, unit: 1.0 });
        }
        let last = inverses.next()?[0];
        let unit = below.norm().max(first.norm().sqrt() * last.norm().sqrt());
        let [a, b, c] = [first, below, last].map(|it| it.unscale(unit));
        Some(Block { rows: 2, first, determinant: a * c - b * pivoting.mirror(b), unit })
    })
}

/// Minus one if a permutation is an odd number of exchanges.
fn parity(order: &[u32]) -> Result<f64> {
    let (mut order, mut sign) = (HOST.collect(order.iter().copied())?, 1.0);
    for at in 0..order.len() {
        while order[at] as usize != at {
            let home = order[at] as usize;
            order.swap(at, home);
            sign = -sign;
        }
    }
    Ok(sign)
}
