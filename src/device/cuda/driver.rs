//! Asking the driver, with its status codes as errors.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use super::sys::{self, Status};
use crate::base::{Error, Result};

/// CUDA 12.0, which came with driver 525, and has the ids of contexts and streams.
const OLDEST_DRIVER: i32 = 12_000;

const SUCCESS: Status = 0;

pub(super) const OUT_OF_MEMORY: Status = 2;

const STUB_LIBRARY: Status = 34;

const DEVICE_UNAVAILABLE: Status = 46;

const NO_DEVICE: Status = 100;

const UNSUPPORTED_PTX_VERSION: Status = 222;

const SYSTEM_DRIVER_MISMATCH: Status = 803;

pub(crate) fn device_error(reason: impl Into<String>) -> Error {
    Error::Device { reason: reason.into() }
}

pub(super) fn check(status: Status) -> Result<()> {
    Err(device_error(match status {
        SUCCESS => return Ok(()),
        OUT_OF_MEMORY => "out of memory on the GPU",
        STUB_LIBRARY => {
            "no CUDA driver: libcuda is the toolkit's stub; install NVIDIA's driver, or use the CPU"
        }
        DEVICE_UNAVAILABLE => "the GPU is unavailable: another process may hold it exclusively",
        NO_DEVICE => {
            "no CUDA device: the driver sees no GPU; check CUDA_VISIBLE_DEVICES, or use the CPU"
        }
        UNSUPPORTED_PTX_VERSION => {
            "the CUDA driver is too old to load sparlin's kernels; update it to 525 or later"
        }
        SYSTEM_DRIVER_MISMATCH => {
            "the CUDA driver and its kernel module differ in version; reinstall it, or reboot"
        }
        _ => return Err(device_error(format!("the CUDA driver reported {}", describe(status)))),
    }))
}

fn describe(status: Status) -> String {
    let mut name = std::ptr::null();
    // SAFETY: on success, the driver gives a string that lives as long as it does.
    match unsafe {
        (sys::cuGetErrorName(status, &mut name) == SUCCESS).then(|| CStr::from_ptr(name))
    } {
        Some(name) => format!("error {status}, {}", name.to_string_lossy()),
        None => format!("error {status}"),
    }
}

/// Runs a driver call that gives its result through a pointer.
///
/// # Safety
/// If `call` succeeds, it must have written the result.
pub(super) unsafe fn fetch<T>(call: impl FnOnce(*mut T) -> Status) -> Result<T> {
    let mut result = MaybeUninit::uninit();
    check(call(result.as_mut_ptr()))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { result.assume_init() })
}

/// The number of a context, which no other ever gets, though one may get its address.
///
/// # Safety
/// The driver must have given out `context`.
pub(super) unsafe fn context_id(context: sys::CUcontext) -> Result<u64> {
    // SAFETY: the caller's promise, and the call writes the number.
    unsafe { fetch(|id| sys::cuCtxGetId(context, id)) }
}

/// The number of a stream, which no other ever gets.
///
/// # Safety
/// `stream` must be alive, and its context current.
pub(super) unsafe fn stream_id(stream: sys::CUstream) -> Result<u64> {
    // SAFETY: the caller's promise, and the call writes the number.
    unsafe { fetch(|id| sys::cuStreamGetId(stream, id)) }
}

/// Starts the driver, and counts the GPUs.
pub(super) fn start() -> Result<usize> {
    sys::open().map_err(|error| {
        let cause = std::error::Error::source(error).unwrap_or(error);
        device_error(format!("no CUDA driver: {cause}; install NVIDIA's driver, or use the CPU"))
    })?;
    // SAFETY: these calls need no context, and write what they are given a place for.
    unsafe {
        check(sys::cuInit(0))?;
        let version = fetch(|version| sys::cuDriverGetVersion(version))?;
        if version < OLDEST_DRIVER {
            return Err(device_error(format!(
                "the CUDA driver supports only CUDA {}.{}; update it to 525 or later, for 12.0",
                version / 1000,
                version % 1000 / 10
            )));
        }
        fetch(|count| sys::cuDeviceGetCount(count)).map(|count| count as usize)
    }
}
