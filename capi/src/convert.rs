//! Conversions between CSR, CSC and dense matrices.

use std::ffi::c_int;

use macro_rules_attribute::apply;
use sparlin::level3::{self, Slice, SliceMut};
use sparlin::{Backend, CsrRef, Direction, IndexBase, Scalar};

use crate::call::{Call, no_values};
use crate::descriptor::{Descr, base_of_general};
use crate::enums::{Action, decode, size};
use crate::status::{Outcome, about};

/// Writes `a` as compressed columns.
unsafe fn store_columns<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    a: CsrRef<'_, T, c_int, B>,
    (values, rows, offsets): (Option<*mut T>, *mut c_int, *mut c_int),
    base: IndexBase,
) -> Outcome {
    // SAFETY: the header's contract.
    unsafe {
        let values = values.map(|values| SliceMut::from_raw(values, a.nnz())).transpose();
        let values = values.map_err(about("the result's values"))?;
        let rows = SliceMut::from_raw(rows, a.nnz()).map_err(about("the result's indices"))?;
        call.with_offsets(a.shape().1, offsets, |offsets| {
            level3::csr2csc(call.handle, a, values, rows, offsets, base)
        })
    }
}

#[apply(typed!)]
unsafe fn csr2csc<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    m: c_int,
    n: c_int,
    nnz: c_int,
    values: *const T,
    offsets: *const c_int,
    columns: *const c_int,
    csc_values: *mut T,
    csc_rows: *mut c_int,
    csc_offsets: *mut c_int,
    action: c_int,
    base: c_int,
) -> Outcome {
    let shape = (size("m", m)?, size("n", n)?);
    let (copies, base) = (decode::<Action>(action)? == Action::Numeric, decode(base)?);
    let values = if copies { values } else { no_values() };
    // SAFETY: the header's contract.
    unsafe {
        let a = call.csr("A", shape, (nnz, values, offsets, columns), base)?;
        store_columns(call, a, (copies.then_some(csc_values), csc_rows, csc_offsets), base)
    }
}

#[apply(typed!)]
unsafe fn csr2dense<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    m: c_int,
    n: c_int,
    descr: Descr<'_>,
    values: *const T,
    offsets: *const c_int,
    columns: *const c_int,
    dense: *mut T,
    lda: c_int,
) -> Outcome {
    let shape = (size("m", m)?, size("n", n)?);
    let base = base_of_general(descr)?;
    // SAFETY: the header's contract.
    unsafe {
        let nnz = call.entries(shape.0, offsets, base)?;
        let a = call.csr("A", shape, (nnz, values, offsets, columns), base)?;
        Ok(level3::csr2dense(
            call.handle,
            a,
            call.dense_mut("the dense matrix", shape, (dense, lda))?,
        )?)
    }
}

#[apply(typed!)]
unsafe fn nnz<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    direction: c_int,
    m: c_int,
    n: c_int,
    descr: Descr<'_>,
    dense: *const T,
    lda: c_int,
    counts: *mut c_int,
    nnz_total: *mut c_int,
) -> Outcome {
    let (direction, shape) = (decode(direction)?, (size("m", m)?, size("n", n)?));
    let lines = if direction == Direction::Row { shape.0 } else { shape.1 };
    base_of_general(descr)?;
    // SAFETY: the header's contract.
    unsafe {
        let a = call.dense("the dense matrix", shape, (dense, lda))?;
        let counts = SliceMut::from_raw(counts, lines).map_err(about("the counts"))?;
        call.slot("nnzTotal", nnz_total)?
            .fill(level3::nnz(call.handle, direction, a, counts)? as c_int)
    }
}

#[apply(typed!)]
unsafe fn dense2csr<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    m: c_int,
    n: c_int,
    descr: Descr<'_>,
    dense: *const T,
    lda: c_int,
    nnz_per_row: *const c_int,
    values: *mut T,
    offsets: *mut c_int,
    columns: *mut c_int,
) -> Outcome {
    let shape = (size("m", m)?, size("n", n)?);
    let base = base_of_general(descr)?;
    // SAFETY: the header's contract.
    unsafe {
        let a = call.dense("the dense matrix", shape, (dense, lda))?;
        let counts = Slice::from_raw(nnz_per_row, shape.0).map_err(about("nnzPerRow"))?;
        let sparse = level3::dense2csr(call.handle, a, counts)?;
        store_columns(call, sparse.transpose(), (Some(values), columns, offsets), base)
    }
}
