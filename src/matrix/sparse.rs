//! What every sparse format has in common: ownership, views and transfers.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use super::format::Format;
use super::{
    DenseMut, DenseRef, Geometry, Operand, Pattern, PatternAndValues, Reading, RowOffsets,
    SparsityPattern, StoredMatrix,
};
use crate::base::{Descriptor, Diagonal, Index, Result, Scalar, Triangle, Value, check_length};
use crate::device::{Array, Cpu, Device};

/// An owned sparse matrix in the memory of backend `B`, named as [`Csr`](crate::Csr) or
/// [`Bsr`](crate::Bsr).
///
/// Its pattern is valid and immutable, and is shared with clones and info handles.
pub struct Sparse<T: Value, I, B: Device, F> {
    pub(crate) pattern: Pattern<B>,
    pub(crate) geometry: Geometry,
    pub(crate) values: B::Buffer<T>,
    types: PhantomData<fn() -> (I, F)>,
}

/// A borrowed sparse matrix, named as [`CsrRef`](crate::CsrRef) or [`BsrRef`](crate::BsrRef).
///
/// Transposing a view, or giving it a descriptor, costs nothing.
pub struct SparseRef<'a, T, I, B: Device, F> {
    pub(crate) operand: Operand<'a, T, B>,
    types: PhantomData<fn() -> (I, F)>,
}

/// A matrix without its index type and format. Code that makes one is compiled once for all of those.
pub(crate) type Untyped<T, B> = Sparse<T, (), B, ()>;

impl<T: Value, B: Device> Untyped<T, B> {
    /// The columns must have the width of `I`, and the geometry must suit `F`.
    pub(crate) fn typed<I: Index, F: Format>(self) -> Sparse<T, I, B, F> {
        let Self { pattern, geometry, values, .. } = self;
        Sparse { pattern, geometry, values, types: PhantomData }
    }
}

impl<T: Value, I, B: Device, F> Sparse<T, I, B, F> {
    pub(crate) fn from_parts(
        pattern: Pattern<B>,
        geometry: Geometry,
        values: B::Buffer<T>,
    ) -> Self {
        assert_eq!(values.span().len(), pattern.view().nnz() * geometry.block_len());
        Self { pattern, geometry, values, types: PhantomData }
    }

    /// A matrix without blocks.
    pub(crate) fn from_entries((pattern, values): PatternAndValues<T, B>) -> Self {
        let geometry = Geometry::scalar((pattern.view().rows, pattern.view().cols));
        Self::from_parts(pattern, geometry, values)
    }

    pub(crate) fn stored(&self) -> StoredMatrix<'_, T, B> {
        let (pattern, values) = (self.pattern.view(), self.values.span());
        StoredMatrix { pattern, geometry: self.geometry, values }
    }

    pub(crate) fn zeros_on(on: &B, pattern: Pattern<B>, geometry: Geometry) -> Result<Self> {
        let values = on.zeros(geometry.value_count::<T>(pattern.view().nnz())?)?;
        Ok(Self::from_parts(pattern, geometry, values))
    }
}

