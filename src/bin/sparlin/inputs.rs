//! The matrices that a command names: files, standard input and generators.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use sparlin::io::{Field, Header, Reader};
use sparlin::{Csr, Dense, Index, Layout, Scalar, gallery};

use crate::progress::Progress;

const GENERATORS: [&str; 8] = [
    "stencil7:N",
    "stencil27:N",
    "blocks:N,D",
    "elasticity:N",
    "uniform:N,D",
    "rmat:S,D",
    "ones:N",
    "random:N",
];

/// Files are opened first, because their headers decide the types in which they are read.
pub struct Inputs {
    headers: HashMap<String, Header>,
    unread: HashMap<String, Reader<'static>>,
}

/// A generator's name, and its numbers.
type Generator<'a> = (&'a str, Vec<usize>);

impl Inputs {
    pub fn open(names: &[&str]) -> Result<Self> {
        let mut unread = HashMap::new();
        for &name in names {
            if generator(name)?.is_none() && !unread.contains_key(name) {
                unread.insert(name.to_owned(), open(name)?);
            }
        }
        let headers = unread.iter().map(|(name, reader)| (name.clone(), reader.header())).collect();
        Ok(Self { headers, unread })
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
        let Some((kind, numbers)) = generator(name)? else {
            return self.reader(name)?.read_csr().with_context(|| label(name));
        };
        match (kind, numbers.as_slice()) {
            ("stencil7", &[n]) => gallery::stencil7(n),
            ("stencil27", &[n]) => gallery::stencil27(n),
            ("blocks", &[n, dim]) => gallery::blocks(n, dim),
            ("elasticity", &[n]) => gallery::blocks(n, 3),
            ("uniform", &[n, per_row]) => gallery::uniform(n, per_row),
            ("rmat", &[scale, per_row]) => {
                gallery::rmat(scale.try_into().unwrap_or(u32::MAX), per_row)
            }
            _ => bail!("{name} has no number of rows, so it serves only as a dense operand B"),
        }
        .with_context(|| label(name))
    }

    /// `shape` gives the shape that `ones:N` or `random:N` has, from its N.
    pub fn dense<T: Scalar>(
        &mut self,
        name: &str,
        shape: impl Fn(usize) -> (usize, usize),
    ) -> Result<Dense<T>> {
        let _progress = Progress::start(format!("reading {name}"));
        match generator(name)? {
            None => self.reader(name)?.read_dense(Layout::RowMajor),
            Some(("ones", n)) => Dense::from_fn(shape(n[0]), Layout::RowMajor, |_, _| T::one()),
            Some(("random", n)) => gallery::random_dense(shape(n[0]), Layout::RowMajor),
            Some(_) => self.sparse::<T, i64>(name)?.to_dense(Layout::RowMajor),
        }
        .with_context(|| label(name))
    }

    fn reader(&mut self, name: &str) -> Result<Reader<'static>> {
        match self.unread.remove(name) {
            Some(reader) => Ok(reader),
            None if name == "-" => bail!("standard input can be read only once; save it to a file"),
            None => open(name),
        }
    }
}

fn label(name: &str) -> String {
    if name == "-" { "standard input" } else { name }.to_owned()
}

fn open(name: &str) -> Result<Reader<'static>> {
    if name == "-" { Reader::new(std::io::stdin()) } else { Reader::open(name) }
        .with_context(|| label(name))
}

/// `None` if the name is a file's.
fn generator(name: &str) -> Result<Option<Generator<'_>>> {
    let Some((kind, numbers)) = name.split_once(':').filter(|_| !Path::new(name).exists()) else {
        return Ok(None);
    };
    let Some(form) = GENERATORS.iter().find(|form| form.split(':').next() == Some(kind)) else {
        bail!("{name} is no file, and no generator; those are {}", GENERATORS.join(" "));
    };
    let numbers: Option<Vec<usize>> =
        numbers.split(',').map(|number| number.parse().ok()).collect();
    let numbers = numbers.filter(|numbers| numbers.len() == form.split(',').count());
    Ok(Some((
        kind,
        numbers.ok_or_else(|| anyhow!("{name} must have the form {form}, with whole numbers"))?,
    )))
}
