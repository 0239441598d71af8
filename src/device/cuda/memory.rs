//! Device memory as a backend's storage.
//!
//! A borrow ends before the kernel that uses it does. So each allocation remembers the streams
//! that use it, and a stream that would conflict with them first waits for them.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, OnceLock};

use num_complex::{Complex32, Complex64};

use super::arguments::Coefficient;
use super::budget::Charge;
use super::capture::Graph;
use super::context::{Current, lock};
use super::driver::{OUT_OF_MEMORY, check};
use super::scratch::Scratch;
use super::stream::Stream;
use super::{indices, sys};
use crate::base::{Error, Plain, Result};
use crate::device::{
    Array, Cuda, Device, IndexBuffer, Indices, IndicesMut, Offsets, Place, Span, SpanMut, Storage,
};
use crate::host::limit::HOST;

pub(crate) struct Allocation {
    pub(super) address: sys::CUdeviceptr,
    /// The capture that made it, outside of which it may hold anything.
    confined_to: Option<u64>,
    /// Set for a user's own indices. Each recording that trusts them holds a clone.
    pub(super) trusted_by: OnceLock<Arc<()>>,
    users: Mutex<Users>,
    _charge: Charge,
}

struct Users {
    /// The stream that wrote, or allocated, last.
    writer: Arc<Stream>,
    /// The other streams that have read since.
    readers: Vec<Arc<Stream>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

pub(crate) struct Buffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    elements: PhantomData<T>,
}

impl Allocation {
    /// Orders `stream`'s next work after all that it conflicts with.
    pub(super) fn admit(
        &self,
        current: &Current,
        stream: &Arc<Stream>,
        access: Access,
    ) -> Result<()> {
        let users = &mut *lock(&self.users);
        if !Arc::ptr_eq(&users.writer.device, &stream.device) {
            return Err(Error::invalid(
                "an operand is on another GPU than the handle; upload it here",
            ));
        }
        let is_own = |user: &Arc<Stream>| Arc::ptr_eq(user, stream);
        if !is_own(&users.writer) && !users.readers.iter().any(is_own) {
            stream.follow(current, &users.writer)?;
            users.readers.retain(|reader| !reader.is_retired());
            users.readers.push(Arc::clone(stream));
        }
        if access == Access::Write && !users.readers.is_empty() {
            // The writer may have read again since this stream first followed it.
            for user in users.readers.iter().chain([&users.writer]).filter(|user| !is_own(user)) {
                stream.follow(current, user)?;
            }
            *users = Users { writer: Arc::clone(stream), readers: Vec::new() };
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let stream = Arc::clone(&lock(&self.users).writer);
        // If the device has failed, leaking is all that is left.
        let Ok(current) = stream.device.enter() else { return };
        if self.admit(&current, &stream, Access::Write).is_err() {
            return;
        }
        if stream.device.pool.is_some() {
            // SAFETY: the address is ours, and the stream has been ordered after every use of it.
            unsafe { sys::cuMemFreeAsync(self.address, stream.raw()) };
        } else if stream.synchronize(&current).is_ok() {
            // SAFETY: the address is ours, and every use of it has ended.
            unsafe { sys::cuMemFree_v2(self.address) };
        }
    }
}

impl<T> Array<T, Cuda> for Buffer<T> {
    fn span(&self) -> Span<'_, T, Cuda> {
        // SAFETY: the allocation holds `len` elements, and is borrowed.
        unsafe { Span::from_raw(self.allocation.address as _, self.len, Some(&self.allocation)) }
    }

    fn span_mut(&mut self) -> SpanMut<'_, T, Cuda> {
        // SAFETY: the allocation holds `len` elements, and is borrowed exclusively.
        unsafe { SpanMut::from_raw(self.allocation.address as _, self.len, Some(&self.allocation)) }
    }
}

