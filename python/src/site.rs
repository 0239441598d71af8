//! Where a call runs, and in which type.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use pyo3::prelude::*;
use sparlin::{Backend, Cpu, Cuda, ForeignStreams};

use crate::errors::{Failure, Outcome};

/// By NumPy's letters.
#[derive(Clone, Copy, PartialEq)]
pub enum Dtype {
    Single,
    Double,
    ComplexSingle,
    ComplexDouble,
}

impl Dtype {
    pub fn of_letter(letter: char) -> Outcome<Self> {
        Ok(match letter {
            'f' => Self::Single,
            'd' => Self::Double,
            'F' => Self::ComplexSingle,
            'D' => Self::ComplexDouble,
            _ => return Err(Failure::invalid(format!("there are no values of type {letter}"))),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::Single => 4,
            Self::Double | Self::ComplexSingle => 8,
            Self::ComplexDouble => 16,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Site {
    pub dtype: Dtype,
    pub gpu: Option<usize>,
}

pub trait Place: Backend {
    const IS_GPU: bool;
}

impl Place for Cpu {
    const IS_GPU: bool = false;
}

impl Place for Cuda {
    const IS_GPU: bool = true;
}

pub enum Handle {
    Cpu(Arc<Cpu>),
    Own(Arc<Cuda>),
    /// A stream of CuPy's or PyTorch's.
    Foreign(&'static ForeignStreams, usize),
}

struct Handles {
    cpu: Option<Arc<Cpu>>,
    /// If the user has set them.
    threads: Option<usize>,
    gpus: BTreeMap<usize, Arc<Cuda>>,
}

/// Only a holder of the interpreter's lock takes this one, so no fork can find it taken.
fn handles(_: Python<'_>) -> MutexGuard<'static, Handles> {
    static HANDLES: Mutex<Handles> =
        Mutex::new(Handles { cpu: None, threads: None, gpus: BTreeMap::new() });
    HANDLES.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

pub fn cpu(py: Python<'_>) -> Outcome<Arc<Cpu>> {
    let Handles { cpu, threads, .. } = &mut *handles(py);
    Ok(Arc::clone(match cpu {
        Some(cpu) => cpu,
        None => cpu.insert(Arc::new(threads.map_or_else(|| Ok(Cpu::new()), Cpu::with_threads)?)),
    }))
}

impl Site {
    pub fn handle(self, py: Python<'_>, stream: Option<usize>) -> Outcome<Handle> {
        static STREAMS: OnceLock<ForeignStreams> = OnceLock::new();
        let Some(gpu) = self.gpu else { return cpu(py).map(Handle::Cpu) };
        if let Some(stream) = stream {
            if STREAMS.get().is_none() {
                _ = STREAMS.set(ForeignStreams::new()?);
            }
            return Ok(Handle::Foreign(STREAMS.get().expect("it was set"), stream));
        }
        let gpus = &mut handles(py).gpus;
        let known = gpus.get(&gpu).cloned().map_or_else(|| Cuda::new(gpu).map(Arc::new), Ok)?;
        Ok(Handle::Own(Arc::clone(gpus.entry(gpu).or_insert(known))))
    }
}

impl Handle {
    pub fn on_gpu<R>(&self, work: impl FnOnce(&Cuda) -> Outcome<R>) -> Outcome<R> {
        match self {
            Self::Cpu(_) => unreachable!("the caller has looked"),
            Self::Own(cuda) => work(cuda),
            // SAFETY: the stream is the current one of a library that the calling thread is using. Callbacks
            // into Python are never made on a foreign stream, so `work` does not come here again.
            Self::Foreign(streams, stream) => unsafe { streams.run(*stream as *mut _, work)? },
        }
    }
}

/// Evaluates the body with `$T` as the value type.
macro_rules! typed {
    ($dtype:expr, $T:ident => $body:expr) => {
        match $dtype {
            crate::site::Dtype::Single => {
                type $T = f32;
                $body
            }
            crate::site::Dtype::Double => {
                type $T = f64;
                $body
            }
            crate::site::Dtype::ComplexSingle => {
                type $T = sparlin::Complex32;
                $body
            }
            crate::site::Dtype::ComplexDouble => {
                type $T = sparlin::Complex64;
                $body
            }
        }
    };
}

/// Evaluates the body at a site, with its handle and its value type, and without the interpreter's lock.
macro_rules! run {
    ($py:expr, $site:expr, $stream:expr, |$on:ident, $T:ident| $body:expr) => {{
        let (dtype, handle) = ($site.dtype, $site.handle($py, $stream)?);
        crate::errors::detached($py, || {
            typed!(dtype, $T => match &handle {
                crate::site::Handle::Cpu(cpu) => { let $on = &**cpu; $body }
                gpu => gpu.on_gpu(|$on| $body),
            })
        })
    }};
}

#[pyfunction]
pub fn threads(py: Python<'_>) -> Outcome<usize> {
    Ok(cpu(py)?.threads())
}

#[pyfunction]
pub fn set_threads(py: Python<'_>, count: usize) -> Outcome<()> {
    let (cpu, mut handles) = (Cpu::with_threads(count)?, handles(py));
    (handles.cpu, handles.threads) = (Some(Arc::new(cpu)), Some(count));
    Ok(())
}

/// Threads of the parent may have been using its handle, so the child never touches that again.
#[pyfunction]
pub fn renew_after_fork(py: Python<'_>) {
    std::mem::forget(handles(py).cpu.take());
}

#[pyfunction]
pub fn gpu_count() -> usize {
    Cuda::count().unwrap_or(0)
}
