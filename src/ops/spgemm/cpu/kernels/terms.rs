//! The terms of a row of `α·A·B + β·D`: scaled rows of B in the order of A's entries, then D's row.
//!
//! If B's rows are short, they are copied to a buffer a fixed number of entries at a time. The terms
//! are then one flat loop, in place of a short loop and a mispredicted exit for each row.

use std::mem::MaybeUninit;
use std::ops::Range;

use num_traits::Float;

use crate::base::{Scalar, Width};
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::tuning::PREFETCH_SUMMANDS;
use crate::ops::common::cpu::{prefetch, read_padded};

const STEP: usize = 8;

const BATCH: usize = 256;

/// The patterns of a product. Invariant: their shapes fit, and the result has `cols` columns.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a, W> {
    pub a: Rows<'a, W>,
    pub b: Rows<'a, W>,
    pub d: Option<Rows<'a, W>>,
    /// B's rows again, as the numbers of bitmap words and the bits set in each.
    pub masked: Option<Matrix<'a, u64, W>>,
    /// How each row of the result follows from the one before, if many do.
    pub likeness: Option<&'a [u8]>,
    /// In that case, the same for B.
    pub likeness_of_b: &'a [u8],
    pub cols: usize,
    /// The entries of A from which to look ahead. Twice [`PREFETCH_SUMMANDS`] more must follow.
    pub prefetched_factors: usize,
    /// Whether B's rows are copied to batches, and not taken one by one.
    pub is_batched: bool,
}

/// A row has the columns of the row before, as among the unknowns of one mesh node.
pub(crate) const SAME: u8 = 1;

/// A row has the columns of the row before plus one, as inside a regular grid.
pub(crate) const SHIFTED: u8 = 2;

/// The values that go with a [`Shape`]. Invariant: there is one for each entry.
#[derive(Clone, Copy)]
pub(crate) struct Factors<'a, T> {
    pub alpha: T,
    pub a: &'a [T],
    pub b: &'a [T],
    pub beta: T,
    pub d: &'a [T],
}

/// The terms of a row that come from some of its entries in A, or from D, and lie in some columns.
#[derive(Clone)]
pub(crate) struct Part {
    pub row: usize,
    pub factors: Range<usize>,
    pub columns: Option<Range<usize>>,
}

/// All the terms of a row that lie in some columns, and their entries among the row's.
pub(crate) struct Piece {
    pub part: Part,
    pub entries: Range<usize>,
}

/// Invariant, from whoever builds one: it exists in the product, and is one task's alone.
#[derive(Clone)]
pub(crate) enum Task<'a> {
    Rows(Range<usize>),
    Piece(&'a Piece),
}

impl Task<'_> {
    #[inline(always)]
    pub fn rows(&self) -> Range<usize> {
        match self {
            Self::Rows(rows) => rows.clone(),
            Self::Piece(piece) => piece.part.row..piece.part.row + 1,
        }
    }

    /// # Safety
    /// The row must be one of the task's.
    #[inline(always)]
    pub unsafe fn part<W: Width>(&self, a: &Rows<'_, W>, row: usize) -> Part {
        match self {
            // SAFETY: the caller's promise.
            Self::Rows(_) => Part { row, factors: unsafe { a.range(row) }, columns: None },
            Self::Piece(piece) => piece.part.clone(),
        }
    }

    /// The task's share of a row's entries in the result.
    #[inline(always)]
    pub fn share(&self, entries: Range<usize>) -> Range<usize> {
        match self {
            Self::Rows(_) => entries,
            Self::Piece(piece) => {
                entries.start + piece.entries.start..entries.start + piece.entries.end
            }
        }
    }
}

