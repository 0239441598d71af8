//! Sparse × sparse: count each row, sum the counts, and fill the rows in place.

use std::any::Any;
use std::ops::Range;

use super::Cpu;
use super::kernels::blocks::{BlockProduct, Blocks};
use super::kernels::product::{Columns, Count, Factors, Finder, Fused, Shape, Values, window};
use super::kernels::rows::{Matrix, Rows};
use super::shortcuts::Shortcuts;
use crate::engine::{Fresh, Product, Target, Terms};
use crate::error::Result;
use crate::host::memory;
use crate::host::prefix::{self, Offsets};
use crate::host::shared::Shared;
use crate::host::team::{Team, balanced_part};
use crate::index::Width;
use crate::matrix::Pattern;
use crate::scalar::Scalar;
use crate::storage::{IndexBuffer, Indices, Storage};

/// A product's patterns, and the threads that it is worth.
struct Job<'a> {
    cpu: &'a Cpu,
    terms: Terms<'a, Cpu>,
    team: Team<'a>,
}

/// A dense window of sums, all zero between rows.
struct Sums<T>(Vec<T>);

impl<T> Default for Sums<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'a> Job<'a> {
    fn new(cpu: &'a Cpu, terms: Terms<'a, Cpu>) -> Self {
        let Terms { a, b, d } = terms;
        let products = a.nnz().saturating_mul(b.nnz() / b.rows.max(1) + 2);
        Self {
            cpu,
            terms,
            team: cpu.team(products.saturating_add(a.rows + d.map_or(0, |d| d.nnz()))),
        }
    }

    fn shape<'s, W: Width>(&'s self, shortcuts: &'s Shortcuts) -> Shape<'s, W> {
        let Terms { a, b, d } = self.terms;
        Shape {
            a: Rows::sampled(a),
            b: Rows::new(b),
            d: d.map(Rows::new),
            masked: shortcuts.masked(),
            shifted: shortcuts.shifted(),
            cols: b.cols,
        }
    }

    /// Runs `task` on balanced ranges of rows, lending each thread a state of its own.
    fn run<S: Any + Send + Default>(
        &self,
        result_offsets: Option<Indices<'_, Cpu>>,
        reserve: impl Fn(&mut S, usize) -> Result<()>,
        task: impl Fn(&mut S, Range<usize>) + Sync,
    ) -> Result<()> {
        let (Terms { a, b, .. }, team) = (self.terms, self.team);
        let mut states = self.cpu.scratch.lease::<Vec<S>>();
        let members = states.len().max(team.size());
        states.resize_with(members, S::default);
        states[..team.size()].iter_mut().try_for_each(|state| reserve(state, window(b.cols)))?;
        let weight =
            |row| a.offsets.get(row) + result_offsets.map_or(0, |offsets| offsets.get(row));
        team.run_with(&mut states, team.tasks(), |state, part| {
            task(state, balanced_part(a.rows, weight, team.tasks(), part));
        });
        Ok(())
    }

    fn count<W: Width>(&self, shape: Shape<'_, W>) -> Result<Offsets> {
        let rows = self.terms.a.rows;
        let mut counts = self.cpu.scratch::<W>(rows)?;
        let counts = counts.as_mut_slice();
        let to_counts = Shared::new(counts);
        self.run(None, Finder::reserve, |finder, rows| {
            self.cpu.simd.run_scalar(Count { shape, rows, finder, counts: to_counts });
        })?;
        prefix::offsets(self.cpu.team(rows), rows, W::WIDE, |row| counts[row].get())
    }
}

fn factors<'a, T: Scalar, W: Width>(product: Product<'a, T, Cpu>) -> Factors<'a, T, W> {
    let Product { alpha, a, b, addend } = product;
    let addend = addend.map(|(beta, d)| (beta, Matrix::new(d)));
    Factors { alpha, a: Matrix::sampled(a), b: Matrix::new(b), addend }
}

pub(super) fn count<W: Width>(cpu: &Cpu, terms: Terms<'_, Cpu>) -> Result<usize> {
    let job = Job::new(cpu, terms);
    Ok(job.count(job.shape::<W>(&Shortcuts::find::<W>(cpu, terms)?))?.total)
}

