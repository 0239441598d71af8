//! The reader: batches of text are cut into chunks, which are parsed in parallel.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::chunk::Chunk;
use super::fields::groups_thousands;
use super::header::{Field, FileFormat, Header, Symmetry};
use super::text::{Text, parse_error, quote, split_line};
use super::unpack::unpack;
use crate::cpu::Cpu;
use crate::error::Result;
use crate::host::team::Team;
use crate::host::{limit, memory};
use crate::index::{Index, Width};
use crate::matrix::compress::{self, Triplets};
use crate::matrix::{Coo, Csr, Dense, Layout, validate};
use crate::scalar::Scalar;

/// Small enough that a chunk is still in the cache when it is parsed.
const CHUNK_BYTES: usize = 256 << 10;
const CHUNKS_PER_THREAD: usize = 8;

/// A Matrix Market file whose header has been read.
///
/// The file may be plain, gzip or bzip2, and may be a SuiteSparse `.tar.gz`. Either format of
/// file can be read as any kind of matrix, and symmetry is expanded. Parsing uses rayon's current
/// pool. Every read fails with [`Error::Parse`](crate::Error::Parse) if the file is malformed,
/// or is complex while `T` is not.
pub struct Reader<'a> {
    text: Text<'a>,
    header: Header,
    banner_line: u64,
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
    pub fn new(bytes: impl Read + 'a) -> Result<Self> {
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
        self.for_each_entry(&chunks, |row, column, value| matrix.push(row, column, value))?;
        Ok(matrix)
    }

    /// Reads a dense matrix.
    ///
    /// # Errors
    /// Also if memory runs out.
    pub fn read_dense<T: Scalar>(mut self, layout: Layout) -> Result<Dense<T>> {
        let chunks = self.read_chunks::<T, u64>()?;
        let mut matrix = Dense::<T>::zeros(&Cpu::new(), self.header.shape, layout)?;
        self.for_each_entry(&chunks, |row, column, value| {
            let element = &mut matrix[(row, column)];
            // Adding to zero would lose the sign of a negative zero.
            *element = if element.is_zero() { value } else { *element + value };
            Ok(())
        })?;
        Ok(matrix)
    }

    fn for_each_entry<T: Scalar, W: Width>(
        &self,
        chunks: &[Chunk<T, W>],
        mut visit: impl FnMut(usize, usize, T) -> Result<()>,
    ) -> Result<()> {
        let Header { shape: (rows, cols), symmetry, .. } = self.header;
        let mut in_array = (0..cols)
            .flat_map(|column| (symmetry.first_row(column)..rows).map(move |row| (row, column)));
        for chunk in chunks {
            for (at, &value) in chunk.values.iter().enumerate() {
                let listed = chunk.rows.get(at).map(|row| (row.get(), chunk.columns[at].get()));
                let (row, column) =
                    listed.or_else(|| in_array.next()).expect("entries were counted");
                visit(row, column, value)?;
                if let Some(mirror) = symmetry.mirror().filter(|_| row != column) {
                    visit(column, row, mirror(value))?;
                }
            }
        }
        Ok(())
    }

    fn read_chunks<T: Scalar, W: Width>(&mut self) -> Result<Vec<Chunk<T, W>>> {
        let (header, declared) = (self.header, self.header.entries);
        if header.field == Field::Complex && !T::IS_COMPLEX {
            let reason = format!("the file is complex, so it cannot be read as {}", T::NAME);
            return Err(parse_error(self.banner_line, reason));
        }
        // The entries as listed, and then once more in the matrix, with their mirror images.
        let listed = size_of::<T>() + header.fields().0 * size_of::<W>();
        let copies = if header.symmetry == Symmetry::General { 1 } else { 2 };
        let stored = size_of::<T>() + header.fields().0.min(1) * size_of::<W>();
        limit::check_room(declared as u128, listed + copies * stored)?;
        let team = Team::new(None, declared.saturating_mul(8));
        let batch_bytes =
            (team.size() * CHUNKS_PER_THREAD * CHUNK_BYTES).min(limit::chosen() / 8).max(1 << 16);
        let (mut chunks, mut found) = (Vec::new(), 0);
        loop {
            let batch = self.text.next_batch(batch_bytes)?;
            if batch.is_empty() {
                break;
            }
            for chunk in parse_batch::<T, W>(team, &header, batch) {
                let mut chunk = chunk?;
                chunk.lines_before = self.text.line;
                if chunk.values.len() > declared - found {
                    let reason =
                        format!("more entries than the {declared} that the size line declares");
                    return Err(parse_error(chunk.line_of(declared - found), reason));
                }
                let next_line = chunk.line_of(chunk.values.len());
                if let Some(fault) = chunk.fault {
                    return Err(parse_error(next_line, fault));
                }
                (found, self.text.line) = (found + chunk.values.len(), next_line - 1);
                chunks.extend(Some(chunk).filter(|chunk| !chunk.values.is_empty()));
            }
            self.text.check_length(found)?;
        }
        if found < declared {
            let reason =
                format!("the file ends early: {declared} entries declared and {found} found");
            return Err(parse_error(self.text.line, reason));
        }
        check_thousands(header.field, &chunks)?;
        check_one_side(header.symmetry, &chunks)?;
        Ok(chunks)
    }
}

