//! Taking some rows and columns: each row is counted, and then copied.

use std::convert::identity;
use std::ops::Range;

use crate::base::{Result, Scalar, Width, with_width};
use crate::device::cpu::prefix;
use crate::device::{Cpu, Offsets, Storage};
use crate::host::limit::Memory;
use crate::matrix::{Lines, PatternAndValues, StoredMatrix};
use crate::ops::common::cpu::builder::{Sink, build};
use crate::ops::common::cpu::prefetch;
use crate::ops::common::cpu::rows::Matrix;
use crate::ops::rearrange::contract::PickKernel;
use crate::ops::rearrange::pick::by_transposing;

/// Rows ahead of the one being copied whose entries are asked for, since a list jumps about.
const AHEAD: usize = 6;

/// Up to this length, a row is sorted by counting the columns below each, which takes no branch.
const LONGEST_COUNTED: usize = 48;

/// Columns that are compared at once in that count.
const LANES: usize = 8;

impl<T: Scalar> PickKernel<T, Cpu> for Cpu {
    fn pick(
        &self,
        a: StoredMatrix<'_, T, Cpu>,
        lines @ [rows, columns]: [&Lines<'_>; 2],
    ) -> Result<PatternAndValues<T, Cpu>> {
        with_width!(a.pattern.columns.wide, W => {
            let picker = Picker { cpu: self, a: Matrix::<T, W>::new(a), cols: a.pattern.cols, rows };
            match (rows, columns) {
                (Lines::Range(rows), _) if columns.is_all_of(picker.cols) => {
                    picker.neighbours(rows.clone(), a.pattern.longest_row)
                }
                (_, Lines::Range(columns)) => picker.within(columns),
                (_, Lines::List(columns)) => match places(self.memory, columns, picker.cols)? {
                    Some(places) => picker.renumbered(columns, &places),
                    None => by_transposing(self, a, lines),
                },
            }
        })
    }
}

/// For each column: one more than its place in the list, or else zero. `None` if one is listed twice.
fn places<W: Width>(memory: Memory, list: &[usize], cols: usize) -> Result<Option<Vec<W>>> {
    let mut places = memory.zeros::<W>(cols)?;
    let mut pairs = list.iter().zip(1..);
    let is_unique =
        pairs.all(|(&old, new)| std::mem::replace(&mut places[old], W::new(new)).get() == 0);
    Ok(is_unique.then_some(places))
}

/// Invariant: A has these rows.
struct Picker<'a, T, W> {
    cpu: &'a Cpu,
    a: Matrix<'a, T, W>,
    cols: usize,
    rows: &'a Lines<'a>,
}

