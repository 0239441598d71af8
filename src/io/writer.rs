//! The writer: pieces of a matrix are formatted in parallel, and written in order.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use num_traits::{Float, ToPrimitive, Zero};

use super::header::{Field, FileFormat, Header, Symmetry};
use super::naming::compression_of_matrix;
use super::output::{check_writable, write_atomically};
use super::unpack::{Packing, decompress};
use crate::base::{Element, Error, Index, Real, Result, Scalar};
use crate::host::limit::HOST;
use crate::host::team::Team;
use crate::matrix::{Csr, Dense};

pub(crate) const ENTRIES_PER_PIECE: usize = 1 << 13;

/// Two indices and two numbers, each with a separator.
pub(crate) const LONGEST_ENTRY: usize = 2 * 20 + 2 * 25;

/// Writes matrices with the shortest digits that read back exactly.
///
/// A [`Csr`] becomes a coordinate file in row order, and a [`Dense`] an array file.
#[derive(Debug, Clone, Copy)]
pub struct Writer {
    field: Option<Field>,
    symmetry: Symmetry,
}

/// A matrix that a [`Writer`] takes: [`Csr`] or [`Dense`], on the host. Sealed.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Writable: Entries {}

/// A matrix's entries, numbered in file order.
trait Entries: Sync {
    type Value: Scalar;
    const FORMAT: FileFormat;

    fn shape(&self) -> (usize, usize);
    fn count(&self) -> usize;
    fn entries(&self, numbers: Range<usize>) -> impl Iterator<Item = (usize, usize, Self::Value)>;
    fn value_at(&self, row: usize, column: usize) -> Option<Self::Value>;
}

impl Writer {
    /// A writer of `real general` or `complex general` files, as the scalar type is.
    pub fn new() -> Self {
        Self { field: None, symmetry: Symmetry::General }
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
        compression_of_matrix(path.as_ref()).and_then(|_| check_writable(path.as_ref()))
    }

    /// Checks that saving over an input gives the same kind of file back.
    ///
    /// # Errors
    /// If the file cannot be read, is an archive, or is not compressed as its name says.
    pub fn check_replacement(path: impl AsRef<Path>) -> Result<()> {
        let compression = compression_of_matrix(path.as_ref())?;
        let (found, _) = decompress(Box::new(File::open(path)?))?;
        let kind = match found {
            Packing { is_archive: true, .. } => "an archive",
            _ if found.compression != compression => "not compressed as its name says",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!(
            "it is an input and {kind}, so it would come back as another kind of file; choose \
             another name"
        )))
    }

    /// Writes a file that appears whole or not at all. A name ending in `.gz` or `.bz2`, in any
    /// letter case, is compressed.
    ///
    /// # Errors
    /// As for [`write`](Self::write), or if the name says another format, such as `.npz` or `.csv`.
    pub fn save(&self, path: impl AsRef<Path>, matrix: &impl Writable) -> Result<()> {
        save_with(path.as_ref(), &mut |out| self.write_text(out, matrix))
    }

    /// Writes to `out`, which needs no buffering.
    ///
    /// # Errors
    /// If writing fails; or, before anything is written, if the matrix does not have the declared
    /// field or symmetry.
    pub fn write<M: Writable>(&self, mut out: impl Write, matrix: &M) -> Result<()> {
        self.write_text(&mut out, matrix)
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
    write: &mut dyn FnMut(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    match compression_of_matrix(path)? {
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
}
