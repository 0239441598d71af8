//! Reading and writing matrices.

use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use sparlin::io::{Field, FileFormat, Reader, Writer};
use sparlin::{Cpu, Layout};

use crate::array::Argument;
use crate::errors::{Outcome, detached};
use crate::matrix::Matrix;
use crate::site::{Dtype, Site, cpu};

/// A matrix or an array, as the file has it, and whether it says that its values are integers.
#[pyfunction]
pub fn read(py: Python<'_>, path: PathBuf) -> Outcome<(Py<PyAny>, bool)> {
    let reader = detached(py, || Ok(Reader::open(path)?))?;
    let header = reader.header();
    let dtype = if header.field == Field::Complex { Dtype::ComplexDouble } else { Dtype::Double };
    let content = typed!(dtype, T => if header.format == FileFormat::Array {
        let dense = detached(py, || Ok(reader.read_dense::<T>(Layout::RowMajor)?))?;
        let shape = dense.shape();
        PyArray1::from_vec(py, dense.into_vec()).reshape(shape)?.into_py_any(py)?
    } else {
        let a = detached(py, || Ok(reader.read_csr::<T, i32>()?))?;
        Matrix::new(Site { dtype, gpu: None }, a).into_py_any(py)?
    });
    Ok((content, header.field == Field::Integer))
}

fn writer(has_integers: bool) -> Writer {
    if has_integers { Writer::new().field(Field::Integer) } else { Writer::new() }
}

#[pyfunction]
pub fn write_sparse(py: Python<'_>, path: PathBuf, a: &Matrix, has_integers: bool) -> Outcome<()> {
    let cpu = &*cpu(py)?;
    detached(
        py,
        || typed!(a.site.dtype, T => Ok(writer(has_integers).save(path, a.csr::<T, Cpu>(cpu)?)?)),
    )
}

#[pyfunction]
pub fn write_dense(
    py: Python<'_>,
    path: PathBuf,
    a: Argument<'_>,
    has_integers: bool,
) -> Outcome<()> {
    let (cpu, a) = (&*cpu(py)?, a.at(Site { gpu: None, ..a.site() })?);
    detached(
        py,
        || typed!(a.site.dtype, T => Ok(writer(has_integers).save(path, &a.to_dense::<T, Cpu>(cpu)?)?)),
    )
}
