//! The writer: pieces of a matrix are formatted in parallel, and written in order.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use num_traits::{Float, ToPrimitive, Zero};

use super::header::{Field, FileFormat, Header, Symmetry};
use super::naming::{FileKind, Named, misnamed};
use super::output::{check_writable, write_atomically};
use super::reader::Reader;
use super::unpack::{Packing, decompress, unpack};
use crate::base::{Element, Error, Index, IndexBase, Real, Result, Scalar};
use crate::host::limit::HOST;
use crate::host::team::Team;
use crate::matrix::{Csr, Dense};

pub(crate) const ENTRIES_PER_PIECE: usize = 1 << 13;

/// Two indices and two numbers, each with a separator.
pub(crate) const LONGEST_ENTRY: usize = 2 * 20 + 2 * 25;

/// Writes matrices with the shortest digits that read back exactly.
///
/// In Matrix Market, a [`Csr`] becomes a coordinate file in row order, and a [`Dense`] an array file.
/// Either can be written as any other [`FileKind`] too.
#[doc(alias("mmwrite", "save_npz", "save", "savetxt", "writematrix"))]
#[derive(Debug, Clone, Copy)]
pub struct Writer {
    field: Option<Field>,
    symmetry: Symmetry,
    kind: Option<FileKind>,
    #[cfg_attr(not(feature = "tables"), expect(dead_code))]
    base: IndexBase,
}

/// A matrix that a [`Writer`] takes: [`Csr`] or [`Dense`], on the host. Sealed.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Writable: Entries {}

/// A matrix's entries, numbered in file order.
pub(super) trait Entries: Sync {
    type Value: Scalar;
    const FORMAT: FileFormat;

    fn shape(&self) -> (usize, usize);
    fn count(&self) -> usize;
    fn entries(&self, numbers: Range<usize>) -> impl Iterator<Item = (usize, usize, Self::Value)>;
    fn value_at(&self, row: usize, column: usize) -> Option<Self::Value>;

    /// A row's stored entries, or its elements that are not zero, from left to right.
    #[cfg(any(feature = "numpy", feature = "tables"))]
    fn row_entries(&self, row: usize) -> impl Iterator<Item = (usize, Self::Value)>;

    /// A row's elements.
    #[cfg(any(feature = "numpy", feature = "tables"))]
    fn row_elements(&self, row: usize) -> impl Iterator<Item = Self::Value> {
        let mut entries = self.row_entries(row).peekable();
        (0..self.shape().1).map(move |column| {
            entries.next_if(|entry| entry.0 == column).map_or(Zero::zero(), |entry| entry.1)
        })
    }
}

impl Writer {
    /// A writer of `real general` or `complex general` files, as the scalar type is.
    pub fn new() -> Self {
        Self { field: None, symmetry: Symmetry::General, kind: None, base: IndexBase::Zero }
    }

