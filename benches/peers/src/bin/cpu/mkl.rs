//! MKL's inspector-executor routines, loaded at run time.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use sparlin::{Bsr, Csr, Dense, IndexBase, Layout};

use crate::peer::Value;

type Handle = *mut c_void;

/// The matrix type, fill mode and diagonal.
#[repr(C)]
#[derive(Clone, Copy)]
struct Descriptor(i32, i32, i32);

const GENERAL: Descriptor = Descriptor(20, 40, 50);
const LOWER: Descriptor = Descriptor(23, 40, 50);
pub const PLAIN: i32 = 10;
pub const TRANSPOSED: i32 = 11;
pub const FULL_PRODUCT: i32 = 90;
pub const NUMERIC_PHASE: i32 = 92;
pub const COUNTING_PHASE: i32 = 91;
const ROW_MAJOR: i32 = 101;
const COLUMN_MAJOR: i32 = 102;
/// Tells the inspector that any amount of preparation will pay.
const EXPECTED_CALLS: i32 = 1_000_000;

const AVX2: i32 = 2;

/// Calls `mkl_sparse_<name>`, where `?` stands for the type's letter, and checks its status.
macro_rules! call {
    ($mkl:expr, $name:literal, $($argument:expr),* $(,)?) => {{
        let name = || concat!("mkl_sparse_", $name).replace('?', &T::LETTER.to_string());
        // Each is looked up once for each type, outside the timed calls.
        static ROUTINES: [OnceLock<usize>; 3] = [const { OnceLock::new() }; 3];
        // SAFETY: each call passes MKL's own argument types, and arrays of the sizes it states.
        let status = unsafe {
            let found = || *$mkl.0.get::<usize>(name()).expect("MKL has the routine");
            let address = *ROUTINES[size_of::<T>() / 8].get_or_init(found);
            std::mem::transmute::<usize, unsafe extern "C" fn($(inferred!($argument)),*) -> i32>(address)($($argument),*)
        };
        ensure!(status == 0, "{} failed with status {status}", name());
        anyhow::Ok(())
    }};
}

macro_rules! inferred {
    ($argument:expr) => {
        _
    };
}

pub struct Mkl(pub Library);

pub struct Matrix<'m, T: Value> {
    mkl: &'m Mkl,
    handle: Handle,
    /// What the handle points into, unless MKL made it.
    _arrays: Option<(Vec<i32>, Vec<i32>, Vec<T>)>,
}

/// MKL's layout, the number of columns, and the leading dimension.
fn frame<T: Value>(x: &Dense<T>) -> (i32, i32, i32) {
    let (rows, cols) = (x.shape().0 as i32, x.shape().1 as i32);
    if x.layout() == Layout::RowMajor {
        (ROW_MAJOR, cols, cols)
    } else {
        (COLUMN_MAJOR, cols, rows)
    }
}

impl Mkl {
    pub fn address(&self, routine: &str) -> Result<usize> {
        // SAFETY: the symbol is read only as an address.
        Ok(*unsafe { self.0.get::<usize>(routine) }?)
    }

    pub fn load(folder: &Path, avx2: bool) -> Result<Self> {
        let mut files = folder.read_dir().into_iter().flatten().flatten();
        let file =
            files.find(|file| file.file_name().to_string_lossy().starts_with("libmkl_rt.so"));
        // SAFETY: loading MKL has no preconditions, and those are the functions' signatures.
        unsafe {
            let library = Library::new(file.context("MKL is not installed")?.path())?;
            let set = |name: &str| library.get::<unsafe extern "C" fn(i32)>(name);
            if avx2 {
                set("MKL_Enable_Instructions")?(AVX2);
            }
            set("MKL_Set_Num_Threads")?(rayon::current_num_threads() as i32);
            Ok(Self(library))
        }
    }

    pub fn csr<T: Value>(&self, a: &Csr<T>) -> Result<Matrix<'_, T>> {
        let (arrays, mut handle): (_, Handle) = (a.clone().into_arrays::<i32>()?, null_mut());
        let (rows, cols, offsets) = (a.shape().0 as i32, a.shape().1 as i32, &arrays.0);
        call!(
            self,
            "?_create_csr",
            &raw mut handle,
            0,
            rows,
            cols,
            offsets.as_ptr(),
            offsets[1..].as_ptr(),
            arrays.1.as_ptr(),
            arrays.2.as_ptr()
        )?;
        Ok(Matrix { mkl: self, handle, _arrays: Some(arrays) })
    }

    /// The blocks must be row-major, and divide the matrix.
    pub fn bsr<T: Value>(&self, a: &Bsr<T>) -> Result<Matrix<'_, T>> {
        let (arrays, mut handle): (_, Handle) = (a.clone().into_arrays::<i32>()?, null_mut());
        let (dim, offsets) = (a.block_dim() as i32, &arrays.0);
        let (rows, cols) = (a.shape().0 as i32 / dim, a.shape().1 as i32 / dim);
        call!(
            self,
            "?_create_bsr",
            &raw mut handle,
            0,
            ROW_MAJOR,
            rows,
            cols,
            dim,
            offsets.as_ptr(),
            offsets[1..].as_ptr(),
            arrays.1.as_ptr(),
            arrays.2.as_ptr()
        )?;
        Ok(Matrix { mkl: self, handle, _arrays: Some(arrays) })
    }

    /// The offsets and the columns are one-based.
    pub fn ilu0(
        &self,
        [offsets, columns]: &[Vec<i32>; 2],
        values: &[f64],
        factors: &mut [f64],
    ) -> Result<()> {
        type Routine = unsafe extern "C" fn(
            &i32,
            *const f64,
            *const i32,
            *const i32,
            *mut f64,
            &[i32; 128],
            &[f64; 128],
            &mut i32,
        );
        let (n, mut status) = (offsets.len() as i32 - 1, 0);
        // SAFETY: that is the routine's signature, and the arrays are a matrix's.
        unsafe {
            self.0.get::<Routine>("dcsrilu0")?(
                &n,
                values.as_ptr(),
                offsets.as_ptr(),
                columns.as_ptr(),
                factors.as_mut_ptr(),
                &[0; 128],
                &[0.0; 128],
                &mut status,
            );
        }
        ensure!(status == 0, "dcsrilu0 failed with status {status}");
        Ok(())
    }

    pub fn unset<T: Value>(&self) -> Matrix<'_, T> {
        Matrix { mkl: self, handle: null_mut(), _arrays: None }
    }
}

