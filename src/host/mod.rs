//! Host-side tools that know nothing of matrices: memory, threads and ranges.

#[expect(unsafe_code, reason = "helpers borrow a caller's job")]
mod board;
pub(crate) mod handoff;
pub(crate) mod limit;
pub(crate) mod lists;
#[expect(unsafe_code, reason = "advice to the system")]
pub(crate) mod memory;
pub(crate) mod pile;
pub(crate) mod pool;
mod primitives;
pub(crate) mod ranges;
#[expect(unsafe_code, reason = "tasks share an output")]
pub(crate) mod shared;
mod shares;
#[expect(unsafe_code, reason = "tasks share an output")]
pub(crate) mod team;
pub(crate) mod threads;
pub(crate) mod tuning;
mod usage;
pub(crate) mod workers;
