//! Dividing a tree into branches, which threads take whole, and the trunk, which they share.

use std::ops::Range;

use super::NONE;
use crate::base::{Error, Result};
use crate::host::limit::Memory;
use crate::ops::frontal::tree::{Cost, Part, Tree};

/// A branch has at most one of so many shares of the work. It is fixed, since it sets the order of
/// the sums in a substitution.
const BRANCHES: f64 = 32.0;

/// Rows of a front from which threads share it well, and each one's own copy would take much memory.
const LARGE_FRONT: usize = 2048;

/// Multiplications that a branch must be worth.
const LEAST_WORK: f64 = 1e5;

/// Multiplications that take as long as a front's fixed costs, and as moving one of its elements.
const WORK_OF_A_FRONT: f64 = 4000.0;
const WORK_OF_AN_ELEMENT: f64 = 16.0;

fn cost_of(tree: &Tree, front: usize) -> Cost {
    Cost::of_front(tree.pivoting, tree.pivots(front).len(), tree.borders[front].len())
}

fn size_of_front(tree: &Tree, front: usize) -> usize {
    tree.pivots(front).len() + tree.borders[front].len()
}

/// Fills in the parts and the ghosts.
pub(super) fn divide(memory: Memory, tree: &mut Tree) -> Result<()> {
    let (count, mut covered) = (tree.parents.len(), 0);
    for branch in branches(memory, tree)? {
        add_part(memory, tree, covered..branch.start, false)?;
        add_ghosts(memory, tree, branch.clone())?;
        covered = branch.end;
        add_part(memory, tree, branch, true)?;
    }
    add_part(memory, tree, covered..count, false)
}

/// The largest subtrees that are small enough, with neighbours joined as long as they stay so.
fn branches(memory: Memory, tree: &Tree) -> Result<Vec<Range<usize>>> {
    let parents = &tree.parents;
    let work_of = |front| {
        let elements = (tree.pivoting.sides() * size_of_front(tree, front).pow(2) / 2) as f64;
        cost_of(tree, front).multiplications + WORK_OF_AN_ELEMENT * elements + WORK_OF_A_FRONT
    };
    // The work and the first front of each subtree.
    let mut subtrees = memory.collect((0..parents.len()).map(|front| (work_of(front), front)))?;
    let most = subtrees.iter().map(|it| it.0).sum::<f64>() / BRANCHES;
    for (front, &parent) in parents.iter().enumerate() {
        if size_of_front(tree, front) >= LARGE_FRONT {
            subtrees[front].0 = f64::INFINITY;
        }
        if parent != NONE {
            let ((work, first), above) = (subtrees[front], &mut subtrees[parent as usize]);
            *above = (above.0 + work, above.1.min(first));
        }
    }

    let is_small =
        |front: usize| subtrees.get(front).is_some_and(|it| it.0 <= most.max(2.0 * LEAST_WORK));
    let mut found: Vec<(f64, Range<usize>)> = Vec::new();
    for root in (0..parents.len()).filter(|&it| is_small(it) && !is_small(parents[it] as usize)) {
        let (work, first) = subtrees[root];
        match found.last_mut() {
            Some((so_far, fronts))
                if fronts.end == first && (*so_far + work <= most || *so_far < LEAST_WORK) =>
            {
                (*so_far, fronts.end) = (*so_far + work, root + 1);
            }
            Some(last) if last.0 < LEAST_WORK => *last = (work, first..root + 1),
            _ => {
                memory.make_room(&mut found, 1)?;
                found.push((work, first..root + 1));
            }
        }
    }
    found.pop_if(|last| last.0 < LEAST_WORK);
    memory.collect(found.into_iter().map(|it| it.1))
}

fn add_part(memory: Memory, tree: &mut Tree, fronts: Range<usize>, is_branch: bool) -> Result<()> {
    let cost = fronts.clone().fold(Cost::default(), |sum, front| sum.plus(cost_of(tree, front)));
    memory.make_room(&mut tree.parts, 1)?;
    tree.parts.extend((!fronts.is_empty()).then_some(Part { fronts, is_branch, cost }));
    Ok(())
}

/// Renames the rows of the trunk in a branch's borders.
fn add_ghosts(memory: Memory, tree: &mut Tree, fronts: Range<usize>) -> Result<()> {
    let (first_ghost, end) = (tree.slots(), tree.starts[fronts.end]);
    let rows = &mut tree.borders.items
        [tree.borders.offsets[fronts.start]..tree.borders.offsets[fronts.end]];
    let mut outer = memory.with_capacity(rows.iter().filter(|&&row| row >= end).count())?;
    outer.extend(rows.iter().filter(|&&row| row >= end));
    outer.sort_unstable();
    outer.dedup();
    let needed = first_ghost + outer.len();
    if u32::try_from(needed).is_err() {
        return Err(Error::invalid(format!(
            "{needed} rows are too many for a factorisation, which counts in 32 bits"
        )));
    }
    for row in rows.iter_mut().filter(|row| **row >= end) {
        *row = (first_ghost + outer.partition_point(|it: &u32| it < row)) as u32;
    }
    memory.make_room(&mut tree.ghosts, outer.len())?;
    tree.ghosts.extend(outer);
    Ok(())
}