impl<T: Value, I: Index, B: Device, F: Format> Sparse<T, I, B, F> {
    /// Borrows the matrix.
    pub fn view(&self) -> SparseRef<'_, T, I, B, F> {
        SparseRef::from_stored(self.stored())
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.geometry.shape
    }

    /// The number of stored entries, which for BSR are blocks.
    pub fn nnz(&self) -> usize {
        self.view().nnz()
    }

    /// The positions of the stored entries, which for BSR are blocks. They are shared, not copied.
    pub fn pattern(&self) -> SparsityPattern<I, B> {
        SparsityPattern::sharing(&self.pattern)
    }

    /// A view of the transpose. [`Backend::materialize`](crate::Backend::materialize) makes it a
    /// matrix of its own.
    pub fn transpose(&self) -> SparseRef<'_, T, I, B, F> {
        self.view().transpose()
    }

    /// A view of the conjugate transpose.
    #[doc(alias("ctranspose", "getH"))]
    pub fn adjoint(&self) -> SparseRef<'_, T, I, B, F> {
        self.view().adjoint()
    }

    /// A view of the complex conjugate.
    #[doc(alias = "conj")]
    pub fn conjugate(&self) -> SparseRef<'_, T, I, B, F> {
        self.view().conjugate()
    }

    /// A view of the lower triangle, with its stored diagonal.
    pub fn lower(&self) -> SparseRef<'_, T, I, B, F> {
        self.view().lower()
    }

    /// A view of the upper triangle, with its stored diagonal.
    pub fn upper(&self) -> SparseRef<'_, T, I, B, F> {
        self.view().upper()
    }

    /// A view that reads the stored entries as `descriptor` says.
    pub fn described(&self, descriptor: Descriptor) -> SparseRef<'_, T, I, B, F> {
        self.view().described(descriptor)
    }

    /// The values, in storage order, as one column in the backend's memory.
    ///
    /// ```
    /// # use sparlin::*;
    /// let (cpu, mut a) = (Cpu::new(), Csr::<f64>::identity(4)?);
    /// cpu.scal(3.0, a.value_column_mut())?;
    /// assert_eq!(cpu.nrm2(a.value_column())?, 6.0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn value_column(&self) -> DenseRef<'_, T, B> {
        DenseRef::column(self.values.span())
    }

    /// The same, to be changed in place.
    pub fn value_column_mut(&mut self) -> DenseMut<'_, T, B> {
        let frame = self.value_column().frame;
        DenseMut { span: self.values.span_mut(), frame }
    }

    /// Replaces the values with new ones from the host, in storage order.
    ///
    /// # Errors
    /// If their number differs, or the transfer fails.
    pub fn set_values(&mut self, on: &B, values: &[T]) -> Result<()> {
        check_length("values", values.len(), self.values.span().len())?;
        on.write(values, self.values.span_mut())
    }

    /// Copies the matrix to the host, and waits for it.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn download(&self, on: &B) -> Result<Sparse<T, I, Cpu, F>> {
        let pattern = self.pattern.view().download(on)?;
        Ok(Sparse::from_parts(pattern, self.geometry, on.download(self.values.span())?))
    }

    /// [`download`](Self::download), but free for a matrix that is on the host already.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn into_host(self, on: &B) -> Result<Sparse<T, I, Cpu, F>> {
        let mut matrix = Some(self);
        if let Some(host) =
            (&mut matrix as &mut dyn Any).downcast_mut::<Option<_>>().and_then(Option::take)
        {
            return Ok(host);
        }
        matrix.expect("taken only if it is on the host").download(on)
    }
}

impl<T: Value, I: Index, F: Format> Sparse<T, I, Cpu, F> {
    /// Copies the matrix to a backend's memory.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn upload<B: Device>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        self.view().upload(on)
    }

    /// Where each row starts among the entries, from zero, followed by their number.
    pub fn row_offsets(&self) -> RowOffsets<'_> {
        RowOffsets::new(self.pattern.view().offsets)
    }

    /// The column of each entry, from zero.
    pub fn column_indices(&self) -> &[I] {
        bytemuck::cast_slice(self.pattern.view().columns.stored::<I::Width>())
    }

    /// The values, in storage order.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The values, to be changed in place.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The stored value at a position, if there is one.
    pub fn get(&self, row: usize, column: usize) -> Option<T> {
        self.view().get(row, column)
    }

    /// The stored value at a position, to be changed in place. Where none is stored, there is none.
    pub fn get_mut(&mut self, row: usize, column: usize) -> Option<&mut T> {
        let position = self.stored().position(row, column)?;
        Some(&mut self.values[position])
    }

    fn element(&self, entry: usize, row: usize, column: usize) -> T {
        let (down, across) = self.geometry.block_strides();
        self.values[entry * self.geometry.block_len() + row * down + column * across]
    }

    /// Whether both store the same entries, and all their elements `agree`.
    pub(crate) fn agrees(&self, other: &Self, agree: impl Fn(T, T) -> bool) -> bool {
        let (pattern, geometry) = (self.pattern.view(), self.geometry);
        let block_agrees = |block_row, entry| {
            let mut positions = (0..geometry.height(block_row)).flat_map(|row| {
                (0..geometry.width(pattern.columns.get(entry))).map(move |column| (row, column))
            });
            positions.all(|(row, column)| {
                agree(self.element(entry, row, column), other.element(entry, row, column))
            })
        };
        (geometry.shape, geometry.block_dim) == (other.geometry.shape, other.geometry.block_dim)
            && self.row_offsets().eq(other.row_offsets())
            && self.column_indices() == other.column_indices()
            && (0..pattern.rows).all(|row| pattern.row(row).all(|entry| block_agrees(row, entry)))
    }

    /// Gives up the zero-based row offsets, the columns and the values.
    ///
    /// The indices are copied only if the pattern is shared or `O` has another width.
    ///
    /// # Errors
    /// If the number of entries does not fit `O`.
    pub fn into_arrays<O: Index>(self) -> Result<(Vec<O>, Vec<I>, Vec<T>)> {
        O::check_fits(self.nnz())?;
        let (offsets, columns) = self.pattern.into_arrays(&Cpu::new())?;
        Ok((offsets.into_vec()?, columns.into_vec()?, self.values))
    }
}

