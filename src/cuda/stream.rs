//! A stream, and ordering one after another.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::device::{Current, Device};
use super::driver::{check, fetch};
use super::sys;
use crate::error::Result;

pub(super) struct Stream {
    pub device: Arc<Device>,
    pub raw: sys::CUstream,
    retired: AtomicBool,
}

// SAFETY: a stream may be used from any thread on which its context is current.
unsafe impl Send for Stream {}
// SAFETY: as above, and the driver is thread-safe.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn new(device: Arc<Device>) -> Result<Self> {
        let _current = device.enter()?;
        let flags = cust::stream::StreamFlags::NON_BLOCKING.bits();
        // SAFETY: the context is current, and the call writes the handle.
        let raw = unsafe { fetch(|stream| sys::cuStreamCreate(stream, flags))? };
        Ok(Self { device, raw, retired: AtomicBool::new(false) })
    }

    pub fn synchronize(&self, _: &Current) -> Result<()> {
        // SAFETY: the stream is alive, and its context is current.
        check(unsafe { sys::cuStreamSynchronize(self.raw) })
    }

    /// Finishes the work of a stream whose handle is going, so that no one need follow it again.
    pub fn retire(&self) {
        let finished = self.device.enter().and_then(|current| self.synchronize(&current));
        self.retired.store(finished.is_ok(), Ordering::Release);
    }

    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Acquire)
    }

    /// Makes later work on this stream wait for all that `earlier` has been given so far.
    pub fn follow(&self, _: &Current, earlier: &Self) -> Result<()> {
        let flags = cust::event::EventFlags::DISABLE_TIMING.bits();
        // SAFETY: both streams are alive, and the driver keeps a destroyed event until it is done.
        unsafe {
            let event = fetch(|event| sys::cuEventCreate(event, flags))?;
            let ordered = check(sys::cuEventRecord(event, earlier.raw))
                .and_then(|()| check(sys::cuStreamWaitEvent(self.raw, event, 0)));
            sys::cuEventDestroy_v2(event);
            ordered
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Ok(current) = self.device.enter() {
            // The device's modules may be unloaded next. A failure has no one left to hear of it.
            _ = self.synchronize(&current);
            // SAFETY: no one else holds the stream.
            unsafe { sys::cuStreamDestroy_v2(self.raw) };
        }
    }
}
