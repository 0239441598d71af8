//! Text with a line for each row of a dense matrix, or for each entry of a sparse one.

mod cells;
mod scan;
mod start;
mod write;

use num_complex::Complex64;

use super::header::{Field, FileFormat, Header, Symmetry};
use super::naming::FileKind;
use super::reader::{Contents, ReadOptions};
use super::text::{Text, parse_error, quote};
use crate::base::{Index, IndexBase, Result, Scalar};
use crate::matrix::{Coo, Dense, Layout};
use scan::Numbers;
pub(super) use write::{write_entries, write_rows};

/// A whole file's numbers. If they list entries, their indices have been checked.
pub(super) struct Table {
    numbers: Box<Numbers>,
    base: usize,
}

impl Table {
    /// `kind` is that of the options, or else that of the name.
    pub fn read(text: Text<'_>, kind: FileKind, options: ReadOptions) -> Result<(Header, Self)> {
        let numbers = Box::new(Numbers::read(text)?);
        if kind == FileKind::Table || numbers.cols == 1 {
            let header = dense_header(&numbers, options.kind.is_some())?;
            return Ok((header, Self { numbers, base: 0 }));
        }
        let base = base(&numbers, kind, options.base)?;
        Ok((sparse_header(&numbers, kind, base)?, Self { numbers, base }))
    }

    pub fn contents<T: Scalar, I: Index>(self, header: Header) -> Result<Contents<T, I>> {
        let Numbers { cols, ref real, ref imaginary, ref first_huge, .. } = *self.numbers;
        header.check_fits::<T>(self.numbers.first_complex.unwrap_or(self.numbers.first_line))?;
        if let Some((line, cell)) = first_huge.as_ref().filter(|_| size_of::<T::Real>() == 4) {
            return Err(parse_error(*line, format!("{} is beyond the range of f32", quote(cell))));
        }
        let cell = |at: usize| Complex64::new(real[at], imaginary.get(at).copied().unwrap_or(0.0));
        if header.format == FileFormat::Array {
            let element = |row, column| T::from_complex64(cell(row * cols + column));
            return Dense::from_fn(header.shape, Layout::RowMajor, element).map(Contents::Dense);
        }
        let entries = (0..real.len()).step_by(cols).map(|at| {
            let value = match cols {
                2 => Complex64::ONE,
                3 => cell(at + 2),
                _ => Complex64::new(real[at + 2], real[at + 3]),
            };
            let [row, column] = [at, at + 1].map(|at| real[at] as usize - self.base);
            (row, column, T::from_complex64(value))
        });
        Coo::from_triplets(header.shape, entries).map(Contents::Listed)
    }
}

fn dense_header(numbers: &Numbers, is_declared: bool) -> Result<Header> {
    let refuse = |reason: &str| Err(parse_error(numbers.first_line, reason));
    match numbers.cols {
        _ if numbers.may_have_numbered_header => refuse(
            "this line could be a row, or the numbers that pandas gives to columns; write its first \
             cell as 0.0, or delete the line",
        ),
        2 if !is_declared && numbers.first_non_index.is_none() => refuse(
            "the file could be a table or an edge list; say which with --format table or --format edges",
        ),
        3 if !is_declared && numbers.first_non_index.is_none() => refuse(
            "the file could be a table or triplets; say which with --format table, --format triplets or --format edges",
        ),
        cols => {
            let field = if numbers.first_complex.is_some() { Field::Complex } else { Field::Real };
            let header =
                Header::new(FileFormat::Array, field, Symmetry::General, (numbers.rows(), cols));
            Ok(Header { entries: numbers.real.len(), ..header })
        }
    }
}

/// Checks that each line is an entry, and returns the number of the first row.
fn base(numbers: &Numbers, kind: FileKind, given: Option<IndexBase>) -> Result<usize> {
    let (cols, line) = (numbers.cols, numbers.first_line);
    let (fitting, fields) = match kind {
        FileKind::Edges => (2..=3, "two vertices and perhaps a weight"),
        _ => (3..=4, "a row, a column, a value and perhaps its imaginary part"),
    };
    if !fitting.contains(&cols) || (cols == 4 && numbers.first_complex.is_some()) {
        return Err(parse_error(
            line,
            format!("{kind} has {fields} on each line, but this has {cols} numbers"),
        ));
    }
    if let Some(line) = numbers.reversed_header {
        let reason = "the header names the column or the target first; swap the first two columns";
        return Err(parse_error(line, reason));
    }
    if let Some((line, reason)) = &numbers.first_non_index {
        return Err(parse_error(*line, reason));
    }
    match (given, numbers.first_zero) {
        (Some(IndexBase::One), Some(line)) => {
            Err(parse_error(line, "an index is 0, so they do not count from 1; pass --base 0"))
        }
        (None, None) if kind == FileKind::Triplets => Err(parse_error(
            line,
            "no index is 0, so they could count from 0 or from 1; say which with --base 0 or --base 1",
        )),
        _ => Ok(given.unwrap_or_default().get()),
    }
}

/// The shape is the least that holds every entry, and for a graph the least square.
fn sparse_header(numbers: &Numbers, kind: FileKind, base: usize) -> Result<Header> {
    let lines = || numbers.real.chunks(numbers.cols);
    let largest = [0, 1].map(|axis| lines().map(|line| line[axis]).fold(0.0, f64::max));
    let (first, others) = (&numbers.real[..numbers.cols], (numbers.rows() - 1) as f64);
    let could_give_sizes = match *first {
        [vertices, edges] => {
            edges == others && lines().skip(1).flatten().all(|&it| it < vertices + base as f64)
        }
        [rows, cols, entries] => entries == others && [rows, cols] == largest,
        _ => false,
    };
    if could_give_sizes && others > 0.0 {
        return Err(parse_error(
            numbers.first_line,
            "this line could be an entry, or give the shape and the number of entries; delete it, or move it to the end",
        ));
    }
    let [rows, cols] = largest.map(|index| index as usize + 1 - base);
    let shape =
        if kind == FileKind::Edges { (rows.max(cols), rows.max(cols)) } else { (rows, cols) };
    let field = match numbers.cols {
        2 => Field::Pattern,
        3 if numbers.first_complex.is_none() => Field::Real,
        _ => Field::Complex,
    };
    let header = Header::new(FileFormat::Coordinate, field, Symmetry::General, shape);
    Ok(Header { entries: numbers.rows(), ..header })
}
