//! Whether a file's commas and points are decimal marks. Only the whole file can tell.

use super::chunk::Chunk;
use super::header::Field;
use super::numbers::groups_thousands;
use super::text::{parse_error, quote};
use crate::base::{Result, Scalar, Width};

/// A number as it is written, after its line.
pub(crate) type Sighting = (u64, Vec<u8>);

/// Something for each kind of mark that a number can have.
#[derive(Default)]
pub(crate) struct Marks<Seen> {
    /// As in `1,234`, where it could separate thousands.
    pub ambiguous_comma: Seen,
    /// As in `2,5`.
    pub decimal_comma: Seen,
    pub point: Seen,
}

/// The first number with each mark.
pub(crate) type Separators = Marks<Option<Sighting>>;

impl Separators {
    pub fn of<'c, T: Scalar, W: Width>(chunks: impl IntoIterator<Item = &'c Chunk<T, W>>) -> Self {
        let mut first = Self::default();
        for chunk in chunks {
            for (first, own) in [
                (&mut first.ambiguous_comma, &chunk.marks.ambiguous_comma),
                (&mut first.decimal_comma, &chunk.marks.decimal_comma),
                (&mut first.point, &chunk.marks.point),
            ] {
                if let (None, Some((entry, word))) = (&first, own) {
                    *first = Some((chunk.line_of(*entry), word.clone()));
                }
            }
        }
        first
    }

    pub fn check(&self, field: Field) -> Result<()> {
        let Self { ambiguous_comma, decimal_comma, point } = self;
        let refuse = |(line, word): &Sighting, mark: &str, reason: &str| {
            Err(parse_error(*line, format!("the {mark} {} {reason}", quote(word))))
        };
        let clash = |(line, word): &Sighting| {
            format!("clashes with {} on line {line}; use one decimal mark", quote(word))
        };
        match (ambiguous_comma, decimal_comma, point) {
            (Some(comma), None, _) | (Some(comma), _, Some(_)) => {
                let reason = "could be decimal or separate thousands; use a point, or drop it";
                refuse(comma, "comma in", reason)
            }
            (_, Some(comma), Some(point)) if comma < point => {
                refuse(point, "point in", &clash(comma))
            }
            (_, Some(comma), Some(point)) => refuse(comma, "comma in", &clash(point)),
            // Where points separate thousands, they all do, so the first tells.
            (.., Some(point)) if field == Field::Integer && groups_thousands(&point.1, b'.') => {
                refuse(point, "point in the integer", "could separate thousands; drop it")
            }
            _ => Ok(()),
        }
    }
}