pub(super) fn pattern<W: Width>(
    cpu: &Cpu,
    terms: Terms<'_, Cpu>,
    value_bytes: usize,
) -> Result<Pattern<Cpu>> {
    let job = Job::new(cpu, terms);
    let shortcuts = Shortcuts::find::<W>(cpu, job.terms)?;
    let shape = job.shape::<W>(&shortcuts);
    let counted = job.count(shape)?;
    memory::check_limit(counted.total as u128, size_of::<W>().saturating_add(value_bytes))?;
    let mut all_columns = memory::zeros(counted.total)?;
    let (offsets, columns) = (counted.buffer.view(), Shared::new(&mut all_columns));
    job.run(Some(offsets), Finder::reserve, |finder, rows| {
        cpu.simd.run_scalar(Columns { shape, rows, finder, offsets, columns });
    })?;
    Ok(Pattern::from_offsets(terms.b.cols, counted, IndexBuffer::from_vec(all_columns)))
}

pub(super) fn values<T: Scalar, W: Width>(
    cpu: &Cpu,
    product: Product<'_, T, Cpu>,
    c: Target<'_, T, Cpu>,
) -> Result<()> {
    let (factors, values) = (factors::<T, W>(product), Shared::new(c.values.into_slice()));
    let reserve = |sums: &mut Sums<T>, width| memory::ensure_len(&mut sums.0, width);
    Job::new(cpu, product.terms()).run(Some(c.pattern.offsets), reserve, |Sums(sums), rows| {
        cpu.simd.run_scalar(Values { factors, rows, sums, c: Rows::new(c.pattern), values });
    })
}

pub(super) fn block_values<T: Scalar>(
    cpu: &Cpu,
    product: Product<'_, T, Cpu>,
    c: Target<'_, T, Cpu>,
) {
    let (alpha, a, b) = (product.alpha, Blocks::new(product.a), Blocks::new(product.b));
    let addend = product.addend.map(|(beta, d)| (beta, Blocks::new(d)));
    let team = cpu.team(c.values.len().saturating_mul(c.geometry.block_dim));
    let (geometry, values, c) = (c.geometry, Shared::new(c.values.into_slice()), c.pattern);
    team.run(team.tasks(), |task| {
        let rows = c.balanced_rows(team.tasks(), task);
        cpu.simd.run_scalar(BlockProduct { alpha, a, b, addend, c, geometry, values, rows });
    });
}

pub(super) fn fused<T: Scalar, W: Width>(
    cpu: &Cpu,
    product: Product<'_, T, Cpu>,
) -> Result<Fresh<T, Cpu>> {
    let job = Job::new(cpu, product.terms());
    let shortcuts = Shortcuts::find::<W>(cpu, job.terms)?;
    let (shape, factors) = (job.shape::<W>(&shortcuts), factors(product));
    let counted = job.count(shape)?;
    let (nnz, offsets) = (counted.total, counted.buffer.view());
    memory::check_limit(nnz as u128, size_of::<W>() + size_of::<T>())?;
    let (mut all_columns, mut all_values) =
        (memory::with_capacity(nnz)?, memory::with_capacity(nnz)?);
    let (columns, values) =
        (Shared::spare(&mut all_columns, nnz), Shared::spare(&mut all_values, nnz));

    let reserve = |(finder, sums): &mut (Finder, Sums<T>), width| {
        finder.reserve(width)?;
        memory::ensure_len(&mut sums.0, width)
    };
    job.run(Some(offsets), reserve, |(finder, Sums(sums)), rows| {
        let pattern = Columns { shape, rows, finder, offsets, columns };
        cpu.simd.run_scalar(Fused { pattern, factors, sums, values });
    })?;
    // SAFETY: the kernel wrote every entry of every row.
    unsafe {
        all_columns.set_len(nnz);
        all_values.set_len(nnz);
    }
    Ok((Pattern::from_offsets(shape.cols, counted, IndexBuffer::from_vec(all_columns)), all_values))
}
