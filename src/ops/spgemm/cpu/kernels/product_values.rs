//! The values of rows of `α·A·B + β·D`, by Gustavson's method.
//!
//! Every way here, in `bundles`, in `segments` and in `destinations` rounds each term and adds it in the same
//! order, starting from zero. So the choice among them never shows in the result.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::bundles::{Bundle, Bundler};
use super::product_pattern::{Finder, Listing};
use super::segments::{DenseRow, Segments};
use super::terms::{Factors, Part, Shape, Task, settled};
use crate::base::{Result, Scalar, Width};
use crate::device::cpu::simd::{Isa, Kernel, MOST_SORTED};
use crate::device::{Cpu, Indices};
use crate::host::limit::Memory;
use crate::host::shared::Shared;

/// One thread's sums, all zero between rows. They must be reserved for a window of the columns.
pub(crate) struct Sums<T> {
    window: DenseRow<T>,
    bundler: Bundler<T>,
}

impl<T> Default for Sums<T> {
    fn default() -> Self {
        Self { window: DenseRow::default(), bundler: Bundler::default() }
    }
}

impl<T: Scalar> Sums<T> {
    pub fn reserve(&mut self, memory: Memory, width: usize, has_alike_rows: bool) -> Result<()> {
        self.window.reserve(memory, width)?;
        if has_alike_rows { self.bundler.reserve(memory, width) } else { Ok(()) }
    }
}

/// Writes the values of a task whose columns are known.
///
/// Invariant, from whoever builds one: `columns` has the task's entries, zero-based.
pub(crate) struct Values<'a, T, W> {
    pub shape: Shape<'a, W>,
    pub factors: Factors<'a, T>,
    /// Only if the window covers every column.
    pub segments: Option<Segments<'a, T, W>>,
    pub task: Task<'a>,
    pub sums: &'a mut Sums<T>,
    pub offsets: Indices<'a, Cpu>,
    pub columns: &'a [W],
    pub values: Shared<'a, T>,
}

impl<T: Scalar, W: Width> Kernel for Values<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { shape, factors, segments, task, sums, offsets, columns, values } = self;
        let segments = segments.filter(|_| matches!(task, Task::Rows(_)));
        // Segments beat a bundle that is half empty.
        let least_bundled = if segments.is_some() { 3 } else { 2 };
        let Range { mut start, end } = task.rows();
        let first_entry = task.share(offsets.range(start)).start;
        while start < end {
            let ((alike, shift), entries) =
                (shape.alike(start, end), task.share(offsets.range(start)));
            let columns_at = |entries: Range<usize>| {
                &columns[entries.start - first_entry..entries.end - first_entry]
            };
            let columns = columns_at(entries.clone());
            start = alike.end;
            // SAFETY: the rows are the task's, alike rows have equal lengths, and the columns are exact.
            unsafe {
                if alike.len() >= least_bundled && sums.bundler.takes(columns) {
                    let values =
                        values.slots(entries.start..entries.start + alike.len() * entries.len());
                    sums.bundler.sum(Bundle { shape, factors, alike, shift, columns, values });
                    continue;
                }
                for row in alike {
                    let (part, entries) =
                        (task.part(&shape.a, row), task.share(offsets.range(row)));
                    let (columns, values) = (columns_at(entries.clone()), values.slots(entries));
                    let window = sums.window.sums();
                    match &segments {
                        Some(b) => shape.sum_segments(&factors, b, &part, columns, window, values),
                        None => shape.sum_part(&factors, &part, columns, window, values),
                    }
                }
            }
        }
    }
}

