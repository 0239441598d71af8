//! The one-call solve, and factors that are kept.

use std::ffi::c_int;

use macro_rules_attribute::apply;
use sparlin::direct::{Factorization, Options};
use sparlin::{Backend, Blas, CsrRef, Scalar, solvers};

use super::{report, with_matrix};
use crate::call::Call;
use crate::descriptor::Descr;
use crate::enums::{decode, size};
use crate::handle::Out;
use crate::info::{self, Info};
use crate::status::Outcome;
use crate::triangular::with_sides;

/// With their order.
type Factors<T, B> = (usize, Factorization<T, B>);

const FIRST_PHASE: &str = "this type's factorize";

#[apply(typed!)]
unsafe fn solve<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    m: c_int,
    n: c_int,
    nrhs: c_int,
    nnz: c_int,
    descr: Descr<'_>,
    values: *const T,
    offsets: *const c_int,
    columns: *const c_int,
    b: *const T,
    ldb: c_int,
    x: *mut T,
    ldx: c_int,
    backward_error: Out<'_, f64>,
) -> Outcome {
    let (on, cols) = (call.backend(), size("nrhs", nrhs)?);
    // SAFETY: the header's contract.
    unsafe {
        let b = call.dense("B", (size("m", m)?, cols), (b, ldb))?;
        let x = call.dense_mut("X", (size("n", n)?, cols), (x, ldx))?;
        let found = with_matrix(call, (m, n), descr, (nnz, values, offsets, columns), |a| {
            solvers::solve(on, a, b)
        })?;
        on.copy(&found.x, x)?;
        report(backward_error, found.backward_error);
    }
    Ok(())
}

#[apply(typed!)]
unsafe fn factorize<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    m: c_int,
    nnz: c_int,
    descr: Descr<'_>,
    values: *const T,
    offsets: *const c_int,
    columns: *const c_int,
    factors: Option<&Info>,
) -> Outcome {
    let slot = info::lock_named("factors", factors)?;
    let factorize =
        |a: CsrRef<'_, T, c_int, B>| Factorization::new(call.backend(), a, &Options::new());
    // SAFETY: the header's contract.
    let made =
        unsafe { with_matrix(call, (m, m), descr, (nnz, values, offsets, columns), factorize)? };
    slot.fill((m as usize, made));
    Ok(())
}

#[apply(typed!)]
unsafe fn refactorize<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    m: c_int,
    nnz: c_int,
    descr: Descr<'_>,
    values: *const T,
    offsets: *const c_int,
    columns: *const c_int,
    factors: Option<&Info>,
) -> Outcome {
    let mut slot = info::lock_named("factors", factors)?;
    let (_, factors): &mut Factors<T, B> = slot.filled_by(FIRST_PHASE)?;
    let refactor = |a: CsrRef<'_, T, c_int, B>| factors.refactor(call.backend(), a);
    // SAFETY: the header's contract.
    unsafe { with_matrix(call, (m, m), descr, (nnz, values, offsets, columns), refactor) }
}

#[apply(typed!)]
unsafe fn factors_solve<T: Scalar, B: Backend>(
    call: &Call<'_, B>,
    op_a: c_int,
    nrhs: c_int,
    factors: Option<&Info>,
    b: *const T,
    ldb: c_int,
    x: *mut T,
    ldx: c_int,
    backward_error: Out<'_, f64>,
) -> Outcome {
    let (mut slot, op_a) = (info::lock_named("factors", factors)?, decode(op_a)?);
    let (rows, factors): &Factors<T, B> = slot.filled_by(FIRST_PHASE)?;
    // SAFETY: the header's contract.
    let accuracy = unsafe {
        with_sides(call, (*rows, size("nrhs", nrhs)?), (b, ldb), (x, ldx), |b, x| {
            factors.solve_with(call.backend(), op_a, b, x)
        })?
    };
    report(backward_error, accuracy.backward_error);
    Ok(())
}
