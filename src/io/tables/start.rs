//! Finding a table's first row of numbers, below any title and header.

use std::ops::Range;

use super::cells::{DELIMITERS, Splitter, is_meant_as_value, number};
use crate::base::Result;
use crate::io::header::format_shown_by;
use crate::io::text::{parse_error, quote};

/// Lines that may stand above the numbers, besides comments and blank ones.
const MOST_TITLE_LINES: usize = 20;

/// How every row of a table is laid out.
pub(super) struct Arrangement {
    pub splitter: Splitter,
    /// The cells that hold numbers. The others are empty, but for a row's label.
    pub columns: Range<usize>,
    /// pandas and R put a label before each row, below an empty cell of the header.
    pub has_labels: bool,
    /// The label that the next row must have, if the first one was a number.
    next_label: Option<usize>,
}

impl Arrangement {
    /// Labels are words, or count the rows from zero or one. Other numbers may be data below a title.
    pub fn check_label(&mut self, row: &[u8], is_first: bool) -> Result<(), String> {
        if !self.has_labels {
            return Ok(());
        }
        let label = self.splitter.split(row).next().unwrap_or_default();
        if is_first && number(label).is_ok() {
            self.next_label = Some(usize::from(label == b"1"));
        }
        let Some(expected) = self.next_label else { return Ok(()) };
        self.next_label = Some(expected + 1);
        if label == itoa::Buffer::new().format(expected).as_bytes() {
            return Ok(());
        }
        Err(format!(
            "{} could be a value or the row's label; name its column in the header, or delete the column",
            quote(label)
        ))
    }
}

/// The lines above the numbers.
#[derive(Default)]
pub(super) struct Titles(Vec<(u64, Vec<u8>)>);

impl Titles {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the last title is this line, and has as many cells as another.
    pub fn ends_with_header_of(&self, line: u64, other: &[u8]) -> bool {
        let separators = |text: &[u8]| text.iter().filter(|byte| b",;|\t".contains(byte)).count();
        let is_header = |(number, text): &(u64, Vec<u8>)| {
            *number == line && separators(text) == separators(other)
        };
        self.0.last().is_some_and(is_header)
    }

    /// The table's arrangement if this line is its first row. Otherwise the line is kept as a title.
    pub fn offer(&mut self, number: u64, line: &[u8]) -> Result<Option<Arrangement>> {
        if let Some(mut found) = self.best_arrangement(line) {
            return self.check_none_is_a_row(&mut found).map(|()| Some(found));
        }
        self.0.push((number, line.to_vec()));
        if self.0.len() > MOST_TITLE_LINES { Err(self.no_numbers()) } else { Ok(None) }
    }

    fn best_arrangement(&self, line: &[u8]) -> Option<Arrangement> {
        if numbers_columns(line) {
            return None;
        }
        let mut fitting: Vec<_> =
            DELIMITERS.into_iter().filter_map(|it| self.arrangement(it, line)).collect();
        // A line with one cell fits every delimiter, and `1,5` is two cells unless another one cuts it.
        let cuts = |it: &mut Arrangement| it.splitter.split(line).len() > 1;
        let best = fitting.iter_mut().position(cuts).or(fitting.len().checked_sub(1))?;
        Some(fitting.swap_remove(best))
    }

    fn arrangement(&self, delimiter: u8, line: &[u8]) -> Option<Arrangement> {
        let mut splitter = Splitter::new(delimiter);
        let header = self.0.last().map(|(_, header)| splitter.split(header).map(<[u8]>::is_empty));
        let mut unnamed: Vec<_> = header.into_iter().flatten().collect();
        while unnamed.pop_if(|is_unnamed| *is_unnamed).is_some() {}
        let cells: Vec<_> = splitter.split(line).collect();
        let end = cells.iter().rposition(|cell| !cell.is_empty())? + 1;
        // R leaves the labels' name out altogether, and quotes each label.
        if line.starts_with(b"\"") && !line.ends_with(b"\"") && unnamed.len() + 1 == end {
            unnamed.insert(0, true);
        }
        let has_labels = unnamed.len() == end
            && !cells[0].is_empty()
            && unnamed.iter().enumerate().all(|(at, &is_unnamed)| is_unnamed == (at == 0));
        let columns = (usize::from(has_labels)..end).find(|&at| !cells[at].is_empty())?..end;
        let is_row = cells[columns.clone()].iter().all(|cell| number(cell).is_ok());
        is_row.then_some(Arrangement { splitter, columns, has_labels, next_label: None })
    }

    /// A first row with a faulty cell must not pass for a header.
    fn check_none_is_a_row(&self, table: &mut Arrangement) -> Result<()> {
        let has_labels = table.has_labels;
        for (line, text) in self.0.iter().filter(|(_, text)| !(has_labels && numbers_columns(text)))
        {
            let cells: Vec<_> = table.splitter.split(text).collect();
            let filled: Vec<_> = cells.iter().filter(|cell| !cell.is_empty()).collect();
            // A title may mention a number, but does not start with one.
            let suspects = if filled.len() == table.columns.len() { filled.len() } else { 1 };
            if filled.iter().take(suspects).any(|cell| is_meant_as_value(cell)) {
                let cause = match filled.iter().find(|cell| number(cell).is_err()) {
                    Some(cell) => format!("{} is not a number", quote(cell)),
                    None => "a cell is empty".into(),
                };
                let reason =
                    format!("{cause}; correct it, or if the line is a header, start it with #");
                return Err(parse_error(*line, reason));
            }
        }
        Ok(())
    }

    /// The header's line, if its first name is one for the columns of a list of entries.
    pub fn names_columns_first(&self, table: &mut Arrangement) -> Option<u64> {
        const NAMES: [&[u8]; 7] = [b"col", b"cols", b"column", b"j", b"target", b"dst", b"to"];
        let (line, header) = self.0.last()?;
        let first = table.splitter.split(header).nth(table.columns.start)?;
        NAMES.iter().any(|name| first.eq_ignore_ascii_case(name)).then_some(*line)
    }

    pub fn no_numbers(&self) -> crate::base::Error {
        let Some((line, text)) = self.0.last() else {
            return parse_error(1, "the file holds no numbers");
        };
        let other = self.0.iter().find_map(|(_, text)| format_shown_by(text));
        let reason = || {
            format!(
                "no line so far holds only numbers, and this one is {}; delete any column of words",
                quote(text)
            )
        };
        parse_error(*line, other.map_or_else(reason, str::to_owned))
    }
}

/// Whether a line is like `,0,1,2`, which pandas writes above a table that has no names for its columns.
fn numbers_columns(line: &[u8]) -> bool {
    DELIMITERS.into_iter().any(|delimiter| {
        let mut splitter = Splitter::new(delimiter);
        let mut cells = splitter.split(line);
        cells.len() > 1
            && cells.next().is_some_and(<[u8]>::is_empty)
            && cells.enumerate().all(|(at, cell)| cell == at.to_string().as_bytes())
    })
}
