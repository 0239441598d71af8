//! The reader, which tells a file's format and hands it on.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::header::{FileFormat, Header};
use super::market::Market;
use super::naming::FileKind;
#[cfg(feature = "numpy")]
use super::numpy;
#[cfg(feature = "tables")]
use super::tables;
use super::text::Text;
use super::unpack::{Bytes, Unpacked, unpack};
use crate::base::{Error, Index, IndexBase, Result, Scalar};
use crate::matrix::{Coo, Csr, Dense, Layout, validate};

/// A matrix file whose header has been read.
///
/// It may have any [`FileKind`], may be compressed with gzip or bzip2, and may be a SuiteSparse
/// `.tar.gz`. Every kind of file can be read as every kind of matrix, and symmetry is expanded.
/// Matrix Market is parsed on rayon's current pool.
///
/// Every read fails if the file is malformed, or is complex while `T` is not. For text, that is an
/// [`Error::Parse`] with the line.
#[doc(alias("mmread", "load_npz", "load", "loadtxt", "readmatrix"))]
pub struct Reader<'a> {
    header: Header,
    body: Body<'a>,
}

enum Body<'a> {
    Market(Market<'a>),
    #[cfg(feature = "numpy")]
    Numpy(numpy::Arrays<'a>),
    #[cfg(feature = "tables")]
    Table(tables::Table),
}

/// A matrix in the form that suits its file.
pub(super) enum Contents<T: Scalar, I> {
    Dense(Dense<T>),
    Listed(Coo<T, I>),
}

/// How to read a text file that does not say enough of itself.
///
/// ```
/// use sparlin::io::{FileKind, ReadOptions};
/// use sparlin::{Csr, IndexBase};
///
/// let options = ReadOptions::new().kind(FileKind::Triplets).base(IndexBase::One);
/// let a: Csr<f64> = options.read("1,1,4\n2,3,-0.5\n".as_bytes())?.read_csr()?;
/// assert_eq!((a.shape(), a.get(1, 2)), ((2, 3), Some(-0.5)));
/// # Ok::<(), sparlin::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
#[must_use]
pub struct ReadOptions {
    pub(super) kind: Option<FileKind>,
    #[cfg_attr(not(feature = "tables"), expect(dead_code))]
    pub(super) base: Option<IndexBase>,
}

impl ReadOptions {
    /// Options that leave everything to a file's content and name.
    pub fn new() -> Self {
        Self::default()
    }

    /// The kind of a file whose content does not tell. A Matrix Market or NumPy file is always read as
    /// what it is, and a single column of numbers as a vector.
    pub fn kind(self, kind: FileKind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// The number of the first row in an edge list or in triplets. By default it is zero, which triplets
    /// must show by having a zero among their indices.
    pub fn base(self, base: IndexBase) -> Self {
        Self { base: Some(base), ..self }
    }

    /// As [`Reader::open`].
    ///
    /// # Errors
    /// If the file cannot be read, or its header is malformed.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Reader<'static>> {
        let (file, named) = (File::open(&path)?, FileKind::of_name(&path));
        #[cfg(unix)]
        if let Some(metadata) = file.metadata().ok().filter(std::fs::Metadata::is_file) {
            let file = super::parallel_file::ParallelFile::new(file, metadata.len());
            return self.start(Box::new(file), named);
        }
        self.start(Box::new(file), named)
    }

    /// As [`Reader::new`].
    ///
    /// # Errors
    /// If the bytes cannot be read, or the header is malformed.
    pub fn read<'a>(self, bytes: impl Read + Send + 'a) -> Result<Reader<'a>> {
        self.start(Box::new(bytes), None)
    }

    fn start(self, bytes: Bytes<'_>, named: Option<FileKind>) -> Result<Reader<'_>> {
        let Unpacked { bytes, shown } = unpack(bytes)?;
        let (header, body) = match shown.or(self.kind).or(named).unwrap_or(FileKind::MatrixMarket) {
            FileKind::MatrixMarket => {
                let market = Market::new(Text::new(bytes))?;
                (market.header, Body::Market(market))
            }
            kind @ (FileKind::Npy | FileKind::Npz) if shown.is_none() => {
                return Err(Error::invalid(format!("the file does not start as {kind} does")));
            }
            #[cfg(feature = "numpy")]
            kind @ (FileKind::Npy | FileKind::Npz) => {
                let (header, arrays) = numpy::Arrays::open(kind, bytes)?;
                (header, Body::Numpy(arrays))
            }
            #[cfg(feature = "tables")]
            kind @ (FileKind::Table | FileKind::Edges | FileKind::Triplets) => {
                let (header, table) = tables::Table::read(Text::new(bytes), kind, self)?;
                (header, Body::Table(table))
            }
            #[cfg(not(all(feature = "numpy", feature = "tables")))]
            kind => return Err(kind.lacks_feature()),
        };
        Ok(Reader { header, body })
    }
}

