//! NumPy's arrays, and SciPy's archives of them. Nothing is ever unpickled.

mod array;
mod sparse;
mod write;

use super::header::{FileFormat, Header, Symmetry};
use super::naming::FileKind;
use super::reader::Contents;
use super::unpack::Bytes;
use crate::base::{Error, Index, Result, Scalar};
use crate::matrix::Dense;
use array::Array;
use sparse::Archive;
pub(super) use write::{write_array, write_sparse};

/// A file whose header has been read.
pub(super) enum Arrays<'a> {
    Dense(Array<Bytes<'a>>),
    /// An archive of one dense array, and its name.
    Wrapped(Archive, String),
    Sparse(Archive),
}

impl<'a> Arrays<'a> {
    pub fn open(kind: FileKind, bytes: Bytes<'a>) -> Result<(Header, Self)> {
        if kind == FileKind::Npy {
            let array = Array::new(bytes)?;
            return Ok((dense_header(&array)?, Self::Dense(array)));
        }
        let mut archive = Archive::new(bytes)?;
        let Some(name) = archive.only_array()? else {
            return Ok((archive.header()?, Self::Sparse(archive)));
        };
        let header = dense_header(&archive.array(&name)?)?;
        Ok((header, Self::Wrapped(archive, name)))
    }

    pub fn contents<T: Scalar, I: Index>(self, header: Header) -> Result<Contents<T, I>> {
        let dense =
            |layout, values| Dense::from_vec(header.shape, layout, values).map(Contents::Dense);
        match self {
            Self::Dense(array) => dense(array.layout(), array.values()?),
            Self::Wrapped(mut archive, name) => {
                archive.array(&name).and_then(|array| dense(array.layout(), array.values()?))
            }
            Self::Sparse(mut archive) => archive.entries(header.shape).map(Contents::Listed),
        }
    }
}

/// A vector is a column, and a number a matrix of one element.
fn dense_header<R: std::io::Read>(array: &Array<R>) -> Result<Header> {
    let shape = match array.shape()[..] {
        [] => (1, 1),
        [rows] => (rows, 1),
        [rows, cols] => (rows, cols),
        ref more => {
            return Err(Error::invalid(format!(
                "the array has {} dimensions, and a matrix has two; in Python, run \
                 `numpy.save('a.npy', a.reshape(len(a), -1))`",
                more.len()
            )));
        }
    };
    let header = Header::new(FileFormat::Array, array.field()?, Symmetry::General, shape);
    Ok(Header { entries: shape.0 * shape.1, ..header })
}