impl Cuda {
    /// A buffer with arbitrary contents.
    pub(crate) fn allocate<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = HOST.check_size(len as u128, size_of::<T>())?;
        let (_charge, _current, mut address) =
            (self.budget.charge(bytes)?, self.device().enter()?, 0);
        // SAFETY: the pool and the stream are alive. Empty buffers get an address too, since
        // kernels take a null one to mean that an operand is absent.
        let status = unsafe {
            match self.device().pool {
                Some(pool) => sys::cuMemAllocFromPoolAsync(
                    &mut address,
                    bytes.max(1),
                    pool,
                    self.stream.raw(),
                ),
                None => sys::cuMemAlloc_v2(&mut address, bytes.max(1)),
            }
        };
        if status == OUT_OF_MEMORY {
            return Err(Error::OutOfMemory {
                bytes: bytes as u128,
                reason: "which the GPU refused".into(),
            });
        }
        check(status)?;
        let users = Mutex::new(Users { writer: Arc::clone(&self.stream), readers: Vec::new() });
        let confined_to = self.capture.as_ref().map(|capture| capture.number);
        let trusted_by = OnceLock::new();
        let allocation = Arc::new(Allocation { address, confined_to, trusted_by, users, _charge });
        Ok(Buffer { allocation, len, elements: PhantomData })
    }

    /// Indices with arbitrary contents.
    pub(crate) fn allocate_indices(&self, len: usize, wide: bool) -> Result<IndexBuffer<Self>> {
        Ok(if wide {
            IndexBuffer::Wide(self.allocate(len)?)
        } else {
            IndexBuffer::Narrow(self.allocate(len)?)
        })
    }

    /// Sets every byte.
    pub(crate) fn fill<T: Plain>(&self, span: SpanMut<'_, T, Self>, byte: u8) -> Result<()> {
        let current = self.device().enter()?;
        let (address, bytes) =
            (self.admit(&current, span.as_span(), Access::Write)?, span.len() * size_of::<T>());
        // SAFETY: those bytes are borrowed exclusively, and any bytes make a `T`.
        check(unsafe { sys::cuMemsetD8Async(address, byte, bytes, self.queue()) })
    }

    /// Waits for the device.
    pub(crate) fn read<T: Plain>(&self, span: Span<'_, T, Self>, host: &mut [T]) -> Result<()> {
        assert_eq!(span.len(), host.len());
        self.check_may_wait()?;
        let current = self.device().enter()?;
        let (from, bytes) = (self.admit(&current, span, Access::Read)?, size_of_val(host));
        // SAFETY: both sides hold that many bytes, and the copy ends before `host`'s borrow does.
        check(unsafe {
            sys::cuMemcpyDtoHAsync_v2(host.as_mut_ptr().cast(), from, bytes, self.stream.raw())
        })?;
        self.stream.synchronize(&current)
    }

    /// The number that `launch` leaves in a word that starts at zero. Waits for the device.
    pub(crate) fn tally(
        &self,
        launch: impl FnOnce(SpanMut<'_, usize, Self>) -> Result<()>,
    ) -> Result<usize> {
        let (mut word, mut found) = (self.scratch(1)?, [0]);
        self.fill(word.span_mut(), 0)?;
        launch(word.span_mut())?;
        self.read(word.span(), &mut found).map(|()| found[0])
    }

    /// A span's address, for work that this stream is given next.
    pub(crate) fn admit<T>(
        &self,
        current: &Current,
        span: Span<'_, T, Self>,
        access: Access,
    ) -> Result<u64> {
        if let Some(owner) = span.allocation() {
            let capture = self.capture.as_ref();
            if owner.confined_to.is_some_and(|maker| capture.is_none_or(|it| it.number != maker)) {
                return Err(Error::invalid(
                    "an operand was made during a recording, and only that can use it; make it before",
                ));
            }
            let is_trusted = owner.trusted_by.get().is_some_and(|it| Arc::strong_count(it) > 1);
            if access == Access::Write && is_trusted {
                return Err(Error::invalid(
                    "a recording relies on these indices, so they cannot change; drop it first",
                ));
            }
            owner.admit(current, &self.stream, access)?;
            capture.map_or(Ok(()), |capture| capture.keep(owner, access))?;
        }
        Ok(span.address() as u64)
    }
}

impl Storage for Cuda {
    type Buffer<T: Plain> = Buffer<T>;
    type Scratch<'h, T: Plain> = Scratch<'h, T>;
    type Allocation = Arc<Allocation>;
    type Graph = Graph;
    type Factor<T: Copy> = Coefficient<T>;

