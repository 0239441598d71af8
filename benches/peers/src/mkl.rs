//! MKL's inspector-executor routines in double precision, loaded at run time.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;

use libloading::Library;
use sparlin::{Bsr, Csr, Dense, IndexBase, Layout};

type Handle = *mut c_void;

/// The matrix type, fill mode and diagonal.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Descriptor(i32, i32, i32);

pub const GENERAL: Descriptor = Descriptor(20, 40, 50);
pub const LOWER: Descriptor = Descriptor(23, 40, 50);
pub const PLAIN: i32 = 10;
pub const TRANSPOSED: i32 = 11;
pub const FULL_PRODUCT: i32 = 90;
pub const NUMERIC_PHASE: i32 = 92;
pub const COUNTING_PHASE: i32 = 91;
const ROW_MAJOR: i32 = 101;
const COLUMN_MAJOR: i32 = 102;
/// Tells the inspector that any amount of preparation will pay.
const EXPECTED_CALLS: i32 = 1_000_000;

/// Calls `mkl_sparse_<name>` with the argument types given, and checks its status.
macro_rules! call {
    ($mkl:expr, $name:literal, $($argument:expr => $type:ty),* $(,)?) => {{
        let (library, name) = (&$mkl.0, concat!("mkl_sparse_", $name));
        // SAFETY: each call spells out MKL's signature, and passes arrays of the sizes it states.
        let status = unsafe { library.get::<unsafe extern "C" fn($($type),*) -> i32>(name).expect(name)($($argument),*) };
        assert_eq!(status, 0, "{name}");
    }};
}

pub struct Mkl(Library);

pub struct Matrix<'m> {
    mkl: &'m Mkl,
    handle: Handle,
    /// What the handle points into, unless MKL made it.
    _arrays: Option<(Vec<i32>, Vec<i32>, Vec<f64>)>,
}

/// MKL's layout, the number of columns, and the leading dimension.
fn frame(x: &Dense<f64>) -> (i32, i32, i32) {
    let (rows, cols) = (x.shape().0 as i32, x.shape().1 as i32);
    if x.layout() == Layout::RowMajor {
        (ROW_MAJOR, cols, cols)
    } else {
        (COLUMN_MAJOR, cols, rows)
    }
}

impl Mkl {
    pub fn load(path: &Path, threads: usize) -> anyhow::Result<Self> {
        // SAFETY: loading MKL has no preconditions, and that is the function's signature.
        unsafe {
            let library = Library::new(path)?;
            library.get::<unsafe extern "C" fn(i32)>("MKL_Set_Num_Threads")?(threads as i32);
            Ok(Self(library))
        }
    }

    pub fn csr(&self, a: &Csr<f64>) -> Matrix<'_> {
        let (arrays, mut handle) = (a.clone().into_arrays::<i32>().unwrap(), null_mut());
        call!(self, "d_create_csr", &mut handle => *mut Handle, 0 => i32, a.shape().0 as i32 => i32, a.shape().1 as i32 => i32,
            arrays.0.as_ptr() => *const i32, arrays.0[1..].as_ptr() => *const i32, arrays.1.as_ptr() => *const i32,
            arrays.2.as_ptr() => *const f64);
        Matrix { mkl: self, handle, _arrays: Some(arrays) }
    }

    /// The matrix must be square, with row-major blocks that divide it.
    pub fn bsr(&self, a: &Bsr<f64>) -> Matrix<'_> {
        let (arrays, mut handle) = (a.clone().into_arrays::<i32>().unwrap(), null_mut());
        let (dim, blocks) = (a.block_dim() as i32, arrays.0.len() as i32 - 1);
        call!(self, "d_create_bsr", &mut handle => *mut Handle, 0 => i32, ROW_MAJOR => i32, blocks => i32, blocks => i32,
            dim => i32, arrays.0.as_ptr() => *const i32, arrays.0[1..].as_ptr() => *const i32,
            arrays.1.as_ptr() => *const i32, arrays.2.as_ptr() => *const f64);
        Matrix { mkl: self, handle, _arrays: Some(arrays) }
    }

    pub fn unset(&self) -> Matrix<'_> {
        Matrix { mkl: self, handle: null_mut(), _arrays: None }
    }
}

