//! Reading a table's numbers, and noting what later decides how to take them.

use super::cells::{content, number};
use super::start::{Arrangement, Titles};
use crate::base::Result;
use crate::host::limit::HOST;
use crate::io::numbers::{count, groups_thousands};
use crate::io::separators::{Separators, Sighting};
use crate::io::text::{Text, parse_error, quote, split_line};
use crate::io::unpack::has_banner;
use crate::io::{Field, fields};

const BATCH_BYTES: usize = 1 << 16;

/// A table's numbers, row by row.
#[derive(Default)]
pub(super) struct Numbers {
    pub cols: usize,
    pub first_line: u64,
    pub real: Vec<f64>,
    /// Empty unless a cell is written as complex. It then reaches up to the last such cell.
    pub imaginary: Vec<f64>,
    pub first_complex: Option<u64>,
    /// The first cell that is too large for single precision.
    pub first_huge: Option<Sighting>,
    /// In the first two columns: the first line with a zero, and the first fault as an index.
    pub first_zero: Option<u64>,
    pub first_non_index: Option<(u64, String)>,
    /// Whether the first row is `0, 1, 2, …` with nothing above it, and all other cells have a fraction
    /// or an exponent.
    pub may_have_numbered_header: bool,
    /// The line of a header such as `col,row,value`.
    pub reversed_header: Option<u64>,
    marks: Separators,
}

impl Numbers {
    pub fn read(mut text: Text<'_>) -> Result<Self> {
        let (mut numbers, mut titles) = (Self::default(), Titles::default());
        let (mut table, mut empty_row, mut line) = (None, None, 0);
        loop {
            let mut batch = text.next_batch(BATCH_BYTES)?;
            if batch.is_empty() {
                break;
            }
            while !batch.is_empty() {
                let whole;
                ((whole, batch), line) = (split_line(batch), line + 1);
                let row = content(whole);
                if row.trim_ascii().is_empty() {
                    if table.is_none() && has_banner(whole) {
                        return Err(parse_error(line, "this is Matrix Market; pass --format mtx"));
                    }
                } else if row.iter().all(|byte| b",;|\" \t".contains(byte)) {
                    // Spreadsheets leave such lines around a table, but not just below its header.
                    if row.trim_ascii() == b"\"\"" {
                        return Err(parse_error(line, "a cell is empty; fill it"));
                    }
                    let is_inside = table.is_some() || titles.ends_with_header_of(line - 1, &row);
                    empty_row = empty_row.or(is_inside.then_some(line));
                } else {
                    if table.is_none() {
                        table = titles.offer(line, &row)?;
                        empty_row = empty_row.filter(|_| table.is_some());
                        (numbers.first_line, numbers.may_have_numbered_header) =
                            (line, titles.is_empty());
                    }
                    if let Some(line) = empty_row {
                        return Err(parse_error(
                            line,
                            "the row's cells are empty; fill or delete it",
                        ));
                    }
                    table.as_mut().map_or(Ok(()), |table| numbers.push_row(table, line, &row))?;
                }
            }
            text.line = line;
            text.check_length(numbers.real.len())?;
        }
        let mut table = table.ok_or_else(|| titles.no_numbers())?;
        numbers.reversed_header = titles.names_columns_first(&mut table);
        numbers.may_have_numbered_header &= numbers.rows() > 1;
        numbers.marks.check(Field::Real).map(|()| numbers)
    }

    pub fn rows(&self) -> usize {
        self.real.len() / self.cols
    }

    fn push_row(&mut self, table: &mut Arrangement, line: u64, row: &[u8]) -> Result<()> {
        let is_first = line == self.first_line;
        table.check_label(row, is_first).map_err(|reason| parse_error(line, reason))?;
        let (cells, columns) = (table.splitter.split(row), table.columns.clone());
        let end = cells.clone().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let margin = cells.clone().take(columns.start).skip(table.has_labels.into());
        if end != columns.end || margin.into_iter().any(|cell| !cell.is_empty()) {
            return Err(parse_error(
                line,
                format!(
                    "line {} has {} numbers, but this row is {}; give each row as many, with one kind of separator",
                    self.first_line,
                    columns.len(),
                    quote(row)
                ),
            ));
        }
        self.cols = columns.len();
        HOST.make_room(&mut self.real, self.cols)?;
        let is_cut_at_commas = cells.len() > 1 && !cells.clone().any(|cell| cell.contains(&b','));
        if is_cut_at_commas {
            check_commas(row).map_err(|reason| parse_error(line, reason))?;
        }
        let mut own = cells.skip(columns.start).take(self.cols).enumerate();
        own.try_for_each(|(column, cell)| self.push((line, column), cell))
    }

    fn push(&mut self, (line, column): (u64, usize), cell: &[u8]) -> Result<()> {
        let (value, is_complex) = number(cell).map_err(|reason| {
            parse_error(
                line,
                if cell.is_empty() { "a cell is empty; fill it".into() } else { reason },
            )
        })?;
        if is_complex {
            let missing = self.real.len() + 1 - self.imaginary.len();
            HOST.make_room(&mut self.imaginary, missing)?;
            self.imaginary.resize(self.real.len(), 0.0);
            self.imaginary.push(value.im);
            self.first_complex.get_or_insert(line);
        }
        self.real.push(value.re);

        let (seen, is_digits) = (|| (line, cell.to_vec()), cell.iter().all(u8::is_ascii_digit));
        if [value.re, value.im].iter().any(|&part| part.is_finite() && (part as f32).is_infinite())
        {
            self.first_huge.get_or_insert_with(seen);
        }
        if column < 2 && self.first_non_index.is_none() {
            self.first_zero = self.first_zero.or((value.re == 0.0).then_some(line));
            if !is_digits || cell.len() > 15 {
                self.first_non_index = check_index(cell).err().map(|reason| (line, reason));
            }
        }
        self.may_have_numbered_header &= match line == self.first_line {
            true => is_digits && value.re == column as f64,
            false => !cell.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-'),
        };
        if !is_digits && cell.contains(&b',') {
            let Separators { ambiguous_comma, decimal_comma, .. } = &mut self.marks;
            (if groups_thousands(cell, b',') { ambiguous_comma } else { decimal_comma })
                .get_or_insert_with(seen);
        } else if self.marks.point.is_none() && cell.contains(&b'.') {
            self.marks.point = Some(seen());
        }
        Ok(())
    }
}

fn check_index(cell: &[u8]) -> Result<(), String> {
    let index = count(cell, (1 << f64::MANTISSA_DIGITS) - 1)?;
    index.map(drop).ok_or_else(|| format!("{} is no index", quote(cell)))
}

/// Errors if a comma that cuts the line looks like part of a number, as in `1,002` and `0,05`.
fn check_commas(row: &[u8]) -> Result<(), String> {
    if !row.contains(&b',') {
        return Ok(());
    }
    let mut parts = row.trim_ascii().split(|&byte| byte == b',').skip(1);
    match (parts.next(), parts.next()) {
        (Some(digits @ [b'0', _, ..]), None) if digits.iter().all(u8::is_ascii_digit) => {
            Err(format!(
                "the comma in {} could be decimal or separate cells; use a point, or a semicolon",
                quote(row)
            ))
        }
        _ => fields::check_ungrouped(row),
    }
}
