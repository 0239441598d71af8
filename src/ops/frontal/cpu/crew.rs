//! The threads that work on one front or panel: all of them, or the calling one alone.

use super::tuning::ELEMENTS_PER_UNIT_OF_WORK;
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::host::team::Team;
use crate::ops::dense::cpu::gemm::Subtraction;

pub(super) struct Crew<'a, T> {
    pub cpu: &'a Cpu,
    /// Where a thread that is alone packs the factors of its products.
    pub room: Option<&'a mut Vec<T>>,
}

impl<'a, T: Scalar> Crew<'a, T> {
    /// For moving so many elements.
    pub fn team(&self, elements: usize) -> Team<'a> {
        self.cpu.team(if self.room.is_some() { 0 } else { elements / ELEMENTS_PER_UNIT_OF_WORK })
    }

    /// # Safety
    /// The subtraction's invariant must hold.
    pub unsafe fn subtract(&mut self, subtraction: Subtraction<T>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { subtraction.run(self.cpu, self.room.as_deref_mut()) }
    }
}
