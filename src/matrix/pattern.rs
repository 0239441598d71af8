//! Validated, immutable sparsity patterns.
//!
//! Invariant, on which every unchecked loop relies: there are `rows + 1` offsets, which ascend
//! from zero to the number of columns stored; and each row's columns ascend strictly, below `cols`.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::{Result, needs_wide};
use crate::device::{Cpu, IndexBuffer, Indices, Offsets, Storage};
use crate::host::ranges::balanced_part;

/// An owned pattern. Clones share the arrays and the identity.
pub(crate) struct Pattern<B: Storage>(Arc<Arrays<B>>);

struct Arrays<B: Storage> {
    id: u64,
    /// The last other pattern found equal to this one, so that it is compared only once.
    twin: AtomicU64,
    cols: usize,
    longest_row: usize,
    offsets: IndexBuffer<B>,
    columns: IndexBuffer<B>,
}

/// A borrowed pattern.
pub(crate) struct PatternRef<'a, B: Storage> {
    id: u64,
    owner: Option<&'a Pattern<B>>,
    /// Whether its maker vouches for the arrays, and that they fit every info that they meet.
    /// On a GPU it may then be a panel, whose offsets span at most `nnz` entries from anywhere on.
    pub is_trusted: bool,
    pub rows: usize,
    pub cols: usize,
    /// No row has more entries than this.
    pub longest_row: usize,
    pub offsets: Indices<'a, B>,
    pub columns: Indices<'a, B>,
}

fn fresh_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl<B: Storage> Clone for Pattern<B> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<B: Storage> Copy for PatternRef<'_, B> {}

impl<B: Storage> Clone for PatternRef<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Storage> Pattern<B> {
    /// # Safety
    /// The arrays must keep the module's invariant, and no row may be longer than is said. A pattern that stays
    /// inside one call need keep only as much of it as its readers rely on.
    pub unsafe fn from_valid(
        cols: usize,
        longest_row: usize,
        offsets: IndexBuffer<B>,
        columns: IndexBuffer<B>,
    ) -> Self {
        let id = fresh_id();
        Self(Arc::new(Arrays { id, twin: AtomicU64::new(id), cols, longest_row, offsets, columns }))
    }

    pub fn view(&self) -> PatternRef<'_, B> {
        let Arrays { id, cols, longest_row, .. } = *self.0;
        let (offsets, columns) = (self.0.offsets.view(), self.0.columns.view());
        let rows = offsets.len() - 1;
        PatternRef {
            id,
            owner: Some(self),
            is_trusted: false,
            rows,
            cols,
            longest_row,
            offsets,
            columns,
        }
    }

    /// Whether `other` has the same shape and entries.
    pub fn matches(&self, on: &B, other: PatternRef<'_, B>) -> Result<bool> {
        let own = self.view();
        if other.id == own.id || other.id == self.0.twin.load(Ordering::Relaxed) {
            return Ok(true);
        }
        let same = own.sizes() == other.sizes()
            && (other.is_trusted
                || on.same_indices(own.offsets, other.offsets)?
                    && on.same_indices(own.columns, other.columns)?);
        if same {
            self.0.twin.store(other.id, Ordering::Relaxed);
        }
        Ok(same)
    }

    /// [`matches`](Self::matches) for two pairs, which trusts nothing and waits once for a device.
    pub fn are_both_equal(on: &B, pairs: [(&Self, PatternRef<'_, B>); 2]) -> Result<bool> {
        let views = pairs.map(|(own, other)| (own.view(), other));
        let arrays = views.map(|(a, b)| [[a.offsets, b.offsets], [a.columns, b.columns]]);
        let same = views.iter().all(|(own, other)| own.sizes() == other.sizes())
            && on.all_same_indices(arrays.as_flattened())?;
        if same {
            pairs.iter().for_each(|(own, other)| own.0.twin.store(other.id, Ordering::Relaxed));
        }
        Ok(same)
    }

    /// The offsets and the columns, copied only if another matrix or an info handle shares them.
    pub fn into_arrays(self, on: &B) -> Result<(IndexBuffer<B>, IndexBuffer<B>)> {
        match Arc::try_unwrap(self.0) {
            Ok(arrays) => Ok((arrays.offsets, arrays.columns)),
            Err(shared) => Ok((
                IndexBuffer::copy_of(on, shared.offsets.view())?,
                IndexBuffer::copy_of(on, shared.columns.view())?,
            )),
        }
    }

    /// # Safety
    /// The arrays must keep the module's invariant, and no row may be longer than is said.
    pub unsafe fn from_offsets(cols: usize, offsets: Offsets<B>, columns: IndexBuffer<B>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::from_valid(cols, offsets.largest_count, offsets.buffer, columns) }
    }
}

