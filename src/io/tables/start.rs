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
}

/// The lines above the numbers.
#[derive(Default)]
pub(super) struct Titles(Vec<(u64, Vec<u8>)>);

impl Titles {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The table's arrangement if this line is its first row. Otherwise the line is kept as a title.
    pub fn offer(&mut self, number: u64, line: &[u8]) -> Result<Option<Arrangement>> {
        let fitting =
            DELIMITERS.into_iter().filter_map(|delimiter| self.arrangement(delimiter, line));
        // A line with one cell fits every delimiter, and `1,5` is two cells unless another one cuts it.
        let mut fitting: Vec<_> = fitting.collect();
        let cuts = |it: &mut Arrangement| it.splitter.split(line).len() > 1;
        let best = fitting.iter_mut().position(cuts).or(fitting.len().checked_sub(1));
        if let Some(mut found) = best.map(|at| fitting.swap_remove(at)) {
            return self.check_none_is_a_row(&mut found).map(|()| Some(found));
        }
        self.0.push((number, line.to_vec()));
        if self.0.len() > MOST_TITLE_LINES { Err(self.no_numbers()) } else { Ok(None) }
    }

    fn arrangement(&self, delimiter: u8, line: &[u8]) -> Option<Arrangement> {
        let mut splitter = Splitter::new(delimiter);
        let has_labels = self.0.last().is_some_and(|(_, header)| {
            let names: Vec<_> = splitter.split(header).map(<[u8]>::is_empty).collect();
            names.starts_with(&[true, false])
        });
        let cells: Vec<_> = splitter.split(line).collect();
        let start = (usize::from(has_labels)..cells.len()).find(|&at| !cells[at].is_empty())?;
        let columns = start..cells.iter().rposition(|cell| !cell.is_empty())? + 1;
        let own = &cells[columns.clone()];
        // pandas numbers the columns of a table that has no names for them.
        let counts = |(at, cell): (usize, &&[u8])| *cell == at.to_string().as_bytes();
        let is_header = start == 1 && !has_labels && own.iter().enumerate().all(counts);
        let is_row = !is_header && own.iter().all(|cell| number(cell).is_ok());
        is_row.then_some(Arrangement { splitter, columns, has_labels })
    }

    /// A first row with a faulty cell must not pass for a header.
    fn check_none_is_a_row(&self, table: &mut Arrangement) -> Result<()> {
        let header = self.0.len().saturating_sub(usize::from(table.has_labels));
        for (line, text) in &self.0[..header] {
            let cells: Vec<_> = table.splitter.split(text).collect();
            let own = cells
                .get(table.columns.clone())
                .filter(|own| own.iter().any(|it| is_meant_as_value(it)));
            let rest_is_empty = || cells[table.columns.end..].iter().all(|it| it.is_empty());
            if let Some(faulty) = own
                .filter(|_| rest_is_empty())
                .and_then(|own| own.iter().find(|it| number(it).is_err()))
            {
                let cause = if faulty.is_empty() {
                    "a cell is empty".into()
                } else {
                    format!("{} is not a number", quote(faulty))
                };
                let reason =
                    format!("{cause}; correct it, or if the line is a header, start it with #");
                return Err(parse_error(*line, reason));
            }
        }
        Ok(())
    }

    pub fn no_numbers(&self) -> crate::base::Error {
        let Some((line, text)) = self.0.last() else {
            return parse_error(1, "the file holds no numbers");
        };
        let other = self.0.iter().find_map(|(_, text)| format_shown_by(text));
        let reason = || format!("no line so far holds only numbers; this one is {}", quote(text));
        parse_error(*line, other.map_or_else(reason, str::to_owned))
    }
}
