//! Work space that is kept between calls.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::threads::is_forked;

/// Values of any type, lent out and taken back last-in, first-out, so that a repeated call gets
/// the same ones, already grown to size.
#[derive(Default)]
pub(crate) struct Pool {
    idle: Mutex<Vec<Box<dyn Any + Send>>>,
}

/// A value on loan from a [`Pool`].
pub(crate) struct Lease<'p, S: Any + Send> {
    pool: &'p Pool,
    value: Option<Box<S>>,
}

impl Pool {
    pub fn lease<S: Any + Send + Default>(&self) -> Lease<'_, S> {
        let kept = self.idle().and_then(|mut idle| {
            idle.iter().rposition(|value| value.is::<S>()).map(|at| idle.remove(at))
        });
        let value = kept.and_then(|value| value.downcast().ok()).unwrap_or_default();
        Lease { pool: self, value: Some(value) }
    }

    /// `None` if the lock may be held by a thread that a `fork` left behind.
    fn idle(&self) -> Option<MutexGuard<'_, Vec<Box<dyn Any + Send>>>> {
        let wait = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let free = self.idle.try_lock().ok();
        free.or_else(|| (!is_forked()).then(wait))
    }
}

impl<S: Any + Send> Deref for Lease<'_, S> {
    type Target = S;

    fn deref(&self) -> &S {
        self.value.as_ref().expect("held until the lease is dropped")
    }
}

impl<S: Any + Send> DerefMut for Lease<'_, S> {
    fn deref_mut(&mut self) -> &mut S {
        self.value.as_mut().expect("held until the lease is dropped")
    }
}

impl<S: Any + Send> Drop for Lease<'_, S> {
    fn drop(&mut self) {
        // A panic may have left the value half used.
        if let Some(value) = self.value.take().filter(|_| !std::thread::panicking())
            && let Some(mut idle) = self.pool.idle()
        {
            idle.push(value);
        }
    }
}
