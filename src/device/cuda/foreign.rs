//! Running on streams that the caller made.

use std::collections::HashMap;
use std::ffi::c_void;
use std::fmt;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, Weak};

use super::context::{Context, Current, lock};
use super::driver::{check, fetch, stream_id};
use super::stream::Stream;
use super::{driver, sys};
use crate::base::{Error, Result};
use crate::device::Cuda;

/// The streams of one context whose work space is kept. Programs that make a stream for each job
/// must not fill the GPU.
const MOST_STREAMS: usize = 64;

/// Null, `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD` belong to whichever context is current.
const LAST_DEFAULT_STREAM: usize = 2;

/// In place of a stream's id, for the handle on whose own stream captured calls allocate.
const FOR_CAPTURES: u64 = u64::MAX;

/// Runs calls on a caller's CUDA streams, and keeps a [`Cuda`] with its work space for each.
///
/// Streams and contexts are told apart by the driver's ids, not by their addresses. Between
/// calls, a stream may be destroyed and a GPU may be reset.
pub struct ForeignStreams {
    /// With their streams' ids, from the least recently used on.
    handles: Mutex<Vec<(u64, Arc<Cuda>)>>,
    /// By a stream's address: the id of the capture that it was last seen in, and the handle for that,
    /// which its graph owns.
    captures: Mutex<HashMap<usize, (u64, Weak<Cuda>)>>,
}

impl ForeignStreams {
    /// Starts the driver, but no context.
    ///
    /// # Errors
    /// If there is no GPU, or the driver is missing or too old.
    pub fn new() -> Result<Self> {
        driver::start().map(|_| Self { handles: Mutex::default(), captures: Mutex::default() })
    }

    /// Calls `work` with a handle whose calls go to `stream`, a `CUstream` or `cudaStream_t`.
    ///
    /// A default stream is that of the current context, or if there is none, of the first GPU.
    ///
    /// If the stream is being captured, the calls go into its graph, under the rules of
    /// [`Backend::record`](crate::Backend::record). That graph keeps sparlin's matrices and work
    /// space alive, but ordering its launches with other uses of them is up to the caller.
    ///
    /// # Safety
    /// The stream must be alive until this returns. Until then, the handle and the matrices that it
    /// writes must stay on this thread, and `work` must not come here again. Its context may be
    /// destroyed only after a [`release`](Self::release), and after all that was made in it is dropped.
    /// Whenever a graph runs, the foreign memory that it uses must be valid, and no array of indices
    /// that it reads or writes may break what a view was checked for.
    ///
    /// # Errors
    /// If the stream's GPU is older than Volta, or its capture has already failed.
    pub unsafe fn run<R>(&self, stream: *mut c_void, work: impl FnOnce(&Cuda) -> R) -> Result<R> {
        let stream: sys::CUstream = stream.cast();
        // SAFETY: the stream is alive, and so is its context. Each call writes its result.
        unsafe {
            let context = match stream.addr() {
                ..=LAST_DEFAULT_STREAM => fetch(|context| sys::cuCtxGetCurrent(context))?,
                _ => fetch(|context| sys::cuStreamGetCtx(stream, context))?,
            };
            let device =
                if context.is_null() { Context::open(0)? } else { Context::of_context(context)? };
            let current = device.enter()?;
            if let Some(cuda) = self.captured(&current, &device, stream)? {
                let result = work(&cuda);
                // The graph may run on any stream, so its allocations and inputs must be ready.
                return cuda.stream.synchronize(&current).map(|()| result);
            }
            let cuda = self.handle(&current, &device, stream_id(stream)?)?;
            let _loan = cuda.stream.lend(&current, stream);
            Ok(work(&cuda))
        }
    }

    /// Gives back all work space, after waiting for the calls that use it.
    pub fn release(&self) {
        let handles = std::mem::take(&mut *lock(&self.handles));
        for (_, cuda) in handles {
            let stream = Arc::clone(&cuda.stream);
            drop(cuda);
            // A context that was reset, or has failed, has nothing to give back.
            stream.retire();
            _ = stream.device.trim_pool();
        }
    }

    /// The handle for the capture that `stream` is in, if it is in one.
    ///
    /// # Safety
    /// The stream must be alive.
    unsafe fn captured(
        &self,
        current: &Current,
        device: &Arc<Context>,
        stream: sys::CUstream,
    ) -> Result<Option<Arc<Cuda>>> {
        const ACTIVE: i32 = 1;
        let (mut state, mut id, mut graph) = (0, 0, null_mut());
        // SAFETY: the caller's promise, and the call writes what it is given a place for.
        check(unsafe {
            let (last_nodes, count) = (null_mut(), null_mut());
            sys::cuStreamGetCaptureInfo_v2(
                stream, &mut state, &mut id, &mut graph, last_nodes, count,
            )
        })?;
        let known = lock(&self.captures).remove(&stream.addr()).filter(|known| known.0 == id);
        let cuda = match (state, known.and_then(|known| known.1.upgrade())) {
            (0, _) => return Ok(None),
            (ACTIVE, Some(cuda)) => cuda,
            (ACTIVE, None) => {
                let allocator = self.handle(current, device, FOR_CAPTURES)?;
                // SAFETY: the graph lives at least until its capture ends.
                unsafe { allocator.tied_to(current, stream, graph)? }
            }
            _ => return Err(Error::invalid("the stream's capture has failed; end it first")),
        };
        let mut captures = lock(&self.captures);
        captures.retain(|_, (_, handle)| handle.strong_count() > 0);
        captures.insert(stream.addr(), (id, Arc::downgrade(&cuda)));
        Ok(Some(cuda))
    }

    fn handle(&self, _: &Current, device: &Arc<Context>, id: u64) -> Result<Arc<Cuda>> {
        let is_here = |cuda: &Cuda| cuda.device().context_id == device.context_id;
        let mut handles = lock(&self.handles);
        let cuda = match handles.iter().position(|(other, cuda)| *other == id && is_here(cuda)) {
            Some(known) => handles.remove(known).1,
            None => {
                // A reset leaves a context its address, under a new id.
                handles
                    .retain(|(_, cuda)| is_here(cuda) || cuda.device().context != device.context);
                Arc::new(Cuda::on(Stream::stand_in(Arc::clone(device))?))
            }
        };
        handles.push((id, Arc::clone(&cuda)));

        let mut here = (0..handles.len()).filter(|&at| is_here(&handles[at].1));
        let oldest = here.next().filter(|_| here.count() >= MOST_STREAMS);
        let _evicted = oldest.map(|at| handles.remove(at));
        // Dropping a handle waits, which other threads should not.
        drop(handles);
        Ok(cuda)
    }
}

impl fmt::Debug for ForeignStreams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ForeignStreams").field("streams", &lock(&self.handles).len()).finish()
    }
}
