//! The reader: batches of text are cut into chunks, which are parsed in parallel.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::body::{
    CHUNK_BYTES, Duplicates, Tally, check_one_side, check_sums, for_each_entry, off_diagonal,
    parse_batch, sides, terms,
};
use super::chunk::Chunk;
use super::header::{FileFormat, Header, Symmetry};
use super::separators::Separators;
use super::text::Text;
use super::unpack::unpack;
use crate::base::{Index, Result, Scalar, Width};
use crate::device::Cpu;
use crate::host::limit::HOST;
use crate::host::team::Team;
use crate::matrix::compress::{self, Triplets};
use crate::matrix::{Coo, Csr, Dense, Layout, validate};

const CHUNKS_PER_THREAD: usize = 8;

/// A Matrix Market file whose header has been read.
///
/// The file may be plain, gzip or bzip2, and may be a SuiteSparse `.tar.gz`. bzip2 and tar need
/// the feature `archives`. Either format of file can be read as any kind of matrix, and symmetry is
/// expanded. Parsing uses rayon's current pool.
///
/// Every read fails with [`Error::Parse`](crate::Error::Parse) if the file is malformed,
/// or is complex while `T` is not.
pub struct Reader<'a> {
    pub(crate) text: Text<'a>,
    header: Header,
    pub(crate) banner_line: u64,
}

impl<'a> Reader<'a> {
    /// Opens a file, and reads its header.
    ///
    /// # Errors
    /// If the file cannot be read, or its header is malformed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(path)?;
        #[cfg(unix)]
        if let Some(metadata) = file.metadata().ok().filter(std::fs::Metadata::is_file) {
            return Self::new(super::parallel_file::ParallelFile::new(file, metadata.len()));
        }
        Self::new(file)
    }

    /// Reads the header from `bytes`.
    ///
    /// # Errors
    /// If they cannot be read, or the header is malformed.
    pub fn new(bytes: impl Read + Send + 'a) -> Result<Self> {
        let mut text = Text::new(unpack(Box::new(bytes))?);
        let (header, banner_line) = Header::read(&mut text)?;
        Ok(Self { text, header, banner_line })
    }

    /// What the file says of itself.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Reads a sparse matrix. Duplicates are summed in file order; an array's zeros are left out.
    ///
    /// # Errors
    /// Also if the shape does not fit `I`, or memory runs out.
    pub fn read_csr<T: Scalar, I: Index>(mut self) -> Result<Csr<T, I>> {
        let Header { shape, format, symmetry, .. } = self.header;
        validate::dimensions::<I>(shape)?;
        if format == FileFormat::Array {
            return self.read_dense::<T>(Layout::RowMajor)?.view().to_csr();
        }
        let chunks = self.read_chunks::<T, I::Width>()?;
        let lists = chunks.iter().map(|chunk| Triplets {
            rows: &chunk.rows,
            columns: &chunk.columns,
            payload: &chunk.values,
            base: 0,
        });
        compress::to_csr(shape, &lists.collect::<Vec<_>>(), symmetry.mirror())
    }

    /// Reads the entries in file order, each followed by its mirror image. Duplicates are kept.
    ///
    /// # Errors
    /// Also if the shape does not fit `I`, or memory runs out.
    pub fn read_coo<T: Scalar, I: Index>(mut self) -> Result<Coo<T, I>> {
        let mut matrix = Coo::from_triplets(self.header.shape, [])?;
        let chunks = self.read_chunks::<T, I::Width>()?;
        for_each_entry(&self.header, &chunks, |row, column, value| {
            matrix.push(row, column, value)
        })?;
        Ok(matrix)
    }

    /// Reads a dense matrix.
    ///
    /// # Errors
    /// Also if memory runs out.
    pub fn read_dense<T: Scalar>(mut self, layout: Layout) -> Result<Dense<T>> {
        let chunks = self.read_chunks::<T, u64>()?;
        let mut matrix = Dense::<T>::zeros(&Cpu::new(), self.header.shape, layout)?;
        let mut duplicates = Duplicates::default();
        for_each_entry(&self.header, &chunks, |row, column, value| {
            duplicates.add(&mut matrix, (row, column), value)
        })?;
        Ok(matrix)
    }

    fn read_chunks<T: Scalar, W: Width>(&mut self) -> Result<Vec<Chunk<T, W>>> {
        let (header, declared) = (self.header, self.header.entries);
        header.check_fits::<T>(self.banner_line)?;
        // The entries as listed, and then once more in the matrix, with their mirror images.
        let listed = size_of::<T>() + header.fields().0 * size_of::<W>();
        let copies = if header.symmetry == Symmetry::General { 1 } else { 2 };
        let stored = size_of::<T>() + header.fields().0.min(1) * size_of::<W>();
        HOST.check_room(declared as u128, listed + copies * stored)?;
        let team = Team::new(None, declared.saturating_mul(8));
        let batch_bytes =
            (team.size() * CHUNKS_PER_THREAD * CHUNK_BYTES).min(HOST.cap() / 8).max(1 << 16);
        let (mut chunks, mut tally) = (Vec::new(), Tally { line: self.text.line, entries: 0 });
        loop {
            let batch = self.text.next_batch(batch_bytes)?;
            if batch.is_empty() {
                break;
            }
            for chunk in parse_batch::<T, W>(team, &header, batch) {
                chunks.extend(tally.admit(&header, chunk?)?);
            }
            self.text.line = tally.line;
            self.text.check_length(tally.entries)?;
        }
        tally.check_complete(&header)?;
        Separators::of(&chunks).check(header.field)?;
        if sides(&chunks) == [true; 2] {
            check_one_side(header.symmetry, &mut off_diagonal(&chunks)?)?;
        }
        if chunks.iter().any(|chunk| chunk.has_huge_value) {
            check_sums::<T>(&mut terms(&chunks)?)?;
        }
        Ok(chunks)
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("header", &self.header).finish_non_exhaustive()
    }
}
