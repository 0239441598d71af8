//! Slots that are sorted by level, cut into tasks of one warp each, and the launch that takes those.

use super::tuning::{GATE_LAG, MOST_BLOCKS_PER_MULTIPROCESSOR};
use crate::base::{Plain, Result};
use crate::device::cuda::indices::Sorted;
use crate::device::cuda::kernels::triangular as kernels;
use crate::device::cuda::kernels::{BLOCK, WARP};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::scratch::Scratch;
use crate::device::{Array, Cuda, IndexBuffer, SpanMut, Storage};

pub(crate) struct Tasks {
    /// The first slot of each task, and then the number of slots.
    pub starts: IndexBuffer<Cuda>,
    /// For each task, the origin of a slot that is done a little before it can start, or that of
    /// its own first slot.
    pub gates: IndexBuffer<Cuda>,
}

impl Tasks {
    /// Of the first `len` slots, whose keys are those of `cuda-kernels/include/tasks.cuh`. Waits for
    /// the device.
    pub fn cut(cuda: &Cuda, slots: &Sorted, len: usize) -> Result<Self> {
        let wide = slots.origins.view().wide;
        let mut marks = cuda.allocate_indices(len, false)?;
        let arguments = (&slots.keys, len, &mut marks);
        // SAFETY: there is a mark for each slot.
        unsafe { cuda.launch(kernels::mark_tasks(), Shape::threads(len), arguments)? };
        let before = cuda.offsets(marks.view())?;
        let mut starts = cuda.allocate_indices(before.total + 1, wide)?;
        let mut gates = cuda.allocate_indices(before.total, wide)?;
        let arguments =
            (&before.buffer, len, (&slots.keys, &slots.origins, GATE_LAG), &mut starts, &mut gates);
        // SAFETY: the tasks were just counted.
        unsafe { cuda.launch(kernels::list_tasks(), Shape::threads(len + 1), arguments)? };
        Ok(Self { starts, gates })
    }

    pub fn count(&self) -> usize {
        self.gates.view().len()
    }
}

/// Blocks that take tickets for so many warps' work, of which some levels are to run at once.
pub(crate) fn ticket_takers(cuda: &Cuda, warps: usize, levels: usize, in_flight: usize) -> Shape {
    let (needed, multiprocessors) = (warps.div_ceil(BLOCK / WARP), cuda.device().multiprocessors);
    let busy = in_flight * needed / levels.max(1);
    let most = MOST_BLOCKS_PER_MULTIPROCESSOR * multiprocessors;
    Shape::blocks(needed.min(busy.clamp(multiprocessors, most)))
}

/// A counter of tickets and then some unknowns, so that one fill sets every bit of both.
pub(crate) struct Pending<'h>(Scratch<'h, usize>);

impl<'h> Pending<'h> {
    /// The counter has a cache line to itself.
    const COUNTER_WORDS: usize = 16;

    pub fn new<T>(cuda: &'h Cuda, unknowns: usize) -> Result<Self> {
        let mut pending = Self::unfilled::<T>(cuda, unknowns)?;
        cuda.fill(pending.0.span_mut(), 0xff).map(|()| pending)
    }

    pub fn unfilled<T>(cuda: &'h Cuda, unknowns: usize) -> Result<Self> {
        let words = (unknowns * size_of::<T>()).div_ceil(size_of::<usize>());
        cuda.scratch(Self::COUNTER_WORDS + words).map(Self)
    }

    pub fn split<T: Plain>(&mut self) -> (SpanMut<'_, usize, Cuda>, SpanMut<'_, T, Cuda>) {
        let (counter, unknowns) = self.0.span_mut().split_at(Self::COUNTER_WORDS);
        (counter, unknowns.cast())
    }
}
