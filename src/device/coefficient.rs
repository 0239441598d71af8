//! α and β, on the host or in a backend's memory.

use std::fmt;

use super::{Cpu, Device, Span, Storage};

/// α or β of a [`level3`](crate::level3) routine: a number, or with
/// [`stored`](Coefficient::stored) one in the backend's memory.
pub struct Coefficient<'a, T, B: Device = Cpu>(pub(crate) Place<'a, T, B>);

pub(crate) enum Place<'a, T, B: Storage> {
    Host(T),
    /// One element.
    Backend(Span<'a, T, B>),
}

impl<T, B: Device> From<T> for Coefficient<'_, T, B> {
    fn from(value: T) -> Self {
        Self(Place::Host(value))
    }
}

impl<T: Copy, B: Device> Copy for Coefficient<'_, T, B> {}

impl<T: Copy, B: Device> Clone for Coefficient<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy, B: Storage> Copy for Place<'_, T, B> {}

impl<T: Copy, B: Storage> Clone for Place<'_, T, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: fmt::Debug, B: Device> fmt::Debug for Coefficient<'_, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Host(value) => value.fmt(f),
            Place::Backend(span) => write!(f, "the number at {:p}", span.address()),
        }
    }
}
