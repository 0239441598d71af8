//! Sparse × sparse: count each row, sum the counts, and fill the rows in place.

use std::any::Any;
use std::ops::Range;

use super::Cpu;
use super::kernels::blocks::{BlockProduct, Blocks};
use super::kernels::product::{Columns, Count, Factors, Finder, Fused, Shape, Values, window};
use super::kernels::rows::{Matrix, Rows};
use crate::engine::{Fresh, Product, Target, Terms};
use crate::error::Result;
use crate::host::memory;
use crate::host::prefix::{self, Offsets};
use crate::host::shared::Shared;
use crate::host::team::{Team, balanced_part};
use crate::index::Width;
use crate::matrix::{Pattern, PatternRef};
use crate::scalar::Scalar;
use crate::storage::{IndexBuffer, Indices, Storage};
use crate::tuning::USES_TO_MASK;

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

/// B's rows as bitmap words, which mark many columns at once.
struct Masked {
    offsets: IndexBuffer<Cpu>,
    words: IndexBuffer<Cpu>,
    masks: Vec<u64>,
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

    fn shape<'s, W: Width>(&'s self, masked: Option<&'s Masked>) -> Shape<'s, W> {
        let Terms { a, b, d } = self.terms;
        let masked = masked.map(|masked| {
            Matrix::from_rows(
                Rows::from_valid(masked.offsets.view(), masked.words.view()),
                &masked.masks,
            )
        });
        Shape { a: Rows::sampled(a), b: Rows::new(b), d: d.map(Rows::new), masked, cols: b.cols }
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

    /// Masks B if its rows are used often, and have several columns to a word.
    fn mask<W: Width>(&self) -> Result<Option<Masked>> {
        let Terms { a, b, .. } = self.terms;
        if a.nnz() < USES_TO_MASK * b.rows {
            return Ok(None);
        }
        let words_in = |row| word_runs::<W>(b, row).count();
        let sample = (0..b.rows).step_by(b.rows / 64 + 1);
        if 3 * sample.clone().map(words_in).sum::<usize>()
            >= 2 * sample.map(|row| b.row(row).len()).sum::<usize>()
        {
            return Ok(None);
        }

        let team = self.cpu.team(b.nnz());
        let offsets = prefix::offsets(team, b.rows, false, words_in)?;
        let (mut words, mut masks) = (memory::zeros(offsets.total)?, memory::zeros(offsets.total)?);
        let (to_words, to_masks) = (Shared::new(&mut words), Shared::new(&mut masks));
        team.run_ranges(b.rows, |rows| {
            let first = offsets.buffer.view().get(rows.start);
            for (position, (word, mask)) in
                (first..).zip(rows.flat_map(|row| word_runs::<W>(b, row)))
            {
                // SAFETY: these rows, counted just as they are visited, are this task's alone.
                unsafe {
                    to_words.write(position, W::new(word));
                    to_masks.write(position, mask);
                }
            }
        });
        let words = IndexBuffer::from_vec(words);
        Ok(Some(Masked { offsets: offsets.buffer, words, masks }))
    }
}

/// A row's columns as `(word, mask)`.
fn word_runs<W: Width>(b: PatternRef<'_, Cpu>, row: usize) -> impl Iterator<Item = (usize, u64)> {
    let column = move |stored: &W| stored.get() - b.columns.base;
    let runs =
        b.columns.stored::<W>()[b.row(row)].chunk_by(move |x, y| column(x) / 64 == column(y) / 64);
    runs.map(move |run| {
        (column(&run[0]) / 64, run.iter().fold(0, |mask, at| mask | 1 << (column(at) % 64)))
    })
}

fn factors<'a, T: Scalar, W: Width>(product: Product<'a, T, Cpu>) -> Factors<'a, T, W> {
    let Product { alpha, a, b, addend } = product;
    let addend = addend.map(|(beta, d)| (beta, Matrix::new(d)));
    Factors { alpha, a: Matrix::sampled(a), b: Matrix::new(b), addend }
}

pub(super) fn count<W: Width>(cpu: &Cpu, terms: Terms<'_, Cpu>) -> Result<usize> {
    let job = Job::new(cpu, terms);
    Ok(job.count(job.shape::<W>(job.mask::<W>()?.as_ref()))?.total)
}

pub(super) fn pattern<W: Width>(
    cpu: &Cpu,
    terms: Terms<'_, Cpu>,
    value_bytes: usize,
) -> Result<Pattern<Cpu>> {
    let job = Job::new(cpu, terms);
    let masked = job.mask::<W>()?;
    let shape = job.shape::<W>(masked.as_ref());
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
    let masked = job.mask::<W>()?;
    let (shape, factors) = (job.shape::<W>(masked.as_ref()), factors(product));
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
