//! Reading a view of a sparse matrix, as its owner is read.

use super::format::Format;
use super::{
    BsrRef, Csr, CsrRef, Dense, Direction, Layout, Reading, RowOffsets, Sparse, SparseRef,
    SparsityPattern, StoredMatrix,
};
use crate::base::{Descriptor, Diagonal, Error, Index, Result, Value};
use crate::device::{Cpu, Device};

impl<T: Value, I: Index, B: Device, F: Format> SparseRef<'_, T, I, B, F> {
    /// Copies the matrix to the host, and waits for it.
    ///
    /// # Errors
    /// If the view is not [as stored](Self::is_as_stored), memory runs out, or the transfer fails.
    pub fn download(&self, on: &B) -> Result<Sparse<T, I, Cpu, F>> {
        let StoredMatrix { pattern, geometry, values } =
            self.operand.as_stored("a downloaded view")?;
        Ok(Sparse::from_parts(pattern.download(on)?, geometry, on.download(values)?))
    }

    /// The positions of the stored entries. They are shared with an owner, and otherwise copied.
    ///
    /// # Errors
    /// If the view is not [as stored](Self::is_as_stored), or memory runs out.
    pub fn pattern(&self, on: &B) -> Result<SparsityPattern<I, B>> {
        let stored = self.operand.as_stored("a view that gives its pattern")?;
        Ok(SparsityPattern::sharing(&stored.pattern.to_owned(on)?))
    }
}

impl<T: Value, I: Index, B: Device> BsrRef<'_, T, I, B> {
    /// The number of rows, and of columns, in a block.
    pub fn block_dim(&self) -> usize {
        self.operand.stored.geometry.block_dim
    }

    /// The order of the values within a block, as they are stored.
    pub fn direction(&self) -> Direction {
        let by_columns = self.operand.stored.geometry.column_major_blocks;
        if by_columns { Direction::Column } else { Direction::Row }
    }
}

impl<'a, T: Value, I: Index, F: Format> SparseRef<'a, T, I, Cpu, F> {
    /// The values as they are stored, whatever the view makes of them.
    pub fn values(&self) -> &'a [T] {
        self.operand.stored.values.as_slice()
    }

    /// Where each row starts among the entries, from zero, followed by their number.
    ///
    /// # Errors
    /// If the view is not [as stored](Self::is_as_stored).
    pub fn row_offsets(&self) -> Result<RowOffsets<'a>> {
        Ok(RowOffsets::new(self.operand.as_stored("a view that lends its arrays")?.pattern.offsets))
    }

    /// The column of each entry, from zero.
    ///
    /// # Errors
    /// If the view is not [as stored](Self::is_as_stored), or borrows columns that count from one.
    pub fn column_indices(&self) -> Result<&'a [I]> {
        let columns = self.operand.as_stored("a view that lends its arrays")?.pattern.columns;
        if columns.base != 0 {
            return Err(Error::invalid(
                "the view's columns count from one; `materialize` it first",
            ));
        }
        Ok(bytemuck::cast_slice(columns.stored::<I::Width>()))
    }

    /// The view's value at a position, if it has an entry there.
    pub fn get(&self, row: usize, column: usize) -> Option<T> {
        let Reading { descriptor, transposed, conjugated } = self.operand.reading;
        let (row, column) = if transposed { (column, row) } else { (row, column) };
        let (stored, (rows, cols)) = (self.operand.stored, self.operand.stored.geometry.shape);
        let at = |row, column| stored.position(row, column).map(|at| self.values()[at]);
        let value = match descriptor.part() {
            Some((_, Diagonal::Unit)) if row == column => (row < rows.min(cols)).then(one),
            Some((triangle, _)) if !triangle.contains(row, column) => {
                at(column, row).and_then(|value| mirror_image(descriptor, value))
            }
            _ => at(row, column),
        }?;
        Some(if conjugated { value.conjugate() } else { value })
    }
}

impl<'a, T: Value, I: Index> CsrRef<'a, T, I> {
    /// A row's columns and values, or `None` past the last row.
    ///
    /// # Errors
    /// As for [`column_indices`](Self::column_indices).
    pub fn row(&self, row: usize) -> Result<Option<(&'a [I], &'a [T])>> {
        let (columns, pattern) = (self.column_indices()?, self.operand.stored.pattern);
        let entries = (row < pattern.rows).then(|| pattern.row(row));
        Ok(entries.map(|entries| (&columns[entries.clone()], &self.values()[entries])))
    }

    /// Every `(row, column, value)` of the view. They come in row order only if it is not transposed
    /// and has no descriptor.
    pub fn triplets(&self) -> impl Iterator<Item = (usize, usize, T)> + use<'a, T, I> {
        let Reading { descriptor, transposed, conjugated } = self.operand.reading;
        let (pattern, values, part) =
            (self.operand.stored.pattern, self.values(), descriptor.part());
        let is_unit = matches!(part, Some((_, Diagonal::Unit)));
        let stored = (0..pattern.rows).flat_map(move |row| {
            pattern.row(row).map(move |entry| (row, pattern.columns.get(entry), values[entry]))
        });
        let read = stored.filter(move |&(row, column, _)| {
            part.is_none_or(|it| it.0.contains(row, column) && !(is_unit && row == column))
        });
        let mirrored = read.flat_map(move |(row, column, value)| {
            let image = mirror_image(descriptor, value).filter(|_| row != column);
            [(row, column, value)].into_iter().chain(image.map(|image| (column, row, image)))
        });
        let ones = (0..if is_unit { pattern.rows } else { 0 }).map(|row| (row, row, one()));
        let entries =
            mirrored.chain(ones).filter(move |it| it.0 < pattern.rows && it.1 < pattern.cols);
        entries.map(move |(row, column, value)| {
            let value = if conjugated { value.conjugate() } else { value };
            if transposed { (column, row, value) } else { (row, column, value) }
        })
    }

    /// A copy with every element stored.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn to_dense(&self, layout: Layout) -> Result<Dense<T>> {
        let mut dense = Dense::zeros(&Cpu::new(), self.shape(), layout)?;
        self.triplets().for_each(|(row, column, value)| dense[(row, column)] = value);
        Ok(dense)
    }

    /// As [`Csr::map`].
    ///
    /// # Errors
    /// If the view is not [as stored](Self::is_as_stored), or memory runs out.
    pub fn map<U: Value>(&self, map: impl FnMut(T) -> U) -> Result<Csr<U, I>> {
        let cpu = Cpu::new();
        self.pattern(&cpu)?.with_values(cpu.memory.collect(self.values().iter().copied().map(map))?)
    }
}

fn one<T: Value>() -> T {
    T::narrow(num_traits::One::one())
}

/// What a descriptor puts across the diagonal from a value.
fn mirror_image<T: Value>(descriptor: Descriptor, value: T) -> Option<T> {
    let is_hermitian = matches!(descriptor, Descriptor::Hermitian(..));
    descriptor.is_mirrored().then(|| if is_hermitian { value.conjugate() } else { value })
}
