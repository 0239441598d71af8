//! Finding runs of values that repeat earlier ones, so that a kernel reads those from its cache.
//!
//! That spares a graph without weights, or a stencil with constant coefficients, most of its bytes.

use crate::base::Value;

pub(super) struct Repeats<'a, T> {
    values: &'a [T],
    next: usize,
    /// The start of the last run that repeated nothing.
    earlier: usize,
}

impl<'a, T: Value> Repeats<'a, T> {
    pub fn new(values: &'a [T]) -> Self {
        Self { values, next: 0, earlier: 0 }
    }

    /// Takes the next `len` values, and returns where to read their very bits.
    pub fn locate(&mut self, len: usize) -> u32 {
        let bytes = |start| bytemuck::cast_slice::<_, u8>(&self.values[start..][..len]);
        if self.earlier != self.next && bytes(self.earlier) != bytes(self.next) {
            self.earlier = self.next;
        }
        self.next += len;
        self.earlier as u32
    }
}
