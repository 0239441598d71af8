//! The matrices that a command names, spread over the ranks.

use std::collections::HashMap;
use std::io::empty;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sparlin::distributed::{Cluster, Csr, CsrRef, Dense, Partition, Reader, gallery};
use sparlin::io::{Field, Header};
use sparlin::{Backend, Scalar};

use super::{as_rank_0_says, on_rank_0};
use crate::args::Op;
use crate::generator::{Generator, only_dense};
use crate::inputs::label;
use crate::streams::{Stream, Streams};

/// Files are opened first, because their headers decide the type in which they are read.
pub struct Inputs<'a, B: Backend> {
    cluster: &'a Cluster<B>,
    headers: HashMap<String, Header>,
    unread: HashMap<String, Reader<'a, B>>,
    /// Rank 0's.
    streams: Streams,
}

pub fn view<T: Scalar, B: Backend>(op: Op, a: &Csr<T, B>) -> CsrRef<'_, T, B> {
    match op {
        Op::N => a.into(),
        Op::T => a.transpose(),
        Op::H => a.adjoint(),
    }
}

/// Rank 0 decides whether the name is a file's, since the others may not see its files.
fn generator(name: &str) -> Result<Option<Generator>> {
    Generator::parse(name, as_rank_0_says(Path::new(name).exists()))
}

impl<'a, B: Backend> Inputs<'a, B> {
    pub fn open(cluster: &'a Cluster<B>, names: &[&str]) -> Result<Self> {
        let streams = on_rank_0(|| Streams::new(names))?.unwrap_or_default();
        let mut inputs = Self { cluster, headers: HashMap::new(), unread: HashMap::new(), streams };
        for &name in names {
            if generator(name)?.is_none() && !inputs.unread.contains_key(name) {
                let reader = inputs.reader(name)?;
                inputs.headers.insert(name.to_owned(), reader.header());
                inputs.unread.insert(name.to_owned(), reader);
            }
        }
        Ok(inputs)
    }

    pub fn any_complex(&self) -> bool {
        self.headers.values().any(|header| header.field == Field::Complex)
    }

    /// A file's rows and columns are spread as the `wanted` ones, where they are as many.
    pub fn sparse<T: Scalar>(
        &mut self,
        name: &str,
        wanted: [Option<&Partition>; 2],
    ) -> Result<Csr<T, B>> {
        let cluster = self.cluster;
        match generator(name)? {
            None => {
                let reader = self.reader(name)?;
                let (rows, cols) = reader.header().shape;
                let fitting = |axis: usize, len| wanted[axis].filter(|it| it.total() == len);
                reader.read_csr(fitting(0, rows), fitting(1, cols))
            }
            Some(Generator::Sparse(generator)) => gallery::generate(cluster, generator),
            Some(Generator::Ones(_) | Generator::Random(_)) => return Err(only_dense(name)),
        }
        .with_context(|| label(name))
    }

    /// op of the matrix, which must have these `rows`.
    pub fn dense<T: Scalar>(
        &mut self,
        name: &str,
        op: Op,
        rows: &Partition,
    ) -> Result<Dense<T, B>> {
        let (cluster, height) = (self.cluster, rows.total());
        let check_height = |found: usize| {
            ensure!(
                found == height,
                "shape mismatch: {name} gives {found} rows, but {height} are needed"
            );
            Ok(())
        };
        match generator(name)? {
            Some(Generator::Ones(cols)) => Dense::from_fn(cluster, rows, cols, |_, _| T::one()),
            Some(Generator::Random(cols)) => Dense::from_fn(cluster, rows, cols, |row, column| {
                let position =
                    if op == Op::N { row * cols + column } else { column * height + row };
                let stored = sparlin::gallery::random_element::<T>(position);
                if op == Op::H { T::from_complex64(stored.to_complex64().conj()) } else { stored }
            }),
            None if op == Op::N => {
                let reader = self.reader(name)?;
                check_height(reader.header().shape.0)?;
                reader.read_dense(rows)
            }
            _ => {
                let stored = self.sparse::<T>(name, [None; 2])?;
                let b = view(op, &stored);
                check_height(b.row_partition().total())?;
                let own = cluster.redistribute(b, rows, b.column_partition())?.to_rows(cluster)?;
                let first = rows.range(cluster.rank()).start;
                Dense::from_fn(cluster, rows, own.shape().1, |row, column| {
                    own.get(row - first, column).unwrap_or_else(T::zero)
                })
            }
        }
        .with_context(|| label(name))
    }

    fn reader(&mut self, name: &str) -> Result<Reader<'a, B>> {
        if let Some(reader) = self.unread.remove(name) {
            return Ok(reader);
        }
        let stream = on_rank_0(|| self.streams.open(name))?.flatten();
        match as_rank_0_says(stream.is_some()) {
            true => Reader::new(self.cluster, stream.unwrap_or(Box::new(empty()) as Stream)),
            false => Reader::open(self.cluster, name),
        }
        .with_context(|| label(name))
    }
}
