//! Results as short lists of numbers that can be compared: products with a fixed vector.

use anyhow::{Result, ensure};
use num_complex::Complex64;
use sparlin::{Csr, Dense, Scalar};

/// `peers.py` computes the same.
fn weight(column: usize) -> f64 {
    1.0 + (column * 37 % 101) as f64 / 101.0
}

pub struct Digest {
    pub sums: Vec<Complex64>,
    pub tolerance: f64,
}

impl Digest {
    pub fn of_entries<T: Scalar>(
        rows: usize,
        entries: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Self {
        let mut sums = vec![Complex64::ZERO; rows];
        for (row, column, value) in entries {
            sums[row] += value.to_complex64() * weight(column);
        }
        let is_single = size_of::<T>() == 4 << usize::from(T::IS_COMPLEX);
        Self { sums, tolerance: if is_single { 1e-4 } else { 1e-11 } }
    }

    pub fn of_fn<T: Scalar>((rows, cols): (usize, usize), at: impl Fn(usize, usize) -> T) -> Self {
        let positions = (0..rows).flat_map(|row| (0..cols).map(move |column| (row, column)));
        Self::of_entries(rows, positions.map(|(row, column)| (row, column, at(row, column))))
    }

    pub fn of_dense<T: Scalar>(c: &Dense<T>) -> Self {
        Self::of_fn(c.shape(), |row, column| c[(row, column)])
    }

    pub fn of_sparse<T: Scalar>(c: &Csr<T>) -> Self {
        Self::of_entries(c.shape().0, c.triplets())
    }

    /// A row is judged by the size of the rows around it, since its own sum may have cancelled.
    pub fn check(&self, found: &Self) -> Result<()> {
        const NEIGHBOURS: usize = 256;
        ensure!(self.sums.len() == found.sums.len(), "the results have different shapes");
        let size = |sums: &[Complex64]| sums.iter().fold(0.0, |size, sum| sum.l1_norm().max(size));
        let least_size = 1e-6 * size(&self.sums);
        for (expected, found) in self.sums.chunks(NEIGHBOURS).zip(found.sums.chunks(NEIGHBOURS)) {
            let allowed = self.tolerance * size(expected).max(least_size);
            for (expected, found) in expected.iter().zip(found) {
                let agrees = (expected - found).l1_norm() <= allowed;
                ensure!(agrees, "a row sums to {found}, and to {expected} in sparlin's result");
            }
        }
        Ok(())
    }
}