impl<W: Width> Shape<'_, W> {
    /// Writes all `values`.
    ///
    /// # Safety
    /// The part must exist, and have just these `columns`.
    #[inline(always)]
    unsafe fn sum_part<T: Scalar>(
        &self,
        factors: &Factors<'_, T>,
        part: &Part,
        columns: &[W],
        sums: &mut [T],
        values: &mut [MaybeUninit<T>],
    ) {
        let (Some(first), Some(last)) = (columns.first(), columns.last()) else { return };
        let origin = if last.get() < sums.len() { 0 } else { first.get() };
        // SAFETY: every term's column is among `columns`, so it lies in the window if they all do.
        unsafe {
            if last.get() - origin >= sums.len() {
                return self.sum_by_search(factors, part, columns, values);
            }
            let window = sums.as_mut_ptr().wrapping_sub(origin);
            self.for_each_term(factors, part, |column, term| *window.wrapping_add(column) += term);
            for (column, value) in columns.iter().zip(values) {
                value.write(settled(window.wrapping_add(column.get()).replace(T::zero())));
            }
        }
    }

    /// # Safety
    /// As for [`sum_part`](Self::sum_part), of a whole row. `sums` must cover all of B's segments.
    #[inline(always)]
    unsafe fn sum_segments<T: Scalar>(
        &self,
        factors: &Factors<'_, T>,
        b: &Segments<'_, T, W>,
        part: &Part,
        columns: &[W],
        sums: &mut [T],
        values: &mut [MaybeUninit<T>],
    ) {
        // SAFETY: the caller's promise, and A's columns are rows of B.
        unsafe {
            for factor in part.factors.clone() {
                b.add(factors.scale(factor), self.a.column(factor), sums);
            }
            if let Some((d, entries)) = self.addend(part) {
                entries.for_each(|at| sums[d.column(at)] += factors.d[at].scaled(factors.beta));
            }
            for (column, value) in columns.iter().zip(values) {
                value.write(settled(std::mem::replace(
                    sums.get_unchecked_mut(column.get()),
                    T::zero(),
                )));
            }
        }
    }

    /// # Safety
    /// As for [`sum_part`](Self::sum_part).
    #[inline(never)]
    unsafe fn sum_by_search<T: Scalar>(
        &self,
        factors: &Factors<'_, T>,
        part: &Part,
        columns: &[W],
        values: &mut [MaybeUninit<T>],
    ) {
        values.fill(MaybeUninit::new(T::zero()));
        // SAFETY: the part exists, and the values were just initialised.
        unsafe {
            self.for_each_term(factors, part, |column, term| {
                let sum =
                    values[columns.partition_point(|other| other.get() < column)].assume_init_mut();
                *sum = settled(*sum + term);
            });
        }
    }
}

/// Writes the columns and the values of a task that was counted, in one pass over its terms.
///
/// Invariant, from whoever builds one: the window covers every column.
pub(crate) struct Fused<'a, T, W> {
    pub shape: Shape<'a, W>,
    pub factors: Factors<'a, T>,
    pub task: Task<'a>,
    pub finder: &'a mut Finder,
    pub sums: &'a mut Sums<T>,
    pub offsets: Indices<'a, Cpu>,
    pub columns: Shared<'a, W>,
    pub values: Shared<'a, T>,
}

impl<T: Scalar, W: Width> Kernel for Fused<'_, T, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let Self { shape, factors, task, finder, sums, offsets, columns, values } = self;
        let (sums, mut keys) = (sums.window.sums().as_mut_ptr(), [0; MOST_SORTED]);
        for row in task.rows() {
            let entries = task.share(offsets.range(row));
            // SAFETY: the row is the task's, and was counted from the same patterns, so exactly its
            // slots are written. The window covers every column.
            unsafe {
                let (part, is_short) = (task.part(&shape.a, row), shape.lists(entries.len()));
                let (columns, values) = (columns.slots(entries.clone()), values.slots(entries));
                let mut at = 0;
                let mut write = |column: usize| {
                    columns.get_unchecked_mut(at).write(W::new(column));
                    values
                        .get_unchecked_mut(at)
                        .write(settled(sums.add(column).replace(T::zero())));
                    at += 1;
                };
                if is_short {
                    let mut listing = Listing::new(&mut finder.stamps, &mut keys);
                    shape.for_each_term(&factors, &part, |column, term| {
                        listing.insert(column);
                        *sums.add(column) += term;
                    });
                    listing.sorted(simd).iter().for_each(|&column| write(column as usize));
                } else {
                    let mut marking = finder.marks.by_columns();
                    shape.for_each_term(&factors, &part, |column, term| {
                        marking.insert(column);
                        *sums.add(column) += term;
                    });
                    marking.drain(write);
                }
            }
        }
    }
}
