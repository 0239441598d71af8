//! Dense operands, borrowed from NumPy or through DLPack.

use dlpark::ffi::{DLDataTypeCode, DLDeviceType};
use dlpark::python::{ImportedDlpack, from_dlpack};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use sparlin::level3::{Slice, SliceMut};
use sparlin::{Blas, Cpu, Dense, DenseMut, DenseRef, Layout, Scalar};

use crate::errors::{Failure, Outcome};
use crate::site::{Dtype, Place, Site};

/// An argument with one or two dimensions, which keeps its memory alive.
pub struct Argument<'py> {
    array: Array,
    _owner: Owner<'py>,
}

#[expect(dead_code, reason = "they are only held")]
enum Owner<'py> {
    NumPy(Bound<'py, PyAny>),
    Dlpack(ImportedDlpack),
}

/// Invariant: it describes the elements of a live [`Argument`], in rows or columns that do not overlap.
pub struct Array {
    address: usize,
    pub site: Site,
    pub shape: (usize, usize),
    layout: Layout,
    leading_dim: usize,
}

impl<'py> FromPyObject<'_, 'py> for Argument<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.cast::<PyUntypedArray>() {
            Ok(array) => Self::of_numpy(&array),
            Err(_) => Self::of_dlpack(from_dlpack(object, None, None)?),
        }
        .map_err(PyErr::from)
    }
}

impl<'py> Argument<'py> {
    fn of_numpy(given: &Bound<'py, PyUntypedArray>) -> Outcome<Self> {
        let site = Site { dtype: Dtype::of_letter(given.dtype().char().into())?, gpu: None };
        // SAFETY: the pointer is to a live array object.
        let address =
            unsafe { (*numpy::npyffi::_PyArray_GET_ITEM_DATA(given.as_array_ptr())).data } as usize;
        let size = site.dtype.size() as isize;
        let steps =
            given.strides().iter().map(|&bytes| if bytes % size == 0 { bytes / size } else { -1 });
        match Array::new(address, site, given.shape().iter().copied().zip(steps))? {
            Some(array) if given.is_aligned() => {
                Ok(Self { array, _owner: Owner::NumPy(given.clone().into_any()) })
            }
            _ => Self::of_numpy(given.call_method0("copy")?.cast().map_err(PyErr::from)?),
        }
    }

    fn of_dlpack(owner: ImportedDlpack) -> Outcome<Self> {
        let malformed = |error: dlpark::tensor::Error| Failure::invalid(error.to_string());
        let tensor = owner.validate().map_err(malformed)?;
        let dtype = match (tensor.dtype().code, tensor.dtype().element_size()) {
            (DLDataTypeCode::FLOAT, 4) => Dtype::Single,
            (DLDataTypeCode::FLOAT, 8) => Dtype::Double,
            (DLDataTypeCode::COMPLEX, 8) => Dtype::ComplexSingle,
            (DLDataTypeCode::COMPLEX, 16) => Dtype::ComplexDouble,
            _ => return Err(Failure::invalid("the array must have single or double precision")),
        };
        let gpu = match tensor.device().device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => {
                Some(tensor.device().device_id as usize)
            }
            _ => return Err(Failure::invalid("the array must be on the CPU or on a CUDA GPU")),
        };
        let address = tensor.data_ptr() as usize + tensor.byte_offset() as usize;
        let steps = tensor.strides_or_compact().map_err(malformed)?.into_owned();
        let axes =
            tensor.shape().iter().zip(steps).map(|(&len, step)| (len as usize, step as isize));
        let array = Array::new(address, Site { dtype, gpu }, axes)?;
        let array = array.ok_or_else(|| Failure::invalid("the array must be contiguous"))?;
        Ok(Self { array, _owner: Owner::Dlpack(owner) })
    }

    /// For work at a matrix's site. An array on the host also serves a GPU, by way of a copy.
    pub fn at(&self, site: Site) -> Outcome<&Array> {
        let own = self.array.site;
        if own.gpu.is_some_and(|gpu| site.gpu != Some(gpu)) {
            let gpu = own.gpu.unwrap_or_default();
            return Err(Failure::invalid(format!(
                "the array is on cuda:{gpu}, but the matrix is not; move it with .to(\"cuda:{gpu}\")"
            )));
        }
        if own.dtype != site.dtype {
            return Err(Failure::invalid("the array and the matrix have different types"));
        }
        Ok(&self.array)
    }

    pub fn site(&self) -> Site {
        self.array.site
    }
}

