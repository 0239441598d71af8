//! Writing rows or entries as lines of text.

use std::io::{self, BufWriter, Write};

use num_traits::{Float, Zero};

use crate::base::{Error, IndexBase, Result, Scalar};
use crate::io::FileKind;
use crate::io::writer::Entries;

pub(in crate::io) fn write_rows<M: Entries>(
    out: &mut dyn Write,
    delimiter: u8,
    matrix: &M,
) -> Result<()> {
    let ((rows, cols), mut out) = (check_not_empty(matrix)?, BufWriter::new(out));
    for row in 0..rows {
        for (column, value) in matrix.row_elements(row).enumerate() {
            write_value(&mut out, value, if column + 1 < cols { delimiter } else { b'\n' })?;
        }
    }
    Ok(out.flush()?)
}

pub(in crate::io) fn write_entries<M: Entries>(
    out: &mut dyn Write,
    (kind, delimiter, base): (FileKind, u8, IndexBase),
    matrix: &M,
) -> Result<()> {
    let ((rows, cols), mut out) = (check_not_empty(matrix)?, BufWriter::new(out));
    if kind == FileKind::Edges && rows != cols {
        let reason = format!(
            "an edge list is a square matrix, but this is {rows}×{cols}; write .mtx or .npz"
        );
        return Err(Error::invalid(reason));
    }
    let entries = || {
        (0..rows).flat_map(|row| matrix.row_entries(row).map(move |(column, it)| (row, column, it)))
    };
    let reaches = [entries().any(|it| it.0 + 1 == rows), entries().any(|it| it.1 + 1 == cols)];
    let shows_shape =
        if kind == FileKind::Edges { reaches[0] || reaches[1] } else { reaches[0] && reaches[1] };
    // A zero in the last corner keeps the shape, as it does for MATLAB's `spconvert`.
    let corner = (!shows_shape).then(|| (rows - 1, cols - 1, M::Value::zero()));
    for (row, column, value) in entries().chain(corner) {
        for index in [row, column] {
            out.write_all(itoa::Buffer::new().format(index + base.get()).as_bytes())?;
            out.write_all(&[delimiter])?;
        }
        write_value(&mut out, value, b'\n')?;
    }
    Ok(out.flush()?)
}

fn check_not_empty(matrix: &impl Entries) -> Result<(usize, usize)> {
    match matrix.shape() {
        (rows @ 1.., cols @ 1..) => Ok((rows, cols)),
        (rows, cols) => Err(Error::invalid(format!(
            "lines of text cannot show the shape of a {rows}×{cols} matrix; write .mtx or .npz"
        ))),
    }
}

/// A complex number is written as NumPy reads it: `1.0-2.0j`.
fn write_value<T: Scalar>(out: &mut impl Write, value: T, end: u8) -> io::Result<()> {
    out.write_all(zmij::Buffer::new().format(value.re()).as_bytes())?;
    if T::IS_COMPLEX {
        let (sign, size) =
            (if value.im().is_sign_negative() { '-' } else { '+' }, value.im().abs());
        write!(out, "{sign}{}j", zmij::Buffer::new().format(size))?;
    }
    out.write_all(&[end])
}
