//! The driver's status codes as errors.
//!
//! Calls go through `cust::sys`, because cust's own errors merge the codes that tell a missing
//! driver from an outdated one.

use std::mem::MaybeUninit;

use cust::sys::{CUresult, cudaError_enum as Code};

use crate::error::{Error, Result};

pub(super) fn device_error(reason: impl Into<String>) -> Error {
    Error::Device { reason: reason.into() }
}

pub(super) fn check(status: CUresult) -> Result<()> {
    Err(device_error(match status {
        Code::CUDA_SUCCESS => return Ok(()),
        Code::CUDA_ERROR_STUB_LIBRARY => {
            "no CUDA driver: libcuda is the toolkit's stub; install NVIDIA's driver, or use the CPU"
                .into()
        }
        Code::CUDA_ERROR_NO_DEVICE => {
            "no CUDA device: the driver sees no GPU; check CUDA_VISIBLE_DEVICES, or use the CPU"
                .into()
        }
        Code::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH => {
            "the CUDA driver and its kernel module differ in version; reinstall it, or reboot"
                .into()
        }
        Code::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => {
            "the CUDA driver is too old to load sparlin's kernels; update it to 550 or later".into()
        }
        Code::CUDA_ERROR_OUT_OF_MEMORY => "out of memory on the GPU".into(),
        other => format!("the CUDA driver reported {other:?}"),
    }))
}

/// Runs a driver call that gives its result through a pointer.
///
/// # Safety
/// If `call` succeeds, it must have written the result.
pub(super) unsafe fn fetch<T>(call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    let mut result = MaybeUninit::uninit();
    check(call(result.as_mut_ptr()))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { result.assume_init() })
}