impl<T: Value> Matrix<'_, T> {
    pub fn tune_to_multiply(&self, op: i32, x: &Dense<T>) -> Result<()> {
        let (mkl, a) = (self.mkl, self.handle);
        match frame(x) {
            (_, 1, _) => call!(mkl, "set_mv_hint", a, op, GENERAL, EXPECTED_CALLS)?,
            (layout, cols, _) => {
                call!(mkl, "set_mm_hint", a, op, GENERAL, layout, cols, EXPECTED_CALLS)?;
            }
        }
        call!(mkl, "optimize", a)
    }

    pub fn tune_to_solve(&self, x: &Dense<T>) -> Result<()> {
        let (mkl, a) = (self.mkl, self.handle);
        match frame(x) {
            (_, 1, _) => call!(mkl, "set_sv_hint", a, PLAIN, LOWER, EXPECTED_CALLS)?,
            (layout, cols, _) => {
                call!(mkl, "set_sm_hint", a, PLAIN, LOWER, layout, cols, EXPECTED_CALLS)?;
            }
        }
        call!(mkl, "optimize", a)
    }

    pub fn multiply(&self, op: i32, x: &Dense<T>, y: &mut Dense<T>) -> Result<()> {
        let (mkl, a, one, zero) = (self.mkl, self.handle, T::one(), T::zero());
        let (y_lead, y) = (frame(y).2, y.as_mut_slice().as_mut_ptr());
        match (frame(x), x.as_slice().as_ptr()) {
            ((_, 1, _), x) => call!(mkl, "?_mv", op, one, a, GENERAL, x, zero, y),
            ((layout, cols, lead), x) => {
                call!(mkl, "?_mm", op, one, a, GENERAL, layout, x, cols, lead, zero, y, y_lead)
            }
        }
    }

    pub fn solve(&self, b: &Dense<T>, x: &mut Dense<T>) -> Result<()> {
        let (mkl, a, one, x) = (self.mkl, self.handle, T::one(), x.as_mut_slice().as_mut_ptr());
        match (frame(b), b.as_slice().as_ptr()) {
            ((_, 1, _), b) => call!(mkl, "?_trsv", PLAIN, one, a, LOWER, b, x),
            ((layout, cols, lead), b) => {
                call!(mkl, "?_trsm", PLAIN, one, a, LOWER, layout, b, cols, lead, x, lead)
            }
        }
    }

    pub fn set_to_sum(&mut self, a: &Self, b: &Self) -> Result<()> {
        call!(self.mkl, "?_add", PLAIN, a.handle, T::one(), b.handle, &raw mut self.handle)
    }

    pub fn set_to_product(&mut self, a: &Self, b: &Self, phase: i32) -> Result<()> {
        let c = &raw mut self.handle;
        call!(self.mkl, "sp2m", PLAIN, GENERAL, a.handle, PLAIN, GENERAL, b.handle, phase, c)
    }

    pub fn sort(&mut self) -> Result<()> {
        call!(self.mkl, "order", self.handle)
    }

    pub fn to_csr(&self) -> Result<Csr<T>> {
        let (mut sizes, mut indices) = ([0i32; 3], [null_mut::<i32>(); 3]);
        let mut values = null_mut::<T>();
        let ([base, rows, cols], [starts, ends, columns]) = (&mut sizes, &mut indices);
        call!(
            self.mkl,
            "?_export_csr",
            self.handle,
            &raw mut *base,
            &raw mut *rows,
            &raw mut *cols,
            &raw mut *starts,
            &raw mut *ends,
            &raw mut *columns,
            &raw mut values
        )?;
        let shape = (*rows as usize, *cols as usize);
        // SAFETY: MKL's results have contiguous rows, so each ends where the next starts.
        let (offsets, columns, values) = unsafe {
            let offsets = [&[0], std::slice::from_raw_parts(*ends, shape.0)].concat();
            let nnz = offsets[shape.0] as usize;
            let columns = std::slice::from_raw_parts(*columns, nnz);
            (offsets, columns, std::slice::from_raw_parts(values, nnz))
        };
        Ok(Csr::from_unsorted(shape, &offsets, columns, values, IndexBase::Zero)?)
    }

    fn destroy(&mut self) -> Result<()> {
        call!(self.mkl, "destroy", self.handle)
    }
}

impl<T: Value> Drop for Matrix<'_, T> {
    fn drop(&mut self) {
        _ = self.destroy();
    }
}
