//! The fields of one line, however people have typed them. Clean lines never come here.

use super::text::quote;
use crate::scalar::Real;

/// What a comma within a number means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comma {
    Absent,
    /// As in `1,234`, where it could separate thousands.
    Ambiguous,
    /// As in `2,5`.
    Decimal,
}

fn is_blank(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == b';'
}

/// A line without its comment, and empty if only separators are left.
pub(super) fn content(line: &[u8]) -> &[u8] {
    // A spreadsheet quotes a comment that has a comma.
    if line.starts_with(b"\"%") {
        return &[];
    }
    // In `50%`, the sign starts no comment.
    let starts_comment = |at: &usize| line[*at] == b'%' && line[..*at].last().is_none_or(is_blank);
    let content = &line[..(0..line.len()).find(starts_comment).unwrap_or(line.len())];
    // Some editors end a file with the byte of Ctrl-Z.
    if words(content).all(|word| word == b"\x1a") { &[] } else { content }
}

/// The parts between blanks, semicolons and commas.
pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| is_blank(byte) || *byte == b',').filter(|word| !word.is_empty())
}

/// Splits an entry into its fields. Commas separate them only if blanks and semicolons do not.
pub(super) fn split(line: &[u8], (indices, numbers): (usize, usize)) -> Result<Vec<&[u8]>, String> {
    let count = indices + numbers;
    let spaced = line.split(is_blank).map(trim_commas).filter(|word| !word.is_empty());
    let spaced: Vec<_> = spaced.take(count + 1).collect();
    let separates_by_commas = line
        .trim_ascii_end()
        .windows(2)
        .any(|pair| pair[0] == b',' && pair[1].is_ascii_whitespace())
        || spaced.iter().take(indices).any(|index| index.starts_with(b","));
    let has_inner_comma = spaced.iter().any(|word| word.contains(&b','));
    if spaced.len() == count && !(separates_by_commas && has_inner_comma) {
        return Ok(spaced);
    }
    // In `1 2,5` the comma is a decimal one and a field is missing; in `1,2,5` it separates.
    let has_decimal_comma = spaced.len() > 1 && has_inner_comma && !separates_by_commas;
    let separated: Vec<_> = words(line).take(count + 1).collect();
    if separated.len() == count && !has_decimal_comma {
        return Ok(separated);
    }
    let plural = if count == 1 { "" } else { "s" };
    Err(format!(
        "the banner asks for {count} field{plural} in an entry, but this is {}",
        quote(line)
    ))
}

/// Drops commas that end a field. One that starts it may be a decimal comma.
fn trim_commas(mut word: &[u8]) -> &[u8] {
    while let Some(shorter) = word.strip_suffix(b",") {
        word = shorter;
    }
    word
}

pub(super) fn whole_number(word: &[u8]) -> Option<usize> {
    std::str::from_utf8(word).ok()?.parse().ok()
}

/// A one-based index, made zero-based.
pub(super) fn index(what: &str, word: &[u8], len: usize) -> Result<usize, String> {
    match whole_number(word) {
        Some(0) => {
            Err(format!("{what} index 0: Matrix Market counts from one, so add one to every index"))
        }
        Some(index) if index <= len => Ok(index - 1),
        _ => Err(format!("the {what} index must be from 1 to {len}, but is {}", quote(word))),
    }
}

pub(super) fn number<R: Real>(word: &[u8]) -> Result<(R, Comma), String> {
    let respell = |&byte: &u8| match byte {
        b',' => b'.',
        b'd' | b'D' => b'e',
        other => other,
    };
    let spelled: Vec<u8> = word.iter().map(respell).collect();
    let value: R =
        fast_float2::parse(&spelled).map_err(|_| format!("{} is not a number", quote(word)))?;
    if value.is_infinite() && word.iter().any(u8::is_ascii_digit) {
        return Err(format!(
            "{} is beyond the range of {}",
            quote(word),
            std::any::type_name::<R>()
        ));
    }
    Ok((value, comma_in(word)))
}

fn comma_in(word: &[u8]) -> Comma {
    match word.contains(&b',') {
        false => Comma::Absent,
        true if groups_thousands(word, b',') => Comma::Ambiguous,
        true => Comma::Decimal,
    }
}

/// Whether `mark` stands where one that separates thousands would.
pub(super) fn groups_thousands(word: &[u8], mark: u8) -> bool {
    let unsigned = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
    let Some(at) = unsigned.iter().position(|&byte| byte == mark) else { return false };
    let (before, after) = (&unsigned[..at], &unsigned[at + 1..]);
    (1..=3).contains(&before.len())
        && before[0] != b'0'
        && after.len() == 3
        && after.iter().all(u8::is_ascii_digit)
}
