//! The cells of one line, and each as a number.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};
use num_complex::Complex64;

use crate::io::text::quote;
use crate::io::{fields, numbers};

/// What may separate cells, from the least ambiguous on. A blank stands for any run of them.
pub(super) const DELIMITERS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];

/// How people and statistics programs mark a value that is missing.
const MISSING: [&[u8]; 6] = [b"NA", b"N/A", b"null", b"None", b"-", b"?"];

/// Splits lines at one delimiter.
pub(super) struct Splitter {
    delimiter: u8,
    csv: csv_core::Reader,
    text: Vec<u8>,
    cells: Vec<Range<usize>>,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let csv = ReaderBuilder::new().delimiter(delimiter).build();
        Self { delimiter, csv, text: Vec::new(), cells: Vec::new() }
    }

    /// The cells of a line, without their quotes and the blanks around them.
    pub fn split(
        &mut self,
        line: &[u8],
    ) -> impl ExactSizeIterator<Item = &[u8]> + DoubleEndedIterator + Clone {
        self.cells.clear();
        self.text.clear();
        if self.delimiter == b' ' {
            for word in
                fields::plain(line).split(u8::is_ascii_whitespace).filter(|it| !it.is_empty())
            {
                self.cells.push(self.text.len()..self.text.len() + word.len());
                self.text.extend_from_slice(word);
            }
        } else {
            self.split_csv(line);
        }
        self.cells.iter().map(|cell| self.text[cell.clone()].trim_ascii())
    }

    fn split_csv(&mut self, mut line: &[u8]) {
        self.text.resize(line.len() + 1, 0);
        self.csv.reset();
        let (mut start, mut end) = (0, 0);
        loop {
            let (outcome, read, written) = self.csv.read_field(line, &mut self.text[end..]);
            (line, end) = (&line[read..], end + written);
            match outcome {
                ReadFieldResult::Field { .. } => {
                    self.cells.push(std::mem::replace(&mut start, end)..end)
                }
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::OutputFull | ReadFieldResult::End => return,
            }
        }
    }
}

/// A line without its comment, and without the braces in which NetworkX keeps an edge's weight.
pub(super) fn content(line: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    let is_percentage = |before: &[u8], mark: u8| {
        mark == b'%' && before.trim_ascii_end().last().is_some_and(u8::is_ascii_digit) && {
            let after = line[before.len() + 1..].trim_ascii_start();
            after.first().is_none_or(|byte| !byte.is_ascii_alphabetic())
        }
    };
    let starts_comment = |&at: &usize| {
        line[..at].last().is_none_or(u8::is_ascii_whitespace)
            && !is_error_mark(&line[at..])
            && !is_percentage(&line[..at], line[at])
    };
    let mut marks = memchr::memchr2_iter(b'#', b'%', line);
    let line = &line[..marks.find(starts_comment).unwrap_or(line.len())];
    let Some(inside) = line.trim_ascii_end().strip_suffix(b"}") else {
        // Some editors end a file with the byte of Ctrl-Z.
        return line.strip_suffix(b"\x1a").unwrap_or(line).into();
    };
    match inside.rsplitn(2, |&byte| byte == b'{').collect::<Vec<_>>()[..] {
        [_, ends] if !ends.last().is_some_and(|byte| DELIMITERS.contains(byte)) => line.into(),
        [b"", ends] => [ends, b"1"].concat().into(),
        [data, ends] if data.starts_with(b"'weight': ") => [ends, &data[10..]].concat().into(),
        _ => line.into(),
    }
}

/// Whether text starts with a spreadsheet's mark for a failed formula, such as `#N/A` or `#DIV/0!`.
fn is_error_mark(text: &[u8]) -> bool {
    let word = text.split(|byte| DELIMITERS.contains(byte)).next().unwrap_or_default();
    let is_shouted =
        word.starts_with(b"#") && word.len() > 2 && !word.iter().any(u8::is_ascii_lowercase);
    is_shouted
        && (word.ends_with(b"!")
            || word.ends_with(b"?")
            || [&b"#N/A"[..], b"#NV", b"#N/D"].contains(&word))
}

/// Whether a cell that is no number was still meant as a value, and not as a name.
pub(super) fn is_meant_as_value(cell: &[u8]) -> bool {
    let unsigned = cell.iter().find(|byte| !b"+-.(".contains(byte));
    unsigned.is_some_and(u8::is_ascii_digit)
        || MISSING.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
        || is_error_mark(cell)
        || number(cell).is_ok()
}

/// A cell's value, and whether it is written as a complex number, such as `(1+2j)` or `1-2i`.
#[inline]
pub(super) fn number(cell: &[u8]) -> Result<(Complex64, bool), String> {
    if let Some(value) = fast_float2::parse(cell).ok().filter(|it: &f64| it.is_finite()) {
        return Ok((value.into(), false));
    }
    let plain = fields::plain(cell);
    let plain = plain.trim_ascii();
    let bracketed = plain.strip_prefix(b"(").and_then(|inside| inside.strip_suffix(b")"));
    let Some((b'i' | b'j', both)) = bracketed.unwrap_or(plain).split_last() else {
        return numbers::value::<f64>(plain).map(|value| (value.into(), false));
    };
    let is_sign = |&at: &usize| b"+-".contains(&both[at]) && !b"eE+".contains(&both[at - 1]);
    let (re, im) = (1..both.len()).rfind(is_sign).map_or((&b"0"[..], both), |at| both.split_at(at));
    // NumPy writes a negative imaginary part after a plus sign.
    let im = im.strip_prefix(b"+").unwrap_or(im);
    match [re, im].map(numbers::value) {
        [Ok(re), Ok(im)] => Ok((Complex64::new(re, im), true)),
        _ => Err(format!("{} is not a number", quote(cell))),
    }
}
