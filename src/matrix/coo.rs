//! Triplets in any order, on the host: the form in which matrices are assembled.

use super::compress::{self, Triplets};
use super::{Csr, validate};
use crate::base::{Error, Index, IndexBase, Result, Scalar, Width, check_length};
use crate::host::limit::HOST;
use crate::host::team::Team;

/// An owned list of `(row, column, value)`, in any order and with duplicates allowed.
#[derive(Debug, Clone, PartialEq)]
pub struct Coo<T, I = i32> {
    shape: (usize, usize),
    rows: Vec<I>,
    columns: Vec<I>,
    values: Vec<T>,
    base: IndexBase,
}

/// A borrowed list of `(row, column, value)`, in any order and with duplicates allowed.
#[derive(Debug, Clone, Copy)]
pub struct CooRef<'a, T, I = i32> {
    shape: (usize, usize),
    rows: &'a [I],
    columns: &'a [I],
    values: &'a [T],
    base: IndexBase,
}

impl<T: Scalar, I: Index> Coo<T, I> {
    /// Takes over the three arrays.
    ///
    /// # Errors
    /// If their lengths differ, an entry is outside `shape`, or `shape` does not fit `I`.
    pub fn new(
        shape: (usize, usize),
        rows: Vec<I>,
        columns: Vec<I>,
        values: Vec<T>,
        base: IndexBase,
    ) -> Result<Self> {
        CooRef::new(shape, &rows, &columns, &values, base)?;
        Ok(Self { shape, rows, columns, values, base })
    }

    /// Collects zero-based `(row, column, value)`.
    ///
    /// # Errors
    /// If an entry is outside `shape`, or `shape` does not fit `I`.
    pub fn from_triplets(
        shape: (usize, usize),
        triplets: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self> {
        let mut matrix = Self::new(shape, Vec::new(), Vec::new(), Vec::new(), IndexBase::Zero)?;
        triplets
            .into_iter()
            .try_for_each(|(row, column, value)| matrix.push(row, column, value))?;
        Ok(matrix)
    }

    /// Adds an entry at a zero-based position.
    ///
    /// # Errors
    /// If it is outside the matrix, or memory runs out.
    pub fn push(&mut self, row: usize, column: usize, value: T) -> Result<()> {
        let shape = self.shape;
        if row >= shape.0 || column >= shape.1 {
            return Err(Error::IndexOutOfRange { row: row as i128, column: column as i128, shape });
        }
        HOST.make_room(&mut self.rows, 1)?;
        HOST.make_room(&mut self.columns, 1)?;
        HOST.make_room(&mut self.values, 1)?;
        let stored = |index| bytemuck::cast(I::Width::new(index + self.base.get()));
        self.rows.push(stored(row));
        self.columns.push(stored(column));
        self.values.push(value);
        Ok(())
    }

    /// Borrows the matrix.
    pub fn view(&self) -> CooRef<'_, T, I> {
        let Self { shape, base, .. } = *self;
        CooRef { shape, rows: &self.rows, columns: &self.columns, values: &self.values, base }
    }

    /// As [`CooRef::to_csr`].
    ///
    /// # Errors
    /// If memory runs out.
    pub fn to_csr(&self) -> Result<Csr<T, I>> {
        self.view().to_csr()
    }

    /// The values, to be changed in place.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }
}

impl<'a, T: Scalar, I: Index> CooRef<'a, T, I> {
    /// Borrows the three arrays, without a copy.
    ///
    /// # Errors
    /// As for [`Coo::new`].
    pub fn new(
        shape: (usize, usize),
        rows: &'a [I],
        columns: &'a [I],
        values: &'a [T],
        base: IndexBase,
    ) -> Result<Self> {
        check_positions(shape, rows, columns, base)?;
        check_length("values", values.len(), rows.len())?;
        Ok(Self { shape, rows, columns, values, base })
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The values, in the order given.
    pub fn values(&self) -> &'a [T] {
        self.values
    }

    /// Every zero-based `(row, column, value)`, in the order given.
    pub fn triplets(&self) -> impl ExactSizeIterator<Item = (usize, usize, T)> + use<'a, T, I> {
        let Self { rows, columns, values, base, .. } = *self;
        let index = move |stored: I| stored.to_usize() - base.get();
        (0..values.len()).map(move |at| (index(rows[at]), index(columns[at]), values[at]))
    }

    /// The transpose, at no cost.
    pub fn transpose(self) -> Self {
        Self { shape: (self.shape.1, self.shape.0), rows: self.columns, columns: self.rows, ..self }
    }

    /// Sorts the entries, and sums duplicates in the order given.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn to_csr(&self) -> Result<Csr<T, I>> {
        compress::to_csr(self.shape, &[self.with_payload(self.values)], None)
    }

    pub(super) fn with_payload<P>(&self, payload: &'a [P]) -> Triplets<'a, I::Width, P> {
        let (rows, columns) = (bytemuck::cast_slice(self.rows), bytemuck::cast_slice(self.columns));
        Triplets { rows, columns, payload, base: self.base.get() }
    }
}

impl<'a, T: Scalar, I: Index> From<&'a Coo<T, I>> for CooRef<'a, T, I> {
    fn from(matrix: &'a Coo<T, I>) -> Self {
        matrix.view()
    }
}

fn check_positions<I: Index>(
    shape: (usize, usize),
    rows: &[I],
    columns: &[I],
    base: IndexBase,
) -> Result<()> {
    validate::dimensions::<I>(shape)?;
    check_length("column indices (one for each row index)", columns.len(), rows.len())?;
    let outside = |index: I, len| index.to_usize().wrapping_sub(base.get()) >= len;
    let is_faulty = |at: usize| outside(rows[at], shape.0) || outside(columns[at], shape.1);
    let unbased = |index: I| index.to_i128() - base.get() as i128;
    Team::new(None, rows.len()).find_first(rows.len(), is_faulty).map_or(Ok(()), |at| {
        Err(Error::IndexOutOfRange { row: unbased(rows[at]), column: unbased(columns[at]), shape })
    })
}