    /// Writes this kind of file, and not the one that a name says or else Matrix Market. A table's name
    /// may be given to edges or triplets; any other name must agree.
    pub fn kind(self, kind: FileKind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// The number of the first row in an edge list or in triplets. By default it is zero.
    pub fn base(self, base: IndexBase) -> Self {
        Self { base, ..self }
    }

    /// Declares this field. [`Field::Pattern`] drops the values; any other must hold them exactly.
    pub fn field(self, field: Field) -> Self {
        Self { field: Some(field), ..self }
    }

    /// Declares this symmetry, which the matrix must have, and writes only the lower triangle.
    pub fn symmetry(self, symmetry: Symmetry) -> Self {
        Self { symmetry, ..self }
    }

    /// Fails now if [`save`](Self::save) could not begin, so that no work is done in vain. It
    /// changes nothing.
    ///
    /// # Errors
    /// If the name says another format, or the file cannot be made.
    pub fn check_path(path: impl AsRef<Path>) -> Result<()> {
        Named::output(path.as_ref()).and_then(|_| check_writable(path.as_ref()))
    }

    /// Checks that saving over an input gives the same kind of file back.
    ///
    /// # Errors
    /// If the file cannot be read, is an archive, or is not compressed as its name says.
    pub fn check_replacement(path: impl AsRef<Path>) -> Result<()> {
        let Named { kind, compression, .. } = Named::output(path.as_ref())?;
        let (found, bytes) = decompress(Box::new(File::open(&path)?))?;
        let kind = match found {
            Packing { is_archive: true, .. } => "an archive",
            _ if found.compression != compression => "not compressed as its name says",
            _ if kind == Some(FileKind::Npz)
                && Reader::open(&path)?.header().format == FileFormat::Array =>
            {
                "holds a dense array"
            }
            // A table's header, and which kind of list it is, would be lost too.
            _ if unpack(bytes)?
                .shown
                .is_some_and(|it| it == kind.unwrap_or(FileKind::MatrixMarket)) =>
            {
                return Ok(());
            }
            _ => "a table, a list, or not what its name says",
        };
        Err(Error::invalid(format!(
            "it is an input and {kind}, so it would come back as another kind of file; choose \
             another name"
        )))
    }

    /// Writes a file that appears whole or not at all. Its name, in any letter case, gives its
    /// [kind](FileKind), and Matrix Market if it is no known one. With `.gz` or `.bz2` it is compressed.
    ///
    /// # Errors
    /// As for [`write`](Self::write), or if the name says another format, such as `.mat` or `.xz`.
    pub fn save(&self, path: impl AsRef<Path>, matrix: &impl Writable) -> Result<()> {
        let named = Named::output(path.as_ref())?;
        let kind = self.kind.or(named.kind).unwrap_or(FileKind::MatrixMarket);
        save_with(path.as_ref(), kind, &mut |out| self.write_kind(out, (kind, &named), matrix))
    }

    /// Writes to `out`, which needs no buffering.
    ///
    /// # Errors
    /// If writing fails; or, before anything is written, if the matrix does not have the declared
    /// field or symmetry, or those are declared for another kind than Matrix Market.
    pub fn write<M: Writable>(&self, mut out: impl Write, matrix: &M) -> Result<()> {
        let kind = self.kind.unwrap_or(FileKind::MatrixMarket);
        self.write_kind(&mut out, (kind, &Named::output("".as_ref())?), matrix)
    }

    fn write_kind<M: Writable>(
        &self,
        out: &mut dyn Write,
        #[cfg_attr(not(feature = "tables"), expect(unused_variables))] (kind, named): (
            FileKind,
            &Named,
        ),
        matrix: &M,
    ) -> Result<()> {
        match kind {
            FileKind::MatrixMarket => self.write_text(out, matrix),
            _ if self.field.is_some() || self.symmetry != Symmetry::General => Err(Error::invalid(
                format!("{kind} declares no field or symmetry; write Matrix Market, or drop them"),
            )),
            #[cfg(feature = "numpy")]
            FileKind::Npy => super::numpy::write_array(out, matrix),
            #[cfg(feature = "numpy")]
            FileKind::Npz => super::numpy::write_sparse(out, matrix),
            #[cfg(feature = "tables")]
            FileKind::Table => super::tables::write_rows(out, named.delimiter, matrix),
            #[cfg(feature = "tables")]
            FileKind::Edges | FileKind::Triplets => {
                super::tables::write_entries(out, (kind, named.delimiter, self.base), matrix)
            }
            #[cfg(not(all(feature = "numpy", feature = "tables")))]
            _ => Err(kind.lacks_feature()),
        }
    }

    fn write_text<M: Writable>(&self, out: &mut dyn Write, matrix: &M) -> Result<()> {
        let (field, symmetry) = (self.field.unwrap_or(Field::of::<M::Value>()), self.symmetry);
        check_field(field, matrix)?;
        check_symmetry(symmetry, field, matrix)?;

        let is_listed = |&(row, column, _): &(usize, usize, M::Value)| match M::FORMAT {
            FileFormat::Array => row >= symmetry.first_row(column),
            FileFormat::Coordinate => row >= column || symmetry == Symmetry::General,
        };
        let (mut header, count) =
            (Header::new(M::FORMAT, field, symmetry, matrix.shape()), matrix.count());
        if M::FORMAT == FileFormat::Coordinate {
            header.entries = matrix.entries(0..count).filter(is_listed).count();
        }
        out.write_all(header.to_text().as_bytes())?;

        let team = Team::new(None, count.saturating_mul(32));
        let room = LONGEST_ENTRY * count.min(ENTRIES_PER_PIECE);
        let pieces = 0..team.tasks().min(count.div_ceil(ENTRIES_PER_PIECE)).max(1);
        let mut pieces = pieces.map(|_| HOST.with_capacity(room)).collect::<Result<Vec<_>>>()?;
        for first in (0..count).step_by(pieces.len() * ENTRIES_PER_PIECE) {
            team.run_each(&mut pieces, |piece, text| {
                let boundary = |piece| count.min(first + piece * ENTRIES_PER_PIECE);
                text.clear();
                for entry in matrix.entries(boundary(piece)..boundary(piece + 1)).filter(is_listed)
                {
                    push_entry(text, M::FORMAT, field, entry);
                }
            });
            pieces.iter().try_for_each(|text| out.write_all(text))?;
        }
        Ok(out.flush()?)
    }
}

impl Default for Writer {
    fn default() -> Self {
        Self::new()
    }
}

/// Lets `write` fill a file that appears whole or not at all, compressed as its name says.
pub(crate) fn save_with(
    path: &Path,
    kind: FileKind,
    write: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let named = Named::output(path)?;
    let is_list = matches!(kind, FileKind::Edges | FileKind::Triplets);
    if let Some(said) = named.kind.filter(|&it| it != kind && !(it == FileKind::Table && is_list)) {
        return Err(misnamed(said, kind));
    }
    match named.compression {
        Some(compression) => write_atomically(path, &mut |file| compression.encode(file, write)),
        None => write_atomically(path, write),
    }
}

