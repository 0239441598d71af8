//! Triangular solves.

mod first;
mod second;

use std::ffi::c_int;

use sparlin::{Backend, DenseMut, DenseRef, Scalar};

use crate::call::Call;
use crate::status::{Outcome, invalid};

/// B, unless the solve is in place, and X.
type Sides<'c, T, B> = (Option<DenseRef<'c, T, B>>, DenseMut<'c, T, B>);

unsafe fn sides<'c, T: Scalar, B: Backend>(
    call: &'c Call<'_, B>,
    shape: (usize, usize),
    b: (*const T, c_int),
    x: (*mut T, c_int),
) -> Outcome<Sides<'c, T, B>> {
    let is_in_place = b.0 == x.0 && !b.0.is_null();
    if is_in_place && b.1 != x.1 {
        return Err(invalid("B and X are one array, but ldb and ldx differ"));
    }
    // SAFETY: the header's contract, and one array is not borrowed twice.
    unsafe {
        let b = (!is_in_place).then(|| call.dense("B", shape, b)).transpose()?;
        Ok((b, call.dense_mut("X", shape, x)?))
    }
}
