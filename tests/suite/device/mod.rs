//! The handles: their threads, their memory, their streams and the driver.

#[cfg(all(feature = "cuda", target_os = "linux"))]
#[expect(unsafe_code, reason = "it stands in for the driver")]
mod driver_calls;
mod memory_limits;
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "it forks, and maps a file")]
mod processes;
mod recordings;
#[cfg(feature = "cuda")]
mod streams;
