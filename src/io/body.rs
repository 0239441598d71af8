//! The entries of a file, and the checks that take more than one chunk of them.

use std::collections::HashMap;

use num_complex::Complex64;

use super::chunk::Chunk;
use super::header::{FileFormat, Header, Symmetry};
use super::text::{parse_error, split_line};
use crate::base::{Result, Scalar, Width};
use crate::host::limit::HOST;
use crate::host::memory;
use crate::host::team::Team;
use crate::matrix::Dense;

/// Small enough that a chunk is still in the cache when it is parsed.
pub(super) const CHUNK_BYTES: usize = 256 << 10;

pub(crate) fn parse_batch<T: Scalar, W: Width>(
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

/// How much of a file has been parsed.
#[derive(Clone, Copy)]
pub(crate) struct Tally {
    pub line: u64,
    pub entries: usize,
}

impl Tally {
    /// Places the file's next chunk, and returns it if it has entries.
    pub fn admit<T: Scalar, W: Width>(
        &mut self,
        header: &Header,
        mut chunk: Chunk<T, W>,
    ) -> Result<Option<Chunk<T, W>>> {
        (chunk.lines_before, chunk.entries_before) = (self.line, self.entries);
        let (declared, len) = (header.entries, chunk.values.len());
        let left = declared.saturating_sub(self.entries);
        if len > left {
            let rule = match (header.format, header.symmetry) {
                (FileFormat::Coordinate, _) | (_, Symmetry::General) => "",
                (_, Symmetry::SkewSymmetric) => {
                    "; a skew-symmetric array lists only what is below its diagonal, and not the \
                     diagonal itself"
                }
                _ => "; an array with symmetry lists only its diagonal and what is below it",
            };
            let reason =
                format!("more entries than the {declared} that the size line declares{rule}");
            return Err(parse_error(chunk.line_of(left), reason));
        }
        let next_line = chunk.line_of(len);
        if let Some(fault) = chunk.fault {
            return Err(parse_error(next_line, fault));
        }
        *self = Self { line: next_line - 1, entries: self.entries + len };
        Ok((len > 0).then_some(chunk))
    }

    pub fn check_complete(self, header: &Header) -> Result<()> {
        let (declared, found) = (header.entries, self.entries);
        if found < declared {
            let reason =
                format!("the file ends early: {declared} entries declared and {found} found");
            return Err(parse_error(self.line, reason));
        }
        Ok(())
    }
}

/// Visits the entries of consecutive chunks, each followed by its mirror image.
pub(crate) fn for_each_entry<T: Scalar, W: Width>(
    header: &Header,
    chunks: &[Chunk<T, W>],
    mut visit: impl FnMut(usize, usize, T) -> Result<()>,
) -> Result<()> {
    let Header { shape: (rows, cols), symmetry, format, .. } = *header;
    let first = chunks.first().filter(|_| format == FileFormat::Array);
    let (mut column, mut within) = (0, first.map_or(0, |chunk| chunk.entries_before));
    let mut next_in_array = || {
        while symmetry.first_row(column) + within >= rows && column < cols {
            within -= rows - symmetry.first_row(column);
            column += 1;
        }
        within += 1;
        (symmetry.first_row(column) + within - 1, column)
    };
    for chunk in chunks {
        for (at, &value) in chunk.values.iter().enumerate() {
            let listed = chunk.rows.get(at).map(|row| (row.get(), chunk.columns[at].get()));
            let (row, column) = listed.unwrap_or_else(&mut next_in_array);
            visit(row, column, value)?;
            if let Some(mirror) = symmetry.mirror().filter(|_| row != column) {
                visit(column, row, mirror(value))?;
            }
        }
    }
    Ok(())
}

/// The sums in double precision of the elements of a dense matrix that a file lists more than once.
#[derive(Default)]
pub(crate) struct Duplicates(HashMap<(usize, usize), Complex64>);

impl Duplicates {
    /// Adds an entry to its element.
    pub fn add<T: Scalar>(
        &mut self,
        to: &mut Dense<T>,
        at: (usize, usize),
        value: T,
    ) -> Result<()> {
        // Adding to zero would lose a negative zero's sign.
        if to[at].is_zero() && !self.0.contains_key(&at) {
            to[at] = value;
            return Ok(());
        }
        self.0.try_reserve(1).map_err(|_| memory::refused(64 * self.0.len()))?;
        let sum = self.0.entry(at).or_insert(to[at].to_complex64());
        *sum += value.to_complex64();
        to[at] = T::from_complex64(*sum);
        Ok(())
    }
}

/// An entry's row, column and line, and the bits of its value's two parts in double precision.
pub(crate) type Term = [usize; 5];

pub(crate) fn terms<T: Scalar, W: Width>(chunks: &[Chunk<T, W>]) -> Result<Vec<Term>> {
    let mut terms = HOST.with_capacity(chunks.iter().map(|chunk| chunk.rows.len()).sum())?;
    for chunk in chunks {
        for (at, (row, column)) in chunk.rows.iter().zip(&chunk.columns).enumerate() {
            let [re, im]: [usize; 2] = bytemuck::cast(chunk.values[at].to_complex64());
            terms.push([row.get(), column.get(), chunk.line_of(at) as usize, re, im]);
        }
    }
    Ok(terms)
}

/// Errors if finite duplicates add up to infinity.
pub(crate) fn check_sums<T: Scalar>(terms: &mut [Term]) -> Result<()> {
    terms.sort_unstable();
    let is_finite = |value: Complex64| T::from_complex64(value).to_complex64().is_finite();
    let overflow = |duplicates: &[Term]| {
        let mut sum = Complex64::ZERO;
        duplicates.iter().copied().find(|&[.., re, im]| {
            let (before, term) = (sum, bytemuck::cast::<_, Complex64>([re, im]));
            sum += term;
            is_finite(before) && is_finite(term) && !is_finite(sum)
        })
    };
    let overflows = terms.chunk_by(|one, other| one[..2] == other[..2]).filter_map(overflow);
    let Some([row, column, line, ..]) = overflows.min_by_key(|term| term[2]) else { return Ok(()) };
    let (row, column) = (row + 1, column + 1);
    let reason = format!("the entries at ({row}, {column}) add up beyond the range of {}", T::NAME);
    Err(parse_error(line as u64, reason))
}

/// In a file with symmetry, whether any entry lies below the diagonal, and above it.
pub(crate) fn sides<T, W>(chunks: &[Chunk<T, W>]) -> [bool; 2] {
    [0, 1].map(|side| chunks.iter().any(|chunk| chunk.sides[side]))
}

/// An entry's row and column in the lower triangle, its line, and one if it is listed above.
pub(crate) type Listing = [usize; 4];

pub(crate) fn off_diagonal<T: Scalar, W: Width>(chunks: &[Chunk<T, W>]) -> Result<Vec<Listing>> {
    let mut entries = HOST.with_capacity(chunks.iter().map(|chunk| chunk.rows.len()).sum())?;
    for chunk in chunks {
        for (at, (row, column)) in chunk.rows.iter().zip(&chunk.columns).enumerate() {
            let (row, column, line) = (row.get(), column.get(), chunk.line_of(at) as usize);
            let listing = [row.max(column), row.min(column), line, usize::from(row < column)];
            entries.extend((row != column).then_some(listing));
        }
    }
    Ok(entries)
}

/// Errors if a file with symmetry lists both an entry and its mirror image.
pub(crate) fn check_one_side(symmetry: Symmetry, entries: &mut [Listing]) -> Result<()> {
    entries.sort_unstable();
    let mirrored = entries
        .array_windows()
        .filter(|[earlier, later]| earlier[..2] == later[..2] && earlier[3] != later[3]);
    let Some(&[[_, _, earlier, _], [high, low, line, is_upper]]) =
        mirrored.min_by_key(|[_, later]| later[2])
    else {
        return Ok(());
    };
    let [row, column] = if is_upper == 1 { [low + 1, high + 1] } else { [high + 1, low + 1] };
    let reason = format!(
        "({row}, {column}) mirrors ({column}, {row}) of line {earlier}; a {symmetry} file lists only \
         one of them, so drop one or declare it general"
    );
    Err(parse_error(line as u64, reason))
}
