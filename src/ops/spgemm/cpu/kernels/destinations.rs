//! A product's values from a stored destination for each term, which needs neither columns nor rows.
//!
//! A destination is the low 16 bits of a position in the result. That names it within any run of
//! up to 65,536 entries, however the rows are shared out.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::terms::{Factors, Shape, Task};
use crate::base::{Scalar, Width};
use crate::device::cpu::simd::{Isa, Kernel};
use crate::ops::common::cpu::rows::Rows;

pub(crate) const LONGEST_ROW: usize = 1 << 16;

/// Entries that are cleared and then summed while they stay in the first-level cache.
const RUN: usize = 1024;

/// Writes the destinations of all terms of some rows.
///
/// Invariant, from whoever builds one: the rows exist, and `c` is the product's pattern.
pub(crate) struct Record<'a, W> {
    pub shape: Shape<'a, W>,
    pub rows: Range<usize>,
    pub c: Rows<'a, W>,
    /// For a window of the columns.
    pub positions: &'a mut [u16],
    pub destinations: &'a mut [MaybeUninit<u16>],
}

impl<W: Width> Kernel for Record<'_, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { shape, rows, c, positions, destinations } = self;
        let (task, mut slots) = (Task::Rows(rows), destinations.iter_mut());
        let mut record = |position| _ = slots.next().map(|slot| slot.write(position));
        for row in task.rows() {
            // SAFETY: the row exists, and its terms' columns are among its own.
            unsafe {
                let (part, columns, start) =
                    (task.part(&shape.a, row), c.row(row), c.range(row).start);
                let (Some(first), Some(last)) = (columns.first(), columns.last()) else { continue };
                let origin = if last.get() < positions.len() { 0 } else { first.get() };
                if last.get() - origin >= positions.len() {
                    let search = |column| columns.partition_point(|other| other.get() < column);
                    shape.for_each_column(&part, |column| record((start + search(column)) as u16));
                    continue;
                }
                for (position, column) in (start..).zip(columns) {
                    *positions.get_unchecked_mut(column.get() - origin) = position as u16;
                }
                shape.for_each_column(&part, |column| {
                    record(*positions.get_unchecked(column - origin))
                });
            }
        }
    }
}

/// Writes the values of some rows.
///
/// Invariant, from whoever builds one: there is no D, no row exceeds [`LONGEST_ROW`], and both
/// arrays are those rows' own.
pub(crate) struct Replay<'a, T, W> {
    pub shape: Shape<'a, W>,
    pub factors: Factors<'a, T>,
    pub rows: Range<usize>,
    pub c: Rows<'a, W>,
    pub destinations: &'a [u16],
    pub values: &'a mut [T],
}

impl<T: Scalar, W: Width> Kernel for Replay<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { shape, factors, mut rows, c, mut destinations, mut values } = self;
        while !rows.is_empty() {
            // SAFETY: the rows exist, and their terms' destinations lie among their entries.
            unsafe {
                let (start, mut last) = (c.range(rows.start).start, rows.start);
                while last + 1 < rows.end && c.range(last + 1).end - start <= RUN {
                    last += 1;
                }
                let sums =
                    values.split_off_mut(..c.range(last).end - start).expect("the invariant");
                sums.fill(T::zero());
                let entries = shape.a.range(rows.start).start..shape.a.range(last).end;
                let mut add = |scale: Option<T>, terms: &[T]| {
                    let own;
                    (own, destinations) = destinations.split_at_unchecked(terms.len());
                    for (destination, &term) in own.iter().zip(terms) {
                        let place = usize::from(destination.wrapping_sub(start as u16));
                        *sums.get_unchecked_mut(place) += scale.map_or(term, |scale| scale * term);
                    }
                };
                if shape.is_batched {
                    shape.for_each_value(&factors, entries, &mut |terms| add(None, terms));
                } else {
                    for factor in entries {
                        shape.look_ahead(factor, |start| factors.prefetch(start));
                        let summand = shape.b.range(shape.a.column(factor));
                        add(Some(factors.scale(factor)), factors.b.get_unchecked(summand));
                    }
                }
                rows.start = last + 1;
            }
        }
    }
}