impl<T: Scalar, W: Width> Picker<'_, T, W> {
    /// The positions of the entries of the `at`th row that is picked, in some columns or in all.
    #[inline(always)]
    fn entries(&self, at: usize, columns: Option<&Range<usize>>) -> Range<usize> {
        assert!(at < self.rows.len());
        // SAFETY: the row exists, by the invariant.
        unsafe { self.a.rows.within(self.rows.get(at), columns) }
    }

    #[inline(always)]
    fn slices(&self, entries: Range<usize>) -> (&[W], &[T]) {
        (&self.a.rows.columns[entries.clone()], &self.a.values[entries])
    }

    #[inline(always)]
    fn prefetch_after(&self, at: usize) {
        if matches!(self.rows, Lines::List(list) if at + AHEAD < list.len()) {
            let start = self.entries(at + AHEAD, None).start;
            prefetch(self.a.rows.columns.as_ptr().wrapping_add(start));
            prefetch(self.a.values.as_ptr().wrapping_add(start));
        }
    }

    fn offsets(&self, count: impl Fn(usize) -> usize + Sync) -> Result<Offsets> {
        let (len, mut counts) = (self.rows.len(), self.cpu.scratch::<W>(self.rows.len())?);
        let (counts, team) = (counts.as_mut_slice(), self.cpu.team(2 * len));
        team.run_chunks(counts, |first, counts| {
            (first..).zip(counts).for_each(|(at, slot)| *slot = W::new(count(at)));
        });
        prefix::offsets(self.cpu.team(len / 4), len, W::WIDE, |at| counts[at].get())
    }

    /// Whole rows that lie side by side.
    fn neighbours(&self, rows: Range<usize>, longest: usize) -> Result<PatternAndValues<T, Cpu>> {
        let start = |at: usize| self.a.rows.offsets.get(rows.start + at);
        let (team, first) = (self.cpu.team(rows.len() / 4), start(0));
        let bounds = (start(rows.len()) - first, longest);
        let offsets = prefix::listed(team, (rows.len(), W::WIDE), bounds, |own, list| {
            own.for_each(|at| list.push(start(at) - first));
        })?;
        let fill = |own: Range<usize>, sink: &mut Sink<'_, T, W>| {
            let entries = self.slices(start(own.start)..start(own.end));
            sink.extend(entries, self.a.rows.base.wrapping_neg(), identity);
            Ok(())
        };
        // SAFETY: each row is a copy of one of A's.
        unsafe { build(self.cpu, offsets, self.cols, fill) }
    }

    fn within(&self, columns: &Range<usize>) -> Result<PatternAndValues<T, Cpu>> {
        let cut = (columns.len() < self.cols).then_some(columns);
        let shift = (columns.start + self.a.rows.base).wrapping_neg();
        let fill = |own: Range<usize>, sink: &mut Sink<'_, T, W>| {
            for at in own {
                self.prefetch_after(at);
                sink.extend(self.slices(self.entries(at, cut)), shift, identity);
            }
            Ok(())
        };
        let offsets = self.offsets(|at| self.entries(at, cut).len())?;
        // SAFETY: each row is the part of one of A's that was counted, moved to start at zero.
        unsafe { build(self.cpu, offsets, columns.len(), fill) }
    }

    fn renumbered(&self, list: &[usize], places: &[W]) -> Result<PatternAndValues<T, Cpu>> {
        let (keeps_all, keeps_order) = (list.len() == self.cols, list.is_sorted());
        let place = |column: &W| places[column.get() - self.a.rows.base];
        let offsets = self.offsets(|at| match self.slices(self.entries(at, None)).0 {
            columns if keeps_all => columns.len(),
            columns => columns.iter().filter(|column| place(column).get() > 0).count(),
        })?;
        let fill = |own: Range<usize>, sink: &mut Sink<'_, T, W>| {
            let mut sorter = Sorter { sorted: Vec::new() };
            for at in own {
                self.prefetch_after(at);
                let (columns, values) = self.slices(self.entries(at, None));
                let mut push = |place: W, value| {
                    sink.push_if(place.get() > 0, W::new(place.get().wrapping_sub(1)), value);
                };
                if keeps_order {
                    columns.iter().zip(values).for_each(|(it, &value)| push(place(it), value));
                } else {
                    let sorted = sorter.sort(self.cpu.memory, columns.iter().map(place))?;
                    sorted.iter().for_each(|&(place, from)| push(place, values[from.get()]));
                }
            }
            Ok(())
        };
        // SAFETY: the entries that were counted get places in the list that differ, in their order.
        unsafe { build(self.cpu, offsets, list.len(), fill) }
    }
}

/// Room to sort the places of one row's entries.
struct Sorter<W> {
    sorted: Vec<(W, W)>,
}

impl<W: Width> Sorter<W> {
    /// The places that are not zero, in ascending order, each with its position. They must differ.
    #[inline(always)]
    fn sort(
        &mut self,
        memory: Memory,
        places: impl ExactSizeIterator<Item = W>,
    ) -> Result<&[(W, W)]> {
        let (len, mut kept) = (places.len(), 0);
        if self.sorted.len() < len {
            memory.make_room(&mut self.sorted, len)?;
            self.sorted.resize(len, (W::new(0), W::new(0)));
        }
        if len > LONGEST_COUNTED {
            for (from, place) in places.enumerate() {
                self.sorted[kept] = (place, W::new(from));
                kept += usize::from(place.get() > 0);
            }
            self.sorted[..kept].sort_unstable_by_key(|&(place, _)| place);
            return Ok(&self.sorted[..kept]);
        }
        // Less one, a zero becomes the largest key, like the padding. All such go after the others.
        let mut keys = [W::new(usize::MAX); LONGEST_COUNTED];
        for (key, place) in keys.iter_mut().zip(places) {
            *key = W::new(place.get().wrapping_sub(1));
            kept += usize::from(place.get() > 0);
        }
        let (groups, _) = keys[..len.next_multiple_of(LANES)].as_chunks::<LANES>();
        for (from, &key) in keys[..len].iter().enumerate() {
            let below =
                |group: &[W; LANES]| group.iter().map(|&it| u32::from(it < key)).sum::<u32>();
            let rank = groups.iter().map(below).sum::<u32>();
            self.sorted[rank as usize] = (W::new(key.get().wrapping_add(1)), W::new(from));
        }
        Ok(&self.sorted[..kept])
    }
}
