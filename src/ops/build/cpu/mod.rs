//! Building matrices on the CPU. Each row's place is known at once, so it is written just once.

mod edit;

use std::convert::identity;
use std::ops::Range;

use num_traits::Zero;

use super::contract::{BuildBackend, BuildKernels, EditKernels, Filled, Outline, Shelf};
use crate::base::{Result, Scalar, Width, with_width};
use crate::device::Cpu;
use crate::device::cpu::prefix;
use crate::matrix::{PatternAndValues, StoredMatrix};
use crate::ops::common::cpu::builder::{Sink, build};
use crate::ops::common::precompiled;

type Built<T> = Result<PatternAndValues<T, Cpu>>;

impl BuildBackend for Cpu {
    fn build_kernels<T: Scalar>(&self) -> &dyn BuildKernels<T, Self> {
        precompiled!(self, BuildKernels<T: Scalar>)
    }

    fn edit_kernels<T: Scalar>(&self) -> &dyn EditKernels<T, Self> {
        precompiled!(self, EditKernels<T: Scalar>)
    }
}

impl<T: Scalar> BuildKernels<T, Cpu> for Cpu {
    fn stack(&self, c: Outline, shelves: &[Shelf<'_, T, Cpu>]) -> Built<T> {
        with_width!(c.wide, W => stack::<T, W>(self, c.shape, shelves))
    }

    fn kron(&self, c: Outline, factors: [StoredMatrix<'_, T, Cpu>; 2]) -> Built<T> {
        with_width!(c.wide, W => kron::<T, W>(self, c.shape, factors))
    }

    fn diagonals(&self, c: Outline, all: &[Filled<'_, T, Cpu>]) -> Built<T> {
        with_width!(c.wide, W => diagonals::<T, W>(self, c.shape, all))
    }
}

/// The columns as they are stored, and the values, of some rows.
#[inline(always)]
fn entries<'a, T, W: Width>(
    a: &StoredMatrix<'a, T, Cpu>,
    rows: Range<usize>,
) -> (&'a [W], &'a [T]) {
    let own = a.pattern.offsets.get(rows.start)..a.pattern.offsets.get(rows.end);
    (&a.pattern.columns.stored()[own.clone()], &a.values.as_slice()[own])
}

fn stack<T: Scalar, W: Width>(
    cpu: &Cpu,
    (rows, cols): (usize, usize),
    shelves: &[Shelf<'_, T, Cpu>],
) -> Built<T> {
    let (mut starts, mut longest) = (cpu.memory.zeros::<usize>(shelves.len() + 1)?, 0);
    for (at, shelf) in shelves.iter().enumerate() {
        let patterns = || shelf.blocks.iter().map(|(_, block)| block.pattern);
        starts[at + 1] = starts[at] + patterns().map(|it| it.nnz()).sum::<usize>();
        longest = patterns().map(|it| it.longest_row).sum::<usize>().max(longest);
    }
    // The shelves that some rows lie on, each with its number and those rows, counted from its top.
    let parts = |rows: Range<usize>| {
        let first = shelves.partition_point(|shelf| shelf.rows.end <= rows.start);
        let met = (first..).zip(&shelves[first..]).take_while(move |it| it.1.rows.start < rows.end);
        met.map(move |(at, Shelf { rows: own, blocks })| {
            let within = rows.start.max(own.start) - own.start..rows.end.min(own.end) - own.start;
            (at, blocks, within)
        })
    };
    let bounds = (starts[shelves.len()], longest);
    let offsets = prefix::listed(cpu.team(rows / 2), (rows, W::WIDE), bounds, |rows, list| {
        for (at, blocks, within) in parts(rows) {
            for row in within {
                list.push(
                    starts[at]
                        + blocks.iter().map(|it| it.1.pattern.offsets.get(row)).sum::<usize>(),
                );
            }
        }
    })?;
    let fill = |rows: Range<usize>, sink: &mut Sink<'_, T, W>| {
        let mut copy = |(left, block): &(usize, StoredMatrix<'_, T, Cpu>), rows| {
            sink.extend(
                entries(block, rows),
                left.wrapping_sub(block.pattern.columns.base),
                identity,
            )
        };
        for (_, blocks, within) in parts(rows) {
            match &blocks[..] {
                [alone] => copy(alone, within),
                _ => within.for_each(|row| blocks.iter().for_each(|it| copy(it, row..row + 1))),
            }
        }
        Ok(())
    };
    // SAFETY: each row joins rows of blocks that lie side by side, from left to right.
    unsafe { build(cpu, offsets, cols, fill) }
}

fn kron<T: Scalar, W: Width>(
    cpu: &Cpu,
    (rows, cols): (usize, usize),
    [a, b]: [StoredMatrix<'_, T, Cpu>; 2],
) -> Built<T> {
    let (height, width) = (b.pattern.rows, b.pattern.cols);
    // Each row as a row of A and one of B, without a division for each.
    let pairs = |rows: Range<usize>| {
        let mut next = (rows.start / height.max(1), rows.start % height.max(1));
        rows.map(move |_| {
            let (outer, inner) = next;
            next = if inner + 1 < height { (outer, inner + 1) } else { (outer + 1, 0) };
            (outer, inner)
        })
    };
    let longest = a.pattern.longest_row.saturating_mul(b.pattern.longest_row);
    let bounds = (a.pattern.nnz() * b.pattern.nnz(), longest);
    let offsets = prefix::listed(cpu.team(rows), (rows, W::WIDE), bounds, |rows, list| {
        for (outer, inner) in pairs(rows) {
            let own = a.pattern.row(outer);
            list.push(own.start * b.pattern.nnz() + own.len() * b.pattern.offsets.get(inner));
        }
    })?;
    let fill = |rows: Range<usize>, sink: &mut Sink<'_, T, W>| {
        for (outer, inner) in pairs(rows) {
            let (columns, factors) = entries::<T, W>(&a, outer..outer + 1);
            let repeated = entries(&b, inner..inner + 1);
            for (column, &factor) in columns.iter().zip(factors) {
                let left = (column.get() - a.pattern.columns.base) * width;
                let shift = left.wrapping_sub(b.pattern.columns.base);
                sink.extend(repeated, shift, |value| times(factor, value));
            }
        }
        Ok(())
    };
    // SAFETY: each row has a row of B for each entry of a row of A, in its own stretch of columns.
    unsafe { build(cpu, offsets, cols, fill) }
}

/// A factor that is real, as the identity's are, must not turn the other's infinity into NaN.
#[inline(always)]
fn times<T: Scalar>(x: T, y: T) -> T {
    if x.im().is_zero() { y.scaled(x) } else { x.scaled(y) }
}

fn diagonals<T: Scalar, W: Width>(
    cpu: &Cpu,
    (rows, cols): (usize, usize),
    all: &[Filled<'_, T, Cpu>],
) -> Built<T> {
    if let [only] = all {
        return one_diagonal::<T, W>(cpu, (rows, cols), only);
    }
    let above = |row: usize| {
        all.iter().map(|it| row.saturating_sub(it.stripe.top).min(it.stripe.len)).sum::<usize>()
    };
    // The diagonals that cross each row. Both ends of that run only move towards the lower ones.
    let crossing = |rows: Range<usize>| {
        let (mut first, mut end) = (all.len(), all.len());
        rows.map(move |row| {
            while first > 0 && all[first - 1].stripe.top <= row {
                first -= 1;
            }
            while end > first && all[end - 1].stripe.top + all[end - 1].stripe.len <= row {
                end -= 1;
            }
            (row, &all[first..end])
        })
    };
    let bounds = (above(rows), all.len());
    let offsets = prefix::listed(cpu.team(rows), (rows, W::WIDE), bounds, |rows, list| {
        crossing(rows.clone()).fold(above(rows.start), |offset, (_, own)| {
            list.push(offset);
            offset + own.len()
        });
    })?;
    let fill = |rows: Range<usize>, sink: &mut Sink<'_, T, W>| {
        for (row, own) in crossing(rows) {
            for diagonal in own {
                let at = row - diagonal.stripe.top;
                let value = diagonal.values.as_slice()[at * diagonal.step()];
                sink.push_if(true, W::new(diagonal.stripe.left + at), value);
            }
        }
        Ok(())
    };
    // SAFETY: each row has an element of each diagonal that crosses it, and their offsets ascend.
    unsafe { build(cpu, offsets, cols, fill) }
}

/// Each array is a plain run, which is far faster to write than row by row.
fn one_diagonal<T: Scalar, W: Width>(
    cpu: &Cpu,
    (rows, cols): (usize, usize),
    only: &Filled<'_, T, Cpu>,
) -> Built<T> {
    let (stripe, values) = (only.stripe, only.values.as_slice());
    let above = |row: usize| row.saturating_sub(stripe.top).min(stripe.len);
    let offsets =
        prefix::listed(cpu.team(rows / 16), (rows, W::WIDE), (stripe.len, 1), |rows, list| {
            rows.for_each(|row| list.push(above(row)));
        })?;
    let fill = |rows: Range<usize>, sink: &mut Sink<'_, T, W>| {
        let own = above(rows.start)..above(rows.end);
        let columns = stripe.left + own.start..stripe.left + own.end;
        match values {
            &[value] => sink.extend_along(columns, std::iter::repeat_n(value, own.len())),
            _ => sink.extend_along(columns, values[own].iter().copied()),
        }
        Ok(())
    };
    // SAFETY: each row that the diagonal crosses has its element.
    unsafe { build(cpu, offsets, cols, fill) }
}
