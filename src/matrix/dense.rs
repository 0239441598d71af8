//! Dense matrices in a backend's memory.

use std::fmt;

use super::{Frame, Layout};
use crate::base::{Result, Storable, check_length};
use crate::device::{Array, Cpu, Device, Span, SpanMut};
use crate::host::limit::HOST;
use crate::host::memory;

/// An owned dense matrix in the memory of backend `B`. A vector is a matrix of one column.
///
/// ```
/// use sparlin::{Dense, Layout};
///
/// let x = Dense::from_vec((2, 3), Layout::RowMajor, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// assert_eq!(x[(1, 0)], 4.0);
/// assert_eq!(x.transpose().get(0, 1), Some(4.0));
/// # Ok::<(), sparlin::Error>(())
/// ```
pub struct Dense<T: Storable, B: Device = Cpu> {
    pub(crate) buffer: B::Buffer<T>,
    /// Elements skipped to start on a cache line.
    pub(crate) start: usize,
    pub(crate) frame: Frame,
}

/// A borrowed dense matrix.
pub struct DenseRef<'a, T, B: Device = Cpu> {
    pub(crate) span: Span<'a, T, B>,
    pub(crate) frame: Frame,
    pub(crate) conjugated: bool,
}

/// A mutably borrowed dense matrix. Padding between its rows or columns is never touched.
pub struct DenseMut<'a, T, B: Device = Cpu> {
    pub(crate) span: SpanMut<'a, T, B>,
    pub(crate) frame: Frame,
}

impl<T: Storable, B: Device> Dense<T, B> {
    /// A matrix of zeros, without padding and aligned for SIMD.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros(on: &B, shape: (usize, usize), layout: Layout) -> Result<Self> {
        let frame = Frame::packed(shape, layout);
        HOST.check_size(frame.extent(), size_of::<T>())?;
        let buffer = on.zeros(frame.extent() as usize + memory::cache_line_slack::<T>())?;
        Ok(Self { start: memory::cache_line_offset(buffer.span().address()), buffer, frame })
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.frame.shape
    }

    /// The order of the elements.
    pub fn layout(&self) -> Layout {
        self.frame.layout
    }

    /// Borrows the matrix.
    pub fn view(&self) -> DenseRef<'_, T, B> {
        DenseRef { span: self.buffer.span().skip(self.start), frame: self.frame, conjugated: false }
    }

    /// Borrows the matrix mutably.
    pub fn view_mut(&mut self) -> DenseMut<'_, T, B> {
        DenseMut { span: self.buffer.span_mut().skip(self.start), frame: self.frame }
    }

    /// A view of the transpose.
    pub fn transpose(&self) -> DenseRef<'_, T, B> {
        self.view().transpose()
    }

    /// A view of the conjugate transpose.
    pub fn adjoint(&self) -> DenseRef<'_, T, B> {
        self.view().adjoint()
    }

    /// Replaces the elements with new ones from the host, in storage order.
    ///
    /// # Errors
    /// If their number differs, or the transfer fails.
    pub fn set_values(&mut self, on: &B, values: &[T]) -> Result<()> {
        check_length("values", values.len(), self.frame.extent() as usize)?;
        on.write(values, self.view_mut().span)
    }

    /// Copies the matrix to the host, and waits for it.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn download(&self, on: &B) -> Result<Dense<T>> {
        Ok(Dense { buffer: on.download(self.buffer.span())?, start: self.start, frame: self.frame })
    }
}

