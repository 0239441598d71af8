//! The CUDA handle: the driver, streams, memory, and launching the kernels of `cuda-kernels/`.

mod budget;
mod capture;
mod context;
pub(crate) mod driver;
pub(crate) mod foreign;
pub(crate) mod indices;
pub(crate) mod launch;
pub(crate) mod memory;
pub(crate) mod modules;
#[rustfmt::skip]
#[path = "../../../cuda-kernels/generated/kernels.rs"]
#[expect(clippy::type_complexity, reason = "signatures are spelled out")]
#[cfg_attr(not(feature = "mpi"), expect(dead_code, reason = "one kernel serves only clusters"))]
pub(crate) mod kernels;
pub(crate) mod arguments;
pub(crate) mod scratch;
pub(crate) mod signature;
mod stream;
mod sys;
pub(crate) mod tuning;

use std::fmt;
use std::sync::Arc;

use crate::base::Result;
use crate::device::Cpu;
use crate::host::pool::Pool;
use budget::Budget;
use capture::Capture;
use context::Context;
use stream::Stream;

/// The CUDA backend: a GPU, and a stream of its own on that GPU.
///
/// Operands must be [uploaded](crate::Sparse::upload) first. Any handle of the same GPU can use
/// them, and they can be dropped at any time: their use and their freeing are ordered across
/// streams. Dropping a handle waits for its calls. Freed memory is pooled until the GPU's last
/// handle and matrix are dropped.
///
/// ```no_run
/// use sparlin::{Backend, Csr, Cuda, gallery};
///
/// let gpu = Cuda::new(0)?;
/// let a = gallery::stencil27::<f64, i32>(40)?.upload(&gpu)?;
/// let square: Csr<f64> = gpu.spgemm(1.0, &a, &a)?.download(&gpu)?;
/// # Ok::<(), sparlin::Error>(())
/// ```
pub struct Cuda {
    stream: Arc<Stream>,
    scratch: Pool,
    budget: Budget,
    host: Cpu,
    /// If its launches go into a graph. The stream is then another handle's.
    capture: Option<Capture>,
}

impl Cuda {
    /// A handle on the GPU with this number, counted from zero.
    ///
    /// # Errors
    /// If there is no such GPU, it is older than Volta, or the driver is missing or too old.
    pub fn new(ordinal: usize) -> Result<Self> {
        Stream::new(Context::open(ordinal)?).map(Self::on)
    }

    fn on(stream: Stream) -> Self {
        let (stream, scratch) = (Arc::new(stream), Pool::default());
        Self { stream, scratch, budget: Budget::unlimited(), host: Cpu::new(), capture: None }
    }

    /// This handle, with a cap on the device memory that it has allocated and that is still in use:
    /// its uploads, its results and its work space. A call that would pass the cap is refused.
    #[must_use]
    pub fn with_memory_limit(mut self, bytes: usize) -> Self {
        self.budget.cap = bytes;
        self
    }

    /// The number of GPUs that the driver sees.
    ///
    /// # Errors
    /// If there is none, or the driver is missing or too old.
    pub fn count() -> Result<usize> {
        driver::start()
    }

    /// The GPU's name.
    pub fn name(&self) -> &str {
        &self.device().name
    }

    pub(crate) fn device(&self) -> &Arc<Context> {
        &self.stream.device
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        if self.capture.is_none() {
            self.stream.retire();
        }
    }
}

impl fmt::Debug for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cuda").field("name", &self.name()).finish_non_exhaustive()
    }
}
