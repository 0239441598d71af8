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
    held: Arc<Held>,
}

// SAFETY: a stream may be used from any thread on which its context is current.
unsafe impl Send for Capture {}

// SAFETY: the driver is thread-safe, and the other fields are locked or never change.
unsafe impl Sync for Capture {}

/// What a graph needs: its kernels' modules, and its allocations by their addresses.
struct Held {
    device: Arc<Context>,
    allocations: Mutex<HashMap<u64, (Arc<Allocation>, Access)>>,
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
    pub fn keep(&self, allocation: &Arc<Allocation>, access: Access) {
        let allocations = &mut *lock(&self.held.allocations);
        let kept = allocations.entry(allocation.address);
        let (_, most) = kept.or_insert_with(|| (Arc::clone(allocation), access));
        *most = access.max(*most);
    }

    /// Lets the caller's `graph` share what this capture holds, until it and its copies are gone.
    ///
    /// # Safety
    /// The graph must be alive.
    pub unsafe fn tie_to(&self, _: &Current, graph: sys::CUgraph) -> Result<()> {
        const RUNS_AT_ANY_TIME: u32 = 1;
        const TAKES_OUR_REFERENCE: u32 = 1;
        unsafe extern "C" fn let_go(held: *mut c_void) {
            // SAFETY: the driver gives back the reference that it was given, once.
            let held = ManuallyDrop::new(unsafe { Arc::from_raw(held.cast::<Held>()) });
            // This thread is the driver's, and must not call it. If no other starts, the memory leaks.
            _ = std::thread::Builder::new().spawn(move || drop(ManuallyDrop::into_inner(held)));
        }
        let held = Arc::into_raw(Arc::clone(&self.held)).cast_mut().cast();
        // SAFETY: the first call writes the object, whose one reference the second hands on.
        unsafe {
            let object =
                fetch(|object| sys::cuUserObjectCreate(object, held, let_go, 1, RUNS_AT_ANY_TIME))?;
            check(sys::cuGraphRetainUserObject(graph, object, 1, TAKES_OUR_REFERENCE))
        }
    }
}

impl Cuda {
    /// A handle that launches on `stream`, which must be capturing whenever it is used.
    pub(super) fn capturing(&self, stream: sys::CUstream) -> Self {
        static CAPTURES: AtomicU64 = AtomicU64::new(0);
        let held = Held { device: Arc::clone(self.device()), allocations: Mutex::default() };
        let number = CAPTURES.fetch_add(1, Relaxed);
        Self {
            stream: Arc::clone(&self.stream),
            scratch: Pool::default(),
            budget: self.budget.clone(),
            capture: Some(Capture { number, stream, held: Arc::new(held) }),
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
        let (current, stream) = (self.device().enter()?, Stream::new(Arc::clone(self.device()))?);
        // SAFETY: the stream is new, and outlives the handle.
        check(unsafe { sys::cuStreamBeginCapture_v2(stream.raw(), sys::RELAXED_CAPTURE) })?;
        let recorder = self.capturing(stream.raw());
        let outcome = work(&recorder);
        let held = Arc::clone(&recorder.capture.as_ref().expect("just made").held);
        // SAFETY: the stream is capturing, and each call writes its result. An executable graph does
        // not need the graph that it was made from.
        let executable = unsafe {
            let graph = fetch(|graph| sys::cuStreamEndCapture(stream.raw(), graph))?;
            let made = outcome
                .and_then(|()| fetch(|made| sys::cuGraphInstantiateWithFlags(made, graph, 0)));
            sys::cuGraphDestroy(graph);
            made?
        };
        drop((recorder, current));
        Ok(Graph { executable, held })
    }

    pub(super) fn launch_graph(&self, graph: &Graph) -> Result<()> {
        self.check_not_capturing("this call replays a recording")?;
        if !Arc::ptr_eq(&graph.held.device, self.device()) {
            return Err(Error::invalid("the recording is of another GPU; record it again here"));
        }
        let (current, allocations) = (self.device().enter()?, lock(&graph.held.allocations));
        for (allocation, access) in allocations.values() {
            allocation.admit(&current, &self.stream, *access)?;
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
