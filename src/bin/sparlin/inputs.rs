//! The matrices that a command names: files, standard input and generators.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use sparlin::io::{Field, FileFormat, FileKind, Header, Reader};
use sparlin::{Csr, Dense, Index, Layout, Scalar, gallery};

use crate::files::Files;
use crate::generator::{Generator, only_dense};
use crate::positions::Positions;
use crate::progress::Progress;
use crate::streams::Streams;

/// A file with more rows than this for each entry is described without a word for each row.
const ROWS_PER_ENTRY: usize = 8;

/// Files are opened first, because their headers decide the types in which they are read.
pub struct Inputs {
    headers: HashMap<String, Header>,
    unread: HashMap<String, Reader<'static>>,
    streams: Streams,
    pub files: Files,
}

impl Inputs {
    pub fn open(names: &[&str], files: Files) -> Result<Self> {
        let streams = Streams::new(names)?;
        let mut inputs = Self { headers: HashMap::new(), unread: HashMap::new(), streams, files };
        for &name in names {
            if generator(name)?.is_none() && !inputs.unread.contains_key(name) {
                let reader = inputs.reader(name)?;
                inputs.headers.insert(name.to_owned(), reader.header());
                inputs.unread.insert(name.to_owned(), reader);
            }
        }
        Ok(inputs)
    }

    /// `None` for a generator.
    pub fn header(&self, name: &str) -> Option<Header> {
        self.headers.get(name).copied()
    }

    pub fn any_complex(&self) -> bool {
        self.headers.values().any(|header| header.field == Field::Complex)
    }

    pub fn need_wide_indices(&self) -> bool {
        self.headers
            .values()
            .any(|header| i32::try_from(header.shape.0.max(header.shape.1)).is_err())
    }

    pub fn sparse<T: Scalar, I: Index>(&mut self, name: &str) -> Result<Csr<T, I>> {
        let _progress = Progress::start(format!("reading {name}"));
        match generator(name)? {
            None => self.reader(name)?.read_csr(),
            Some(Generator::Sparse(generator)) => generator.generate(),
            Some(Generator::Ones(_) | Generator::Random(_)) => return Err(only_dense(name)),
        }
        .with_context(|| label(name))
    }

    /// `shape` gives the shape that `ones:N` or `random:N` has, from its N.
    pub fn dense<T: Scalar>(
        &mut self,
        name: &str,
        shape: &dyn Fn(usize) -> (usize, usize),
    ) -> Result<Dense<T>> {
        let _progress = Progress::start(format!("reading {name}"));
        match generator(name)? {
            None => self.reader(name)?.read_dense(Layout::RowMajor).map(|dense| {
                // A bare vector may be typed along one line.
                let is_table = FileKind::of_name(name) == Some(FileKind::Table);
                let is_lying = is_table && dense.shape().0 == 1 && shape(1) == (dense.shape().1, 1);
                if is_lying { dense.into_vec().into() } else { dense }
            }),
            Some(Generator::Ones(n)) => Dense::from_fn(shape(n), Layout::RowMajor, |_, _| T::one()),
            Some(Generator::Random(n)) => gallery::random_dense(shape(n), Layout::RowMajor),
            Some(_) => self.sparse::<T, i64>(name)?.to_dense(Layout::RowMajor),
        }
        .with_context(|| label(name))
    }

    /// Takes memory by the entries alone, however many rows are empty.
    pub fn positions<T: Scalar, I: Index>(&mut self, name: &str) -> Result<Positions<T, I>> {
        let is_mostly_empty = |header: Header| {
            header.format == FileFormat::Coordinate
                && header.shape.0 / ROWS_PER_ENTRY > header.entries
        };
        if !self.header(name).is_some_and(is_mostly_empty) {
            return self.sparse(name).map(Positions::all_rows);
        }
        let _progress = Progress::start(format!("reading {name}"));
        let entries = self.reader(name)?.read_coo();
        entries.and_then(|it| Positions::renumbered(&it)).with_context(|| label(name))
    }

    fn reader(&mut self, name: &str) -> Result<Reader<'static>> {
        if let Some(reader) = self.unread.remove(name) {
            return Ok(reader);
        }
        let (stream, options) = (self.streams.open(name)?, self.files.reading());
        stream
            .map_or_else(|| options.open(name), |stream| options.read(stream))
            .with_context(|| label(name))
    }
}

pub fn label(name: &str) -> String {
    if name == "-" { "standard input" } else { name }.to_owned()
}

/// `None` if the name is a file's.
fn generator(name: &str) -> Result<Option<Generator>> {
    Generator::parse(name, Path::new(name).exists())
}
