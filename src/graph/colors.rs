//! Greedy colouring.

use super::Groups;
use super::adjacency::Adjacency;
use crate::base::{Result, with_width};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::matrix::PatternRef;

/// The pattern is symmetric.
pub(super) fn greedy(memory: Memory, edges: PatternRef<'_, Cpu>) -> Result<Groups> {
    let (mut labels, mut count) = (memory.zeros::<usize>(edges.rows)?, 0);
    // For each colour, one more than the last vertex that has a neighbour of it.
    let mut taken_near = memory.zeros::<usize>(edges.longest_row.min(edges.rows) + 1)?;
    with_width!(edges.columns.wide, W => for vertex in 0..edges.rows {
        let earlier = Adjacency::<W>::new(edges).neighbours(vertex).take_while(|&it| it < vertex);
        earlier.for_each(|other| taken_near[labels[other]] = vertex + 1);
        labels[vertex] = taken_near.iter().take_while(|&&last| last == vertex + 1).count();
        count = count.max(labels[vertex] + 1);
    });
    Ok(Groups { count, labels })
}
