//! MKL's direct solver.

use std::ptr::{from_ref, null_mut};

use anyhow::{Result, ensure};
use sparlin::Csr;
use sparlin::direct::Method;

use crate::mkl::Mkl;
use crate::peer::Value;

type Handle = [usize; 64];
type Settings = [i32; 64];
type Number<'a> = &'a i32;
type Init = unsafe extern "C" fn(&mut Handle, Number, &mut Settings);
#[rustfmt::skip]
type Pardiso = unsafe extern "C" fn(
    &mut Handle, Number, Number, Number, Number, Number, *const u8, *const i32, *const i32, *mut i32,
    Number, &mut Settings, Number, *const u8, *mut u8, &mut i32,
);

/// Places in the settings.
const FACTOR_ENTRIES: usize = 17;
const ZERO_BASED: usize = 34;

/// Phases.
const ORDER_TO_SOLVE: i32 = 13;
const RELEASE: i32 = -1;

pub struct System<'m, T> {
    mkl: &'m Mkl,
    kind: i32,
    arrays: (Vec<i32>, Vec<i32>, Vec<T>),
}

impl Mkl {
    /// Unless the method is LU, `a` is the upper triangle.
    pub fn pardiso<T: Value>(
        &self,
        a: &Csr<T>,
        method: Method,
        is_hermitian: bool,
    ) -> System<'_, T> {
        let kind = match (method, T::IS_COMPLEX) {
            (Method::Cholesky, false) => 2,
            (Method::Cholesky, true) => 4,
            (Method::Ldlt, false) => -2,
            (Method::Ldlt, true) if is_hermitian => -4,
            (Method::Ldlt, true) => 6,
            (_, false) => 11,
            (_, true) => 13,
        };
        let offsets = a.row_offsets().map(|it| it as i32).collect();
        System {
            mkl: self,
            kind,
            arrays: (offsets, a.column_indices().to_vec(), a.values().to_vec()),
        }
    }
}

impl<T: Value> System<'_, T> {
    /// With PARDISO's defaults for the kind of matrix. Returns the entries of its factors, if its 32-bit count holds them.
    pub fn solve(&self, b: &[T], x: &mut [T]) -> Result<Option<usize>> {
        let ((offsets, columns, values), n) = (&self.arrays, b.len() as i32);
        let (mut handle, mut settings, mut entries) = ([0; 64], [0; 64], 0);
        // SAFETY: these are MKL's signatures, and the arrays have the sizes that the matrix states.
        unsafe {
            self.mkl.0.get::<Init>("pardisoinit")?(&mut handle, &self.kind, &mut settings);
            settings[ZERO_BASED] = 1;
            let pardiso = self.mkl.0.get::<Pardiso>("pardiso")?;
            for phase in [ORDER_TO_SOLVE, RELEASE] {
                let (values, b, mut status) = (from_ref(&values[..]).cast(), from_ref(b).cast(), 0);
                #[rustfmt::skip]
                pardiso(
                    &mut handle, &1, &1, &self.kind, &phase, &n, values, offsets.as_ptr(), columns.as_ptr(),
                    null_mut(), &1, &mut settings, &0, b, x.as_mut_ptr().cast(), &mut status,
                );
                ensure!(status == 0, "PARDISO failed with status {status}");
                entries = entries.max(settings[FACTOR_ENTRIES]);
            }
        }
        Ok((entries > 0).then_some(entries as usize))
    }
}
