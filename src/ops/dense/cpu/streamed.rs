//! A scaled copy that is too large for the caches, and so does not read what it overwrites.

use crate::base::Scalar;
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::ops::common::cpu::end_streaming;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tile::{Tile, Vector, lanes};

/// # Safety
/// The first rows of both grids must be `len` contiguous elements, and `to` must be writable.
pub(super) unsafe fn copy<T: Scalar>(cpu: &Cpu, factor: T, [from, to]: [Grid<T>; 2], len: usize) {
    cpu.team(len).run_ranges(len, |own| {
        let (from, to) = (from.at(0, own.start), to.at(0, own.start));
        // SAFETY: the caller's promise, and the ranges are disjoint.
        unsafe { cpu.simd.run_up_to_avx2(Run { factor, from, to, len: own.len() }) };
        end_streaming();
    });
}

/// Invariant: both have `len` elements, and those of `to` are this task's alone.
struct Run<T> {
    factor: T,
    from: *const T,
    to: *mut T,
    len: usize,
}

impl<T: Scalar> Kernel for Run<T> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        let (Self { factor, from, to, len }, lanes) = (self, lanes::<T, S>());
        let first = to.align_offset(64).min(len);
        let vectors = (len - first) / lanes;
        // SAFETY: the invariant, and the vectors start on a cache line.
        unsafe {
            for at in (0..vectors).map(|vector| first + vector * lanes) {
                let vector = from.add(at).cast::<Vector<T, S>>().read_unaligned();
                simd.stream(
                    to.add(at).cast(),
                    Tile::<T, S, 1>::new(simd, vector).times(factor).into_vector(),
                );
            }
            for at in (0..first).chain(first + vectors * lanes..len) {
                *to.add(at) = (*from.add(at)).scaled(factor);
            }
        }
    }
}
