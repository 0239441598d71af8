//! Making a graph smaller beforehand. The unknowns of one node of a mesh have the same neighbours,
//! and become one vertex. Hubs would be in every separator, so they are left out and come last.

use super::super::adjacency::Adjacency;
use super::graph::Graph;
use crate::base::Result;
use crate::host::limit::Memory;
use crate::host::lists::Lists;

/// A hub has more neighbours than this many times the average, and than the root of the vertices.
const HUB: usize = 20;

/// Returns the graph, and the given vertices that each of its own stands for. A last list has the hubs.
pub(super) fn condense(memory: Memory, given: &Adjacency<'_>) -> Result<(Graph, Lists<u32>)> {
    let n = given.len();
    let most_neighbours = (HUB * given.items.len().div_ceil(n.max(1))).max(n.isqrt());
    let sum_around = |vertex: u32| {
        let others = given[vertex as usize].iter().map(|&it| if it == vertex { 0 } else { it });
        others.fold(vertex, u32::wrapping_add)
    };
    let sums = memory.collect((0..n as u32).map(sum_around))?;
    let are_twins = |one: u32, other: u32| {
        let rest = |own: u32| given[own as usize].iter().filter(|&&it| it != one && it != other);
        sums[one as usize] == sums[other as usize] && rest(one).eq(rest(other))
    };

    let (mut groups, mut leaders) = (memory.zeros::<u32>(n)?, memory.with_capacity(n)?);
    for vertex in 0..n as u32 {
        let mut earlier = given[vertex as usize].iter().take_while(|&&other| other < vertex);
        groups[vertex as usize] = if given[vertex as usize].len() > most_neighbours {
            u32::MAX
        } else if let Some(&twin) = earlier.find(|&&other| are_twins(vertex, other)) {
            groups[twin as usize]
        } else {
            leaders.push(vertex);
            leaders.len() as u32 - 1
        };
    }
    let count = leaders.len();
    let members = Lists::grouped(memory, count + 1, || {
        groups.iter().map(|&it| count.min(it as usize)).zip(0..)
    })?;

    let edges = leaders.iter().map(|&leader| given[leader as usize].len()).sum();
    let mut graph = Graph::with_capacity(memory, count, edges)?;
    for (group, &leader) in leaders.iter().enumerate() {
        let leads = |&&other: &&u32| {
            other != leader && leaders.get(groups[other as usize] as usize) == Some(&other)
        };
        graph
            .neighbours
            .extend(given[leader as usize].iter().filter(leads).map(|&it| groups[it as usize]));
        graph.end_vertex(members[group].len() as u32);
    }
    Ok((graph, members))
}
