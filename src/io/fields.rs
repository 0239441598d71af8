//! The fields of one line, however people have typed them. Clean lines never come here.

use std::borrow::Cow;

use super::text::quote;

/// A non-breaking space in Latin-1, which is no character in UTF-8.
const LATIN_1_BLANK: u8 = 0xa0;

fn is_blank(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == b';'
}

/// A line with plain signs and blanks, and with its fields out of their quotes.
pub(super) fn plain(line: &[u8]) -> Cow<'_, [u8]> {
    if line.is_ascii() && !line.contains(&b'"') {
        return line.into();
    }
    let mut plain = Vec::with_capacity(line.len());
    for chunk in line.utf8_chunks() {
        // Word processors and web pages have their own minus signs and blanks.
        let text = chunk.valid().replace(['\u{2212}', '\u{2013}'], "-");
        plain.extend(text.replace(char::is_whitespace, " ").bytes());
        plain.extend(chunk.invalid().iter().map(|&it| if it == LATIN_1_BLANK { b' ' } else { it }));
    }
    unquote(&mut plain);
    plain.into()
}

/// Turns each pair of quotes into blanks. Where commas stand beside quotes, as in a CSV file, the
/// commas outside quotes separate, and become blanks too.
fn unquote(line: &mut [u8]) {
    let mut is_inside = false;
    let mut is_csv = false;
    for at in (0..line.len()).filter(|&at| line[at] == b'"') {
        is_inside = !is_inside;
        let outside =
            if is_inside { line[..at].trim_ascii().last() } else { line[at + 1..].first() };
        is_csv |= outside == Some(&b',');
    }
    if is_inside {
        return;
    }
    for byte in line {
        is_inside ^= *byte == b'"';
        if *byte == b'"' || (*byte == b',' && is_csv && !is_inside) {
            *byte = b' ';
        }
    }
}

/// A [`plain`] line without its comment, and empty if only separators are left.
pub(super) fn content(line: &[u8]) -> Cow<'_, [u8]> {
    // In `50%`, the sign starts no comment.
    let end = |line: &[u8]| {
        let starts_comment =
            |&at: &usize| matches!(line[at], b'%' | b'#') && line[..at].last().is_none_or(is_blank);
        (0..line.len()).find(starts_comment).unwrap_or(line.len())
    };
    // A quote within a comment has no partner, and a quoted comment shows only once it is plain.
    let mut content = plain(&line[..end(line)]);
    if let Cow::Owned(respelled) = &mut content {
        respelled.truncate(end(respelled));
    }
    // Some editors end a file with the byte of Ctrl-Z.
    if words(&content).all(|word| word == b"\x1a") { Cow::default() } else { content }
}

/// The parts between blanks, semicolons and commas.
pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| is_blank(byte) || *byte == b',').filter(|word| !word.is_empty())
}

/// Splits an entry into its fields. Commas separate them only if blanks and semicolons do not.
pub(super) fn split(line: &[u8], (indices, numbers): (usize, usize)) -> Result<Vec<&[u8]>, String> {
    if let Some((before, pair)) = bracketed_pair(line).filter(|_| numbers == 2)
        && let Ok(indices) = split(before, (indices, 0))
    {
        return Ok([&indices[..], &pair].concat());
    }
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
        return check_ungrouped(line).map(|()| separated);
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

/// What stands before a last `(re,im)`, as Fortran and C++ print it, and its two parts.
fn bracketed_pair(line: &[u8]) -> Option<(&[u8], [&[u8]; 2])> {
    let open = line.iter().position(|&byte| byte == b'(')?;
    let inside = line[open + 1..].trim_ascii_end().strip_suffix(b")")?;
    let parts: Vec<_> = inside.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).collect();
    Some((&line[..open], parts.try_into().ok()?))
}

/// Errors if a line that is split at its commas has a field like the `002` of `1,002`. Only a list
/// whose first field is padded with zeros too would write it so.
pub(super) fn check_ungrouped(line: &[u8]) -> Result<(), String> {
    let is_group = |word: &[u8]| matches!(word, [b'0', b'0'..=b'9', b'0'..=b'9']);
    let has_group = |spaced: &[u8]| spaced.split(|&byte| byte == b',').skip(1).any(is_group);
    match line.split(is_blank).find(|spaced| has_group(spaced) && !spaced.starts_with(b"0")) {
        Some(word) => Err(format!(
            "a comma in {} could separate fields or thousands; use a blank, or drop it",
            quote(word)
        )),
        None => Ok(()),
    }
}