impl<'a, B: Storage> PatternRef<'a, B> {
    /// # Safety
    /// The arrays must keep the module's invariant, and no row may be longer than is said. A pattern that stays
    /// inside one call need keep only as much of it as its readers rely on.
    pub unsafe fn from_valid(
        cols: usize,
        longest_row: usize,
        offsets: Indices<'a, B>,
        columns: Indices<'a, B>,
    ) -> Self {
        let rows = offsets.len() - 1;
        Self {
            id: fresh_id(),
            owner: None,
            is_trusted: false,
            rows,
            cols,
            longest_row,
            offsets,
            columns,
        }
    }

    pub fn nnz(self) -> usize {
        self.columns.len()
    }

    fn sizes(self) -> [usize; 3] {
        [self.rows, self.cols, self.nnz()]
    }

    /// Whether both are views of one pattern. Others may still be equal.
    pub fn is(self, other: Self) -> bool {
        self.id == other.id
    }

    /// Shares an owned pattern, and copies a borrowed one.
    pub fn to_owned(mut self, on: &B) -> Result<Pattern<B>> {
        if let Some(owner) = self.owner {
            return Ok(owner.clone());
        }
        if self.is_trusted {
            self.longest_row = on.longest_row(self.offsets, self.longest_row)?;
        }
        let offsets = IndexBuffer::copy_of(on, self.offsets)?;
        // SAFETY: both are copies.
        let copy = unsafe { self.with_arrays(offsets, IndexBuffer::copy_of(on, self.columns)?) };
        copy.0.twin.store(self.id, Ordering::Relaxed);
        Ok(copy)
    }

    /// The same entries, with columns of this width, which must hold them.
    pub fn to_width(self, on: &B, wide: bool) -> Result<Pattern<B>> {
        let own = self.to_owned(on)?;
        if wide == self.columns.wide {
            return Ok(own);
        }
        let (own, mut columns) = (own.view(), IndexBuffer::zeros(on, self.nnz(), wide)?);
        let mut offsets = IndexBuffer::zeros(on, self.rows + 1, wide || needs_wide(self.nnz()))?;
        on.copy_indices(own.columns, columns.view_mut())?;
        on.copy_indices(own.offsets, offsets.view_mut())?;
        // SAFETY: both are copies.
        Ok(unsafe { own.with_arrays(offsets, columns) })
    }

    pub fn download(self, on: &B) -> Result<Pattern<Cpu>> {
        // SAFETY: both are copies.
        Ok(unsafe { self.with_arrays(self.offsets.download(on)?, self.columns.download(on)?) })
    }

    /// # Safety
    /// The arrays must be copies of this pattern's.
    unsafe fn with_arrays<C: Storage>(
        self,
        offsets: IndexBuffer<C>,
        columns: IndexBuffer<C>,
    ) -> Pattern<C> {
        // SAFETY: the caller's promise.
        unsafe { Pattern::from_valid(self.cols, self.longest_row, offsets, columns) }
    }
}

impl PatternRef<'_, Cpu> {
    pub fn upload<B: Storage>(self, on: &B) -> Result<Pattern<B>> {
        // A device chooses its kernels by this, so it must not be a mere bound.
        let longest_row = (0..self.rows).map(|row| self.row(row).len()).max().unwrap_or(0);
        let (offsets, columns) = (self.offsets.upload(on)?, self.columns.upload(on)?);
        // SAFETY: both are copies.
        Ok(unsafe { Self { longest_row, ..self }.with_arrays(offsets, columns) })
    }

    /// The positions of a row's entries.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Range<usize> {
        self.offsets.range(row)
    }

    /// The position of an entry, if it is stored. The row must exist.
    #[inline(always)]
    pub fn find(&self, row: usize, column: usize) -> Option<usize> {
        let entries = self.row(row);
        let at = self.columns.lower_bound(entries.clone(), column);
        (at < entries.end && self.columns.get(at) == column).then_some(at)
    }

    /// The positions of a row's entries before the diagonal, on it, and after it.
    pub fn split_row(&self, row: usize) -> [Range<usize>; 3] {
        let Range { start, end } = self.row(row);
        let diagonal = self.columns.lower_bound(start..end, row);
        let after = diagonal + usize::from(diagonal < end && self.columns.get(diagonal) == row);
        [start..diagonal, diagonal..after, after..end]
    }

    /// One of `parts` ranges of rows with about as many entries each.
    pub fn balanced_rows(&self, parts: usize, part: usize) -> Range<usize> {
        balanced_part(self.rows, |row| self.offsets.get(row), parts, part)
    }
}