fn parse_batch<T: Scalar, W: Width>(
    team: Team<'_>,
    header: &Header,
    mut batch: &[u8],
) -> Vec<Result<Chunk<T, W>>> {
    let mut pieces = Vec::new();
    while !batch.is_empty() {
        let (_, rest) = split_line(&batch[batch.len().min(CHUNK_BYTES)..]);
        pieces.push((&batch[..batch.len() - rest.len()], None));
        batch = rest;
    }
    team.run_each(&mut pieces, |_, (text, chunk)| *chunk = Some(Chunk::parse(header, text)));
    pieces.into_iter().filter_map(|(_, chunk)| chunk).collect()
}

/// Errors if a comma or a point might separate thousands.
fn check_thousands<T: Scalar, W: Width>(field: Field, chunks: &[Chunk<T, W>]) -> Result<()> {
    let comma = chunks.iter().find_map(|chunk| Some((chunk, chunk.ambiguous_comma.as_ref()?)));
    let point = chunks.iter().find_map(|chunk| Some((chunk, chunk.first_point.as_ref()?)));
    let has_decimal_comma = chunks.iter().any(|chunk| chunk.has_decimal_comma);
    let (chunk, entry, reason) = match (comma, point) {
        (Some((chunk, (entry, word))), _) if !has_decimal_comma || point.is_some() => (
            chunk,
            entry,
            format!(
                "the comma in {} could be decimal or separate thousands; use a point, or drop it",
                quote(word)
            ),
        ),
        // Where points separate thousands, they all do, so the first tells.
        (_, Some((chunk, (entry, word)))) if has_decimal_comma && groups_thousands(word, b'.') => (
            chunk,
            entry,
            format!(
                "the point in {} could separate thousands, since other numbers have a decimal comma; use one decimal mark",
                quote(word)
            ),
        ),
        (_, Some((chunk, (entry, word))))
            if field == Field::Integer && groups_thousands(word, b'.') =>
        {
            (
                chunk,
                entry,
                format!(
                    "the point in the integer {} could separate thousands; drop it",
                    quote(word)
                ),
            )
        }
        _ => return Ok(()),
    };
    Err(parse_error(chunk.line_of(*entry), reason))
}

/// Errors if a file with symmetry lists both an entry and its mirror image.
fn check_one_side<T: Scalar, W: Width>(symmetry: Symmetry, chunks: &[Chunk<T, W>]) -> Result<()> {
    let has = |side: usize| chunks.iter().any(|chunk| chunk.sides[side]);
    if !has(0) || !has(1) {
        return Ok(());
    }
    // Each entry off the diagonal, by its position in the lower triangle and then in the file.
    let mut entries = memory::with_capacity(chunks.iter().map(|chunk| chunk.rows.len()).sum())?;
    for chunk in chunks {
        for (at, (&row, &column)) in chunk.rows.iter().zip(&chunk.columns).enumerate() {
            let lower = (row.max(column), row.min(column));
            entries.extend((row != column).then(|| (lower, chunk.line_of(at), row < column)));
        }
    }
    entries.sort_unstable();
    let mirrored = entries
        .array_windows()
        .filter(|[earlier, later]| earlier.0 == later.0 && earlier.2 != later.2);
    let Some(&[(_, earlier, _), ((high, low), line, is_upper)]) =
        mirrored.min_by_key(|[_, later]| later.1)
    else {
        return Ok(());
    };
    let [row, column] =
        if is_upper { [low, high] } else { [high, low] }.map(|index| index.get() + 1);
    let reason = format!(
        "({row}, {column}) mirrors ({column}, {row}) of line {earlier}; a {symmetry} file lists only \
         one of them, so drop one or declare it general"
    );
    Err(parse_error(line, reason))
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("header", &self.header).finish_non_exhaustive()
    }
}
