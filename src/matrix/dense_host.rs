//! Building and reading dense matrices in host memory.

use std::ops;

use super::{Csr, Dense, DenseMut, DenseRef, Frame, Layout};
use crate::base::{Index, Result, Scalar, Storable, Value, check_length};
use crate::device::{Cpu, Device};

impl<T: Storable> Dense<T> {
    /// Takes over `elements`, which have no padding.
    ///
    /// # Errors
    /// If their number is not rows × columns.
    pub fn from_vec(shape: (usize, usize), layout: Layout, elements: Vec<T>) -> Result<Self> {
        check_length("elements", elements.len(), shape.0.saturating_mul(shape.1))?;
        Ok(Self { buffer: elements, start: 0, frame: Frame::packed(shape, layout) })
    }

    /// A matrix with `element(row, column)` at each position, asked for in storage order.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn from_fn(
        shape: (usize, usize),
        layout: Layout,
        element: impl FnMut(usize, usize) -> T,
    ) -> Result<Self> {
        let mut matrix = Self::zeros(&Cpu::new(), shape, layout)?;
        matrix.fill(element);
        Ok(matrix)
    }

    pub(crate) fn fill(&mut self, mut element: impl FnMut(usize, usize) -> T) {
        let (line_len, is_row_major) =
            (self.frame.leading_dim.max(1), self.layout() == Layout::RowMajor);
        for (line, slots) in self.as_mut_slice().chunks_mut(line_len).enumerate() {
            for (at, slot) in slots.iter_mut().enumerate() {
                *slot = if is_row_major { element(line, at) } else { element(at, line) };
            }
        }
    }

    /// The elements, in storage order.
    pub fn as_slice(&self) -> &[T] {
        &self.buffer[self.start..][..self.frame.extent() as usize]
    }

    /// The elements, to be changed in place.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.buffer[self.start..][..self.frame.extent() as usize]
    }

    /// Gives up the elements, in storage order.
    pub fn into_vec(mut self) -> Vec<T> {
        self.buffer.truncate(self.start + self.frame.extent() as usize);
        self.buffer.drain(..self.start);
        self.buffer
    }

    /// Copies the matrix to a backend's memory.
    ///
    /// # Errors
    /// If memory runs out, or the transfer fails.
    pub fn upload<B: Device>(&self, on: &B) -> Result<Dense<T, B>> {
        let mut copy = Dense::zeros(on, self.shape(), self.layout())?;
        copy.set_values(on, self.as_slice()).map(|()| copy)
    }

    pub(crate) fn agrees(&self, other: &Self, agree: impl Fn(T, T) -> bool) -> bool {
        let (rows, cols) = self.shape();
        let row_agrees =
            |row| (0..cols).all(|column| agree(self[(row, column)], other[(row, column)]));
        self.shape() == other.shape() && (cols == 0 || (0..rows).all(row_agrees))
    }

    fn position(&self, (row, column): (usize, usize)) -> usize {
        let (shape, (down, across)) = (self.shape(), self.frame.strides());
        assert!(row < shape.0 && column < shape.1, "({row}, {column}) is outside shape {shape:?}");
        self.start + row * down + column * across
    }
}

impl<'a, T: Storable> DenseRef<'a, T> {
    /// Borrows `elements`, whose rows (or columns, if column-major) are `leading_dim` apart.
    ///
    /// # Errors
    /// If `leading_dim` is shorter than a row (or column), or `elements` is too short.
    pub fn new(
        shape: (usize, usize),
        layout: Layout,
        leading_dim: usize,
        elements: &'a [T],
    ) -> Result<Self> {
        let frame = Frame::checked(shape, layout, leading_dim, elements.len())?;
        Ok(Self { span: elements.into(), frame, conjugated: false })
    }

    /// The element at a position, or `None` outside the matrix.
    pub fn get(&self, row: usize, column: usize) -> Option<T> {
        let (shape, (down, across)) = (self.shape(), self.frame.strides());
        (row < shape.0 && column < shape.1).then(|| {
            // SAFETY: the position is inside the frame, whose elements the span borrows.
            let element = unsafe { *self.span.address().add(row * down + column * across) };
            if self.conjugated { element.conjugate() } else { element }
        })
    }

    /// The elements in storage order, unless there is padding between them or the view is conjugated.
    pub fn as_slice(&self) -> Option<&'a [T]> {
        let len = self.frame.len_if_packed().filter(|_| !self.conjugated)?;
        Some(self.span.take(len).as_slice())
    }

    /// A copy without padding, in the given layout.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn to_dense(&self, layout: Layout) -> Result<Dense<T>> {
        Dense::from_fn(self.shape(), layout, |row, column| {
            self.get(row, column).expect("inside the shape")
        })
    }

    /// The elements that are not zero, as a sparse matrix.
    ///
    /// # Errors
    /// If the shape does not fit `I`.
    pub fn to_csr<I: Index>(&self) -> Result<Csr<T, I>>
    where
        T: Scalar,
    {
        let (rows, cols) = if self.frame.is_empty() { (0, 0) } else { self.shape() };
        let positions = (0..rows).flat_map(|row| (0..cols).map(move |column| (row, column)));
        let elements = positions.filter_map(|(row, col)| Some((row, col, self.get(row, col)?)));
        Csr::from_triplets(self.shape(), elements.filter(|(_, _, value)| !value.is_zero()))
    }
}