    fn factor<T: Copy>(&self, place: Place<'_, T, Self>) -> Result<Coefficient<T>> {
        Ok(match place {
            Place::Host(value) => Coefficient::Value(value),
            Place::Backend(span) => {
                Coefficient::At(self.admit(&self.device().enter()?, span, Access::Read)?)
            }
        })
    }

    fn listed_address<T>(&self, span: Span<'_, T, Self>, is_written: bool) -> Result<usize> {
        let access = if is_written { Access::Write } else { Access::Read };
        Ok(self.admit(&self.device().enter()?, span, access)? as usize)
    }

    fn fetch<T: Plain>(&self, factor: Coefficient<T>) -> Result<T> {
        let address = match factor {
            Coefficient::Value(value) => return Ok(value),
            Coefficient::At(address) => address as *const T,
        };
        // SAFETY: a factor's element stays valid and unchanged during the call that it is for.
        Ok(self.download(unsafe { Span::from_raw(address, 1, None) })?[0])
    }

    fn known<T: Copy>(factor: Coefficient<T>) -> Option<T> {
        if let Coefficient::Value(value) = factor { Some(value) } else { None }
    }

    fn alignment<T>() -> usize {
        size_of::<T>()
    }

    const IS_HOST: bool = false;

    fn host(&self) -> &crate::device::Cpu {
        &self.host
    }

    fn finish(&self) -> Result<()> {
        self.check_may_wait()?;
        self.stream.synchronize(&self.device().enter()?)
    }

    fn hand_out<T: Plain>(buffer: &Buffer<T>) {
        let scalars = [
            TypeId::of::<f32>,
            TypeId::of::<f64>,
            TypeId::of::<Complex32>,
            TypeId::of::<Complex64>,
        ];
        if scalars.iter().all(|scalar| scalar() != TypeId::of::<T>()) {
            buffer.allocation.trusted_by.get_or_init(Arc::default);
        }
    }

    const RECORDS: bool = true;

    fn records_now(&self) -> bool {
        self.capture.is_some()
    }

    fn record_calls(&self, work: impl FnOnce(&Self) -> Result<()>) -> Result<Graph> {
        self.record_graph(work)
    }

    fn replay_calls(&self, graph: &Graph) -> Result<()> {
        self.launch_graph(graph)
    }

    fn offsets(&self, counts: Indices<'_, Self>) -> Result<Offsets<Self>> {
        indices::offsets(self, counts)
    }

    fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(len)?;
        self.fill(buffer.span_mut(), 0)?;
        Ok(buffer)
    }

    fn scratch<T: Plain>(&self, len: usize) -> Result<Scratch<'_, T>> {
        Scratch::new(self, len, |len| self.allocate(len))
    }

    fn write<T: Plain>(&self, host: &[T], to: SpanMut<'_, T, Self>) -> Result<()> {
        assert!(host.len() <= to.len());
        self.check_may_wait()?;
        let current = self.device().enter()?;
        let (from, to) = (host.as_ptr().cast(), self.admit(&current, to.as_span(), Access::Write)?);
        // SAFETY: both sides hold that many bytes, and the copy ends before `host`'s borrow does.
        check(unsafe {
            sys::cuMemcpyHtoDAsync_v2(to, from, size_of_val(host), self.stream.raw())
        })?;
        self.stream.synchronize(&current)
    }

    fn download<T: Plain>(&self, span: Span<'_, T, Self>) -> Result<Vec<T>> {
        let mut host = HOST.zeros(span.len())?;
        self.read(span, &mut host).map(|()| host)
    }

    fn copy_indices(&self, from: Indices<'_, Self>, to: IndicesMut<'_, Self>) -> Result<()> {
        super::indices::copy(self, from, to)
    }

    fn same_indices(&self, a: Indices<'_, Self>, b: Indices<'_, Self>) -> Result<bool> {
        super::indices::same(self, &[[a, b]])
    }

    fn all_same_indices(&self, pairs: &[[Indices<'_, Self>; 2]]) -> Result<bool> {
        indices::same(self, pairs)
    }

    fn longest_row(&self, offsets: Indices<'_, Self>, bound: usize) -> Result<usize> {
        super::indices::longest_row(self, offsets, bound)
    }
}

impl Device for Cuda {}
