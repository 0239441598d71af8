//! Parsing a run of whole lines into entries.

use num_traits::{Float, One, Zero};

use super::header::{Field, Header, Symmetry};
use super::separators::Marks;
use super::text::split_line;
use super::{fields, numbers};
use crate::base::{Real, Scalar, Width};
use crate::host::limit::HOST;

/// The entries of some lines, with zero-based positions. An array file has no positions.
pub(crate) struct Chunk<T, W> {
    pub rows: Vec<W>,
    pub columns: Vec<W>,
    pub values: Vec<T>,
    /// In a file with symmetry, whether any entry lies below the diagonal, and above it.
    pub sides: [bool; 2],
    /// The numbers of lines and of entries before this chunk.
    pub lines_before: u64,
    pub entries_before: usize,
    /// For each run of lines without an entry: the entries before it, and such lines up to its end.
    gaps: Vec<(usize, u64)>,
    /// What is wrong with the line after the last one parsed.
    pub fault: Option<String>,
    /// The first entry with each mark in a value, and that number.
    pub marks: Marks<Option<(usize, Vec<u8>)>>,
    /// Whether any finite value is so large that a sum of duplicates could overflow.
    pub has_huge_value: bool,
}

struct Entry<T> {
    position: [usize; 2],
    value: T,
}

impl<T: Scalar, W: Width> Chunk<T, W> {
    pub fn parse(header: &Header, mut text: &[u8]) -> crate::base::Result<Self> {
        let (indices, numbers) = header.fields();
        let (shape, is_integer) = (header.shape.into(), header.field == Field::Integer);
        let ends = |end| memchr::memchr_iter(end, text).count();
        let lines = Some(ends(b'\n')).filter(|&lines| lines > 0).unwrap_or_else(|| ends(b'\r'));
        let room = lines.min(text.len() / 2) + 1;
        let positions = || HOST.with_capacity(if indices > 0 { room } else { 0 });
        let mut chunk = Self {
            rows: positions()?,
            columns: positions()?,
            values: HOST.with_capacity(room)?,
            sides: [false; 2],
            lines_before: 0,
            entries_before: 0,
            gaps: Vec::new(),
            fault: None,
            marks: Marks { point: first_point(header, text), ..Marks::default() },
            has_huge_value: false,
        };
        while !text.is_empty() {
            let entry;
            (entry, text) = match clean_entry(text, shape, (indices, numbers), is_integer) {
                Some(parsed) => parsed,
                None => {
                    let (line, rest) = split_line(text);
                    match chunk.any_entry(header, line) {
                        Ok(Some(entry)) => (entry, rest),
                        Ok(None) => {
                            text = rest;
                            continue;
                        }
                        Err(fault) => return Ok(Self { fault: Some(fault), ..chunk }),
                    }
                }
            };
            if indices > 0 {
                chunk.rows.push(W::new(entry.position[0]));
                chunk.columns.push(W::new(entry.position[1]));
            }
            chunk.values.push(entry.value);
        }
        if header.symmetry != Symmetry::General {
            let positions = || chunk.rows.iter().zip(&chunk.columns);
            chunk.sides =
                [W::gt, W::lt].map(|side| positions().any(|(row, column)| side(row, column)));
        }
        // Comments and blank lines must not keep the room that was made for entries.
        if 2 * chunk.values.len() < room {
            chunk.rows.shrink_to_fit();
            chunk.columns.shrink_to_fit();
            chunk.values.shrink_to_fit();
        }
        Ok(chunk)
    }

    /// The line of an entry; past the last, the line after those parsed.
    pub fn line_of(&self, entry: usize) -> u64 {
        let gaps = &self.gaps[..self.gaps.partition_point(|&(before, _)| before <= entry)];
        self.lines_before + gaps.last().map_or(0, |&(_, lines)| lines) + entry as u64 + 1
    }