impl<'a, T: Storable> DenseMut<'a, T> {
    /// Borrows `elements`, whose rows (or columns, if column-major) are `leading_dim` apart.
    ///
    /// # Errors
    /// If `leading_dim` is shorter than a row (or column), or `elements` is too short.
    pub fn new(
        shape: (usize, usize),
        layout: Layout,
        leading_dim: usize,
        elements: &'a mut [T],
    ) -> Result<Self> {
        let frame = Frame::checked(shape, layout, leading_dim, elements.len())?;
        Ok(Self { span: elements.into(), frame })
    }

    /// The element at a position, or `None` outside the matrix.
    pub fn get(&self, row: usize, column: usize) -> Option<T> {
        self.view().get(row, column)
    }

    /// The element at a position, to be changed in place, or `None` outside the matrix.
    pub fn get_mut(&mut self, row: usize, column: usize) -> Option<&mut T> {
        let (shape, (down, across)) = (self.shape(), self.frame.strides());
        let offset = (row < shape.0 && column < shape.1).then(|| row * down + column * across)?;
        self.view_mut().span.skip(offset).take(1).into_slice().first_mut()
    }

    /// The elements in storage order, unless there is padding between them.
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        Some(self.span.reborrow().take(self.frame.len_if_packed()?).into_slice())
    }
}

#[cfg(any(feature = "faer", feature = "nalgebra"))]
impl<'a, T: Storable> DenseRef<'a, T> {
    /// Borrows another crate's matrix, given how far apart its rows are, and its columns.
    ///
    /// # Safety
    /// Its elements must be borrowed for `'a`.
    pub(crate) unsafe fn strided(
        origin: *const T,
        shape: (usize, usize),
        strides: (isize, isize),
    ) -> Result<Self> {
        let frame = Frame::strided(shape, strides).ok_or_else(|| {
            crate::base::Error::invalid(
                "neither the rows nor the columns are contiguous and in order; copy them with `Dense::try_from`",
            )
        })?;
        // SAFETY: the frame's elements are the matrix's.
        let span = unsafe { crate::device::Span::from_raw(origin, frame.extent() as usize, None) };
        Ok(Self { span, frame, conjugated: false })
    }
}

#[cfg(any(feature = "faer", feature = "nalgebra"))]
impl<'a, T: Storable> DenseMut<'a, T> {
    /// # Safety
    /// As for [`DenseRef::strided`], and the borrow must be exclusive.
    pub(crate) unsafe fn strided(
        origin: *mut T,
        shape: (usize, usize),
        strides: (isize, isize),
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let DenseRef { span, frame, .. } = DenseRef::strided(origin, shape, strides)?;
            Ok(Self { span: crate::device::SpanMut::from_raw(origin, span.len(), None), frame })
        }
    }
}

impl<T: Value, I: Index> Csr<T, I> {
    /// A copy with every element stored.
    ///
    /// # Errors
    /// If memory runs out.
    #[doc(alias("toarray", "full"))]
    pub fn to_dense(&self, layout: Layout) -> Result<Dense<T>> {
        self.view().to_dense(layout)
    }
}

/// A slice is a matrix of one column.
impl<'a, T: Storable> From<&'a [T]> for DenseRef<'a, T> {
    fn from(column: &'a [T]) -> Self {
        Self::column(column.into())
    }
}

/// A slice is a matrix of one column.
impl<'a, T: Storable> From<&'a mut [T]> for DenseMut<'a, T> {
    fn from(column: &'a mut [T]) -> Self {
        Self { frame: Frame::packed((column.len(), 1), Layout::RowMajor), span: column.into() }
    }
}

/// A vector is a matrix of one column.
impl<'a, T: Storable> From<&'a Vec<T>> for DenseRef<'a, T> {
    fn from(column: &'a Vec<T>) -> Self {
        column.as_slice().into()
    }
}

/// A vector is a matrix of one column.
impl<'a, T: Storable> From<&'a mut Vec<T>> for DenseMut<'a, T> {
    fn from(column: &'a mut Vec<T>) -> Self {
        column.as_mut_slice().into()
    }
}

/// An array is a matrix of one column.
impl<'a, T: Storable, const N: usize> From<&'a [T; N]> for DenseRef<'a, T> {
    fn from(column: &'a [T; N]) -> Self {
        column.as_slice().into()
    }
}

/// An array is a matrix of one column.
impl<'a, T: Storable, const N: usize> From<&'a mut [T; N]> for DenseMut<'a, T> {
    fn from(column: &'a mut [T; N]) -> Self {
        column.as_mut_slice().into()
    }
}

/// A vector is a matrix of one column.
impl<T: Storable> From<Vec<T>> for Dense<T> {
    fn from(column: Vec<T>) -> Self {
        Self { frame: Frame::packed((column.len(), 1), Layout::RowMajor), buffer: column, start: 0 }
    }
}

/// Panics outside the matrix, as a slice does; [`DenseRef::get`] does not.
impl<T: Storable> ops::Index<(usize, usize)> for Dense<T> {
    type Output = T;

    fn index(&self, position: (usize, usize)) -> &T {
        &self.buffer[self.position(position)]
    }
}

impl<T: Storable> ops::IndexMut<(usize, usize)> for Dense<T> {
    fn index_mut(&mut self, position: (usize, usize)) -> &mut T {
        let position = self.position(position);
        &mut self.buffer[position]
    }
}

impl<T: Storable> Clone for Dense<T> {
    fn clone(&self) -> Self {
        self.upload(&Cpu::new()).expect("memory for a clone")
    }
}

/// Compares elements, whatever the layouts.
impl<T: Storable> PartialEq for Dense<T> {
    fn eq(&self, other: &Self) -> bool {
        self.agrees(other, |a, b| a == b)
    }
}
