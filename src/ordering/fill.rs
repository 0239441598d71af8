//! Orders that reduce fill, from the feral crates.

use feral_amd::{CscPattern, OrderingError};

use crate::base::{Error, Result};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::matrix::{PatternRef, Permutation};

/// What those crates may allocate for each entry and each row. They do not ask the memory cap.
const BYTES_FOR_EACH: (u128, u128) = (48, 192);

/// The pattern is symmetric.
pub(super) fn order(
    memory: Memory,
    edges: PatternRef<'_, Cpu>,
    method: fn(&CscPattern<'_>) -> Result<Vec<i32>, OrderingError>,
) -> Result<Permutation> {
    let (n, nnz) = (edges.rows, edges.nnz());
    let too_large = || {
        Error::invalid(format!(
            "{n} rows and {nnz} entries are too many for this ordering, which counts in 32 bits; \
             use reverse Cuthill-McKee"
        ))
    };
    i32::try_from(n.max(nnz)).map_err(|_| too_large())?;
    memory.check_room(BYTES_FOR_EACH.0 * nnz as u128 + BYTES_FOR_EACH.1 * n as u128, 1)?;
    let (mut offsets, mut neighbours) = (memory.zeros(n + 1)?, memory.with_capacity(nnz)?);
    for row in 0..n {
        let columns = edges.row(row).map(|entry| edges.columns.get(entry));
        neighbours.extend(columns.filter(|&column| column != row).map(|column| column as i32));
        offsets[row + 1] = neighbours.len() as i32;
    }
    let pattern = CscPattern::new(n, &offsets, &neighbours).expect("a pattern is valid");
    let order = method(&pattern).map_err(|error| match error {
        OrderingError::IndexOverflow => too_large(),
        error => Error::invalid(format!("the ordering failed: {error}; try another")),
    })?;
    Permutation::new(memory.collect(order.iter().map(|&old| old as usize))?)
}
