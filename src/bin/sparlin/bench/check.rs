//! Checking results with plain loops in double precision, which share nothing with the kernels.
//!
//! Each check returns a relative error in the 2-norm. Sparse results are compared through their
//! product with a random vector.

use sparlin::{Complex64, Csr, Dense, Index, Layout, Result, Scalar, gallery};

type Vector = Vec<Complex64>;

/// A sparse matrix of any types.
pub trait Matrix {
    fn shape(&self) -> (usize, usize);
    fn nnz(&self) -> usize;
    fn bytes(&self) -> usize;
    fn times(&self, x: &[Complex64]) -> Vector;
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

    fn times(&self, x: &[Complex64]) -> Vector {
        let mut y = vec![Complex64::ZERO; self.shape().0];
        self.triplets().for_each(|(row, column, value)| y[row] += value.to_complex64() * x[column]);
        y
    }
}

fn probe(len: usize) -> Result<Vector> {
    Ok(gallery::random_dense((len, 1), Layout::RowMajor)?.into_vec())
}

fn distance(found: &[Complex64], expected: &[Complex64]) -> f64 {
    let error = found
        .iter()
        .zip(expected)
        .fold(0.0, |norm, (found, expected)| (found - expected).norm().hypot(norm));
    if error == 0.0 {
        0.0
    } else {
        error / expected.iter().fold(0.0, |norm, value| value.norm().hypot(norm))
    }
}

/// How far C is from A·B, in its worst column.
pub fn dense_product<T: Scalar>(a: &dyn Matrix, b: &Dense<T>, c: &Dense<T>) -> f64 {
    let column = |x: &Dense<T>, at| {
        (0..x.shape().0).map(|row| x[(row, at)].to_complex64()).collect::<Vector>()
    };
    let errors = (0..b.shape().1).map(|at| distance(&column(c, at), &a.times(&column(b, at))));
    errors.fold(0.0, |worst, error| if error > worst || error.is_nan() { error } else { worst })
}

/// How far C is from A·B.
pub fn sparse_product([a, b]: [&dyn Matrix; 2], c: &dyn Matrix) -> Result<f64> {
    let x = probe(c.shape().1)?;
    Ok(distance(&c.times(&x), &a.times(&b.times(&x))))
}

/// How far C is from the sum of `terms`.
pub fn sum(terms: &[&dyn Matrix], c: &dyn Matrix) -> Result<f64> {
    let (x, mut expected) = (probe(c.shape().1)?, vec![Complex64::ZERO; c.shape().0]);
    for term in terms {
        expected.iter_mut().zip(term.times(&x)).for_each(|(sum, part)| *sum += part);
    }
    Ok(distance(&c.times(&x), &expected))
}
