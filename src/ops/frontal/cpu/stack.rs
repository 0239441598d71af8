//! The updates that wait for their parents. In postorder, a front's children are the last ones.

use std::ops::Range;

use super::super::tree::Tree;
use super::crew::Crew;
use super::front::Front;
use crate::base::{Result, Scalar};
use crate::host::limit::Memory;
use crate::host::pile::Pile;
use crate::host::ranges::partition_point;
use crate::host::shared::Shared;

pub(super) struct Stack<T> {
    /// Each update's front, and how many pivots that put off. Those are the update's first rows.
    updates: Pile<[u32; 2]>,
    /// The row and the column of each such pivot.
    put_off: Pile<[u32; 2]>,
    /// Column by column, and if symmetric each from its diagonal down.
    values: Pile<T>,
}

/// Where a column of an update of `size` rows is among its values.
#[inline(always)]
fn column_range(is_symmetric: bool, size: usize, column: usize) -> Range<usize> {
    let skipped = if is_symmetric { column } else { 0 };
    let start = column * size - skipped * skipped.saturating_sub(1) / 2;
    start..start + size - skipped
}

impl<T: Scalar> Stack<T> {
    pub fn reset(&mut self, memory: Memory, elements: usize) -> Result<()> {
        self.make_room(memory, [0, 0, elements])
    }

    /// The most that any of these has room for, in each of its piles.
    pub fn most_room<'a>(stacks: impl Iterator<Item = &'a Self>) -> [usize; 3] {
        stacks.fold([0; 3], |[updates, put_off, values], it| {
            [
                it.updates.room().max(updates),
                it.put_off.room().max(put_off),
                it.values.room().max(values),
            ]
        })
    }

    /// Also empties the stack.
    pub fn make_room(
        &mut self,
        memory: Memory,
        [updates, put_off, values]: [usize; 3],
    ) -> Result<()> {
        self.updates.reset(memory, updates)?;
        self.put_off.reset(memory, put_off)?;
        self.values.reset(memory, values)
    }

    pub fn append(&mut self, memory: Memory, other: &Self) -> Result<()> {
        self.updates.extend(memory, &other.updates)?;
        self.put_off.extend(memory, &other.put_off)?;
        self.values.extend(memory, &other.values)
    }

    /// The pivots that the last so many updates hand on.
    pub fn put_off(&self, children: usize) -> usize {
        self.updates.iter().rev().take(children).map(|update| update[1] as usize).sum()
    }

    /// Keeps what is left of a front.
    pub fn push(&mut self, crew: &Crew<'_, T>, number: usize, front: &Front<'_, T>) -> Result<()> {
        let (memory, start, is_symmetric) = (crew.cpu.memory, front.start, front.is_symmetric());
        let (size, put_off) = (front.size - start, front.candidates - start);
        self.updates.extend(memory, &[[number as u32, put_off as u32]])?;
        for (names, at) in self.put_off.push(memory, put_off)?.iter_mut().zip(start..) {
            *names = [front.names[0][at], front.names[1][at]];
        }
        let len = column_range(is_symmetric, size, size).start;
        let values = Shared::new(self.values.push(memory, len)?);
        crew.team(len).run_ranges(size, |columns| {
            for column in columns {
                // SAFETY: each column has its range to itself.
                let to = unsafe { values.slice(column_range(is_symmetric, size, column)) };
                to.copy_from_slice(front.below(front.size - to.len(), start + column));
            }
        });
        Ok(())
    }

    /// Makes a front the sum of its children's updates, in their order. The pivots that they put off
    /// become its first rows and columns, and are named so.
    pub fn pop_into(
        &mut self,
        crew: &Crew<'_, T>,
        tree: &Tree,
        children: usize,
        front: &mut Front<'_, T>,
    ) {
        let (shift, is_symmetric) = (self.put_off(children), front.is_symmetric());
        for (at, names) in self.put_off.pop(shift).iter().enumerate() {
            [front.names[0][at], front.names[1][at]] = *names;
        }
        let updates = self.updates.pop(children).iter().map(|&[child, put_off]| {
            (&tree.places[tree.borders.range(child as usize)], put_off as usize)
        });
        let len_of = |places: &[u32], put_off: usize| tree.update_len(places.len() + put_off);
        let all =
            self.values.pop(updates.clone().map(|(places, put_off)| len_of(places, put_off)).sum());

        let (size, stride, elements) = (front.size, front.stride, Shared::new(front.elements));
        crew.team(all.len() + size * size / 2).run_ranges(size, |own| {
            // SAFETY: the tasks' columns are disjoint.
            let elements = unsafe { elements.slice(own.start * stride..own.end * stride) };
            for (column, at) in elements.chunks_exact_mut(stride).zip(own.clone()) {
                column[if is_symmetric { at } else { 0 }..size].fill(T::zero());
            }
            let (mut rest, mut first_put_off) = (all, 0);
            for (places, put_off) in updates.clone() {
                let values;
                (values, rest) = rest.split_at(len_of(places, put_off));
                let rows = places.len() + put_off;
                let place = |at: usize| {
                    if at < put_off {
                        first_put_off + at
                    } else {
                        shift + places[at - put_off] as usize
                    }
                };
                let [first, end] = [own.start, own.end]
                    .map(|bound| partition_point(0..rows, |at| place(at) < bound));
                for column in first..end {
                    let to = &mut elements[(place(column) - own.start) * stride..][..size];
                    let from = &values[column_range(is_symmetric, rows, column)];
                    let (early, bordering) = from.split_at(from.len().saturating_sub(places.len()));
                    let to_early = &mut to[first_put_off + put_off - early.len()..];
                    to_early.iter_mut().zip(early).for_each(|(to, &more)| *to += more);
                    add_at(&mut to[shift..], &places[places.len() - bordering.len()..], bordering);
                }
                first_put_off += put_off;
            }
        });
    }
}

/// The places ascend, so where the last of a few is that far after the first, they are one run.
#[inline(always)]
fn add_at<T: Scalar>(to: &mut [T], places: &[u32], values: &[T]) {
    const RUN: usize = 8;
    let one_by_one = |to: &mut [T], places: &[u32], values: &[T]| {
        places.iter().zip(values).for_each(|(&place, &more)| to[place as usize] += more);
    };
    let ((places, last_places), (values, last_values)) =
        (places.as_chunks::<RUN>(), values.as_chunks::<RUN>());
    for (places, values) in places.iter().zip(values) {
        if (places[RUN - 1] - places[0]) as usize == RUN - 1 {
            let (to, values) = (&mut to[places[0] as usize..][..RUN], *values);
            (0..RUN).for_each(|at| to[at] += values[at]);
        } else {
            one_by_one(to, places, values);
        }
    }
    one_by_one(to, last_places, last_values);
}

impl<T> Default for Stack<T> {
    fn default() -> Self {
        Self { updates: Pile::default(), put_off: Pile::default(), values: Pile::default() }
    }
}
