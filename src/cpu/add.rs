//! Sparse + sparse: count each row, sum the counts, and merge.

use std::ops::Range;

use super::Cpu;
use super::kernels::blocks::{Blocks, update_block};
use super::kernels::merge::{Run, merge};
use super::kernels::rows::Rows;
use crate::engine::{Fresh, Sum, Target};
use crate::error::Result;
use crate::host::memory;
use crate::host::prefix::{self, Offsets};
use crate::host::shared::Shared;
use crate::host::team::balanced_part;
use crate::index::Width;
use crate::matrix::{Pattern, PatternRef};
use crate::scalar::Scalar;
use crate::storage::{IndexBuffer, Storage};

/// Two patterns of one shape.
struct Pair<'a, W> {
    cpu: &'a Cpu,
    patterns: [PatternRef<'a, Cpu>; 2],
    rows: [Rows<'a, W>; 2],
}

impl<'a, W: Width> Pair<'a, W> {
    fn new(cpu: &'a Cpu, a: PatternRef<'a, Cpu>, b: PatternRef<'a, Cpu>) -> Self {
        Self { cpu, patterns: [a, b], rows: [Rows::new(a), Rows::new(b)] }
    }

    fn for_each_row_range(&self, task: impl Fn(Range<usize>) + Sync) {
        let [a, b] = self.patterns;
        let team = self.cpu.team(a.nnz() + b.nnz() + a.rows);
        let entries_before = |row| a.offsets.get(row) + b.offsets.get(row);
        team.run(team.tasks(), |part| {
            task(balanced_part(a.rows, entries_before, team.tasks(), part))
        });
    }

    /// Gives `visit` each column of a row of the sum, with its entry in A and in B.
    #[inline(always)]
    fn merge_row(&self, row: usize, mut visit: impl FnMut(usize, Option<usize>, Option<usize>)) {
        let [in_a, in_b] = [self.patterns[0].row(row), self.patterns[1].row(row)];
        let (first_a, first_b) = (in_a.start, in_b.start);
        let [a, b] = &self.rows;
        merge(
            Run { columns: &a.columns[in_a], base: a.base },
            Run { columns: &b.columns[in_b], base: b.base },
            #[inline(always)]
            |column, i, j| visit(column, i.map(|i| first_a + i), j.map(|j| first_b + j)),
        );
    }

    fn count(&self) -> Result<Offsets> {
        let rows = self.patterns[0].rows;
        let mut counts = self.cpu.scratch::<W>(rows)?;
        let counts = counts.as_mut_slice();
        let to_counts = Shared::new(counts);
        self.for_each_row_range(|range| {
            for row in range {
                let mut count = 0;
                self.merge_row(row, |_, _, _| count += 1);
                // SAFETY: each row is one task's.
                unsafe { to_counts.write(row, W::new(count)) };
            }
        });
        prefix::offsets(self.cpu.team(rows), rows, W::WIDE, |row| counts[row].get())
    }

    /// Calls `visit(position, column, entry of A, entry of B)` once for each position of the sum.
    #[inline(always)]
    fn fill(
        &self,
        offsets: crate::storage::Indices<'_, Cpu>,
        visit: impl Fn(usize, usize, Option<usize>, Option<usize>) + Sync,
    ) {
        self.for_each_row_range(|range| {
            let mut position = offsets.get(range.start);
            for row in range {
                self.merge_row(
                    row,
                    #[inline(always)]
                    |column, in_a, in_b| {
                        visit(position, column, in_a, in_b);
                        position += 1;
                    },
                );
            }
        });
    }
}

#[inline(always)]
fn combine<T: Scalar>(sum: &Sum<'_, T, Cpu>, in_a: Option<usize>, in_b: Option<usize>) -> T {
    let (a, b) = (sum.a.values.as_slice(), sum.b.values.as_slice());
    scaled_sum(sum, in_a.map(|entry| a[entry]), in_b.map(|entry| b[entry]))
}

#[inline(always)]
fn scaled_sum<T: Scalar>(sum: &Sum<'_, T, Cpu>, a: Option<T>, b: Option<T>) -> T {
    let (left, right) =
        (a.map(|value| value.scaled(sum.alpha)), b.map(|value| value.scaled(sum.beta)));
    match (left, right) {
        (Some(left), Some(right)) => left + right,
        _ => left.or(right).unwrap_or_else(T::zero),
    }
}

pub(super) fn pattern<W: Width>(
    cpu: &Cpu,
    a: PatternRef<'_, Cpu>,
    b: PatternRef<'_, Cpu>,
) -> Result<Pattern<Cpu>> {
    let pair = Pair::<W>::new(cpu, a, b);
    let offsets = pair.count()?;
    let mut columns = memory::zeros(offsets.total)?;
    let to_columns = Shared::new(&mut columns);
    // SAFETY: each position is visited once.
    pair.fill(offsets.buffer.view(), |at, column, _, _| unsafe {
        to_columns.write(at, W::new(column))
    });
    Ok(Pattern::from_offsets(a.cols, offsets, IndexBuffer::from_vec(columns)))
}

pub(super) fn values<T: Scalar, W: Width>(cpu: &Cpu, sum: Sum<'_, T, Cpu>, c: Target<'_, T, Cpu>) {
    if c.geometry.is_blocked() {
        return block_values::<T, W>(cpu, sum, c);
    }
    let to_values = Shared::new(c.values.into_slice());
    Pair::<W>::new(cpu, sum.a.pattern, sum.b.pattern).fill(
        c.pattern.offsets,
        |at, _, in_a, in_b| {
            // SAFETY: each position is visited once.
            unsafe { to_values.write(at, combine(&sum, in_a, in_b)) };
        },
    );
}

fn block_values<T: Scalar, W: Width>(cpu: &Cpu, sum: Sum<'_, T, Cpu>, c: Target<'_, T, Cpu>) {
    let (a, b, geometry, len) =
        (Blocks::new(sum.a), Blocks::new(sum.b), c.geometry, c.geometry.block_len());
    let (pair, to_values) =
        (Pair::<W>::new(cpu, sum.a.pattern, sum.b.pattern), Shared::new(c.values.into_slice()));
    pair.for_each_row_range(|range| {
        for row in range {
            let entries = c.pattern.row(row);
            // SAFETY: each row is one task's.
            let mut blocks = unsafe { to_values.slice(entries.start * len..entries.end * len) }
                .chunks_exact_mut(len);
            pair.merge_row(row, |column, in_a, in_b| {
                let (left, right) =
                    (in_a.map(|entry| a.block(entry)), in_b.map(|entry| b.block(entry)));
                let block = blocks.next().expect("C's pattern is the sum's");
                let size = (geometry.height(row), geometry.width(column));
                update_block(block, geometry.block_strides(), size, |row, column, _| {
                    scaled_sum(
                        &sum,
                        left.map(|block| block.get(row, column)),
                        right.map(|block| block.get(row, column)),
                    )
                });
            });
        }
    });
}

pub(super) fn fused<T: Scalar, W: Width>(cpu: &Cpu, sum: Sum<'_, T, Cpu>) -> Result<Fresh<T, Cpu>> {
    let pair = Pair::<W>::new(cpu, sum.a.pattern, sum.b.pattern);
    let offsets = pair.count()?;
    let nnz = offsets.total;
    memory::check_limit(nnz as u128, size_of::<W>() + size_of::<T>())?;
    let (mut columns, mut values) = (memory::with_capacity(nnz)?, memory::with_capacity(nnz)?);
    let (to_columns, to_values) =
        (Shared::spare(&mut columns, nnz), Shared::spare(&mut values, nnz));
    // SAFETY: each position is visited once, so no two writes meet and all are made.
    unsafe {
        pair.fill(offsets.buffer.view(), |at, column, in_a, in_b| {
            to_columns.write(at, W::new(column));
            to_values.write(at, combine(&sum, in_a, in_b));
        });
        columns.set_len(nnz);
        values.set_len(nnz);
    }
    Ok((Pattern::from_offsets(sum.a.pattern.cols, offsets, IndexBuffer::from_vec(columns)), values))
}
