//! Asking the driver, with its status codes as errors.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use super::sys::{self, Status};
use crate::base::{Error, Result};

/// CUDA 12.4, which generated the PTX.
pub(super) const OLDEST_DRIVER: i32 = 12_040;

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
            "the CUDA driver is too old to load sparlin's kernels; update it to 550 or later"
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
    static GETTER: OnceLock<Option<GetId>> = OnceLock::new();
    // SAFETY: that function has this type, and the argument is the caller's promise.
    unsafe { id(&GETTER, c"cuCtxGetId", context.cast()) }
}

/// The number of a stream, which no other ever gets.
///
/// # Safety
/// `stream` must be alive, and its context current.
pub(super) unsafe fn stream_id(stream: sys::CUstream) -> Result<u64> {
    static GETTER: OnceLock<Option<GetId>> = OnceLock::new();
    // SAFETY: that function has this type, and the argument is the caller's promise.
    unsafe { id(&GETTER, c"cuStreamGetId", stream.cast()) }
}

type GetId = unsafe extern "C" fn(*mut c_void, *mut u64) -> Status;

/// The getter is looked up and not linked, so that an outdated driver loads and can be named.
///
/// # Safety
/// `name` must be a [`GetId`] that takes `object`.
unsafe fn id(getter: &OnceLock<Option<GetId>>, name: &CStr, object: *mut c_void) -> Result<u64> {
    // SAFETY: the caller's promise, and each call writes what it is given a place for.
    unsafe {
        let look_up = || {
            let found =
                fetch(|found| sys::cuGetProcAddress(name.as_ptr(), found, OLDEST_DRIVER, 0));
            std::mem::transmute::<*mut c_void, Option<GetId>>(found.ok()?)
        };
        let missing = || device_error(format!("the CUDA driver has no {name:?}; update it"));
        let getter = getter.get_or_init(look_up).ok_or_else(missing)?;
        fetch(|id| getter(object, id))
    }
}
