//! The banner and the size line.

use std::fmt;

use super::text::{Text, parse_error, quote};
use super::{fields, numbers};
use crate::base::{Result, Scalar};

/// Lines that may stand above the banner, besides comments and blank ones.
const MOST_TITLE_LINES: usize = 20;

/// What a file says of itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Header {
    /// The numbers of rows and columns. A vector has one column.
    pub shape: (usize, usize),
    /// The number of entries written out, before symmetry is expanded.
    pub entries: usize,
    /// Whether entries give their positions.
    pub format: FileFormat,
    /// What the values are.
    pub field: Field,
    /// What stands across the diagonal from an entry.
    pub symmetry: Symmetry,
    pub(super) is_vector: bool,
}

/// Declares a banner word's values, with the spelling that each is written in.
macro_rules! banner_word {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            const WORDS: &[(&str, Self)] = &[$(($word, Self::$variant)),*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }
    };
}

banner_word! {
    /// How a file lists its entries.
    FileFormat {
        /// Sparse: each entry gives its row and column.
        Coordinate = "coordinate",
        /// Dense: every value, column by column.
        Array = "array",
    }
}

banner_word! {
    /// What a file's values are.
    Field {
        /// One number.
        Real = "real",
        /// A real and an imaginary part.
        Complex = "complex",
        /// One whole number.
        Integer = "integer",
        /// Nothing: every entry is one.
        Pattern = "pattern",
    }
}

banner_word! {
    /// What stands across the diagonal from each entry of a file.
    Symmetry {
        /// Nothing.
        General = "general",
        /// An equal value.
        Symmetric = "symmetric",
        /// Its negative.
        SkewSymmetric = "skew-symmetric",
        /// Its conjugate.
        Hermitian = "hermitian",
    }
}

impl Field {
    pub(crate) fn of<T: Scalar>() -> Self {
        if T::IS_COMPLEX { Self::Complex } else { Self::Real }
    }
}

impl Symmetry {
    pub(super) fn mirror<T: Scalar>(self) -> Option<fn(T) -> T> {
        match self {
            Self::General => None,
            Self::Symmetric => Some(|value| value),
            Self::SkewSymmetric => Some(|value| -value),
            Self::Hermitian => Some(T::conjugate),
        }
    }

    /// The first row that an array file lists in a column.
    pub(super) fn first_row(self, column: usize) -> usize {
        match self {
            Self::General => 0,
            Self::SkewSymmetric => column + 1,
            Self::Symmetric | Self::Hermitian => column,
        }
    }
}

impl Header {
    /// Also returns the banner's line.
    pub(super) fn read(text: &mut Text<'_>) -> Result<(Self, u64)> {
        let (mut start, mut other_format, mut title_lines) = (None, None, 0);
        let mut header = loop {
            let too_far = title_lines > MOST_TITLE_LINES;
            let Some(line) = text.next_line()?.filter(|_| !too_far) else {
                let example = "%%MatrixMarket matrix coordinate real general";
                let start = start.unwrap_or("end at once".into());
                let reason = other_format.map_or_else(
                    || {
                        format!(
                            "the file must start like `{example}`, not {start}; if it is a table, an \
                             edge list or triplets, say which with --format"
                        )
                    },
                    str::to_owned,
                );
                return Err(parse_error(1, format!("no banner; {reason}")));
            };
            start.get_or_insert_with(|| quote(line));
            other_format = other_format.or_else(|| format_shown_by(line));
            title_lines += usize::from(!fields::content(line).is_empty());
            let line = fields::plain(line).to_ascii_lowercase();
            let mut words = fields::words(&line);
            if let Some(b"%%matrixmarket" | b"%matrixmarket") = words.next() {
                break Self::from_banner(words).map_err(|reason| parse_error(text.line, reason))?;
            }
        };
        let banner_line = text.line;
        loop {
            let Some(line) = text.next_line()? else {
                return Err(parse_error(text.line, "the file ends before its size line"));
            };
            if !fields::content(line).is_empty() {
                header.read_sizes(line).map_err(|reason| parse_error(text.line, reason))?;
                return Ok((header, banner_line));
            }
        }
    }

    pub(crate) fn new(
        format: FileFormat,
        field: Field,
        symmetry: Symmetry,
        shape: (usize, usize),
    ) -> Self {
        Self { shape, entries: 0, format, field, symmetry, is_vector: false }
    }

    /// The banner and the size line.
    pub(crate) fn to_text(self) -> String {
        let Self { shape: (rows, cols), entries, format, field, symmetry, is_vector } = self;
        let (object, mut sizes) = if is_vector {
            ("vector", format!("{rows}"))
        } else {
            ("matrix", format!("{rows} {cols}"))
        };
        if format == FileFormat::Coordinate {
            sizes += &format!(" {entries}");
        }
        format!("%%MatrixMarket {object} {format} {field} {symmetry}\n{sizes}\n")
    }

    pub(crate) fn check_fits<T: Scalar>(&self, banner_line: u64) -> Result<()> {
        if self.field == Field::Complex && !T::IS_COMPLEX {
            let reason = format!("the file is complex, so it cannot be read as {}", T::NAME);
            return Err(parse_error(banner_line, reason));
        }
        Ok(())
    }

