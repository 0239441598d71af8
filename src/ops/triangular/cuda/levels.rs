//! Finding each row's level: the length of the longest chain of rows that ends in it.

use super::tuning::ENTRIES_PER_LANE_OF_A_SEARCH;
use crate::base::{Result, Triangle};
use crate::device::cuda::kernels::triangular as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, IndexBuffer, Indices, Storage};
use crate::matrix::PatternRef;
use crate::ops::common::cuda::lanes_for;
use crate::ops::triangular::contract::{Order, System};

/// With what is found on the way.
pub(crate) struct Levels {
    /// Counted from one. `None` in natural order, where each row has a level of its own.
    pub of_rows: Option<IndexBuffer<Cuda>>,
    pub count: usize,
    /// Each row's number of entries off the diagonal.
    pub lengths: IndexBuffer<Cuda>,
    pub diagonals: IndexBuffer<Cuda>,
    pub first_missing: Option<usize>,
}

/// A `System` of `cuda-kernels/triangular/schedule.cu`.
pub(super) fn argument<'a, Lengths>(
    system: &System<'a, Cuda>,
    lengths: Lengths,
) -> (PatternRef<'a, Cuda>, Option<Indices<'a, Cuda>>, bool, Lengths) {
    (system.pattern, system.sources, system.triangle == Triangle::Lower, lengths)
}

impl Levels {
    /// Waits for the device.
    pub fn find(cuda: &Cuda, system: &System<'_, Cuda>) -> Result<Self> {
        let pattern = system.pattern;
        let (n, wide) = (pattern.rows, pattern.columns.wide);
        let mut lengths = cuda.allocate_indices(n, wide)?;
        let mut diagonals = cuda.allocate_indices(n, system.codes().wide())?;
        let mut findings = cuda.zeros::<usize>(3)?;
        let arguments = (argument(system, lengths.view_mut().words), &mut diagonals, &mut findings);
        // SAFETY: the pattern is square, and both arrays have a place for each row.
        unsafe { cuda.launch(kernels::split_rows(wide), Shape::threads(n), arguments)? };

        let by_level = system.order == Order::ByLevel;
        let mut of_rows = by_level.then(|| IndexBuffer::zeros(cuda, n, wide)).transpose()?;
        if let Some(of_rows) = &mut of_rows {
            let (lanes, system) = (
                lanes_for(pattern, ENTRIES_PER_LANE_OF_A_SEARCH),
                argument(system, lengths.view().words),
            );
            let arguments = (system, lanes.ilog2(), of_rows.view_mut().words, &mut findings);
            // SAFETY: each row has a level of zero, and no ticket is taken yet.
            unsafe {
                cuda.launch(kernels::find_levels(wide), Shape::threads(n * lanes), arguments)?
            };
        }
        let findings = cuda.download(findings.span())?;
        let (count, first_missing) =
            (if by_level { findings[1] } else { n }, (findings[0] > 0).then(|| n - findings[0]));
        Ok(Self { of_rows, count, lengths, diagonals, first_missing })
    }
}
