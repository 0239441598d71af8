//! The two handles, and arrays in their memory. Nothing here knows of matrices.

mod coefficient;
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod indices;
mod span;

use crate::base::{Plain, Result};
pub use coefficient::Coefficient;
pub(crate) use coefficient::Place;
pub use cpu::Cpu;
#[cfg(feature = "cuda")]
pub use cuda::Cuda;
pub(crate) use indices::{IndexBuffer, Indices, IndicesMut, Offsets};
pub(crate) use span::{Span, SpanMut};

/// An owned array in `B`'s memory.
pub(crate) trait Array<T, B: Storage> {
    fn span(&self) -> Span<'_, T, B>;
    fn span_mut(&mut self) -> SpanMut<'_, T, B>;
}

/// A backend's memory.
pub(crate) trait Storage: Sized + Send + Sync + 'static {
    type Buffer<T: Plain>: Array<T, Self> + Send + Sync;
    /// Work space that goes back to the handle when dropped.
    type Scratch<'h, T: Plain>: Array<T, Self>;
    /// What a borrowed array must know about its owner.
    type Allocation: Sync;
    /// Recorded calls.
    type Graph: Send + Sync;
    /// α or β, as kernels take it.
    type Factor<T: Copy>: Copy + From<T>;

    /// The result must not outlast the call that was given `place`.
    fn factor<T: Copy>(&self, place: Place<'_, T, Self>) -> Result<Self::Factor<T>>;

    /// The value, unless only a device has it.
    fn known<T: Copy>(factor: Self::Factor<T>) -> Option<T>;

    /// The value, for which a device may have to be waited.
    fn fetch<T: Plain>(&self, factor: Self::Factor<T>) -> Result<T>;

    /// What an element's address must be a multiple of.
    fn alignment<T>() -> usize {
        align_of::<T>()
    }

    /// Whether this is the memory of the host.
    const IS_HOST: bool;

    /// The handle for steps that run on the host.
    fn host(&self) -> &Cpu;

    /// Waits for all work that was started through this handle.
    fn finish(&self) -> Result<()>;

    /// Notes that users will read and write this array as they like.
    fn hand_out<T: Plain>(_: &Self::Buffer<T>) {}

    /// An array's address, for the next call, which will be given it only in a table.
    fn listed_address<T>(&self, span: Span<'_, T, Self>, _is_written: bool) -> Result<usize> {
        Ok(span.address().expose_provenance())
    }

    const RECORDS: bool;

    /// Whether this handle's calls go into a graph, so that none may wait.
    fn records_now(&self) -> bool {
        false
    }

    fn record_calls(&self, work: impl FnOnce(&Self) -> Result<()>) -> Result<Self::Graph>;

    fn replay_calls(&self, graph: &Self::Graph) -> Result<()>;

    /// The running sums of `counts`, which are at least as wide. Waits for a device.
    fn offsets(&self, counts: Indices<'_, Self>) -> Result<Offsets<Self>>;

    fn zeros<T: Plain>(&self, len: usize) -> Result<Self::Buffer<T>>;

    /// Work space with arbitrary contents, aligned to 64 bytes where the allocator allows.
    fn scratch<T: Plain>(&self, len: usize) -> Result<Self::Scratch<'_, T>>;

    /// Copies `host` to the start of `to`, which is at least as long.
    fn write<T: Plain>(&self, host: &[T], to: SpanMut<'_, T, Self>) -> Result<()>;

    fn upload<T: Plain>(&self, host: &[T]) -> Result<Self::Buffer<T>> {
        let mut buffer = self.zeros(host.len())?;
        self.write(host, buffer.span_mut())?;
        Ok(buffer)
    }

    fn download<T: Plain>(&self, span: Span<'_, T, Self>) -> Result<Vec<T>>;

    /// Lets `work` read one array and overwrite another on the host, through copies if need be.
    #[cfg(feature = "mpi")]
    fn on_host<T: Plain>(
        &self,
        from: Span<'_, T, Self>,
        to: SpanMut<'_, T, Self>,
        work: impl FnOnce(&[T], &mut [T]) -> Result<()>,
    ) -> Result<()> {
        let mut written = crate::host::limit::HOST.zeros(to.len())?;
        work(&self.download(from)?, &mut written)?;
        self.write(&written, to)
    }

    /// `to[i] = from[i]`, across widths and bases. The lengths are equal and the values fit.
    fn copy_indices(&self, from: Indices<'_, Self>, to: IndicesMut<'_, Self>) -> Result<()>;

    /// Whether two arrays of equal length hold the same indices, across widths and bases.
    fn same_indices(&self, a: Indices<'_, Self>, b: Indices<'_, Self>) -> Result<bool>;

    /// The same for several pairs, for which a device is waited only once.
    fn all_same_indices(&self, pairs: &[[Indices<'_, Self>; 2]]) -> Result<bool> {
        pairs.iter().try_fold(true, |all, &[a, b]| Ok(all && self.same_indices(a, b)?))
    }

    /// The length of the longest row, or its `bound` if that is too low to matter. May wait for a device.
    fn longest_row(&self, offsets: Indices<'_, Self>, bound: usize) -> Result<usize>;
}

/// Where a matrix lives: [`Cpu`], or `Cuda` with the feature of that name. Sealed.
///
/// Every device is also a [`Backend`](crate::Backend), which is the bound for code that computes.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Device: Storage + std::fmt::Debug + Send + Sync + 'static {}

/// Calls that [`Backend::record`](crate::Backend::record) has kept as a CUDA graph. It keeps their
/// operands and their work space alive.
pub struct Recording<B: Device>(pub(crate) B::Graph);

impl<B: Device> std::fmt::Debug for Recording<B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}