impl Array {
    /// From each axis's length and step. `None` if neither layout has such steps.
    fn new(
        address: usize,
        site: Site,
        mut axes: impl Iterator<Item = (usize, isize)>,
    ) -> Outcome<Option<Self>> {
        let (Some(down), across, None) = (axes.next(), axes.next().unwrap_or((1, 1)), axes.next())
        else {
            return Err(Failure::invalid("an array must have one or two dimensions"));
        };
        let shape = (down.0, across.0);
        let lines_apart = |(lines, apart): (usize, isize), (len, step): (usize, isize)| match () {
            _ if lines == 0 || len == 0 => Some(len),
            _ if len > 1 && step != 1 => None,
            _ if lines == 1 => Some(len),
            _ => usize::try_from(apart).ok().filter(|&apart| apart >= len),
        };
        let by_rows = lines_apart(down, across).map(|it| (Layout::RowMajor, it));
        let found =
            by_rows.or_else(|| lines_apart(across, down).map(|it| (Layout::ColumnMajor, it)));
        Ok(found.map(|(layout, leading_dim)| Self { address, site, shape, layout, leading_dim }))
    }

    /// The elements from the first to the last, which must have `T`'s size.
    fn extent<T>(&self) -> usize {
        assert_eq!(size_of::<T>(), self.site.dtype.size());
        match (self.layout, self.shape) {
            (_, (0, _) | (_, 0)) => 0,
            (Layout::RowMajor, (lines, len)) | (_, (len, lines)) => {
                (lines - 1) * self.leading_dim + len
            }
        }
    }

    fn is_in<B: Place>(&self) -> bool {
        self.site.gpu.is_some() == B::IS_GPU
    }

    fn view<T: Scalar, B: Place>(&self) -> Outcome<DenseRef<'_, T, B>> {
        assert!(self.is_in::<B>());
        // SAFETY: the invariant. On a GPU the call runs on the stream that wrote the elements.
        let elements = unsafe { Slice::from_raw(self.address as *const T, self.extent::<T>())? };
        Ok(DenseRef::from_buffer(self.shape, self.layout, self.leading_dim, elements)?)
    }

    fn view_mut<T: Scalar, B: Place>(&self) -> Outcome<DenseMut<'_, T, B>> {
        assert!(self.is_in::<B>());
        // SAFETY: the invariant, and the Python part passes only arrays that it has just made as outputs.
        let elements = unsafe { SliceMut::from_raw(self.address as *mut T, self.extent::<T>())? };
        Ok(DenseMut::from_buffer(self.shape, self.layout, self.leading_dim, elements)?)
    }

    pub fn reading<T: Scalar, B: Place, R>(
        &self,
        on: &B,
        work: impl FnOnce(DenseRef<'_, T, B>) -> Outcome<R>,
    ) -> Outcome<R> {
        if self.is_in::<B>() {
            return work(self.view()?);
        }
        work(self.view::<T, Cpu>()?.to_dense(self.layout)?.upload(on)?.view())
    }

    /// `work` must write every element.
    pub fn writing<T: Scalar, B: Place, R>(
        &self,
        on: &B,
        work: impl FnOnce(DenseMut<'_, T, B>) -> Outcome<R>,
    ) -> Outcome<R> {
        if self.is_in::<B>() {
            return work(self.view_mut()?);
        }
        let mut there = Dense::zeros(on, self.shape, self.layout)?;
        let result = work(there.view_mut())?;
        Cpu::new().copy(&there.download(on)?, self.view_mut::<T, Cpu>()?)?;
        Ok(result)
    }

    /// A row-major copy.
    pub fn to_dense<T: Scalar, B: Place>(&self, on: &B) -> Outcome<Dense<T, B>> {
        let mut copy = Dense::zeros(on, self.shape, Layout::RowMajor)?;
        self.reading(on, |view| Ok(on.copy(view, &mut copy)?))?;
        Ok(copy)
    }

    pub fn fill<T: Scalar, B: Place>(&self, on: &B, from: DenseRef<'_, T, B>) -> Outcome<()> {
        self.writing(on, |to| Ok(on.copy(from, to)?))
    }
}