impl<'a, T: Storable, B: Device> DenseRef<'a, T, B> {
    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.frame.shape
    }

    /// The order of the elements.
    pub fn layout(&self) -> Layout {
        self.frame.layout
    }

    /// The transpose.
    pub fn transpose(self) -> Self {
        Self { frame: self.frame.transposed(), ..self }
    }

    /// The conjugate transpose.
    pub fn adjoint(self) -> Self {
        Self { conjugated: self.conjugated ^ T::CONJUGATES, ..self.transpose() }
    }

    /// The elements of an array, as one column.
    pub(crate) fn column(span: Span<'a, T, B>) -> Self {
        Self { span, frame: Frame::packed((span.len(), 1), Layout::RowMajor), conjugated: false }
    }

    /// The complex conjugate.
    pub fn conjugate(self) -> Self {
        self.adjoint().transpose()
    }

    /// As a column.
    pub(crate) fn diagonal(self) -> Self {
        let (shape, leading_dim) = (self.shape(), self.frame.leading_dim + 1);
        let frame =
            Frame { shape: (shape.0.min(shape.1), 1), layout: Layout::RowMajor, leading_dim };
        Self { frame, ..self }
    }

    /// Whether a row's elements are neighbours, and mean what is stored.
    pub(crate) fn has_plain_rows(self) -> bool {
        !self.conjugated && (self.frame.strides().1 == 1 || self.shape().1 <= 1)
    }

    /// The part with `shape` whose first element is at `corner`.
    ///
    /// # Errors
    /// If it reaches outside the matrix.
    pub fn submatrix(self, corner: (usize, usize), shape: (usize, usize)) -> Result<Self> {
        let (skipped, frame) = self.frame.submatrix(corner, shape)?;
        Ok(Self { span: self.span.skip(skipped), frame, ..self })
    }
}

impl<T: Storable, B: Device> DenseMut<'_, T, B> {
    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.frame.shape
    }

    /// Borrows the matrix immutably.
    pub fn view(&self) -> DenseRef<'_, T, B> {
        DenseRef { span: self.span.as_span(), frame: self.frame, conjugated: false }
    }

    /// Borrows the matrix again, for a shorter time.
    pub fn view_mut(&mut self) -> DenseMut<'_, T, B> {
        DenseMut { span: self.span.reborrow(), frame: self.frame }
    }

    /// The rows before `row`, and the others.
    ///
    /// # Errors
    /// If there are fewer rows.
    #[expect(unsafe_code, reason = "the parts may be interleaved in memory")]
    pub fn split_rows(self, row: usize) -> Result<[Self; 2]> {
        let (frame, (rows, cols)) = (self.frame, self.shape());
        // SAFETY: each view is cut down to rows that the other has not.
        let [above, below] = unsafe { self.span.twice() }.map(|span| DenseMut { span, frame });
        Ok([above.submatrix((0, 0), (row, cols))?, below.submatrix((row, 0), (rows - row, cols))?])
    }

    /// The columns before `column`, and the others.
    ///
    /// # Errors
    /// If there are fewer columns.
    pub fn split_columns(self, column: usize) -> Result<[Self; 2]> {
        Ok(self.transpose().split_rows(column)?.map(Self::transpose))
    }

    /// The order of the elements.
    pub fn layout(&self) -> Layout {
        self.frame.layout
    }

    /// The transpose.
    pub fn transpose(self) -> Self {
        Self { frame: self.frame.transposed(), ..self }
    }

    /// The part with `shape` whose first element is at `corner`.
    ///
    /// # Errors
    /// If it reaches outside the matrix.
    pub fn submatrix(self, corner: (usize, usize), shape: (usize, usize)) -> Result<Self> {
        let (skipped, frame) = self.frame.submatrix(corner, shape)?;
        Ok(Self { span: self.span.skip(skipped), frame })
    }
}

impl<'a, T: Storable, B: Device> From<&'a Dense<T, B>> for DenseRef<'a, T, B> {
    fn from(matrix: &'a Dense<T, B>) -> Self {
        matrix.view()
    }
}

impl<'a, T, B: Device> From<&DenseRef<'a, T, B>> for DenseRef<'a, T, B> {
    fn from(view: &Self) -> Self {
        *view
    }
}

impl<'a, T: Storable, B: Device> From<&'a mut Dense<T, B>> for DenseMut<'a, T, B> {
    fn from(matrix: &'a mut Dense<T, B>) -> Self {
        matrix.view_mut()
    }
}

impl<'a, T: Storable, B: Device> From<&'a mut DenseMut<'_, T, B>> for DenseMut<'a, T, B> {
    fn from(matrix: &'a mut DenseMut<'_, T, B>) -> Self {
        matrix.view_mut()
    }
}

impl<T, B: Device> Copy for DenseRef<'_, T, B> {}

impl<T, B: Device> Clone for DenseRef<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Storable, B: Device> fmt::Debug for Dense<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.frame.debug_as("Dense", f)
    }
}

impl<T, B: Device> fmt::Debug for DenseRef<'_, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.frame.debug_as("DenseRef", f)
    }
}

impl<T, B: Device> fmt::Debug for DenseMut<'_, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.frame.debug_as("DenseMut", f)
    }
}
