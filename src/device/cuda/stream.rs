//! A stream, and ordering one after another.

use std::cell::Cell;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::context::{Context, Current};
use super::driver::{check, fetch};
use super::sys;
use crate::base::Result;

pub(crate) struct Stream {
    pub device: Arc<Context>,
    own: sys::CUstream,
    /// If this stands in for a caller's stream: the end of the work that was last put there.
    ///
    /// The caller may destroy that stream between calls. What must happen then, such as freeing
    /// memory, happens on `own`, after this event.
    lent_work: Option<sys::CUevent>,
    retired: AtomicBool,
}

// SAFETY: a stream may be used from any thread on which its context is current.
unsafe impl Send for Stream {}

// SAFETY: the driver is thread-safe, and the other fields are locked, atomic or never change.
unsafe impl Sync for Stream {}

/// A stand-in, and the caller's stream that takes its work.
type Diversion = (*const Stream, sys::CUstream);

thread_local! {
    static DIVERSION: Cell<Diversion> = const { Cell::new((ptr::null(), ptr::null_mut())) };
}

/// While this lives, its thread's work for a stand-in goes to the caller's stream.
pub(crate) struct Loan<'a> {
    stream: &'a Stream,
    outer: Diversion,
    _current: &'a Current,
}

fn new_event(_: &Current) -> Result<sys::CUevent> {
    // SAFETY: a context is current, and the call writes the handle.
    unsafe { fetch(|event| sys::cuEventCreate(event, sys::EVENT_WITHOUT_TIMING)) }
}

impl Stream {
    pub fn new(device: Arc<Context>) -> Result<Self> {
        let _current = device.enter()?;
        // SAFETY: the context is current, and the call writes the handle.
        let own = unsafe { fetch(|stream| sys::cuStreamCreate(stream, sys::NON_BLOCKING_STREAM))? };
        Ok(Self { device, own, lent_work: None, retired: AtomicBool::new(false) })
    }

    /// A stand-in for a caller's stream.
    pub fn stand_in(device: Arc<Context>) -> Result<Self> {
        let mut stream = Self::new(device)?;
        stream.lent_work = Some(new_event(&stream.device.enter()?)?);
        Ok(stream)
    }

    /// # Safety
    /// This must be the stand-in of `foreign`, which must outlive the loan.
    pub unsafe fn lend<'a>(&'a self, current: &'a Current, foreign: sys::CUstream) -> Loan<'a> {
        Loan { stream: self, outer: DIVERSION.replace((self, foreign)), _current: current }
    }

    /// Where the next work goes. The context must be current.
    pub fn raw(&self) -> sys::CUstream {
        let Some(lent_work) = self.lent_work else { return self.own };
        let (stand_in, foreign) = DIVERSION.get();
        if ptr::eq(stand_in, self) {
            return foreign;
        }
        // SAFETY: both are this stream's own. If this fails, so does the work that follows.
        unsafe { sys::cuStreamWaitEvent(self.own, lent_work, 0) };
        self.own
    }

    pub fn synchronize(&self, _: &Current) -> Result<()> {
        // SAFETY: the stream is alive, and its context is current.
        check(unsafe { sys::cuStreamSynchronize(self.raw()) })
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
    pub fn follow(&self, current: &Current, earlier: &Self) -> Result<()> {
        let event = new_event(current)?;
        // SAFETY: both streams are alive, and the driver keeps a destroyed event until it is done.
        unsafe {
            let ordered = check(sys::cuEventRecord(event, earlier.raw()))
                .and_then(|()| check(sys::cuStreamWaitEvent(self.raw(), event, 0)));
            sys::cuEventDestroy_v2(event);
            ordered
        }
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let (_, foreign) = DIVERSION.replace(self.outer);
        if let Some(event) = self.stream.lent_work {
            // SAFETY: the stream outlives the loan. This fails only if the device has.
            unsafe { sys::cuEventRecord(event, foreign) };
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Ok(current) = self.device.enter() {
            // The device's modules may be unloaded next. A failure has no one left to hear of it.
            _ = self.synchronize(&current);
            // SAFETY: no one else holds the stream or the event.
            unsafe {
                sys::cuStreamDestroy_v2(self.own);
                self.lent_work.map(|event| sys::cuEventDestroy_v2(event));
            }
        }
    }
}
