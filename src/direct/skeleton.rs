//! The elimination tree of an order, and the length of each column of its factor, in nearly linear time.

use super::NONE;
use crate::base::Result;
use crate::host::limit::Memory;
use crate::ordering::adjacency::Adjacency;

/// Columns are numbered in a postorder of the tree, which changes no fill.
pub(super) struct Skeleton {
    /// The graph's vertex for each column.
    pub order: Vec<u32>,
    pub parents: Vec<u32>,
    /// The entries below each diagonal.
    pub counts: Vec<u32>,
}

pub(super) fn positions_in(memory: Memory, order: &[u32]) -> Result<Vec<u32>> {
    let mut positions = memory.zeros(order.len())?;
    order.iter().zip(0..).for_each(|(&item, position)| positions[item as usize] = position);
    Ok(positions)
}

impl Skeleton {
    /// The graph lists no neighbour twice.
    pub fn new(memory: Memory, graph: &Adjacency<'_>, given: &[u32]) -> Result<Self> {
        let n = given.len();
        let given_parents = parents(memory, graph, given)?;
        let mut sizes = memory.collect(std::iter::repeat_n(1, n))?;
        for (column, &parent) in given_parents.iter().enumerate().filter(|it| *it.1 != NONE) {
            sizes[parent as usize] += sizes[column];
        }
        // From the roots down, each subtree takes the last places that its parent has left. So
        // children keep their order.
        let (mut numbers, mut left, mut left_for_roots) =
            (memory.zeros::<u32>(n)?, memory.zeros::<u32>(n)?, n as u32);
        let (mut order, mut parents) = (memory.zeros(n)?, memory.zeros(n)?);
        for (column, &parent) in given_parents.iter().enumerate().rev() {
            let end = left.get_mut(parent as usize).unwrap_or(&mut left_for_roots);
            let number = *end - 1;
            *end -= sizes[column];
            (numbers[column], left[column], order[number as usize]) =
                (number, number, given[column]);
            parents[number as usize] = numbers.get(parent as usize).copied().unwrap_or(NONE);
        }
        let mut first_descendants = left;
        numbers
            .iter()
            .zip(&sizes)
            .for_each(|(&at, size)| first_descendants[at as usize] = at + 1 - size);
        let counts = counts(memory, graph, &order, &parents, &first_descendants)?;
        Ok(Self { order, parents, counts })
    }

    /// The most columns on a path from a root, but for those that have their parent's rows.
    pub fn longest_chain(&self, memory: Memory) -> Result<u32> {
        let mut depths = memory.zeros::<u32>(self.parents.len())?;
        for (column, &parent) in self.parents.iter().enumerate().rev().filter(|it| *it.1 != NONE) {
            let is_apart = self.counts[column] != self.counts[parent as usize] + 1;
            depths[column] = depths[parent as usize] + u32::from(is_apart);
        }
        Ok(depths.into_iter().max().unwrap_or(0))
    }

    /// Those of a symmetric factorisation, about.
    pub fn multiplications(&self) -> f64 {
        self.counts.iter().map(|&count| f64::from(count).powi(2) / 2.0).sum()
    }
}

/// Liu's method: each earlier neighbour's subtree so far hangs under this column.
fn parents(memory: Memory, graph: &Adjacency<'_>, order: &[u32]) -> Result<Vec<u32>> {
    let positions = positions_in(memory, order)?;
    let none = || memory.collect(std::iter::repeat_n(NONE, order.len()));
    let (mut parents, mut shortcuts, mut earlier) = (none()?, none()?, memory.zeros(order.len())?);
    for (&vertex, column) in order.iter().zip(0..) {
        // Which neighbours are earlier is a toss-up, so they are picked with no branch.
        let mut count = 0;
        for position in graph[vertex as usize].iter().map(|&it| positions[it as usize]) {
            earlier[count] = position;
            count += usize::from(position < column);
        }
        for mut at in earlier[..count].iter().copied() {
            while at < column {
                let above = std::mem::replace(&mut shortcuts[at as usize], column);
                if above == NONE {
                    parents[at as usize] = column;
                }
                at = above;
            }
        }
    }
    Ok(parents)
}

/// The method of Gilbert, Ng and Peyton. A row of the factor is a subtree, which is marked with plus
/// one at each leaf, and minus one where two of its paths meet and where it ends.
fn counts(
    memory: Memory,
    graph: &Adjacency<'_>,
    order: &[u32],
    parents: &[u32],
    first_descendants: &[u32],
) -> Result<Vec<u32>> {
    let (n, positions) = (order.len(), positions_in(memory, order)?);
    let (mut marks, mut groups) = (memory.zeros::<i32>(n)?, memory.collect(0..n as u32)?);
    // For each vertex, the column after its row's last leaf, or zero. Once it is passed, its row has no more.
    let mut after_leaves = memory.zeros::<u32>(n)?;
    for (column, (&vertex, &first)) in order.iter().zip(first_descendants).enumerate() {
        after_leaves[vertex as usize] = NONE;
        for other in graph[vertex as usize].iter().map(|&it| it as usize) {
            let after = after_leaves[other];
            if after <= first {
                let end = after
                    .checked_sub(1)
                    .map_or(positions[other], |last| group_of(&mut groups, last));
                marks[column] += 1;
                marks[end as usize] -= 1;
                after_leaves[other] = column as u32 + 1;
            }
        }
        if parents[column] != NONE {
            groups[column] = parents[column];
        }
    }
    for (column, &parent) in parents.iter().enumerate().filter(|it| *it.1 != NONE) {
        marks[parent as usize] += marks[column];
    }
    Ok(bytemuck::cast_vec(marks))
}

/// The lowest ancestor of a column that has not been passed yet.
fn group_of(groups: &mut [u32], mut column: u32) -> u32 {
    while groups[column as usize] != column {
        groups[column as usize] = groups[groups[column as usize] as usize];
        column = groups[column as usize];
    }
    column
}
