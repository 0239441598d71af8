//! Judging the vectors that come with eigenvalues and singular values.

use sparlin::{Complex64, Csr, Dense, Scalar};

use super::is_double;

pub fn column<T: Scalar>(x: &Dense<T>, at: usize) -> Vec<Complex64> {
    (0..x.shape().0).map(|row| x[(row, at)].to_complex64()).collect()
}

pub fn times<T: Scalar>(a: &Csr<T>, x: &[Complex64]) -> Vec<Complex64> {
    let mut image = vec![Complex64::ZERO; a.shape().0];
    a.triplets().for_each(|(row, column, it)| image[row] += it.to_complex64() * x[column]);
    image
}

pub fn allowed<T: Scalar>() -> f64 {
    if is_double::<T>() { 1e-7 } else { 1e-3 }
}

#[track_caller]
pub fn assert_orthonormal<T: Scalar>(x: &Dense<T>, mass: &Csr<T>) {
    for one in 0..x.shape().1 {
        let weighted = times(mass, &column(x, one));
        for other in 0..=one {
            let product: Complex64 =
                column(x, other).iter().zip(&weighted).map(|(x, y)| x.conj() * y).sum();
            assert!((product - f64::from(one == other)).norm() < allowed::<T>(), "{product}");
        }
    }
}
