//! Where a matrix's entries are, for the verbs that only describe it.

use sparlin::{Coo, Csr, Index, Result, Scalar};

pub struct Positions<T: Scalar, I: Index> {
    pub shape: (usize, usize),
    /// Its rows and columns keep their order, and its diagonal stays the diagonal.
    pub matrix: Csr<T, I>,
    /// The true number of each of its rows and columns, if the unused numbers are left out.
    numbers: Option<Vec<usize>>,
}

impl<T: Scalar, I: Index> Positions<T, I> {
    pub fn all_rows(matrix: Csr<T, I>) -> Self {
        Self { shape: matrix.shape(), matrix, numbers: None }
    }

    pub fn renumbered(entries: &Coo<T, I>) -> Result<Self> {
        let entries = entries.view();
        let mut numbers: Vec<_> = entries.triplets().flat_map(|it| [it.0, it.1]).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let place = |number| numbers.partition_point(|&other| other < number);
        let moved = entries.triplets().map(|(row, column, it)| (place(row), place(column), it));
        // One row stands for all the empty ones.
        let order = numbers.len().max(1);
        let matrix = Csr::from_triplets((order, order), moved)?;
        Ok(Self { shape: entries.shape(), matrix, numbers: Some(numbers) })
    }

    /// Each entry's row and column, in order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        let number = |place: usize| self.numbers.as_ref().map_or(place, |numbers| numbers[place]);
        self.matrix.triplets().map(move |(row, column, _)| (number(row), number(column)))
    }
}
