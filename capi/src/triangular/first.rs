//! `csrsm` and `csrsv`, which have no buffer, policy or pivot query.

use std::ffi::c_int;

use macro_rules_attribute::apply;
use sparlin::level3::{self, SolveAnalysisInfo};
use sparlin::{Backend, Blas, Dense, Diagonal, Layout, Scalar};

use super::sides;
use crate::call::{Call, no_values};
use crate::descriptor::{Descr, of_triangle};
use crate::enums::{decode, positive, size};
use crate::info::{self, Info};
use crate::status::Outcome;

struct Analysis<B: Backend> {
    info: SolveAnalysisInfo<B>,
    diagonal: Diagonal,
    /// For the other kind of diagonal, made on first use: programs analyse A, and then solve with
    /// the unit L of its factors.
    other: Option<SolveAnalysisInfo<B>>,
    /// The solve is not told.
    nnz: c_int,
}

#[apply(typed!)]
unsafe fn csrsm_analysis<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    op_a: c_int,
    m: c_int,
    nnz: c_int,
    descr: Descr<'_>,
    _values: *const T,
    offsets: *const c_int,
    columns: *const c_int,
    info: Option<&Info>,
) -> Outcome {
    let call = &call.validating();
    let (slot, m, (descriptor, base)) = (info::lock(info)?, size("m", m)?, of_triangle(descr)?);
    // SAFETY: the header's contract.
    let a = unsafe { call.csr("A", (m, m), (nnz, no_values::<f32>(), offsets, columns), base)? };
    let info = level3::csrsm_analysis(call.handle, decode(op_a)?, descriptor, a)?;
    slot.fill(Analysis { info, diagonal: descriptor.diag_type, other: None, nnz });
    Ok(())
}

#[apply(typed!)]
unsafe fn csrsm_solve<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    op_a: c_int,
    m: c_int,
    n: c_int,
    alpha: *const T,
    descr: Descr<'_>,
    values: *const T,
    offsets: *const c_int,
    columns: *const c_int,
    info: Option<&Info>,
    b: *const T,
    ldb: c_int,
    x: *mut T,
    ldx: c_int,
) -> Outcome {
    let (op_a, (descriptor, base)) = (decode(op_a)?, of_triangle(descr)?);
    let (mut slot, m, n) = (info::lock(info)?, size("m", m)?, size("n", n)?);
    let Analysis { info, diagonal, other, nnz } = slot.filled_by("the analysis")?;
    positive("ldb", ldb).and(positive("ldx", ldx))?;
    // SAFETY: the header's contract.
    let (alpha, a, (b, x)) = unsafe {
        let a = call.csr("A", (m, m), (*nnz, values, offsets, columns), base)?;
        (call.coefficient("alpha", alpha)?, a, sides(call, (m, n), (b, ldb), (x, ldx))?)
    };
    let info = match other {
        _ if descriptor.diag_type == *diagonal => info,
        Some(other) => other,
        None => other.insert(level3::csrsm_analysis(call.handle, op_a, descriptor, a)?),
    };
    let mut copy;
    let b = match b {
        Some(b) => b,
        None => {
            copy = Dense::zeros(call.backend(), (m, n), Layout::ColumnMajor)?;
            call.backend().copy(x.view(), &mut copy)?;
            copy.view()
        }
    };
    Ok(level3::csrsm_solve(call.handle, op_a, alpha, descriptor, a, info, b, x)?)
}

#[apply(typed!)]
unsafe fn csrsv_analysis<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    op_a: c_int,
    m: c_int,
    nnz: c_int,
    descr: Descr<'_>,
    values: *const T,
    offsets: *const c_int,
    columns: *const c_int,
    info: Option<&Info>,
) -> Outcome {
    // SAFETY: the header's contract.
    unsafe { csrsm_analysis(call, op_a, m, nnz, descr, values, offsets, columns, info) }
}

#[apply(typed!)]
unsafe fn csrsv_solve<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    op_a: c_int,
    m: c_int,
    alpha: *const T,
    descr: Descr<'_>,
    values: *const T,
    offsets: *const c_int,
    columns: *const c_int,
    info: Option<&Info>,
    x: *const T,
    y: *mut T,
) -> Outcome {
    let ld = c_int::MAX;
    // SAFETY: the header's contract.
    unsafe {
        csrsm_solve(call, op_a, m, 1, alpha, descr, values, offsets, columns, info, x, ld, y, ld)
    }
}
