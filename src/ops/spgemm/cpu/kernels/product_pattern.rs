//! The columns of rows of `A·B + D`.
//!
//! Where a row fits a dense window, a few columns are listed and sorted in vector registers, and
//! many are read back from a bitmap. A wider row has all its terms sorted.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::marks::{Marking, Marks, Stamps};
use super::terms::{Part, Shape, Task};
use crate::base::{Result, Width};
use crate::device::cpu::simd::{Isa, Kernel, MOST_SORTED};
use crate::device::{Cpu, Indices};
use crate::host::limit::Memory;
use crate::host::memory;
use crate::host::shared::Shared;
use crate::ops::common::cpu::rows::Matrix;
use crate::ops::spgemm::cpu::tuning::{DENSE_WINDOW, FEW_COLUMNS};

/// One thread's means to find a row's columns. It must be reserved for [`window`] of the columns.
#[derive(Default)]
pub(crate) struct Finder {
    pub(crate) marks: Marks,
    pub(crate) stamps: Stamps,
    sorted: Sorted,
}

/// Room to sort the terms of a row that no window holds.
#[derive(Default)]
struct Sorted {
    columns: Vec<usize>,
    /// The most terms that were to be sorted. If there was no room for them, they were not.
    most_terms: usize,
}

impl Finder {
    /// The most terms that [`Count`] had to sort since this was last asked. If there was no room for
    /// them, its counts are wrong and this fails.
    pub fn take_most_sorted(&mut self) -> Result<usize> {
        let terms = std::mem::take(&mut self.sorted.most_terms);
        if terms > self.sorted.columns.capacity() {
            Err(memory::refused(terms * size_of::<usize>()))
        } else {
            Ok(terms)
        }
    }

    /// [`Columns`] needs room for as many `sorted_terms` as [`Count`] met.
    pub fn reserve(&mut self, memory: Memory, width: usize, sorted_terms: usize) -> Result<()> {
        self.sorted.most_terms = 0;
        self.sorted.columns.clear();
        memory.make_room(&mut self.sorted.columns, sorted_terms)?;
        self.stamps.reserve(memory, width)?;
        self.marks.reserve(memory, width)
    }
}

/// How many of `cols` columns a dense window must cover.
pub(crate) fn window(cols: usize) -> usize {
    cols.min(DENSE_WINDOW)
}

/// The distinct columns of a row that has fewer than [`MOST_SORTED`], in order of appearance.
pub(crate) struct Listing<'a> {
    stamps: &'a mut [u16],
    stamp: u16,
    keys: &'a mut [u32; MOST_SORTED],
    len: usize,
}

impl<'a> Listing<'a> {
    #[inline(always)]
    pub fn new(stamps: &'a mut Stamps, keys: &'a mut [u32; MOST_SORTED]) -> Self {
        let (stamps, stamp) = stamps.begin();
        Self { stamps, stamp, keys, len: 0 }
    }

    /// # Safety
    /// The column must be below the reserved width.
    #[inline(always)]
    pub unsafe fn insert(&mut self, column: usize) {
        self.keys[self.len % MOST_SORTED] = column as u32;
        // SAFETY: the caller's promise.
        let stamp = unsafe { self.stamps.get_unchecked_mut(column) };
        self.len += usize::from(std::mem::replace(stamp, self.stamp) != self.stamp);
    }

    #[inline(always)]
    pub fn sorted(self, simd: impl Isa) -> &'a [u32] {
        if self.len > 1 {
            simd.sort(self.keys, self.len);
        }
        &self.keys[..self.len]
    }
}

/// Writes the number of entries of each of the task's rows, or of its piece.
pub(crate) struct Count<'a, W> {
    pub shape: Shape<'a, W>,
    pub task: Task<'a>,
    pub finder: &'a mut Finder,
    pub counts: &'a mut [W],
}

impl<W: Width> Kernel for Count<'_, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let (Self { shape, task, finder, counts }, mut count) = (self, 0);
        let rows = task.rows();
        for (row, to) in rows.clone().zip(counts) {
            if row == rows.start || shape.likeness.is_none_or(|likeness| likeness[row] == 0) {
                // SAFETY: the row is the task's, and the finder covers any window.
                count = unsafe {
                    let part = task.part(&shape.a, row);
                    match shape.origin(&part) {
                        Some(origin) if let Some(masked) = &shape.masked => {
                            shape.mark_words(masked, &part, origin, &mut finder.marks).count()
                        }
                        Some(origin) => shape.stamp(&part, origin, &mut finder.stamps),
                        None => shape.sort(&part, &mut finder.sorted).len(),
                    }
                };
            }
            *to = W::new(count);
        }
    }
}

/// Writes the columns of a task that was counted.
pub(crate) struct Columns<'a, W> {
    pub shape: Shape<'a, W>,
    pub task: Task<'a>,
    pub finder: &'a mut Finder,
    pub offsets: Indices<'a, Cpu>,
    pub columns: Shared<'a, W>,
}

impl<W: Width> Kernel for Columns<'_, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let Self { shape, task, finder, offsets, columns } = self;
        let (Range { mut start, end }, mut keys) = (task.rows(), [0; MOST_SORTED]);
        while start < end {
            let ((alike, shift), entries) =
                (shape.alike(start, end), task.share(offsets.range(start)));
            // SAFETY: the rows are the task's, and were counted from the same patterns.
            unsafe {
                let slots =
                    columns.slots(entries.start..entries.start + alike.len() * entries.len());
                let (first, others) = slots.split_at_mut(entries.len());
                shape.write_columns(simd, &task.part(&shape.a, start), finder, &mut keys, first);
                for (number, row) in (1..).zip(others.chunks_exact_mut(entries.len().max(1))) {
                    for (slot, column) in row.iter_mut().zip(&*first) {
                        slot.write(W::new(column.assume_init().get() + number * shift));
                    }
                }
            }
            start = alike.end;
        }
    }
}

