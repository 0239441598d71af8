//! Handles whose calls go into a graph, and the graphs that come of them.
//!
//! Such a handle allocates on an ordinary stream, at once, and only its launches are captured. The
//! graph keeps alive every allocation that it uses.

use std::collections::HashMap;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::context::{Context, Current, lock};
use super::driver::{check, fetch};
use super::memory::{Access, Allocation};
use super::stream::Stream;
use super::sys;
use crate::base::{Error, Result};
use crate::device::Cuda;
use crate::host::pool::Pool;

pub(super) struct Capture {
    /// No other capture has it.
    pub number: u64,
    stream: sys::CUstream,
    /// Whether safe code will launch the graph, and so has promised nothing about its indices.
    is_for_safe_code: bool,
    held: Arc<Held>,
}

// SAFETY: a stream may be used from any thread on which its context is current.
unsafe impl Send for Capture {}

// SAFETY: the driver is thread-safe, and the other fields are locked or never change.
unsafe impl Sync for Capture {}

/// What a graph needs: its kernels' modules, and its allocations by their addresses.
struct Held {
    device: Arc<Context>,
    allocations: Mutex<HashMap<u64, Kept>>,
}

struct Kept {
    allocation: Arc<Allocation>,
    access: Access,
    _trust: Option<Arc<()>>,
}

pub(crate) struct Graph {
    executable: sys::CUgraphExec,
    held: Arc<Held>,
}

// SAFETY: a graph may be used from any thread on which its context is current.
unsafe impl Send for Graph {}

// SAFETY: it is launched only while its allocations are locked.
unsafe impl Sync for Graph {}

impl Capture {
    /// A user's indices were checked for as long as a view borrows them, and a graph outlasts that.
    /// So it must not write them, and nothing else may while it lives.
    pub fn keep(&self, allocation: &Arc<Allocation>, access: Access) -> Result<()> {
        let _trust = allocation.trusted_by.get().filter(|_| self.is_for_safe_code).cloned();
        if _trust.is_some() && access == Access::Write {
            return Err(Error::invalid(
                "this call writes indices, so it cannot be recorded; make it before the recording",
            ));
        }
        let allocations = &mut *lock(&self.held.allocations);
        let kept = allocations.entry(allocation.address);
        let kept =
            kept.or_insert_with(|| Kept { allocation: Arc::clone(allocation), access, _trust });
        kept.access = access.max(kept.access);
        Ok(())
    }
}

/// A stream's capture, which ends at the latest when this is dropped.
struct OpenCapture<'s>(&'s Stream);

impl OpenCapture<'_> {
    fn end(&self) -> Result<sys::CUgraph> {
        // SAFETY: the stream is alive, and the call writes its result.
        unsafe { fetch(|graph| sys::cuStreamEndCapture(self.0.raw(), graph)) }
    }

    fn instantiate(self) -> Result<sys::CUgraphExec> {
        let graph = ManuallyDrop::new(self).end()?;
        // SAFETY: the first call writes its result, which does not need the graph that it came from.
        unsafe {
            let made = fetch(|made| sys::cuGraphInstantiateWithFlags(made, graph, 0));
            sys::cuGraphDestroy(graph);
            made
        }
    }
}

impl Drop for OpenCapture<'_> {
    fn drop(&mut self) {
        // SAFETY: the graph is ours alone.
        _ = self.end().map(|graph| unsafe { sys::cuGraphDestroy(graph) });
    }
}

