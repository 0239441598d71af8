//! Results as short lists of numbers that can be compared: products with a fixed vector.

use anyhow::{Result, ensure};
use num_complex::Complex64;
use rayon::prelude::*;
use sparlin::{Csr, Dense, Scalar, Value};

/// `peers.py` computes the same.
fn weight(column: usize) -> f64 {
    1.0 + (column * 37 % 101) as f64 / 101.0
}

pub struct Digest {
    pub sums: Vec<Complex64>,
    pub tolerance: f64,
    /// How many were summed, if that is known.
    pub entries: Option<usize>,
}

impl Digest {
    pub fn of_entries<T: Value>(
        rows: usize,
        entries: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Self {
        let (mut sums, mut count) = (vec![Complex64::ZERO; rows], 0);
        for (row, column, value) in entries {
            sums[row] += value.widen().to_complex64() * weight(column);
            count += 1;
        }
        Self::new::<T>(sums, count)
    }

    fn new<T: Value>(sums: Vec<Complex64>, entries: usize) -> Self {
        let tolerance = match size_of::<T>() >> usize::from(T::Wide::IS_COMPLEX) {
            2 => 1e-2,
            4 => 1e-4,
            _ => 1e-11,
        };
        Self { sums, tolerance, entries: Some(entries) }
    }

    /// `entries` gives a row's columns and values.
    pub fn of_rows<T: Value, Row: Iterator<Item = (usize, T)>>(
        rows: usize,
        entries: impl Fn(usize) -> Row + Sync,
    ) -> Self {
        let add = |(sum, count), (column, value): (_, T)| {
            (sum + value.widen().to_complex64() * weight(column), count + 1)
        };
        let sum_row = |row| entries(row).fold((Complex64::ZERO, 0), add);
        let (sums, counts): (_, Vec<usize>) = (0..rows).into_par_iter().map(sum_row).unzip();
        Self::new::<T>(sums, counts.iter().sum())
    }

    pub fn of_fn<T: Value>(
        (rows, cols): (usize, usize),
        at: impl Fn(usize, usize) -> T + Sync,
    ) -> Self {
        let at = &at;
        Self::of_rows(rows, |row| (0..cols).map(move |column| (column, at(row, column))))
    }

    pub fn of_dense<T: Value>(c: &Dense<T>) -> Self {
        Self::of_fn(c.shape(), |row, column| c[(row, column)])
    }

    pub fn of_sparse<T: Value>(c: &Csr<T>) -> Self {
        Self::of_rows(c.shape().0, |row| {
            let (columns, values) = c.row(row).unwrap_or_default();
            columns.iter().map(|&column| column as usize).zip(values.iter().copied())
        })
    }

    /// A row is judged by the size of the rows around it, since its own sum may have cancelled.
    pub fn check(&self, found: &Self) -> Result<()> {
        const NEIGHBOURS: usize = 256;
        ensure!(self.sums.len() == found.sums.len(), "the results have different shapes");
        if let Some((expected, found)) = self.entries.zip(found.entries) {
            ensure!(expected == found, "it has {found} entries, and sparlin's result {expected}");
        }
        let size = |sums: &[Complex64]| sums.iter().fold(0.0, |size, sum| sum.l1_norm().max(size));
        let (least_size, tolerance) =
            (1e-6 * size(&self.sums), self.tolerance.max(found.tolerance));
        for (expected, found) in self.sums.chunks(NEIGHBOURS).zip(found.sums.chunks(NEIGHBOURS)) {
            let allowed = tolerance * size(expected).max(least_size);
            for (expected, found) in expected.iter().zip(found) {
                let agrees = (expected - found).l1_norm() <= allowed;
                ensure!(agrees, "a row sums to {found}, and to {expected} in sparlin's result");
            }
        }
        Ok(())
    }
}