/// Each method needs its part to exist, and an `origin` to be the part's own.
impl<W: Width> Shape<'_, W> {
    /// Whether a row of so many columns is better listed than marked.
    #[inline(always)]
    pub(crate) fn lists(&self, len: usize) -> bool {
        len < MOST_SORTED && self.cols > FEW_COLUMNS && self.masked.is_none()
    }

    /// Writes all `slots`, of which there must be one for each column.
    #[inline(always)]
    unsafe fn write_columns(
        &self,
        simd: impl Isa,
        part: &Part,
        finder: &mut Finder,
        keys: &mut [u32; MOST_SORTED],
        slots: &mut [MaybeUninit<W>],
    ) {
        let is_short = self.lists(slots.len());
        // SAFETY: the caller's promises, and the finder covers any window.
        unsafe {
            match self.origin(part) {
                Some(origin) if is_short => {
                    let mut listing = Listing::new(&mut finder.stamps, keys);
                    self.for_each_column(part, |column| listing.insert(column - origin));
                    for (slot, &column) in slots.iter_mut().zip(listing.sorted(simd)) {
                        slot.write(W::new(origin + column as usize));
                    }
                }
                Some(origin) => {
                    let mut slots = slots.iter_mut();
                    let write = |column| {
                        slots.next().unwrap_unchecked().write(W::new(origin + column));
                    };
                    if let Some(masked) = &self.masked {
                        self.mark_words(masked, part, origin, &mut finder.marks).drain(write);
                    } else {
                        let mut marking = finder.marks.by_columns();
                        self.for_each_column(part, |column| marking.insert(column - origin));
                        marking.drain(write);
                    }
                }
                None => {
                    for (slot, &column) in slots.iter_mut().zip(self.sort(part, &mut finder.sorted))
                    {
                        slot.write(W::new(column));
                    }
                }
            }
        }
    }

    /// Where a window that holds the whole part starts, if there is one: a multiple of 64.
    #[inline(always)]
    unsafe fn origin(&self, part: &Part) -> Option<usize> {
        // SAFETY: the caller's promise.
        if self.cols <= DENSE_WINDOW { Some(0) } else { unsafe { self.find_origin(part) } }
    }

    unsafe fn find_origin(&self, part: &Part) -> Option<usize> {
        let (mut low, mut high) = (usize::MAX, 0);
        // SAFETY: the caller's promise, and the ends of a range that is not empty exist.
        unsafe {
            let summands = part.factors.clone().map(|factor| (&self.b, self.summand(part, factor)));
            for (rows, entries) in summands.chain(self.addend(part)) {
                if !entries.is_empty() {
                    low = low.min(rows.column(entries.start));
                    high = high.max(rows.column(entries.end - 1));
                }
            }
        }
        // By the span alone, so that a shifted row is treated as the one that was counted for it.
        (high - low.min(high) < DENSE_WINDOW - 64).then_some(low.min(high) / 64 * 64)
    }

    #[inline(always)]
    unsafe fn stamp(&self, part: &Part, origin: usize, stamps: &mut Stamps) -> usize {
        let ((stamps, own), mut count) = (stamps.begin(), 0);
        // SAFETY: the part exists, and its columns lie in the window.
        unsafe {
            self.for_each_column(part, |column| {
                let stamp = stamps.get_unchecked_mut(column - origin);
                count += usize::from(std::mem::replace(stamp, own) != own);
            });
        }
        count
    }

    /// Marks the columns, less `origin`. The part must be a whole row, and `masked` the shape's own.
    #[inline(always)]
    unsafe fn mark_words<'m>(
        &self,
        masked: &Matrix<'_, u64, W>,
        part: &Part,
        origin: usize,
        marks: &'m mut Marks,
    ) -> Marking<'m, u64> {
        let mut marking = marks.by_words();
        // SAFETY: the part exists, and its columns lie in the window.
        unsafe {
            for factor in part.factors.clone() {
                if factor > part.factors.start && self.repeats_summand(factor) {
                    continue;
                }
                let (words, masks) = masked.row(self.a.column(factor));
                for (word, &mask) in words.iter().zip(masks) {
                    marking.insert(word.get() - origin / 64, mask);
                }
            }
            if let Some((d, entries)) = self.addend(part) {
                let columns = entries.map(|entry| d.column(entry) - origin);
                columns.for_each(|column| marking.insert(column / 64, 1 << (column % 64)));
            }
        }
        marking
    }

    unsafe fn sort<'s>(&self, part: &Part, room: &'s mut Sorted) -> &'s [usize] {
        let Sorted { columns, most_terms } = room;
        let has_failed = *most_terms > columns.capacity();
        columns.clear();
        // SAFETY: the caller's promise.
        unsafe {
            let summands = part.factors.clone().map(|factor| self.summand(part, factor));
            let terms =
                summands.chain(self.addend(part).map(|(_, own)| own)).map(|own| own.len()).sum();
            *most_terms = (*most_terms).max(terms);
            // After one failure, the call is lost.
            if has_failed || columns.try_reserve(terms).is_err() {
                return columns;
            }
            self.for_each_column(part, |column| columns.push(column));
        }
        columns.sort_unstable();
        columns.dedup();
        columns
    }
}
