//! The walk up the tree. The host waits once for each level, to hear which pivots were put off.

use super::super::contract::{Elimination, MOST_PUT_OFF_IN_VAIN};
use super::super::progress::Progress;
use super::super::tree::Cost;
use super::factors::{Factors, Level, most};
use super::levels::NONE;
use crate::base::{Result, Scalar};
use crate::device::cuda::kernels::frontal::{self as kernels, PANEL, STRIP};
use crate::device::cuda::launch::Shape;
use crate::device::cuda::scratch::Scratch;
use crate::device::{Array, Cuda, Storage};

/// Pivots that a step is sure to take, if any more can be. A block of two might not fit after them.
const LEAST_STEP: usize = PANEL - 1;

/// A level's updates, and the columns of its current step.
struct Room<'h, T: Scalar> {
    updates: Scratch<'h, T>,
    panels: Scratch<'h, T>,
}

pub(super) fn eliminate<T: Scalar>(
    cuda: &Cuda,
    call: Elimination<'_, T>,
    factors: &mut Factors<T>,
) -> Result<usize> {
    let (Factors { tree, levels }, pivoting) = (factors, call.tree.pivoting);
    let values = entries_on_device(cuda, &call, tree[2].span().len() / 2)?;
    let (tree, sides) = (<(_, _, _)>::from(tree.each_ref()), pivoting.sides());
    let updates = || cuda.scratch(most(levels, |extent| extent.updates));
    let (mut handed, panels) = (updates()?, cuda.scratch(most(levels, |extent| extent.panels))?);
    let mut room = Room { updates: updates()?, panels };

    let progress = Progress::new(call.tree.cost().multiplications, call.watcher);
    let (mut tally, mut below, mut len) = (progress.tally(), None::<&Level<T>>, 0);
    for level in levels {
        level.lay_out(cuda, below.map_or(&[], |below| &below.records))?;
        let extent = level.extent;
        for (scratch, needed) in
            [(&mut room.updates, extent.updates), (&mut room.panels, extent.panels)]
        {
            if scratch.span().len() < needed {
                *scratch = cuda.scratch(needed)?;
            }
        }
        // SAFETY: the level is laid out and has room, and the one below has left its updates in `handed`.
        unsafe {
            let children = below.map(|below| below.for_reading(handed.span()));
            let arguments = (level.for_writing(room.updates.span_mut()), children, tree);
            cuda.launch(
                kernels::add_children::<T>(),
                Shape::blocks(extent.tiles).with_panels(sides),
                arguments,
            )?;
            let arguments = (level.for_writing(room.updates.span_mut()), tree, values.span());
            cuda.launch(
                kernels::add_entries::<T>(),
                Shape::blocks(extent.strips).with_block(STRIP),
                arguments,
            )?;
            take_pivots(cuda, level, &mut room, (call.threshold, sides))?;
        }
        cuda.read(level.on_device.span(), &mut level.records)?;
        if let Some(row) = level.records.iter().map(|it| it.culprit).min().filter(|&it| it != NONE)
        {
            return Err(pivoting.failure(row));
        }
        for record in &level.records {
            let (done, later) = (record.done as usize, record.size() - record.done as usize);
            len += done + sides * Cost::of_front(pivoting, done, later).entries;
            tally.add(Cost::of_front(pivoting, done, later).multiplications as u64)?;
        }
        std::mem::swap(&mut handed, &mut room.updates);
        below = Some(level);
    }
    tally.report().map(|()| len)
}

/// The scaled values of all the fronts' entries, of which there are so many.
fn entries_on_device<'h, T: Scalar>(
    cuda: &'h Cuda,
    &Elimination { tree, a, .. }: &Elimination<'_, T>,
    count: usize,
) -> Result<Scratch<'h, T>> {
    let (mut on_host, mut values) = (cuda.host().scratch::<T>(count)?, cuda.scratch(count)?);
    let (all, mut next) = (on_host.as_mut_slice(), 0);
    for front in 0..tree.parents.len() {
        tree.visit_entries(a.pattern, front, |row, at, _| {
            (all[next], next) = (tree.pivoting.mirror(a.entry(row, at).1), next + 1);
        });
    }
    cuda.write(all, values.span_mut()).map(|()| values)
}

/// # Safety
/// The level's fronts must be formed, and the room must be as large as its extent.
unsafe fn take_pivots<T: Scalar>(
    cuda: &Cuda,
    level: &mut Level<T>,
    room: &mut Room<'_, T>,
    (threshold, sides): (f64, usize),
) -> Result<()> {
    let Room { updates, panels } = room;
    for taken in (0..).step_by(LEAST_STEP) {
        let Some((open, blocks)) = level.reaching(taken) else { break };
        let [strips, tiles] =
            [blocks.strips, blocks.tiles].map(|count| Shape::blocks(count).with_panels(sides));
        // SAFETY: the caller's promise, and those are the blocks of the open fronts.
        unsafe {
            let arguments = (level.for_writing(updates.span_mut()), panels.span_mut(), threshold);
            cuda.launch(kernels::try_diagonal::<T>(), strips.with_block(STRIP), arguments)?;
            let arguments = (
                level.for_writing(updates.span_mut()),
                panels.span_mut(),
                threshold,
                MOST_PUT_OFF_IN_VAIN,
            );
            cuda.launch(kernels::choose_pivots::<T>(), Shape::blocks(open), arguments)?;
            let arguments = (level.for_writing(updates.span_mut()), panels.span_mut());
            cuda.launch(kernels::subtract_panel::<T>(), tiles, arguments)?;
        }
    }
    Ok(())
}
