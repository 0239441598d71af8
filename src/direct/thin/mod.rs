//! LU for a very unsymmetric matrix with thin factors, such as a circuit's or a chemical plant's.
//!
//! Fronts would store the fill of A + Aᵀ, which is several times as much. Here A is put in block triangular form, and
//! only its diagonal blocks are factorised, entry by entry. The other entries serve as they are.
//!
//! Pivots that are free to leave the matched diagonal depend on the scales, so these factors can fail where fronts do
//! not. [`stand_in`](super::stand_in) sees to that.

mod buckets;
mod factors;
mod lines;
mod markowitz;
mod steps;

pub(super) use factors::Factors;
pub(super) use steps::Steps;

use super::matching::Matched;
use crate::ops::frontal::source::Columns;

/// Entries whose mirror images are looked for.
const SAMPLES: usize = 128;

/// Whether most entries lack a mirror image, once each row has been moved to the place of its column.
pub(super) fn is_unsymmetric(
    a: Columns<'_>,
    Matched { column_of_row, row_of_column }: &Matched,
) -> bool {
    let (mut mirrored, mut seen) = (0, 0);
    for sample in 0..SAMPLES.min(a.items.len()) {
        let at = fastrand::Rng::with_seed(sample as u64).usize(..a.items.len());
        let row = a.offsets.partition_point(|&start| start as usize <= at) - 1;
        let other = row_of_column[a.items[at] as usize] as usize;
        seen += usize::from(other != row);
        mirrored +=
            usize::from(other != row && a[other].binary_search(&column_of_row[row]).is_ok());
    }
    2 * mirrored < seen
}
