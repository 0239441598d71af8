//! Arrays of indices whose width and base are known only at run time.

use std::ops::Range;

use super::{Array, Cpu, Span, SpanMut, Storage};
use crate::base::{Index, Result, Width, with_width};
use crate::host::limit::{HOST, Memory};
use crate::host::ranges::partition_point;

/// Owned, zero-based indices.
pub(crate) enum IndexBuffer<B: Storage> {
    Narrow(B::Buffer<u32>),
    Wide(B::Buffer<u64>),
}

/// The running sums of some counts.
pub(crate) struct Offsets<B: Storage = Cpu> {
    /// Starts at zero, and ends at `total`.
    pub buffer: IndexBuffer<B>,
    pub total: usize,
    pub largest_count: usize,
}

/// Borrowed indices. Each is stored with `base` added, and none is negative.
pub(crate) struct Indices<'a, B: Storage> {
    /// One word for each index, or two if `wide`.
    pub words: Span<'a, u32, B>,
    pub wide: bool,
    pub base: usize,
}

/// Indices to be written, with `base` added.
pub(crate) struct IndicesMut<'a, B: Storage> {
    pub words: SpanMut<'a, u32, B>,
    pub wide: bool,
    pub base: usize,
}

impl<B: Storage> Copy for Indices<'_, B> {}

impl<B: Storage> Clone for Indices<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Storage> IndexBuffer<B> {
    pub fn zeros(on: &B, len: usize, wide: bool) -> Result<Self> {
        Ok(if wide { Self::Wide(on.zeros(len)?) } else { Self::Narrow(on.zeros(len)?) })
    }

    pub fn copy_of(on: &B, indices: Indices<'_, B>) -> Result<Self> {
        let mut copy = Self::zeros(on, indices.len(), indices.wide)?;
        on.copy_indices(indices, copy.view_mut())?;
        Ok(copy)
    }

    pub fn view(&self) -> Indices<'_, B> {
        match self {
            Self::Narrow(buffer) => Indices::new(buffer.span(), 0),
            Self::Wide(buffer) => Indices::new(buffer.span(), 0),
        }
    }

    pub fn view_mut(&mut self) -> IndicesMut<'_, B> {
        match self {
            Self::Narrow(buffer) => IndicesMut::new(buffer.span_mut(), 0),
            Self::Wide(buffer) => IndicesMut::new(buffer.span_mut(), 0),
        }
    }
}

impl IndexBuffer<Cpu> {
    /// Zeros whose pages are paid for by whoever writes them first.
    pub fn untouched(memory: Memory, len: usize, wide: bool) -> Result<Self> {
        Ok(with_width!(wide, W => Self::from_vec(memory.zeros::<W>(len)?)))
    }

    pub fn from_vec<W: Width>(indices: Vec<W>) -> Self {
        if W::WIDE {
            Self::Wide(bytemuck::cast_vec(indices))
        } else {
            Self::Narrow(bytemuck::cast_vec(indices))
        }
    }

    /// Takes over validated indices, and removes their base.
    pub fn from_validated<I: Index>(indices: Vec<I>, base: usize) -> Self {
        let mut indices: Vec<I::Width> = bytemuck::cast_vec(indices);
        if base != 0 {
            indices.iter_mut().for_each(|index| *index = I::Width::new(index.get() - base));
        }
        Self::from_vec(indices)
    }

    /// Copies only if the widths differ. The values must fit `I`.
    pub fn into_vec<I: Index>(self) -> Result<Vec<I>> {
        Ok(match (self, I::Width::WIDE) {
            (Self::Narrow(indices), false) => bytemuck::cast_vec(indices),
            (Self::Wide(indices), true) => bytemuck::cast_vec(indices),
            (other, _) => bytemuck::cast_vec(other.view().to_vec::<I::Width>()?),
        })
    }
}

impl<'a, B: Storage> Indices<'a, B> {
    pub fn new<I: Index>(span: Span<'a, I, B>, base: usize) -> Self {
        Self { words: span.cast(), wide: I::Width::WIDE, base }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.words.len() >> usize::from(self.wide)
    }

