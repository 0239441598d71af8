//! Checking results with plain loops in double precision, which share nothing with the kernels.
//!
//! Each check returns a relative error in the 2-norm. Sparse results are compared through their
//! product with a random vector.

use sparlin::{Complex64, Csr, Dense, Index, Layout, Result, Scalar, gallery};

type Vector = Vec<Complex64>;

fn times<T: Scalar, I: Index>(a: &Csr<T, I>, x: &[Complex64]) -> Vector {
    let mut y = vec![Complex64::ZERO; a.shape().0];
    a.triplets().for_each(|(row, column, value)| y[row] += value.to_complex64() * x[column]);
    y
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
pub fn dense_product<T: Scalar, I: Index>(a: &Csr<T, I>, b: &Dense<T>, c: &Dense<T>) -> f64 {
    let column = |x: &Dense<T>, at| {
        (0..x.shape().0).map(|row| x[(row, at)].to_complex64()).collect::<Vector>()
    };
    let errors = (0..b.shape().1).map(|at| distance(&column(c, at), &times(a, &column(b, at))));
    errors.fold(0.0, |worst, error| if error > worst || error.is_nan() { error } else { worst })
}

/// How far C is from A·B.
pub fn sparse_product<T: Scalar, I: Index>(
    a: &Csr<T, I>,
    b: &Csr<T, I>,
    c: &Csr<T, I>,
) -> Result<f64> {
    let x = probe(c.shape().1)?;
    Ok(distance(&times(c, &x), &times(a, &times(b, &x))))
}

/// How far C is from the sum of `terms`.
pub fn sum<T: Scalar, I: Index>(terms: &[&Csr<T, I>], c: &Csr<T, I>) -> Result<f64> {
    let (x, mut expected) = (probe(c.shape().1)?, vec![Complex64::ZERO; c.shape().0]);
    for term in terms {
        expected.iter_mut().zip(times(term, &x)).for_each(|(sum, part)| *sum += part);
    }
    Ok(distance(&times(c, &x), &expected))
}
