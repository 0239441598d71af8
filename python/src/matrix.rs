//! A matrix that never changes, with the prepared forms that its products have made.

use std::any::Any;
use std::sync::OnceLock;

use numpy::ndarray::ArrayView1;
use numpy::{
    Element, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use sparlin::{
    Backend, Blas, Cpu, Csr, CsrRef, Elementwise, Operation, PreparedSpmm, Scalar, Structure,
};

use crate::array::Argument;
use crate::errors::{Failure, Outcome};
use crate::import::import;
use crate::site::{Dtype, Place, Site};

pub type Erased = Box<dyn Any + Send + Sync>;

#[pyclass(frozen, module = "sparlin._core")]
pub struct Matrix {
    pub site: Site,
    #[pyo3(get)]
    pub shape: (usize, usize),
    #[pyo3(get)]
    nnz: usize,
    stored: Erased,
    /// As it is, transposed, and if it is complex its adjoint.
    prepared: [OnceLock<Erased>; 3],
}

impl Matrix {
    pub fn new<T: Scalar, B: Place>(site: Site, a: Csr<T, i32, B>) -> Self {
        Self {
            site,
            shape: a.shape(),
            nnz: a.nnz(),
            stored: Box::new(a),
            prepared: Default::default(),
        }
    }

    pub fn csr<T: Scalar, B: Place>(&self, _: &B) -> Outcome<&Csr<T, i32, B>> {
        let mismatch =
            || Failure::invalid("the matrices are on different devices; move one with .to()");
        self.stored.downcast_ref().ok_or_else(mismatch)
    }

    pub fn view<T: Scalar, B: Place>(
        &self,
        on: &B,
        transposed: bool,
    ) -> Outcome<CsrRef<'_, T, i32, B>> {
        self.csr(on).map(|a| if transposed { a.transpose() } else { a.view() })
    }

    /// Two threads may both prepare it, so that neither waits and no fork finds a lock taken.
    pub fn prepared<T: Scalar, B: Place>(
        &self,
        on: &B,
        operation: Operation,
    ) -> Outcome<&PreparedSpmm<T, i32, B>> {
        let a = self.csr::<T, B>(on)?;
        let (slot, view) = match operation {
            Operation::NonTranspose => (&self.prepared[0], a.view()),
            Operation::ConjugateTranspose if T::IS_COMPLEX => (&self.prepared[2], a.adjoint()),
            _ => (&self.prepared[1], a.transpose()),
        };
        if slot.get().is_none() {
            _ = slot.set(Box::new(on.prepare_spmm(view)?));
        }
        Ok(slot.get().and_then(|it| it.downcast_ref()).expect("it has the matrix's types"))
    }

    fn lend<'py, E: Element>(owner: &Bound<'py, Self>, elements: &[E]) -> Bound<'py, PyAny> {
        // SAFETY: the elements are the owner's, which never changes or moves them.
        let array = unsafe {
            PyArray1::borrow_from_array(&ArrayView1::from(elements), owner.clone().into_any())
        };
        array.readwrite().make_nonwriteable();
        array.into_any()
    }
}

#[pymethods]
impl Matrix {
    /// From row offsets if it `is_compressed`, and else from each entry's row. Duplicates are summed.
    #[new]
    fn from_arrays(
        shape: (usize, usize),
        indices: [Bound<'_, PyAny>; 2],
        values: Bound<'_, PyUntypedArray>,
        is_compressed: bool,
    ) -> Outcome<Self> {
        let site = Site { dtype: Dtype::of_letter(values.dtype().char().into())?, gpu: None };
        typed!(site.dtype, T => {
            let of = if indices[0].is_instance_of::<PyArray1<i32>>() { import::<T, i32> } else { import::<T, i64> };
            Ok(Self::new(site, of(shape, &indices, &values, is_compressed)?))
        })
    }

    #[getter]
    fn gpu(&self) -> Option<usize> {
        self.site.gpu
    }

    /// Read-only views of the values, the columns and the row offsets of a matrix on the host. NumPy does not always
    /// heed that flag, so the views of the indices must not reach users.
    fn arrays<'py>(this: &Bound<'py, Self>) -> Outcome<[Bound<'py, PyAny>; 3]> {
        typed!(this.get().site.dtype, T => {
            let a = this.get().csr::<T, Cpu>(&*crate::site::cpu(this.py())?)?;
            let offsets = match a.row_offsets().as_slice::<i32>().filter(|_| i32::try_from(a.nnz()).is_ok()) {
                Some(narrow) => Self::lend(this, narrow),
                None => PyArray1::from_iter(this.py(), a.row_offsets().map(|it| it as i64)).into_any(),
            };
            Ok([Self::lend(this, a.values()), Self::lend(this, a.column_indices()), offsets])
        })
    }

    fn downloaded(&self, py: Python<'_>) -> Outcome<Self> {
        let site = Site { gpu: None, ..self.site };
        run!(py, self.site, None, |on, T| Ok(Self::new(site, self.csr::<T, _>(on)?.download(on)?)))
    }

    fn uploaded(&self, py: Python<'_>, gpu: usize) -> Outcome<Self> {
        let site = Site { gpu: Some(gpu), ..self.site };
        run!(py, site, None, |on, T| Ok(Self::new(
            site,
            self.csr::<T, _>(&Cpu::new())?.upload(on)?
        )))
    }

    fn cast(&self, py: Python<'_>, letter: char) -> Outcome<Self> {
        let site = Site { dtype: Dtype::of_letter(letter)?, ..self.site };
        run!(py, self.site, None, |on, T| {
            typed!(site.dtype, U => Ok(Self::new::<U, _>(site, on.cast(self.csr::<T, _>(on)?)?)))
        })
    }

    fn transposed(&self, py: Python<'_>) -> Outcome<Self> {
        run!(py, self.site, None, |on, T| Ok(Self::new(
            self.site,
            on.materialize(self.view::<T, _>(on, true)?)?
        )))
    }

    fn conjugated(&self, py: Python<'_>) -> Outcome<Self> {
        run!(py, self.site, None, |on, T| Ok(Self::new(
            self.site,
            on.materialize(self.csr::<T, _>(on)?.conjugate())?
        )))
    }

    /// The same pattern, with values of any type.
    fn with_values(
        &self,
        py: Python<'_>,
        values: Argument<'_>,
        stream: Option<usize>,
    ) -> Outcome<Self> {
        let site = Site { dtype: values.site().dtype, ..self.site };
        let values = values.at(site)?;
        run!(py, site, stream, |on, T| {
            let pattern = typed!(self.site.dtype, U => self.csr::<U, _>(on)?.pattern());
            let mut a = pattern.zeros::<T>(on)?;
            values.reading(on, |values| Ok(on.copy(values, a.value_column_mut())?))?;
            Ok(Self::new(site, a))
        })
    }

    fn values_into(&self, py: Python<'_>, out: Argument<'_>, stream: Option<usize>) -> Outcome<()> {
        let out = out.at(self.site)?;
        run!(py, self.site, stream, |on, T| out.fill(on, self.csr::<T, _>(on)?.value_column()))
    }

    fn diagonal_into(&self, py: Python<'_>, offset: i64, out: Argument<'_>) -> Outcome<()> {
        let out = out.at(self.site)?;
        run!(py, self.site, None, |on, T| out
            .fill(on, on.diagonal_at(self.csr::<T, _>(on)?, offset)?.view()))
    }
}
