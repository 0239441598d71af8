//! The product that substitutions with many columns are made of, for callers that have checked their own operands.

use super::super::super::contract::Spacing;
use super::multiply;
use super::region::{Blocking, Plan, Product, Region};
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::host::memory::{cache_line_offset, cache_line_slack};
use crate::ops::common::cpu::grid::Grid;

/// `C ← C − A·B`.
///
/// Invariant: the operands have these shapes, and C has contiguous rows that nothing else uses.
pub(crate) struct Subtraction<T> {
    pub shape: (usize, usize),
    pub inner: usize,
    pub factors: [Grid<T>; 2],
    pub from: Grid<T>,
}

impl<T: Scalar> Subtraction<T> {
    /// With a `room` to pack the factors in, the calling thread works alone. The bits are the same.
    ///
    /// # Safety
    /// The invariant must hold.
    pub unsafe fn run(self, cpu: &Cpu, room: Option<&mut Vec<T>>) -> Result<()> {
        let Self { shape, inner, factors: [a, b], from } = self;
        if shape.0 == 0 || shape.1 == 0 || inner == 0 {
            return Ok(());
        }
        let product = &Product {
            shape,
            inner,
            alpha: -T::one(),
            a,
            b,
            conjugated: [false; 2],
            beta: T::one(),
            c: from,
            spacings: [Spacing::Even(0); 3],
            triangle: None,
            has_real_diagonal: false,
            is_large: false,
        };
        let Some(room) = room else { return multiply(cpu, product, 1) };
        let mut blocking = Blocking::default();
        // SAFETY: a plan has no invariant.
        unsafe { cpu.simd.run(Plan(product, &mut blocking)) };
        cpu.memory.ensure_len(room, blocking.room() + cache_line_slack::<T>())?;
        let room = room.as_mut_ptr().wrapping_add(cache_line_offset(room.as_ptr()));
        let (rows, columns) = (0..shape.0, 0..shape.1);
        // SAFETY: the caller's promise, and the room was just made.
        unsafe {
            cpu.simd.run(Region { product, blocking: &blocking, items: 0..1, rows, columns, room })
        };
        Ok(())
    }
}