impl Matrix<'_> {
    pub fn tuned_to_multiply(self, op: i32, x: &Dense<f64>) -> Self {
        match frame(x) {
            (_, 1, _) => {
                call!(self.mkl, "set_mv_hint", self.handle => Handle, op => i32, GENERAL => Descriptor, EXPECTED_CALLS => i32)
            }
            (layout, cols, _) => {
                call!(self.mkl, "set_mm_hint", self.handle => Handle, op => i32, GENERAL => Descriptor,
                layout => i32, cols => i32, EXPECTED_CALLS => i32)
            }
        }
        call!(self.mkl, "optimize", self.handle => Handle);
        self
    }

    pub fn tuned_to_solve(self, x: &Dense<f64>) -> Self {
        match frame(x) {
            (_, 1, _) => {
                call!(self.mkl, "set_sv_hint", self.handle => Handle, PLAIN => i32, LOWER => Descriptor, EXPECTED_CALLS => i32)
            }
            (layout, cols, _) => {
                call!(self.mkl, "set_sm_hint", self.handle => Handle, PLAIN => i32, LOWER => Descriptor,
                layout => i32, cols => i32, EXPECTED_CALLS => i32)
            }
        }
        call!(self.mkl, "optimize", self.handle => Handle);
        self
    }

    pub fn multiply(&self, op: i32, x: &Dense<f64>, y: &mut Dense<f64>) {
        let (y_lead, x_at, y_at) =
            (frame(y).2, x.as_slice().as_ptr(), y.as_mut_slice().as_mut_ptr());
        match frame(x) {
            (_, 1, _) => {
                call!(self.mkl, "d_mv", op => i32, 1.0 => f64, self.handle => Handle, GENERAL => Descriptor,
                x_at => *const f64, 0.0 => f64, y_at => *mut f64)
            }
            (layout, cols, x_lead) => {
                call!(self.mkl, "d_mm", op => i32, 1.0 => f64, self.handle => Handle, GENERAL => Descriptor,
                layout => i32, x_at => *const f64, cols => i32, x_lead => i32, 0.0 => f64, y_at => *mut f64, y_lead => i32)
            }
        }
    }

    pub fn solve(&self, b: &Dense<f64>, x: &mut Dense<f64>) {
        let (b_at, x_at) = (b.as_slice().as_ptr(), x.as_mut_slice().as_mut_ptr());
        match frame(b) {
            (_, 1, _) => {
                call!(self.mkl, "d_trsv", PLAIN => i32, 1.0 => f64, self.handle => Handle, LOWER => Descriptor,
                b_at => *const f64, x_at => *mut f64)
            }
            (layout, cols, lead) => {
                call!(self.mkl, "d_trsm", PLAIN => i32, 1.0 => f64, self.handle => Handle, LOWER => Descriptor,
                layout => i32, b_at => *const f64, cols => i32, lead => i32, x_at => *mut f64, lead => i32)
            }
        }
    }

    pub fn set_to_sum(&mut self, a: &Self, b: &Self) {
        call!(self.mkl, "d_add", PLAIN => i32, a.handle => Handle, 1.0 => f64, b.handle => Handle, &mut self.handle => *mut Handle);
    }

    pub fn set_to_product(&mut self, a: &Self, b: &Self, phase: i32) {
        call!(self.mkl, "sp2m", PLAIN => i32, GENERAL => Descriptor, a.handle => Handle, PLAIN => i32, GENERAL => Descriptor,
            b.handle => Handle, phase => i32, &mut self.handle => *mut Handle);
    }

    pub fn sort(&mut self) {
        call!(self.mkl, "order", self.handle => Handle);
    }

    pub fn to_csr(&self) -> Csr<f64> {
        let (mut sizes, mut indices, mut values) =
            ([0i32; 3], [null_mut::<i32>(); 3], null_mut::<f64>());
        let ([base, rows, cols], [starts, ends, columns]) = (&mut sizes, &mut indices);
        call!(self.mkl, "d_export_csr", self.handle => Handle, base => *mut i32, rows => *mut i32, cols => *mut i32,
            starts => *mut *mut i32, ends => *mut *mut i32, columns => *mut *mut i32, &mut values => *mut *mut f64);
        let shape = (*rows as usize, *cols as usize);
        // SAFETY: MKL's results have contiguous rows, so each ends where the next starts.
        unsafe {
            let offsets = [&[0], std::slice::from_raw_parts(*ends, shape.0)].concat();
            let nnz = offsets[shape.0] as usize;
            let (columns, values) = (
                std::slice::from_raw_parts(*columns, nnz),
                std::slice::from_raw_parts(values, nnz),
            );
            Csr::from_unsorted(shape, &offsets, columns, values, IndexBase::Zero).unwrap()
        }
    }
}

impl Drop for Matrix<'_> {
    fn drop(&mut self) {
        call!(self.mkl, "destroy", self.handle => Handle);
    }
}
