//! Host memory as a backend's storage.

use std::convert::Infallible;
use std::mem::MaybeUninit;

use super::prefix;
use super::tuning::ZEROED_IN_PARALLEL;
use crate::base::{Error, Plain, Result};
use crate::device::{
    Array, Cpu, Device, Indices, IndicesMut, Offsets, Place, Span, SpanMut, Storage,
};
use crate::host::memory;
use crate::host::pool::Lease;

/// Part of a vector on loan from the handle.
pub(crate) struct Scratch<'h, T: Plain> {
    vector: Lease<'h, Vec<T>>,
    start: usize,
    len: usize,
}

impl<T: Plain> Scratch<'_, T> {
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.vector[self.start..][..self.len]
    }
}

impl<T: Plain> Array<T, Cpu> for Scratch<'_, T> {
    fn span(&self) -> Span<'_, T, Cpu> {
        self.vector[self.start..][..self.len].into()
    }

    fn span_mut(&mut self) -> SpanMut<'_, T, Cpu> {
        self.as_mut_slice().into()
    }
}

impl<T> Array<T, Cpu> for Vec<T> {
    fn span(&self) -> Span<'_, T, Cpu> {
        self.as_slice().into()
    }

    fn span_mut(&mut self) -> SpanMut<'_, T, Cpu> {
        self.as_mut_slice().into()
    }
}

impl Storage for Cpu {
    type Buffer<T: Plain> = Vec<T>;
    type Scratch<'h, T: Plain> = Scratch<'h, T>;
    type Allocation = ();
    type Graph = Infallible;
    type Factor<T: Copy> = T;

    fn factor<T: Copy>(&self, place: Place<'_, T, Cpu>) -> Result<T> {
        Ok(match place {
            Place::Host(value) => value,
            Place::Backend(span) => span.as_slice()[0],
        })
    }

    fn fetch<T: Plain>(&self, factor: T) -> Result<T> {
        Ok(factor)
    }

    fn known<T: Copy>(factor: T) -> Option<T> {
        Some(factor)
    }

    const IS_HOST: bool = true;

    fn host(&self) -> &Cpu {
        self
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    const RECORDS: bool = false;

    fn record_calls(&self, _: impl FnOnce(&Self) -> Result<()>) -> Result<Infallible> {
        Err(Error::invalid("only a GPU records calls; on the CPU, make them each time"))
    }

    fn replay_calls(&self, graph: &Infallible) -> Result<()> {
        match *graph {}
    }

    fn offsets(&self, counts: Indices<'_, Self>) -> Result<Offsets<Self>> {
        prefix::offsets(self.team(counts.len()), counts.len(), counts.wide, |at| counts.get(at))
    }

    fn zeros<T: Plain>(&self, len: usize) -> Result<Vec<T>> {
        if !ZEROED_IN_PARALLEL.contains(&len.saturating_mul(size_of::<T>())) {
            return self.memory.zeros(len);
        }
        let mut vector = self.memory.with_capacity(len)?;
        let slots = &mut vector.spare_capacity_mut()[..len];
        self.team(len).run_chunks(slots, |_, slots| slots.fill(MaybeUninit::zeroed()));
        // SAFETY: all were just written, and zero bytes make a `T`.
        unsafe { vector.set_len(len) };
        Ok(vector)
    }

    fn scratch<T: Plain>(&self, len: usize) -> Result<Scratch<'_, T>> {
        let mut vector = self.scratch.lease::<Vec<T>>();
        self.memory.ensure_len(&mut vector, len.saturating_add(memory::cache_line_slack::<T>()))?;
        Ok(Scratch { start: memory::cache_line_offset(vector.as_ptr()), vector, len })
    }

    fn write<T: Plain>(&self, host: &[T], to: SpanMut<'_, T, Cpu>) -> Result<()> {
        to.into_slice()[..host.len()].copy_from_slice(host);
        Ok(())
    }

    fn download<T: Plain>(&self, span: Span<'_, T, Cpu>) -> Result<Vec<T>> {
        self.memory.collect(span.as_slice().iter().copied())
    }

    #[cfg(feature = "mpi")]
    fn on_host<T: Plain>(
        &self,
        from: Span<'_, T, Cpu>,
        to: SpanMut<'_, T, Cpu>,
        work: impl FnOnce(&[T], &mut [T]) -> Result<()>,
    ) -> Result<()> {
        work(from.as_slice(), to.into_slice())
    }

    fn copy_indices(&self, from: Indices<'_, Cpu>, to: IndicesMut<'_, Cpu>) -> Result<()> {
        self.team(from.len()).run_ranges(from.len(), |range| {
            // SAFETY: the ranges are disjoint.
            range.for_each(|position| unsafe { to.set(position, from.get(position)) });
        });
        Ok(())
    }

    fn longest_row(&self, offsets: Indices<'_, Cpu>, _: usize) -> Result<usize> {
        Ok((0..offsets.len() - 1).map(|row| offsets.range(row).len()).max().unwrap_or(0))
    }

    fn same_indices(&self, a: Indices<'_, Cpu>, b: Indices<'_, Cpu>) -> Result<bool> {
        if (a.wide, a.base) == (b.wide, b.base) {
            return Ok(a.words.as_slice() == b.words.as_slice());
        }
        Ok(self.team(a.len()).find_first(a.len(), |at| a.get(at) != b.get(at)).is_none())
    }
}

impl Device for Cpu {}
