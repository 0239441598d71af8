//! Checking results with plain loops in double precision, which share nothing with the kernels.
//!
//! Dense results are held to the error bounds of `docs/reliability.md`, element by element. Sparse
//! ones are compared in the 2-norm, through their product with a random vector.

use sparlin::{Complex64, Csr, Dense, Index, Layout, Result, Scalar, gallery};

type Vector = Vec<Complex64>;

#[derive(Default)]
pub struct Verdict {
    /// Relative.
    pub error: f64,
    pub is_sound: bool,
}

/// A sparse matrix of any types.
pub trait Matrix {
    fn shape(&self) -> (usize, usize);
    fn nnz(&self) -> usize;
    fn bytes(&self) -> usize;
    fn is_single(&self) -> bool;
    fn for_each_entry(&self, visit: &mut dyn FnMut(usize, usize, Complex64));

    fn times(&self, x: &[Complex64]) -> Vector {
        let mut y = vec![Complex64::ZERO; self.shape().0];
        self.for_each_entry(&mut |row, column, value| y[row] += value * x[column]);
        y
    }
}

impl<T: Scalar, I: Index> Matrix for Csr<T, I> {
    fn shape(&self) -> (usize, usize) {
        self.shape()
    }

    fn nnz(&self) -> usize {
        self.nnz()
    }

    fn bytes(&self) -> usize {
        self.nnz() * (size_of::<T>() + size_of::<I>()) + self.shape().0 * size_of::<I>()
    }

    fn is_single(&self) -> bool {
        T::from_complex64(0.1.into()).to_complex64().re != 0.1
    }

    fn for_each_entry(&self, visit: &mut dyn FnMut(usize, usize, Complex64)) {
        self.triplets().for_each(|(row, column, value)| visit(row, column, value.to_complex64()));
    }
}

fn probe(len: usize) -> Result<Vector> {
    Ok(gallery::random_dense((len, 1), Layout::RowMajor)?.into_vec())
}

fn compare(c: &dyn Matrix, x: &[Complex64], expected: &[Complex64]) -> Verdict {
    let norm = |all: f64, value: Complex64| value.norm().hypot(all);
    let distance = c.times(x).iter().zip(expected).map(|it| it.0 - it.1).fold(0.0, norm);
    let error =
        if distance == 0.0 { 0.0 } else { distance / expected.iter().copied().fold(0.0, norm) };
    Verdict { error, is_sound: error <= if c.is_single() { 1e-3 } else { 1e-10 } }
}

/// What a row of A gives with one column of B.
#[derive(Clone, Copy, Default)]
struct RowSum {
    sum: Complex64,
    /// Of the terms.
    magnitude: f64,
    /// Of the row's own entries, each of which may multiply a number that has underflowed.
    weight: f64,
    terms: f64,
}

/// How far C is from A·B in its worst element, relative to the magnitudes of that element's terms.
pub fn dense_product<T: Scalar>(a: &dyn Matrix, b: &Dense<T>, c: &Dense<T>) -> Verdict {
    let (rounding, least) = match a.is_single() {
        true => (f64::from(f32::EPSILON) / 2.0, f64::from(f32::from_bits(1))),
        false => (f64::EPSILON / 2.0, f64::from_bits(1)),
    };
    // The check's own sums are rounded too.
    let rounding = (rounding + f64::EPSILON / 2.0) * if T::IS_COMPLEX { 3.0 } else { 1.0 };
    let mut verdict = Verdict { error: 0.0, is_sound: true };
    for at in 0..b.shape().1 {
        let mut rows = vec![RowSum::default(); a.shape().0];
        a.for_each_entry(&mut |row, column, value| {
            let (row, term) = (&mut rows[row], value * b[(column, at)].to_complex64());
            row.sum += term;
            row.magnitude += term.l1_norm();
            row.weight += value.l1_norm();
            row.terms += 1.0;
        });
        for (row, RowSum { sum, magnitude, weight, terms }) in rows.into_iter().enumerate() {
            let found = c[(row, at)].to_complex64();
            let underflow = 2.0 * least * (terms + weight);
            let distance = (found - sum).norm() - underflow;
            let error = if distance <= 0.0 { 0.0 } else { distance / (magnitude + found.norm()) };
            let share = (terms + 3.0) * rounding;
            verdict.is_sound &= error * (1.0 - share) <= share;
            if error > verdict.error || error.is_nan() {
                verdict.error = error;
            }
        }
    }
    verdict
}

/// How far C is from A·B.
pub fn sparse_product([a, b]: [&dyn Matrix; 2], c: &dyn Matrix) -> Result<Verdict> {
    let x = probe(c.shape().1)?;
    Ok(compare(c, &x, &a.times(&b.times(&x))))
}

/// How far C is from the sum of `terms`.
pub fn sum(terms: &[&dyn Matrix], c: &dyn Matrix) -> Result<Verdict> {
    let (x, mut expected) = (probe(c.shape().1)?, vec![Complex64::ZERO; c.shape().0]);
    for term in terms {
        expected.iter_mut().zip(term.times(&x)).for_each(|(sum, part)| *sum += part);
    }
    Ok(compare(c, &x, &expected))
}