    pub fn download(self, on: &B) -> Result<IndexBuffer<Cpu>> {
        if self.base == 0 && !self.wide {
            return Ok(IndexBuffer::Narrow(on.download(self.words)?));
        }
        match IndexBuffer::copy_of(on, self)? {
            IndexBuffer::Narrow(copy) => Ok(IndexBuffer::Narrow(on.download(copy.span())?)),
            IndexBuffer::Wide(copy) => Ok(IndexBuffer::Wide(on.download(copy.span())?)),
        }
    }
}

impl<'a, B: Storage> IndicesMut<'a, B> {
    pub fn new<I: Index>(span: SpanMut<'a, I, B>, base: usize) -> Self {
        Self { words: span.cast(), wide: I::Width::WIDE, base }
    }

    pub fn len(&self) -> usize {
        self.words.len() >> usize::from(self.wide)
    }
}

impl<'a> Indices<'a, Cpu> {
    /// The indices as stored, base included.
    #[inline(always)]
    pub fn stored<W: Width>(self) -> &'a [W] {
        assert_eq!(self.wide, W::WIDE);
        // SAFETY: the words came from an array of this width, so they are aligned for it.
        unsafe { std::slice::from_raw_parts(self.words.address().cast(), self.len()) }
    }

    #[inline(always)]
    pub fn get(self, position: usize) -> usize {
        // Wrapping, since unchecked offsets come here to be compared.
        with_width!(self.wide, W => self.stored::<W>()[position].get()).wrapping_sub(self.base)
    }

    /// # Safety
    /// `position < self.len()`.
    #[inline(always)]
    pub unsafe fn get_unchecked(self, position: usize) -> usize {
        debug_assert!(position < self.len());
        let address = self.words.address();
        // SAFETY: in bounds by the caller's promise, and read at the array's own width.
        unsafe {
            with_width!(self.wide, W => (*address.cast::<W>().add(position)).get()) - self.base
        }
    }

    /// Reading these as row offsets: the positions of a row's entries.
    #[inline(always)]
    pub fn range(self, row: usize) -> Range<usize> {
        self.get(row)..self.get(row + 1)
    }

    /// Reading these as row offsets: the row that holds an entry, or else the number of rows.
    #[inline]
    pub fn row_of(self, entry: usize) -> usize {
        partition_point(0..self.len() - 1, |row| self.get(row + 1) <= entry)
    }

    /// The first position in an ascending `range` whose index is at least `index`.
    #[inline(always)]
    pub fn lower_bound(self, range: Range<usize>, index: usize) -> usize {
        let (start, stored) = (range.start, index + self.base);
        start
            + with_width!(self.wide, W => {
                self.stored::<W>()[range].partition_point(|other| other.get() < stored)
            })
    }

    pub fn upload<B: Storage>(self, on: &B) -> Result<IndexBuffer<B>> {
        Ok(match (self.wide, self.base) {
            (false, 0) => IndexBuffer::Narrow(on.upload(self.stored())?),
            (true, 0) => IndexBuffer::Wide(on.upload(self.stored())?),
            (false, _) => IndexBuffer::Narrow(on.upload(&self.to_vec()?)?),
            (true, _) => IndexBuffer::Wide(on.upload(&self.to_vec()?)?),
        })
    }

    fn to_vec<W: Width>(self) -> Result<Vec<W>> {
        HOST.collect((0..self.len()).map(|position| W::new(self.get(position))))
    }
}

impl IndicesMut<'_, Cpu> {
    /// # Safety
    /// No other thread may use `position` at the same time.
    #[inline(always)]
    pub unsafe fn set(&self, position: usize, index: usize) {
        assert!(position < self.len());
        let address = self.words.address();
        // SAFETY: in bounds as asserted, at the array's own width, and unshared by the promise.
        unsafe {
            with_width!(self.wide, W => *address.cast::<W>().add(position) = W::new(index + self.base));
        }
    }

    /// # Safety
    /// No other thread may use `positions` at the same time.
    pub unsafe fn increase(&self, positions: Range<usize>, by: usize) {
        assert!(positions.end <= self.len());
        with_width!(self.wide, W => for position in positions {
            // SAFETY: in bounds as asserted, at the array's own width, and unshared by the promise.
            let index = unsafe { &mut *self.words.address().cast::<W>().add(position) };
            *index = W::new(index.get() + by);
        });
    }
}
