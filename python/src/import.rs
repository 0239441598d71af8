//! Making a matrix from NumPy's arrays.

use std::convert::identity;

use numpy::{Element, PyReadonlyArray1};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use sparlin::{CooRef, Csr, Error, Index, IndexBase, Scalar};

use crate::errors::{Outcome, detached};

pub fn import<T: Scalar + Element, I: Index + Element + Into<i64>>(
    shape: (usize, usize),
    [rows, columns]: &[Bound<'_, PyAny>; 2],
    values: &Bound<'_, PyAny>,
    is_compressed: bool,
) -> PyResult<Csr<T>> {
    let (py, values) = (values.py(), values.extract::<PyReadonlyArray1<'_, T>>()?);
    let [rows, columns]: [PyReadonlyArray1<'_, I>; 2] = [rows.extract()?, columns.extract()?];
    let (indices, values) = ([rows.as_slice()?, columns.as_slice()?], values.as_slice()?);
    Ok(detached(py, || assembled(shape, indices, values, is_compressed))?)
}

/// Only a copy is checked and trusted, since Python may change the original at any time.
fn copied<E: Copy, F>(elements: &[E], convert: impl Fn(E) -> F) -> Outcome<Vec<F>> {
    let mut copy = Vec::new();
    copy.try_reserve_exact(elements.len())
        .map_err(|error| PyMemoryError::new_err(error.to_string()))?;
    copy.extend(elements.iter().map(|&it| convert(it)));
    Ok(copy)
}

/// From row offsets if it `is_compressed`, and else from each entry's row.
fn assembled<T: Scalar, I: Index + Into<i64>>(
    shape: (usize, usize),
    [rows, columns]: [&[I]; 2],
    values: &[T],
    is_compressed: bool,
) -> Outcome<Csr<T>> {
    // An index that does not fit becomes one that is out of range too.
    let narrow = |all| copied(all, |it: I| i32::try_from(it.into()).unwrap_or(i32::MAX));
    let base = IndexBase::Zero;
    if !is_compressed {
        return Ok(CooRef::new(shape, &narrow(rows)?, &narrow(columns)?, values, base)?.to_csr()?);
    }
    let offsets = || copied(rows, identity);
    Ok(match Csr::new(shape, offsets()?, narrow(columns)?, copied(values, identity)?, base) {
        Err(Error::InvalidPattern { .. }) => {
            Csr::from_unsorted(shape, &offsets()?, &narrow(columns)?, values, base)?
        }
        sorted => sorted?,
    })
}