    #[cold]
    fn any_entry(&mut self, header: &Header, line: &[u8]) -> Result<Option<Entry<T>>, String> {
        let (line, entries) = (fields::content(line), self.values.len());
        if line.is_empty() {
            let lines = self.gaps.last().map_or(0, |&(_, lines)| lines) + 1;
            self.gaps.pop_if(|(before, _)| *before == entries);
            self.gaps.push((entries, lines));
            return Ok(None);
        }
        let (indices, _) = header.fields();
        let words = fields::split(&line, header.fields())?;
        let (mut position, mut parts) = ([0; 2], [T::Real::one(), T::Real::zero()]);
        for (at, (what, len)) in [("row", header.shape.0), ("column", header.shape.1)]
            .into_iter()
            .enumerate()
            .take(indices)
        {
            position[at] = numbers::index(what, words[at], len)?;
        }
        for (part, word) in parts.iter_mut().zip(&words[indices..]) {
            *part = numbers::value(word)?;
            if header.field == Field::Integer {
                numbers::check_integer(word)?;
            }
            self.has_huge_value |= part.is_finite() && !is_modest(*part);
            if word.contains(&b',') {
                let first = match numbers::groups_thousands(word, b',') {
                    true => &mut self.marks.ambiguous_comma,
                    false => &mut self.marks.decimal_comma,
                };
                first.get_or_insert_with(|| (entries, word.to_vec()));
            }
        }
        Ok(Some(Entry { position, value: T::from_parts(parts[0], parts[1]) }))
    }
}

/// Whether no file can have enough such values for their sum to overflow.
#[inline(always)]
fn is_modest<R: Real>(value: R) -> bool {
    value.abs() < R::max_value() * R::epsilon() * R::epsilon()
}

/// The first value with a point, and how many entries come before it.
fn first_point(header: &Header, mut text: &[u8]) -> Option<(usize, Vec<u8>)> {
    memchr::memchr(b'.', text)?;
    let (mut entries, (indices, _)) = (0, header.fields());
    while !text.is_empty() {
        let line;
        (line, text) = split_line(text);
        let line = fields::content(line);
        if let Some(word) = fields::words(&line).skip(indices).find(|word| word.contains(&b'.')) {
            return Some((entries, word.to_vec()));
        }
        entries += usize::from(!line.is_empty());
    }
    None
}

/// Parses a line that is written as programs write it, and returns the text after it.
#[inline(always)]
fn clean_entry<T: Scalar>(
    mut text: &[u8],
    shape: [usize; 2],
    (indices, numbers): (usize, usize),
    is_integer: bool,
) -> Option<(Entry<T>, &[u8])> {
    let (mut position, mut parts) = ([0; 2], [T::Real::one(), T::Real::zero()]);
    text = skip_blanks(text);
    for axis in 0..indices.min(2) {
        let (index, len) = short_digits(text)?;
        position[axis] = index.checked_sub(1).filter(|&index| index < shape[axis])?;
        text = end_field(&text[len..])?;
    }
    for part in parts.iter_mut().take(numbers) {
        let len;
        (*part, len) = fast_float2::parse_partial(text).ok()?;
        if is_integer && !text[..len].iter().all(|byte| matches!(byte, b'0'..=b'9' | b'-')) {
            return None;
        }
        text = end_field(&text[len..]).filter(|_| is_modest(*part))?;
    }
    let rest = text.strip_prefix(b"\n").or_else(|| text.strip_prefix(b"\r\n"))?;
    Some((Entry { position, value: T::from_parts(parts[0], parts[1]) }, rest))
}

#[inline(always)]
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

#[inline(always)]
fn end_field(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b' ' | b'\t', rest @ ..] => Some(skip_blanks(rest)),
        [b'\n' | b'\r', ..] => Some(text),
        _ => None,
    }
}

/// The value and length of the digits that start `text`, of which it takes at most eighteen.
/// The first eight are converted together, in one word.
#[inline(always)]
fn short_digits(text: &[u8]) -> Option<(usize, usize)> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ (EACH_BYTE * u64::from(b'0'));
    let above_nine = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
    let mut len = above_nine.trailing_zeros() as usize / 8;
    let mut value = digits.checked_shl(64 - 8 * len as u32)?;
    value = (value * 10 + (value >> 8)) & 0x00ff_00ff_00ff_00ff;
    value = (value * 100 + (value >> 16)) & 0x0000_ffff_0000_ffff;
    value = (value * 10_000 + (value >> 32)) & 0xffff_ffff;
    while let Some(digit @ b'0'..=b'9') = text.get(len).filter(|_| (8..18).contains(&len)) {
        value = value * 10 + u64::from(digit - b'0');
        len += 1;
    }
    Some((value as usize, len))
}
