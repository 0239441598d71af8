//! Work space that a handle keeps, so that a repeated call allocates nothing.
//!
//! Only the handle's own stream uses it, so a lease may end while its kernel is still to run.

use super::memory::Buffer;
use crate::base::{Plain, Result};
use crate::device::{Array, Cuda, Span, SpanMut, Storage};
use crate::host::pool::Lease;

/// The start of a buffer on loan. `Role` keeps buffers with an invariant apart from the others.
pub(crate) struct Scratch<'h, T: Plain, Role: Send + 'static = ()> {
    kept: Lease<'h, (Option<Buffer<T>>, std::marker::PhantomData<Role>)>,
    len: usize,
}

/// Counters that are zero whenever no kernel runs.
pub(crate) struct Zeroed;

impl<'h, T: Plain, Role: Send> Scratch<'h, T, Role> {
    pub(crate) fn new(
        cuda: &'h Cuda,
        len: usize,
        allocate: impl FnOnce(usize) -> Result<Buffer<T>>,
    ) -> Result<Self> {
        let mut scratch = Self { kept: cuda.scratch.lease(), len };
        let buffer = &mut scratch.kept.0;
        if buffer.as_ref().is_none_or(|buffer| buffer.span().len() < len) {
            *buffer = None;
            *buffer = Some(allocate(len)?);
        }
        Ok(scratch)
    }
}

impl<T: Plain, Role: Send> Array<T, Cuda> for Scratch<'_, T, Role> {
    fn span(&self) -> Span<'_, T, Cuda> {
        self.kept.0.as_ref().expect("filled by `new`").span().take(self.len)
    }

    fn span_mut(&mut self) -> SpanMut<'_, T, Cuda> {
        self.kept.0.as_mut().expect("filled by `new`").span_mut().take(self.len)
    }
}

impl Cuda {
    /// The kernel that gets them must leave them zero.
    pub(crate) fn counters(&self, len: usize) -> Result<Scratch<'_, usize, Zeroed>> {
        Scratch::new(self, len, |len| self.zeros(len))
    }
}