impl<'a> Reader<'a> {
    /// Opens a file, and reads its header. Its content tells its kind, or else its name does. A table,
    /// an edge list or triplets have no header, and so are read to their end here.
    ///
    /// # Errors
    /// If the file cannot be read, or its header is malformed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::new().open(path)
    }

    /// Reads the header from `bytes`, which are Matrix Market or NumPy's. [`ReadOptions`] takes the
    /// other kinds too.
    ///
    /// # Errors
    /// If they cannot be read, or the header is malformed.
    pub fn new(bytes: impl Read + Send + 'a) -> Result<Self> {
        ReadOptions::new().read(bytes)
    }

    /// What the file says of itself.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Reads a sparse matrix. Duplicates are summed in file order; an array's zeros are left out.
    ///
    /// # Errors
    /// Also if the shape does not fit `I`, or memory runs out.
    pub fn read_csr<T: Scalar, I: Index>(self) -> Result<Csr<T, I>> {
        validate::dimensions::<I>(self.header.shape)?;
        match self.body {
            _ if self.header.format == FileFormat::Array => {
                self.read_dense::<T>(Layout::RowMajor)?.view().to_csr()
            }
            Body::Market(market) => market.read_csr(),
            #[cfg(any(feature = "numpy", feature = "tables"))]
            _ => summed(&self.read_coo()?),
        }
    }

    /// Reads the entries in file order, each followed by its mirror image. Duplicates are kept.
    ///
    /// # Errors
    /// Also if the shape does not fit `I`, or memory runs out.
    pub fn read_coo<T: Scalar, I: Index>(self) -> Result<Coo<T, I>> {
        match self.contents(|market| market.read_coo().map(Contents::Listed))? {
            Contents::Listed(entries) => Ok(entries),
            Contents::Dense(dense) => {
                let (shape @ (_, cols), elements) = (dense.shape(), 0..dense.as_slice().len());
                let positions = elements.map(|at| (at / cols, at % cols));
                Coo::from_triplets(shape, positions.map(|at| (at.0, at.1, dense[at])))
            }
        }
    }

    /// Reads a dense matrix.
    ///
    /// # Errors
    /// Also if memory runs out.
    pub fn read_dense<T: Scalar>(self, layout: Layout) -> Result<Dense<T>> {
        match self.contents::<T, u64>(|market| market.read_dense(layout).map(Contents::Dense))? {
            Contents::Dense(dense) if dense.layout() == layout => Ok(dense),
            Contents::Dense(dense) => dense.view().to_dense(layout),
            Contents::Listed(entries) => summed(&entries)?.to_dense(layout),
        }
    }

    fn contents<T: Scalar, I: Index>(
        self,
        of_market: impl FnOnce(Market<'a>) -> Result<Contents<T, I>>,
    ) -> Result<Contents<T, I>> {
        match self.body {
            Body::Market(market) => of_market(market),
            #[cfg(feature = "numpy")]
            Body::Numpy(arrays) => arrays.contents(self.header),
            #[cfg(feature = "tables")]
            Body::Table(table) => table.contents(self.header),
        }
    }

    /// For a reader that shares the text among ranks.
    #[cfg(feature = "mpi")]
    pub(crate) fn into_market(self) -> Result<Market<'a>> {
        match self.body {
            Body::Market(market) => Ok(market),
            #[cfg(any(feature = "numpy", feature = "tables"))]
            _ => Err(Error::invalid(
                "ranks read only Matrix Market together; run `sparlin convert FILE -o A.mtx` first",
            )),
        }
    }
}

/// Errors if finite duplicates add up to infinity.
fn summed<T: Scalar, I: Index>(entries: &Coo<T, I>) -> Result<Csr<T, I>> {
    let (matrix, is_finite) = (entries.to_csr()?, |value: &T| value.to_complex64().is_finite());
    if matrix.values().iter().all(is_finite) {
        return Ok(matrix);
    }
    let given = entries.view().triplets().filter(|entry| !is_finite(&entry.2));
    let given = Csr::<T, I>::from_triplets(matrix.shape(), given)?;
    let overflow =
        matrix.triplets().find(|it| !is_finite(&it.2) && given.get(it.0, it.1).is_none());
    overflow.map_or(Ok(matrix), |(row, column, _)| {
        Err(Error::invalid(format!(
            "the entries at ({row}, {column}), counted from zero, add up beyond the range of {}",
            T::NAME
        )))
    })
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("header", &self.header).finish_non_exhaustive()
    }
}
