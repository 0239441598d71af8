//! Triangular analysis: find each row's level, sort the rows by it, and cut them into tasks.

use super::tuning::GATE_LAG;
use crate::base::{Result, Triangle, needs_wide};
use crate::device::cuda::indices::{self, Scan, Sorted};
use crate::device::cuda::kernels::LENGTH_CLASSES;
use crate::device::cuda::kernels::triangular as kernels;
use crate::device::cuda::launch::Shape;
use crate::device::{Array, Cuda, IndexBuffer, Indices, Storage};
use crate::matrix::PatternRef;
use crate::ops::common::cuda::lanes_along_rows;
use crate::ops::triangular::contract::{Order, Schedule, System};

pub(crate) struct Tasks {
    /// The first slot of each warp's task, and then the number of slots.
    pub(crate) starts: IndexBuffer<Cuda>,
    /// For each task, a row that is solved a little before it can start, or its own first row.
    pub(crate) gates: IndexBuffer<Cuda>,
}

/// The rows in order of level, and what was found on the way.
struct Levelled {
    lengths: IndexBuffer<Cuda>,
    diagonals: IndexBuffer<Cuda>,
    first_missing: Option<usize>,
    levels: usize,
    rows: Sorted,
}

fn argument<'a, Lengths>(
    system: &System<'a, Cuda>,
    lengths: Lengths,
) -> (PatternRef<'a, Cuda>, Option<Indices<'a, Cuda>>, bool, bool, Lengths) {
    (
        system.pattern,
        system.sources,
        system.triangle == Triangle::Lower,
        system.order == Order::ForFactors,
        lengths,
    )
}

fn level(cuda: &Cuda, system: &System<'_, Cuda>) -> Result<Levelled> {
    let pattern = system.pattern;
    let (n, wide) = (pattern.rows, pattern.columns.wide);
    let mut lengths = cuda.allocate_indices(n, wide)?;
    let mut diagonals = cuda.allocate_indices(n, system.codes().wide())?;
    let mut findings = cuda.zeros::<usize>(3)?;
    let arguments = (argument(system, lengths.view_mut().words), &mut diagonals, &mut findings);
    // SAFETY: the pattern is square, and both arrays have a place for each row.
    unsafe { cuda.launch(kernels::split_rows(wide), Shape::threads(n), arguments)? };
    let split = || argument(system, lengths.view().words);

    let by_level = system.order != Order::Natural;
    let mut row_levels = by_level.then(|| IndexBuffer::zeros(cuda, n, wide)).transpose()?;
    if let Some(row_levels) = &mut row_levels {
        let lanes = lanes_along_rows(pattern);
        let arguments = (split(), lanes.ilog2(), row_levels.view_mut().words, &mut findings);
        // SAFETY: each row has a level of zero, and no ticket is taken yet.
        unsafe { cuda.launch(kernels::find_levels(wide), Shape::threads(n * lanes), arguments)? };
    }
    let findings = cuda.download(findings.span())?;
    let levels = if by_level { findings[1] } else { n };

    let mut keys = cuda.allocate_indices(n, needs_wide(levels * LENGTH_CLASSES))?;
    let arguments = (split(), row_levels.as_ref().map(|levels| levels.view().words), &mut keys);
    // SAFETY: there is a key for each row.
    unsafe { cuda.launch(kernels::make_keys(wide), Shape::threads(n), arguments)? };
    let rows = indices::sort(cuda, keys.view(), levels * LENGTH_CLASSES, wide)?;
    Ok(Levelled {
        lengths,
        diagonals,
        first_missing: (findings[0] > 0).then(|| n - findings[0]),
        levels,
        rows,
    })
}

pub(crate) fn build(cuda: &Cuda, system: &System<'_, Cuda>) -> Result<Schedule<Cuda>> {
    let Levelled { lengths, diagonals, first_missing, levels, rows } = level(cuda, system)?;
    let (n, wide) = (system.pattern.rows, system.pattern.columns.wide);
    let split = || argument(system, lengths.view().words);

    let (mut entries, mut starts_task) =
        (cuda.allocate_indices(n, wide)?, cuda.allocate_indices(n, false)?);
    let arguments = (split(), &rows.keys, &rows.origins, &mut entries, &mut starts_task);
    // SAFETY: every array has a place for each row, and the origins are rows.
    unsafe { cuda.launch(kernels::measure_slots(wide), Shape::threads(n), arguments)? };
    let (entry_scan, task_scan) =
        (Scan::new(cuda, entries.view())?, Scan::new(cuda, starts_task.view())?);
    let (nnz, task_count) = (entry_scan.totals()?.sum, task_scan.totals()?.sum);
    let (offsets, tasks_before) = (entry_scan.offsets(needs_wide(nnz))?, task_scan.offsets(wide)?);

    let (mut starts, mut gates) =
        (cuda.allocate_indices(task_count + 1, wide)?, cuda.allocate_indices(task_count, wide)?);
    let mut columns = cuda.allocate_indices(nnz, wide)?;
    let mut sources = cuda.allocate_indices(nnz, system.codes().wide())?;
    // SAFETY: the tasks and the entries were just counted.
    unsafe {
        let arguments = (
            &tasks_before,
            n,
            (&rows.keys, &rows.origins, GATE_LAG),
            &mut starts,
            gates.view_mut().words,
        );
        cuda.launch(kernels::list_tasks(wide), Shape::threads(n + 1), arguments)?;
        let arguments = (
            split(),
            &rows.origins,
            &diagonals,
            &offsets,
            nnz,
            columns.view_mut().words,
            &mut sources,
        );
        cuda.launch(kernels::fill_slots(wide), Shape::entries(nnz), arguments)?;
    }
    Ok(Schedule {
        offsets,
        columns,
        sources,
        diagonals,
        first_missing,
        levels,
        plan: Tasks { starts, gates },
    })
}