/// Each method that takes a part needs it to exist.
impl<W: Width> Shape<'_, W> {
    /// The rows from `first` on that follow from it in one way, and by how much each is shifted.
    #[inline(always)]
    pub fn alike(&self, first: usize, end: usize) -> (Range<usize>, usize) {
        let later = self.likeness.map_or(&[][..], |all| &all[first + 1..end]);
        let kinship = later.first().copied().unwrap_or(0);
        let alike = later.iter().take_while(|&&other| other == kinship && other != 0).count();
        (first..first + 1 + alike, usize::from(kinship == SHIFTED))
    }

    /// Whether an entry of A names the row of B after that of the entry before, with the same columns.
    #[inline(always)]
    pub unsafe fn repeats_summand(&self, factor: usize) -> bool {
        // SAFETY: the entry exists, and is not the first.
        let (previous, own) = unsafe { (self.a.column(factor - 1), self.a.column(factor)) };
        own == previous + 1 && self.likeness_of_b.get(own) == Some(&SAME)
    }

    /// The part's entries in the row of B that an entry of A names.
    #[inline(always)]
    pub unsafe fn summand(&self, part: &Part, factor: usize) -> Range<usize> {
        // SAFETY: the entry exists, and A's columns are rows of B.
        unsafe { self.b.within(self.a.column(factor), part.columns.as_ref()) }
    }

    /// The part's entries in D.
    #[inline(always)]
    pub unsafe fn addend(&self, part: &Part) -> Option<(&Rows<'_, W>, Range<usize>)> {
        let d = self.d.as_ref()?;
        // SAFETY: D has the part's row.
        Some((d, unsafe { d.within(part.row, part.columns.as_ref()) }))
    }

    /// Gives `fetch` the start of the row of B that a later entry of A names, if that is worth it.
    #[inline(always)]
    pub fn look_ahead(&self, factor: usize, fetch: impl Fn(usize)) {
        if factor < self.prefetched_factors {
            // SAFETY: so the later entries exist, and A's columns are rows of B.
            unsafe {
                self.b.prefetch_offset(self.a.column(factor + 2 * PREFETCH_SUMMANDS));
                fetch(self.b.range(self.a.column(factor + PREFETCH_SUMMANDS)).start);
            }
        }
    }

    /// Calls `copy(entry of A, first entry of B, position)` for each step, and `flush(terms)` for
    /// each batch. `look_ahead` gets where a later row of B starts.
    #[inline(always)]
    unsafe fn for_each_batch(
        &self,
        part: &Part,
        look_ahead: impl Fn(usize),
        mut copy: impl FnMut(usize, usize, usize),
        mut flush: impl FnMut(usize),
    ) {
        let (mut next_factor, mut rest) = (part.factors.start, 0..0);
        loop {
            let mut filled = 0;
            while filled < BATCH {
                if rest.start == rest.end {
                    if next_factor == part.factors.end {
                        break;
                    }
                    // SAFETY: the entries exist, and A's columns are rows of B.
                    unsafe {
                        self.look_ahead(next_factor, &look_ahead);
                        rest = self.summand(part, next_factor);
                    }
                    next_factor += 1;
                }
                copy(next_factor - 1, rest.start, filled);
                let taken = (rest.end - rest.start).min(STEP);
                (rest.start, filled) = (rest.start + taken, filled + taken);
            }
            flush(filled);
            if filled < BATCH {
                return;
            }
        }
    }

    /// Gives `visit` each term's zero-based column.
    #[inline(always)]
    pub unsafe fn for_each_column(&self, part: &Part, mut visit: impl FnMut(usize)) {
        let (b, mut buffer) = (self.b, Buffer::uninit());
        let columns = Batch::<W>::new(&mut buffer);
        // SAFETY: the caller's promise, and a batch's terms were copied before it is flushed.
        unsafe {
            let fetch = |start| prefetch(b.columns.as_ptr().wrapping_add(start));
            if self.is_batched {
                self.for_each_batch(
                    part,
                    fetch,
                    #[inline(always)]
                    |_, from, to| columns.put(to, read_padded(b.columns, from)),
                    #[inline(always)]
                    |len| (0..len).for_each(|at| visit(columns.get(at).get() - b.base)),
                );
            } else {
                for factor in part.factors.clone() {
                    self.look_ahead(factor, fetch);
                    // Four columns are read before the first is visited, so that the reads need not wait for the stores.
                    let own = b.columns.get_unchecked(self.summand(part, factor));
                    let (fours, rest) = own.as_chunks::<4>();
                    for &four in fours {
                        for column in four {
                            visit(column.get() - b.base);
                        }
                    }
                    for column in rest {
                        visit(column.get() - b.base);
                    }
                }
            }
            if let Some((d, entries)) = self.addend(part) {
                entries.for_each(|entry| visit(d.column(entry)));
            }
        }
    }

    /// Gives `visit` each term's zero-based column, and its value.
    #[inline(always)]
    pub unsafe fn for_each_term<T: Scalar>(
        &self,
        factors: &Factors<'_, T>,
        part: &Part,
        mut visit: impl FnMut(usize, T),
    ) {
        let (b, mut buffers) = (self.b, (Buffer::uninit(), Buffer::uninit()));
        let (columns, values) = (Batch::<W>::new(&mut buffers.0), Batch::new(&mut buffers.1));
        // SAFETY: the caller's promise, and a batch's terms were copied before it is flushed.
        unsafe {
            let fetch = |start| {
                prefetch(b.columns.as_ptr().wrapping_add(start));
                factors.prefetch(start);
            };
            if self.is_batched {
                self.for_each_batch(
                    part,
                    fetch,
                    #[inline(always)]
                    |factor, from, to| {
                        columns.put(to, read_padded(b.columns, from));
                        values.put(to, factors.step(factor, from));
                    },
                    #[inline(always)]
                    |len| {
                        for at in 0..len {
                            visit(columns.get(at).get() - b.base, values.get(at));
                        }
                    },
                );
            } else {
                for factor in part.factors.clone() {
                    self.look_ahead(factor, fetch);
                    let (scale, own) = (factors.scale(factor), self.summand(part, factor));
                    let values = factors.b.get_unchecked(own.clone());
                    for (column, &value) in b.columns.get_unchecked(own).iter().zip(values) {
                        visit(column.get() - b.base, scale * value);
                    }
                }
            }
            if let Some((d, entries)) = self.addend(part) {
                entries.for_each(|entry| {
                    visit(d.column(entry), factors.d[entry].scaled(factors.beta))
                });
            }
        }
    }

    /// Gives `visit` the values of the terms of some entries of A, a batch at a time.
    #[inline(always)]
    pub unsafe fn for_each_value<T: Scalar>(
        &self,
        factors: &Factors<'_, T>,
        entries: Range<usize>,
        visit: &mut impl FnMut(&[T]),
    ) {
        let mut buffer = Buffer::uninit();
        let values = Batch::new(&mut buffer);
        // SAFETY: the entries exist, and a batch's terms were copied before it is flushed.
        unsafe {
            self.for_each_batch(
                &Part { row: 0, factors: entries, columns: None },
                |start| factors.prefetch(start),
                #[inline(always)]
                |factor, from, to| values.put(to, factors.step(factor, from)),
                #[inline(always)]
                |len| visit(std::slice::from_raw_parts(values.0, len)),
            );
        }
    }
}

