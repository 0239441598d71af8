//! The entries of a file, and the checks that take more than one chunk of them.

use super::chunk::Chunk;
use super::fields::groups_thousands;
use super::header::{Field, FileFormat, Header, Symmetry};
use super::text::{parse_error, quote, split_line};
use crate::error::Result;
use crate::host::memory;
use crate::host::team::Team;
use crate::index::Width;
use crate::scalar::Scalar;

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
            let reason = format!("more entries than the {declared} that the size line declares");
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

/// Adds an entry to a dense matrix's element. Adding to zero would lose a negative zero's sign.
pub(crate) fn accumulate<T: Scalar>(element: &mut T, value: T) {
    *element = if element.is_zero() { value } else { *element + value };
}

/// A number as it is written, after its line.
pub(crate) type Sighting = (u64, Vec<u8>);

/// The signs that a comma or a point might separate thousands.
pub(crate) struct Separators {
    pub ambiguous_comma: Option<Sighting>,
    pub first_point: Option<Sighting>,
    pub has_decimal_comma: bool,
}

impl Separators {
    pub fn of<'c, T: Scalar, W: Width>(
        chunks: impl IntoIterator<Item = &'c Chunk<T, W>, IntoIter: Clone>,
    ) -> Self {
        let mut chunks = chunks.into_iter();
        let sighting = |chunk: &Chunk<T, W>, seen: &Option<(usize, Vec<u8>)>| {
            seen.as_ref().map(|(entry, word)| (chunk.line_of(*entry), word.clone()))
        };
        Self {
            ambiguous_comma: chunks.clone().find_map(|it| sighting(it, &it.ambiguous_comma)),
            first_point: chunks.clone().find_map(|it| sighting(it, &it.first_point)),
            has_decimal_comma: chunks.any(|chunk| chunk.has_decimal_comma),
        }
    }

    pub fn check(&self, field: Field) -> Result<()> {
        let Self { ambiguous_comma: comma, first_point: point, has_decimal_comma } = self;
        if let Some((line, word)) = comma.as_ref().filter(|_| !has_decimal_comma || point.is_some())
        {
            let reason = format!(
                "the comma in {} could be decimal or separate thousands; use a point, or drop it",
                quote(word)
            );
            return Err(parse_error(*line, reason));
        }
        // Where points separate thousands, they all do, so the first tells.
        let Some((line, word)) = point.as_ref().filter(|(_, word)| groups_thousands(word, b'.'))
        else {
            return Ok(());
        };
        let (word, refuse) = (quote(word), |reason| Err(parse_error(*line, reason)));
        match (has_decimal_comma, field) {
            (true, _) => refuse(format!(
                "the point in {word} could separate thousands, since other numbers have a decimal \
                 comma; use one decimal mark"
            )),
            (_, Field::Integer) => {
                refuse(format!("the point in the integer {word} could separate thousands; drop it"))
            }
            _ => Ok(()),
        }
    }
}

/// In a file with symmetry, whether any entry lies below the diagonal, and above it.
pub(crate) fn sides<T, W>(chunks: &[Chunk<T, W>]) -> [bool; 2] {
    [0, 1].map(|side| chunks.iter().any(|chunk| chunk.sides[side]))
}

/// An entry's row and column in the lower triangle, its line, and one if it is listed above.
pub(crate) type Listing = [usize; 4];

pub(crate) fn off_diagonal<T: Scalar, W: Width>(chunks: &[Chunk<T, W>]) -> Result<Vec<Listing>> {
    let mut entries = memory::with_capacity(chunks.iter().map(|chunk| chunk.rows.len()).sum())?;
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
