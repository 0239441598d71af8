//! sprs matrices in as views, and results back out.

use std::ops::Deref;

use sprs::{CsMatBase, CsMatI, CsMatViewI, SpIndex};

use crate::base::{Error, Index, Result, Scalar};
use crate::host::limit::HOST;
use crate::matrix::validate::Compressed;
use crate::matrix::{Csr, CsrRef, Geometry};

/// Borrows a CSR or CSC matrix, sliced or not, without a copy. It is checked once, here.
impl<'a, T: Scalar, I: Index + SpIndex, O: Index + SpIndex> TryFrom<CsMatViewI<'a, T, I, O>>
    for CsrRef<'a, T, I>
{
    type Error = Error;

    fn try_from(matrix: CsMatViewI<'a, T, I, O>) -> Result<Self> {
        let (is_csr, shape) = (matrix.is_csr(), (matrix.outer_dims(), matrix.inner_dims()));
        let (offsets, columns, values) = matrix.into_raw_storage();
        // A slice's offsets still count from the start of the whole matrix.
        let first_offset = offsets.first().map_or(0, |first| first.index());
        let arrays =
            Compressed { shape, offsets, columns, first_offset, column_base: 0, pool: None };
        let stored = Self::from_compressed(arrays, Geometry::scalar(shape), values)?;
        Ok(if is_csr { stored } else { stored.transpose() })
    }
}

/// Borrows a CSR or CSC matrix, sliced or not, without a copy. It is checked once, here.
impl<'a, T, I, O, Offsets, Columns, Values>
    TryFrom<&'a CsMatBase<T, I, Offsets, Columns, Values, O>> for CsrRef<'a, T, I>
where
    T: Scalar,
    I: Index + SpIndex,
    O: Index + SpIndex,
    Offsets: Deref<Target = [O]>,
    Columns: Deref<Target = [I]>,
    Values: Deref<Target = [T]>,
{
    type Error = Error;

    fn try_from(matrix: &'a CsMatBase<T, I, Offsets, Columns, Values, O>) -> Result<Self> {
        Self::try_from(matrix.view())
    }
}

/// Moves the arrays, as [`Csr::into_arrays`] does.
impl<T: Scalar, I: Index + SpIndex, O: Index + SpIndex> TryFrom<Csr<T, I>> for CsMatI<T, I, O> {
    type Error = Error;

    fn try_from(matrix: Csr<T, I>) -> Result<Self> {
        let (shape, (offsets, columns, values)) = (matrix.shape(), matrix.into_arrays()?);
        // SAFETY: a pattern's invariant is sprs's: sorted, in range, and counted from zero.
        Ok(unsafe { Self::new_unchecked(sprs::CSR, shape, offsets, columns, values) })
    }
}

/// Copies a CSR or CSC matrix of any index types.
impl<T, I, J, O, Offsets, Columns, Values> TryFrom<&CsMatBase<T, J, Offsets, Columns, Values, O>>
    for Csr<T, I>
where
    T: Scalar,
    I: Index,
    J: SpIndex,
    O: SpIndex,
    Offsets: Deref<Target = [O]>,
    Columns: Deref<Target = [J]>,
    Values: Deref<Target = [T]>,
{
    type Error = Error;

    fn try_from(matrix: &CsMatBase<T, J, Offsets, Columns, Values, O>) -> Result<Self> {
        let entries =
            matrix.iter().map(|(&value, (row, column))| (row.index(), column.index(), value));
        Self::from_triplets(matrix.shape(), entries)
    }
}

/// Copies to any index types that hold the shape and the number of entries.
impl<T: Scalar, I: Index, J: SpIndex, O: SpIndex> TryFrom<&Csr<T, I>> for CsMatI<T, J, O> {
    type Error = Error;

    fn try_from(matrix: &Csr<T, I>) -> Result<Self> {
        fn check_fits<K: SpIndex>(value: usize) -> Result<()> {
            let (needed, index_type) = (value as u64, std::any::type_name::<K>());
            K::try_from_usize(value).map(drop).ok_or(Error::IndexOverflow { needed, index_type })
        }
        let shape = matrix.shape();
        check_fits::<J>(shape.0.max(shape.1))
            .and(check_fits::<O>(matrix.nnz().max(shape.0 + 1)))?;
        let offsets = HOST.collect(matrix.row_offsets().map(O::from_usize))?;
        let columns = matrix.column_indices().iter().map(|&it| J::from_usize(Index::to_usize(it)));
        let values = HOST.collect(matrix.values().iter().copied())?;
        Ok(Self::new(shape, offsets, HOST.collect(columns)?, values))
    }
}