impl<T: Scalar> Factors<'_, T> {
    /// # Safety
    /// The entry of A must exist.
    #[inline(always)]
    pub unsafe fn scale(&self, factor: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.a.get_unchecked(factor).scaled(self.alpha) }
    }

    /// # Safety
    /// The entry of A must exist.
    #[inline(always)]
    unsafe fn step(&self, factor: usize, from: usize) -> [T; STEP] {
        // SAFETY: the caller's promise.
        let (scale, mut terms) =
            (unsafe { self.scale(factor) }, read_padded::<T, STEP>(self.b, from));
        for term in &mut terms {
            *term = scale * *term;
        }
        terms
    }

    #[inline(always)]
    pub fn prefetch(&self, start: usize) {
        prefetch(self.b.as_ptr().wrapping_add(start));
        prefetch(self.b.as_ptr().wrapping_add(start + STEP));
    }
}

/// A sum with any NaN made the usual one. Which of two NaNs a sum keeps differs from kernel to kernel,
/// and the threads have a say in which kernel a row gets.
#[inline(always)]
pub(super) fn settled<T: Scalar>(sum: T) -> T {
    let usual = |part: T::Real| if part.is_nan() { Float::nan() } else { part };
    T::from_parts(usual(sum.re()), usual(sum.im()))
}

type Buffer<P> = MaybeUninit<[P; BATCH + STEP]>;

/// A buffer that is written in overlapping steps. It must not outlive its [`Buffer`].
#[derive(Clone, Copy)]
struct Batch<P>(*mut P);

impl<P: Copy> Batch<P> {
    #[inline(always)]
    fn new(buffer: &mut Buffer<P>) -> Self {
        Self(buffer.as_mut_ptr().cast())
    }

    /// # Safety
    /// `at < BATCH`.
    #[inline(always)]
    unsafe fn put(self, at: usize, step: [P; STEP]) {
        // SAFETY: the buffer has room for a step after any such position.
        unsafe { self.0.add(at).cast::<[P; STEP]>().write(step) }
    }

    /// # Safety
    /// The position must have been written.
    #[inline(always)]
    unsafe fn get(self, at: usize) -> P {
        // SAFETY: the caller's promise.
        unsafe { *self.0.add(at) }
    }
}