impl<'a, T: Value, I: Index, B: Device, F: Format> SparseRef<'a, T, I, B, F> {
    pub(crate) fn from_stored(stored: StoredMatrix<'a, T, B>) -> Self {
        Self { operand: Operand { stored, reading: Reading::default() }, types: PhantomData }
    }

    /// The numbers of rows and columns, after any transposition.
    pub fn shape(&self) -> (usize, usize) {
        self.operand.shape()
    }

    /// The number of stored entries, whether or not the descriptor reads them.
    pub fn nnz(&self) -> usize {
        self.operand.stored.pattern.nnz()
    }

    /// The transpose.
    pub fn transpose(mut self) -> Self {
        self.operand.reading.transposed ^= true;
        self
    }

    /// The conjugate transpose.
    pub fn adjoint(self) -> Self {
        self.conjugate().transpose()
    }

    /// The complex conjugate.
    pub fn conjugate(mut self) -> Self {
        self.operand.reading.conjugated ^= T::Wide::IS_COMPLEX;
        self
    }

    /// The lower triangle of this view, with its stored diagonal.
    pub fn lower(self) -> Self {
        self.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Stored))
    }

    /// The upper triangle of this view, with its stored diagonal.
    pub fn upper(self) -> Self {
        self.described(Descriptor::Triangular(Triangle::Upper, Diagonal::Stored))
    }

    /// Reads the entries as `descriptor` says, in place of any earlier descriptor.
    ///
    /// Calls apply in order: `a.lower().transpose()` is the transpose of A's lower triangle, and
    /// `a.transpose().lower()` is the lower triangle of Aᵀ.
    pub fn described(mut self, descriptor: Descriptor) -> Self {
        self.operand.reading.descriptor = descriptor.flipped_if(self.operand.reading.transposed);
        self
    }

    /// Whether the view is the matrix as it is stored, with no transposition or descriptor.
    pub fn is_as_stored(&self) -> bool {
        self.operand.reading == Reading::default()
    }
}

impl<T: Value, I: Index, F: Format> SparseRef<'_, T, I, Cpu, F> {
    /// Copies borrowed arrays, such as those of a sprs matrix, to a backend's memory.
    ///
    /// # Errors
    /// If the view is transposed or has a descriptor, memory runs out, or the transfer fails.
    pub fn upload<B: Device>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        let StoredMatrix { pattern, geometry, values } =
            self.operand.as_stored("an uploaded view")?;
        Ok(Sparse::from_parts(pattern.upload(on)?, geometry, on.upload(values.as_slice())?))
    }
}

impl<'a, T, I, B: Device, F> From<&SparseRef<'a, T, I, B, F>> for SparseRef<'a, T, I, B, F> {
    fn from(view: &Self) -> Self {
        *view
    }
}

impl<'a, T: Value, I: Index, B: Device, F: Format> From<&'a Sparse<T, I, B, F>>
    for SparseRef<'a, T, I, B, F>
{
    fn from(matrix: &'a Sparse<T, I, B, F>) -> Self {
        matrix.view()
    }
}

impl<T, I, B: Device, F> Copy for SparseRef<'_, T, I, B, F> {}

impl<T, I, B: Device, F> Clone for SparseRef<'_, T, I, B, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Value, I: Index, F: Format> Clone for Sparse<T, I, Cpu, F> {
    fn clone(&self) -> Self {
        Self::from_parts(self.pattern.clone(), self.geometry, self.values.clone())
    }
}

/// Equal matrices store the same entries: a stored zero differs from an absent entry.
impl<T: Value, I: Index, F: Format> PartialEq for Sparse<T, I, Cpu, F> {
    fn eq(&self, other: &Self) -> bool {
        self.agrees(other, |a, b| a == b)
    }
}

impl<T: Value, I: Index, B: Device, F: Format> fmt::Debug for Sparse<T, I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sparse")
            .field("shape", &self.shape())
            .field("nnz", &self.nnz())
            .finish_non_exhaustive()
    }
}

impl<T: Value, I: Index, B: Device, F: Format> fmt::Debug for SparseRef<'_, T, I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SparseRef")
            .field("shape", &self.shape())
            .field("nnz", &self.nnz())
            .field("reading", &self.operand.reading)
            .finish_non_exhaustive()
    }
}