fn check_field<M: Entries>(field: Field, matrix: &M) -> Result<()> {
    if (M::FORMAT, field) == (FileFormat::Array, Field::Pattern) {
        return Err(Error::invalid("a dense matrix cannot be written as a pattern"));
    }
    let fits = |value: M::Value| match field {
        Field::Complex | Field::Pattern => true,
        Field::Real => value.im().is_zero(),
        Field::Integer => {
            value.im().is_zero() && value.re().fract().is_zero() && value.re().to_i64().is_some()
        }
    };
    matrix.entries(0..matrix.count()).find(|&(_, _, value)| !fits(value)).map_or(
        Ok(()),
        |(row, column, value)| {
            Err(Error::invalid(format!(
                "the value {value} at row {row}, column {column} is not {field}"
            )))
        },
    )
}

fn check_symmetry<M: Entries>(symmetry: Symmetry, field: Field, matrix: &M) -> Result<()> {
    let (Some(mirror), (rows, cols)) = (symmetry.mirror::<M::Value>(), matrix.shape()) else {
        return Ok(());
    };
    if rows != cols {
        return Err(Error::invalid(format!("a {rows}×{cols} matrix cannot be {symmetry}")));
    }
    let same = |a: <M::Value as Element>::Real, b| a == b || (a.is_nan() && Float::is_nan(b));
    let is_mirrored = |&(row, column, value): &(usize, usize, M::Value)| {
        let image = mirror(value);
        matrix.value_at(column, row).is_some_and(|other| {
            field == Field::Pattern
                || (same(image.re(), other.re()) && same(image.im(), other.im()))
        })
    };
    matrix.entries(0..matrix.count()).find(|entry| !is_mirrored(entry)).map_or(
        Ok(()),
        |(row, column, _)| {
            Err(Error::invalid(format!(
                "the matrix is not {symmetry} at row {row}, column {column}; write it as general"
            )))
        },
    )
}

pub(crate) fn push_entry<T: Scalar>(
    text: &mut Vec<u8>,
    format: FileFormat,
    field: Field,
    (row, column, value): (usize, usize, T),
) {
    let mut push = |word: &str| {
        text.extend_from_slice(word.as_bytes());
        text.push(b' ');
    };
    if format == FileFormat::Coordinate {
        push(itoa::Buffer::new().format(row + 1));
        push(itoa::Buffer::new().format(column + 1));
    }
    match field {
        Field::Pattern => {}
        Field::Integer => push(itoa::Buffer::new().format(value.re().to_i64().expect("checked"))),
        Field::Real => push(shortest(&mut zmij::Buffer::new(), value.re())),
        Field::Complex => {
            push(shortest(&mut zmij::Buffer::new(), value.re()));
            push(shortest(&mut zmij::Buffer::new(), value.im()));
        }
    }
    *text.last_mut().expect("every entry has a field") = b'\n';
}

fn shortest<R: Real>(buffer: &mut zmij::Buffer, value: R) -> &str {
    if value.is_nan() {
        return if value.is_sign_negative() { "-nan" } else { "nan" };
    }
    let digits = buffer.format(value);
    digits.strip_suffix(".0").unwrap_or(digits)
}

impl<T: Scalar, I: Index> Writable for Csr<T, I> {}

impl<T: Scalar, I: Index> Entries for Csr<T, I> {
    type Value = T;
    const FORMAT: FileFormat = FileFormat::Coordinate;

    fn shape(&self) -> (usize, usize) {
        self.shape()
    }

    fn count(&self) -> usize {
        self.nnz()
    }

    fn entries(&self, numbers: Range<usize>) -> impl Iterator<Item = (usize, usize, T)> {
        self.triplets_within(numbers)
    }

    fn value_at(&self, row: usize, column: usize) -> Option<T> {
        self.get(row, column)
    }

    #[cfg(any(feature = "numpy", feature = "tables"))]
    fn row_entries(&self, row: usize) -> impl Iterator<Item = (usize, T)> {
        let (columns, values) = self.row(row).unwrap_or_default();
        columns.iter().map(|column| column.to_usize()).zip(values.iter().copied())
    }
}

impl<T: Scalar> Writable for Dense<T> {}

impl<T: Scalar> Entries for Dense<T> {
    type Value = T;
    const FORMAT: FileFormat = FileFormat::Array;

    fn shape(&self) -> (usize, usize) {
        self.shape()
    }

    fn count(&self) -> usize {
        self.as_slice().len()
    }

    fn entries(&self, numbers: Range<usize>) -> impl Iterator<Item = (usize, usize, T)> {
        let rows = self.shape().0;
        numbers
            .map(move |number| (number % rows, number / rows, self[(number % rows, number / rows)]))
    }

    fn value_at(&self, row: usize, column: usize) -> Option<T> {
        self.view().get(row, column)
    }

    #[cfg(any(feature = "numpy", feature = "tables"))]
    fn row_entries(&self, row: usize) -> impl Iterator<Item = (usize, T)> {
        self.row_elements(row).enumerate().filter(|(_, value)| !value.is_zero())
    }

    #[cfg(any(feature = "numpy", feature = "tables"))]
    fn row_elements(&self, row: usize) -> impl Iterator<Item = T> {
        (0..self.shape().1).map(move |column| self[(row, column)])
    }
}
