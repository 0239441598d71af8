//! Host-side tools that know nothing of matrices: memory, threads, prefix sums and sorting.

pub(crate) mod buckets;
pub(crate) mod memory;
pub(crate) mod pool;
pub(crate) mod prefix;
pub(crate) mod shared;
pub(crate) mod team;
