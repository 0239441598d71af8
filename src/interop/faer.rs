//! faer's matrices in as views, and results back out.

use faer::sparse::{SparseColMatRef, SparseRowMat, SparseRowMatRef, SymbolicSparseRowMat};
use faer::{ColMut, ColRef, MatMut, MatRef};

use crate::base::{Error, Index, IndexBase, Result, Scalar};
use crate::matrix::{Csr, CsrRef, Dense, DenseMut, DenseRef, Layout};

/// Borrows a matrix whose rows or columns are contiguous and in order.
impl<'a, T: Scalar> TryFrom<MatRef<'a, T>> for DenseRef<'a, T> {
    type Error = Error;

    fn try_from(it: MatRef<'a, T>) -> Result<Self> {
        // SAFETY: the view borrows its elements for `'a`.
        unsafe { Self::strided(it.as_ptr(), it.shape(), (it.row_stride(), it.col_stride())) }
    }
}

/// Borrows a matrix whose rows or columns are contiguous and in order.
impl<'a, T: Scalar> TryFrom<MatMut<'a, T>> for DenseMut<'a, T> {
    type Error = Error;

    fn try_from(it: MatMut<'a, T>) -> Result<Self> {
        // SAFETY: the view borrows its elements exclusively for `'a`, and is given up.
        unsafe { Self::strided(it.as_ptr_mut(), it.shape(), (it.row_stride(), it.col_stride())) }
    }
}

/// Borrows a column that is not reversed.
impl<'a, T: Scalar> TryFrom<ColRef<'a, T>> for DenseRef<'a, T> {
    type Error = Error;

    fn try_from(column: ColRef<'a, T>) -> Result<Self> {
        column.as_mat().try_into()
    }
}

/// Borrows a column that is not reversed.
impl<'a, T: Scalar> TryFrom<ColMut<'a, T>> for DenseMut<'a, T> {
    type Error = Error;

    fn try_from(column: ColMut<'a, T>) -> Result<Self> {
        column.as_mat_mut().try_into()
    }
}

/// Copies a matrix with any strides.
impl<T: Scalar> TryFrom<MatRef<'_, T>> for Dense<T> {
    type Error = Error;

    fn try_from(matrix: MatRef<'_, T>) -> Result<Self> {
        Self::from_fn(matrix.shape(), Layout::ColumnMajor, |row, column| matrix[(row, column)])
    }
}

/// Borrows a result, without a copy.
impl<'a, T: Scalar> From<&'a Dense<T>> for MatRef<'a, T> {
    fn from(matrix: &'a Dense<T>) -> Self {
        let ((rows, cols), elements) = (matrix.shape(), matrix.as_slice());
        match matrix.layout() {
            Layout::RowMajor => Self::from_row_major_slice(elements, rows, cols),
            Layout::ColumnMajor => Self::from_column_major_slice(elements, rows, cols),
        }
    }
}

/// Borrows sorted rows that have no gaps between them, without a copy. They are checked once, here.
impl<'a, T: Scalar, I: Index + faer::Index> TryFrom<SparseRowMatRef<'a, I, T>>
    for CsrRef<'a, T, I>
{
    type Error = Error;

    fn try_from(matrix: SparseRowMatRef<'a, I, T>) -> Result<Self> {
        let (pattern, values) = matrix.parts();
        if pattern.row_nnz().is_some() {
            return Err(Error::invalid(
                "the matrix has room between its lines; copy it with `Csr::try_from`",
            ));
        }
        Self::new(pattern.shape(), pattern.row_ptr(), pattern.col_idx(), values, IndexBase::Zero)
    }
}

/// Borrows sorted columns that have no gaps between them, as the rows of the transpose.
impl<'a, T: Scalar, I: Index + faer::Index> TryFrom<SparseColMatRef<'a, I, T>>
    for CsrRef<'a, T, I>
{
    type Error = Error;

    fn try_from(matrix: SparseColMatRef<'a, I, T>) -> Result<Self> {
        Self::try_from(matrix.transpose()).map(Self::transpose)
    }
}

/// Copies any sparse matrix, and sums its duplicates.
impl<T: Scalar, I: Index, J: faer::Index> TryFrom<SparseColMatRef<'_, J, T>> for Csr<T, I> {
    type Error = Error;

    fn try_from(matrix: SparseColMatRef<'_, J, T>) -> Result<Self> {
        Self::from_triplets(
            matrix.shape(),
            matrix.triplet_iter().map(|it| (it.row, it.col, *it.val)),
        )
    }
}

/// Copies any sparse matrix, and sums its duplicates.
impl<T: Scalar, I: Index, J: faer::Index> TryFrom<SparseRowMatRef<'_, J, T>> for Csr<T, I> {
    type Error = Error;

    fn try_from(matrix: SparseRowMatRef<'_, J, T>) -> Result<Self> {
        Self::from_triplets(
            matrix.shape(),
            matrix.triplet_iter().map(|it| (it.row, it.col, *it.val)),
        )
    }
}

/// Moves the arrays, as [`Csr::into_arrays`] does.
impl<T: Scalar, I: Index + faer::Index> TryFrom<Csr<T, I>> for SparseRowMat<I, T> {
    type Error = Error;

    fn try_from(matrix: Csr<T, I>) -> Result<Self> {
        let (rows, cols) = matrix.shape();
        // faer keeps the sign bit of its indices free.
        I::check_fits(rows.max(cols).max(matrix.nnz()).saturating_mul(2))?;
        let (offsets, columns, values) = matrix.into_arrays()?;
        Ok(Self::new(SymbolicSparseRowMat::new_checked(rows, cols, offsets, None, columns), values))
    }
}