    fn from_banner<'a>(mut words: impl Iterator<Item = &'a [u8]>) -> Result<Self, String> {
        let is_vector = choose("object", words.next(), &[("matrix", false), ("vector", true)])?;
        let format = choose("format", words.next(), FileFormat::WORDS)?;
        let field = match words.next() {
            Some(b"double") => Field::Real,
            Some(b"unsigned-integer") => Field::Integer,
            word => choose("field", word, Field::WORDS)?,
        };
        let symmetry = choose("symmetry", words.next(), Symmetry::WORDS)?;
        if let Some(word) = words.find(|&word| choose("", Some(word), Symmetry::WORDS).is_ok()) {
            return Err(format!("the banner gives two symmetries, {symmetry} and {}", quote(word)));
        }
        if (format, field) == (FileFormat::Array, Field::Pattern) {
            return Err("an array file cannot be a pattern; use the coordinate format".into());
        }
        if is_vector && symmetry != Symmetry::General {
            return Err(format!("a vector cannot be {symmetry}"));
        }
        Ok(Self { shape: (0, 0), entries: 0, format, field, symmetry, is_vector })
    }

    fn read_sizes(&mut self, line: &[u8]) -> Result<(), String> {
        let names = ["rows", "columns", "entries"].into_iter().filter(|&name| match name {
            "columns" => !self.is_vector,
            "entries" => self.format == FileFormat::Coordinate,
            _ => true,
        });
        let content = fields::content(line);
        fields::check_ungrouped(&content)?;
        let (names, words): (Vec<_>, Vec<_>) = (names.collect(), fields::words(&content).collect());
        if words.len() != names.len() {
            return Err(format!(
                "the size line must give the {}, but is {}",
                names.join(", "),
                quote(line)
            ));
        }
        let size = |wanted: &str| {
            let Some(at) = names.iter().position(|&name| name == wanted) else { return Ok(1) };
            numbers::count(words[at], i64::MAX as usize)?.ok_or_else(|| {
                format!(
                    "the number of {wanted} must be from 0 to 2⁶³ − 1, but is {}",
                    quote(words[at])
                )
            })
        };
        let (rows, cols) = (size("rows")?, size("columns")?);
        if self.symmetry != Symmetry::General && rows != cols {
            return Err(format!(
                "a {} matrix must be square, but this is {rows}×{cols}",
                self.symmetry
            ));
        }
        let all = rows as u128 * cols as u128;
        let entries = match (self.format, self.symmetry) {
            (FileFormat::Coordinate, _) => size("entries")? as u128,
            (_, Symmetry::General) => all,
            (_, Symmetry::SkewSymmetric) => (all - rows as u128) / 2,
            _ => (all + rows as u128) / 2,
        };
        self.shape = (rows, cols);
        self.entries = entries.try_into().map_err(|_| format!("{entries} entries are too many"))?;
        Ok(())
    }

    /// How many indices start an entry, and how many numbers follow.
    pub(super) fn fields(&self) -> (usize, usize) {
        let indices =
            if self.format == FileFormat::Array { 0 } else { 2 - usize::from(self.is_vector) };
        let numbers = match self.field {
            Field::Pattern => 0,
            Field::Real | Field::Integer => 1,
            Field::Complex => 2,
        };
        (indices, numbers)
    }
}

/// What to say of a file with no banner that has this line.
pub(super) fn format_shown_by(line: &[u8]) -> Option<&'static str> {
    let words: Vec<_> = fields::words(line).take(6).collect();
    let is_matrix_type = |word: &[u8]| {
        let letters = [&b"RCPIQ"[..], b"SUHZR", b"AE"];
        word.len() == 3
            && word.to_ascii_uppercase().iter().zip(letters).all(|it| it.1.contains(it.0))
    };
    match &words[..] {
        _ if line.contains(&0) => Some(
            "the file is binary, or UTF-16 with no byte-order mark; save it as Matrix Market in UTF-8",
        ),
        [kind, sizes @ ..]
            if is_matrix_type(kind)
                && sizes.len() >= 3
                && sizes.iter().copied().flatten().all(u8::is_ascii_digit) =>
        {
            Some(
                "this is a Harwell-Boeing (Rutherford-Boeing) file; in Python, run \
                  `scipy.io.mmwrite('a.mtx', scipy.io.hb_read(FILE))`",
            )
        }
        [b"#", b"Created", b"by", b"Octave", ..] => Some(
            "this is Octave's form of a MATLAB file; in Octave, run `[i, j, v] = find(A); \
                  dlmwrite('a.csv', [i j v], 'precision', 17)`, and read that as triplets that count from 1",
        ),
        [first, ..] if [&b"[["[..], b"{\""].iter().any(|it| first.starts_with(it)) => Some(
            "this is JSON or a printed array; in Python, run \
             `numpy.save('a.npy', json.load(open(FILE)))`",
        ),
        _ => None,
    }
}

fn choose<C: Copy>(what: &str, word: Option<&[u8]>, choices: &[(&str, C)]) -> Result<C, String> {
    let found = choices.iter().find(|(name, _)| Some(name.as_bytes()) == word);
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names = choices.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
        let word = word.map_or("missing".into(), quote);
        format!("the banner's {what} is {word}; it must be one of {names}")
    })
}
