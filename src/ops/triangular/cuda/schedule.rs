//! Triangular analysis: sort the rows by level, copy them in that order, and cut them into tasks.

use super::levels::{Levels, argument};
use super::tasks::Tasks;
use super::tuning::{LONGEST_ROW_OF_A_LEVEL_LAUNCH, ROWS_TO_LIST_A_LEVEL};
use crate::base::{Result, needs_wide};
use crate::device::cuda::indices::{self, Sorted};
use crate::device::cuda::kernels::KEYS_PER_LEVEL;
use crate::device::cuda::kernels::triangular as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, Storage};
use crate::ops::triangular::contract::{Schedule, System};

pub(crate) struct Plan {
    pub(super) tasks: Tasks,
    /// The first slot of each level and then the number of slots, if levels are wide and rows short.
    pub(super) level_starts: Option<Vec<usize>>,
    pub(super) longest_row: usize,
}

pub(super) fn build(cuda: &Cuda, system: &System<'_, Cuda>) -> Result<Schedule<Cuda>> {
    let Levels { of_rows, count: levels, lengths, diagonals, first_missing } =
        Levels::find(cuda, system)?;
    let (n, wide) = (system.pattern.rows, system.pattern.columns.wide);
    let split = argument(system, lengths.view().words);

    let mut keys = cuda.allocate_indices(n, needs_wide(levels * KEYS_PER_LEVEL))?;
    let arguments = (split, of_rows.as_ref().map(|levels| levels.view().words), &mut keys);
    // SAFETY: there is a key for each row.
    unsafe { cuda.launch(kernels::make_keys(wide), Shape::threads(n), arguments)? };
    let rows = indices::sort(cuda, keys.view(), levels * KEYS_PER_LEVEL, wide)?;

    let mut entries = cuda.allocate_indices(n, wide)?;
    let arguments = (split, &rows.origins, &mut entries);
    // SAFETY: every array has a place for each row, and the origins are rows.
    unsafe { cuda.launch(kernels::measure_slots(wide), Shape::threads(n), arguments)? };
    let offsets = cuda.offsets(entries.view())?;
    let mut columns = cuda.allocate_indices(offsets.total, wide)?;
    let mut sources = cuda.allocate_indices(offsets.total, system.codes().wide())?;
    let outputs = (columns.view_mut().words, &mut sources);
    let arguments = (split, &rows.origins, &diagonals, &offsets.buffer, offsets.total, outputs);
    // SAFETY: the entries were just counted.
    unsafe { cuda.launch(kernels::fill_slots(wide), Shape::entries(offsets.total), arguments)? };

    let has_wide_levels =
        n > ROWS_TO_LIST_A_LEVEL * levels && offsets.largest_count <= LONGEST_ROW_OF_A_LEVEL_LAUNCH;
    let level_starts = has_wide_levels.then(|| list_levels(cuda, &rows, levels)).transpose()?;
    let plan = Plan {
        tasks: Tasks::cut(cuda, &rows, n)?,
        level_starts,
        longest_row: offsets.largest_count,
    };
    Ok(Schedule {
        offsets: offsets.buffer,
        columns,
        sources,
        diagonals,
        first_missing,
        levels,
        plan,
    })
}

fn list_levels(cuda: &Cuda, rows: &Sorted, levels: usize) -> Result<Vec<usize>> {
    let mut starts = cuda.allocate(levels + 1)?;
    let arguments = (&rows.keys, rows.keys.view().len(), levels, &mut starts);
    // SAFETY: there is a start for each level, and one more.
    unsafe { cuda.launch(kernels::list_levels(), Shape::threads(levels + 1), arguments)? };
    cuda.download(starts.span())
}
