//! nalgebra's matrices in as views, and results back out.

use nalgebra::{DMatrix, Dim, Matrix, RawStorage, RawStorageMut};
use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};

use crate::base::{Error, Index, IndexBase, Result, Scalar};
use crate::host::limit::HOST;
use crate::matrix::{CooRef, Csr, CsrRef, Dense, DenseMut, DenseRef, Layout};

fn signed((down, across): (usize, usize)) -> (isize, isize) {
    (down as isize, across as isize)
}

/// Borrows a matrix, a vector or a view whose rows or columns are contiguous.
impl<'a, T: Scalar, R: Dim, C: Dim, S: RawStorage<T, R, C>> TryFrom<&'a Matrix<T, R, C, S>>
    for DenseRef<'a, T>
{
    type Error = Error;

    fn try_from(matrix: &'a Matrix<T, R, C, S>) -> Result<Self> {
        // SAFETY: the matrix is borrowed for `'a`.
        unsafe { Self::strided(matrix.as_ptr(), matrix.shape(), signed(matrix.strides())) }
    }
}

/// Borrows a matrix, a vector or a view whose rows or columns are contiguous.
impl<'a, T: Scalar, R: Dim, C: Dim, S: RawStorageMut<T, R, C>> TryFrom<&'a mut Matrix<T, R, C, S>>
    for DenseMut<'a, T>
{
    type Error = Error;

    fn try_from(matrix: &'a mut Matrix<T, R, C, S>) -> Result<Self> {
        let (shape, strides) = (matrix.shape(), signed(matrix.strides()));
        // SAFETY: the matrix is borrowed exclusively for `'a`.
        unsafe { Self::strided(matrix.as_mut_ptr(), shape, strides) }
    }
}

/// Copies a matrix with any strides.
impl<T: Scalar, R: Dim, C: Dim, S: RawStorage<T, R, C>> TryFrom<&Matrix<T, R, C, S>> for Dense<T> {
    type Error = Error;

    fn try_from(matrix: &Matrix<T, R, C, S>) -> Result<Self> {
        Self::from_fn(matrix.shape(), Layout::ColumnMajor, |row, column| matrix[(row, column)])
    }
}

/// Moves the elements of a vector or a column-major matrix, and copies any others.
impl<T: Scalar> From<Dense<T>> for DMatrix<T> {
    fn from(matrix: Dense<T>) -> Self {
        let (rows, cols) = matrix.shape();
        if matrix.layout() == Layout::RowMajor && rows.min(cols) > 1 {
            return Self::from_row_slice(rows, cols, matrix.as_slice());
        }
        Self::from_vec(rows, cols, matrix.into_vec())
    }
}

/// Borrows the arrays, without a copy. They are checked once, here.
impl<'a, T: Scalar> TryFrom<&'a CsrMatrix<T>> for CsrRef<'a, T, usize> {
    type Error = Error;

    fn try_from(matrix: &'a CsrMatrix<T>) -> Result<Self> {
        let (offsets, columns, values) = matrix.csr_data();
        Self::new((matrix.nrows(), matrix.ncols()), offsets, columns, values, IndexBase::Zero)
    }
}

/// Borrows the arrays, as the rows of the transpose. They are checked once, here.
impl<'a, T: Scalar> TryFrom<&'a CscMatrix<T>> for CsrRef<'a, T, usize> {
    type Error = Error;

    fn try_from(matrix: &'a CscMatrix<T>) -> Result<Self> {
        let (offsets, rows, values) = matrix.csc_data();
        Self::from_csc((matrix.nrows(), matrix.ncols()), offsets, rows, values, IndexBase::Zero)
    }
}

/// Borrows the arrays, without a copy.
impl<'a, T: Scalar> TryFrom<&'a CooMatrix<T>> for CooRef<'a, T, usize> {
    type Error = Error;

    fn try_from(matrix: &'a CooMatrix<T>) -> Result<Self> {
        let (shape, rows) = ((matrix.nrows(), matrix.ncols()), matrix.row_indices());
        Self::new(shape, rows, matrix.col_indices(), matrix.values(), IndexBase::Zero)
    }
}

/// Moves the arrays, but copies indices that have 32 bits.
impl<T: Scalar, I: Index> TryFrom<Csr<T, I>> for CsrMatrix<T> {
    type Error = Error;

    fn try_from(matrix: Csr<T, I>) -> Result<Self> {
        let ((rows, cols), (offsets, columns, values)) = (matrix.shape(), matrix.into_arrays()?);
        let columns = match size_of::<I>() == size_of::<usize>() {
            true => bytemuck::cast_vec(columns),
            false => HOST.collect(columns.iter().map(|column| column.to_usize()))?,
        };
        Ok(Self::try_from_csr_data(rows, cols, offsets, columns, values)
            .expect("a pattern is valid"))
    }
}