impl Cuda {
    /// A handle for the capture of a caller's `stream`, which lives as long as `graph` and its copies.
    ///
    /// # Safety
    /// The graph must be alive.
    pub(super) unsafe fn tied_to(
        &self,
        _: &Current,
        stream: sys::CUstream,
        graph: sys::CUgraph,
    ) -> Result<Arc<Self>> {
        const RUNS_AT_ANY_TIME: u32 = 1;
        const TAKES_OUR_REFERENCE: u32 = 1;
        unsafe extern "C" fn let_go(handle: *mut c_void) {
            // SAFETY: the driver gives back the reference that it was given, once.
            let handle = ManuallyDrop::new(unsafe { Arc::from_raw(handle.cast::<Cuda>()) });
            // This thread is the driver's, and must not call it. If no other starts, the memory leaks.
            _ = std::thread::Builder::new().spawn(move || drop(ManuallyDrop::into_inner(handle)));
        }
        let handle = Arc::new(self.capturing(stream, false));
        let given = Arc::into_raw(Arc::clone(&handle)).cast_mut().cast();
        // SAFETY: the first call writes the object, whose one reference the second hands on.
        unsafe {
            let object = fetch(|object| {
                sys::cuUserObjectCreate(object, given, let_go, 1, RUNS_AT_ANY_TIME)
            })?;
            check(sys::cuGraphRetainUserObject(graph, object, 1, TAKES_OUR_REFERENCE))?;
        }
        Ok(handle)
    }

    /// A handle that launches on `stream`, which must be capturing whenever it is used.
    fn capturing(&self, stream: sys::CUstream, is_for_safe_code: bool) -> Self {
        static CAPTURES: AtomicU64 = AtomicU64::new(0);
        let held = Held { device: Arc::clone(self.device()), allocations: Mutex::default() };
        let number = CAPTURES.fetch_add(1, Relaxed);
        Self {
            stream: Arc::clone(&self.stream),
            scratch: Pool::default(),
            budget: self.budget.clone(),
            host: crate::device::Cpu::new(),
            capture: Some(Capture { number, stream, is_for_safe_code, held: Arc::new(held) }),
        }
    }

    /// Where the next launch goes. The context must be current.
    pub(super) fn queue(&self) -> sys::CUstream {
        self.capture.as_ref().map_or_else(|| self.stream.raw(), |capture| capture.stream)
    }

    pub(super) fn check_may_wait(&self) -> Result<()> {
        self.check_not_capturing("this call waits for the device")
    }

    fn check_not_capturing(&self, reason: &str) -> Result<()> {
        if self.capture.is_none() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{reason}, so it cannot be recorded in a graph; make it before or after the capture"
        )))
    }

    pub(super) fn record_graph(&self, work: impl FnOnce(&Self) -> Result<()>) -> Result<Graph> {
        self.check_not_capturing("this call begins a recording")?;
        let (_current, stream) = (self.device().enter()?, Stream::new(Arc::clone(self.device()))?);
        // SAFETY: the stream is new, and outlives the handle.
        check(unsafe { sys::cuStreamBeginCapture_v2(stream.raw(), sys::RELAXED_CAPTURE) })?;
        let recorder = self.capturing(stream.raw(), true);
        let capture = OpenCapture(&stream);
        work(&recorder)?;
        let held = Arc::clone(&recorder.capture.as_ref().expect("just made").held);
        capture.instantiate().map(|executable| Graph { executable, held })
    }

    pub(super) fn launch_graph(&self, graph: &Graph) -> Result<()> {
        self.check_not_capturing("this call replays a recording")?;
        if !Arc::ptr_eq(&graph.held.device, self.device()) {
            return Err(Error::invalid("the recording is of another GPU; record it again here"));
        }
        let (current, allocations) = (self.device().enter()?, lock(&graph.held.allocations));
        for kept in allocations.values() {
            kept.allocation.admit(&current, &self.stream, kept.access)?;
        }
        // SAFETY: all that the graph uses is alive, and the stream is ordered after its other users.
        check(unsafe { sys::cuGraphLaunch(graph.executable, self.stream.raw()) })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Ok(_current) = self.held.device.enter() {
            // SAFETY: it is ours, and the driver keeps it until its launches have ended.
            unsafe { sys::cuGraphExecDestroy(self.executable) };
        }
    }
}
