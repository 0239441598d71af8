//! Choosing the order of elimination.

use super::plan::Costs;
use super::rows::Rows;
use super::scaling::Scales;
use super::skeleton::Skeleton;
use super::{NONE, Options, Ordering, symmetry};
use crate::base::{Result, Scalar, magnitude};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::host::lists::Lists;
use crate::ops::frontal::source::Columns;
use crate::ordering::adjacency::Adjacency;
use crate::ordering::dissection::by_dissection;
use crate::ordering::fill;

/// A scaled diagonal entry below this will probably fail as a pivot by itself.
const WEAK_DIAGONAL: f64 = 0.01;

/// From so many operations for each vertex and edge at each level, dissection saves much memory, and about the time
/// that it takes. A vertex costs as much as several edges.
const OPERATIONS_WORTH_DISSECTING: f64 = 150.0;
const EDGES_PER_VERTEX: usize = 5;

/// Up to so many rows, even full factors take less time than an ordering does.
const TINY: usize = 12;

/// Dissection hardly ever divides the work by more.
const MOST_GAIN_OF_DISSECTION: f64 = 8.0;

/// The graph of A + Aᵀ, once each row has been moved to the place of its column.
pub(super) fn graph_of_matrix<'a>(
    cpu: &Cpu,
    a: Columns<'a>,
    column_of_row: &[u32],
) -> Result<Adjacency<'a>> {
    let is_moved = column_of_row.iter().zip(0..).any(|(&column, row)| column != row);
    if is_moved || !symmetry::has_symmetric_pattern(cpu, a)? {
        return graph_of(cpu, [a.len(); 2], |row| (column_of_row[row], a.row(row).iter().copied()));
    }
    Ok(Adjacency { offsets: a.offsets.into(), items: a.items.into() })
}

/// Each row gives a vertex and its `edges`, which then go both ways.
fn graph_of<Ends: Iterator<Item = u32>>(
    cpu: &Cpu,
    [rows, vertices]: [usize; 2],
    edges: impl Fn(usize) -> (u32, Ends),
) -> Result<Adjacency<'static>> {
    let Lists { offsets: given, mut items } = Lists::filled(cpu.memory, vertices, |lists| {
        for (from, ends) in (0..rows).map(&edges) {
            for to in ends.filter(|&to| to != from) {
                lists.put(from as usize, to);
                lists.put(to as usize, from);
            }
        }
    })?;
    let (mut offsets, mut kept) = (cpu.memory.zeros(vertices + 1)?, 0);
    for vertex in 0..vertices {
        let (listed, start) = (given[vertex]..given[vertex + 1], kept);
        items[listed.clone()].sort_unstable();
        for at in listed {
            items[kept] = items[at];
            kept += usize::from(kept == start || items[kept] != items[kept - 1]);
        }
        offsets[vertex + 1] = kept as u32;
    }
    items.truncate(kept);
    Ok(Adjacency { offsets: offsets.into(), items: items.into() })
}

/// For each row of a symmetric matrix, the one that it should form a block with, if there is any.
pub(super) fn partners<T: Scalar>(
    memory: Memory,
    a: Rows<'_, T>,
    column_of_row: &[u32],
    scales: &Scales,
) -> Result<Vec<u32>> {
    let [of_rows, _] = scales.sides();
    let is_weak =
        |row: usize| magnitude(a.diagonal(row)) * of_rows[row] * of_rows[row] < WEAK_DIAGONAL;
    let mut partners = memory.collect(std::iter::repeat_n(NONE, a.len()))?;
    for (row, column) in column_of_row.iter().map(|&it| it as usize).enumerate() {
        let are_free = row != column && partners[row] == NONE && partners[column] == NONE;
        if are_free && (is_weak(row) || is_weak(column)) {
            (partners[row], partners[column]) = (column as u32, row as u32);
        }
    }
    Ok(partners)
}

/// Partners, if there are any, come one after the other.
pub(super) fn choose(
    cpu: &Cpu,
    graph: &Adjacency<'_>,
    partners: &[u32],
    options: &Options,
    Costs { operations, delay_in_a_chain: delay, .. }: Costs,
) -> Result<Skeleton> {
    let memory = cpu.memory;
    let joined =
        partners.iter().any(|&it| it != NONE).then(|| join(cpu, graph, partners)).transpose()?;
    let ordered = joined.as_ref().map_or(graph, |(joined, _)| joined);
    let skeleton_of = |mut order: Vec<u32>| {
        options.check_cancelled()?;
        if let Some((_, leaders)) = &joined {
            let pairs = order
                .iter()
                .map(|&it| leaders[it as usize])
                .flat_map(|it| [it, partners[it as usize]]);
            let mut all = memory.with_capacity(graph.len())?;
            all.extend(pairs.filter(|&it| it != NONE));
            order = all;
        }
        Skeleton::new(memory, graph, &order)
    };
    let as_given = || memory.collect(0..ordered.len() as u32);
    let greedy = match options.ordering {
        Ordering::Natural => return skeleton_of(as_given()?),
        Ordering::Auto if graph.len() <= TINY => return skeleton_of(as_given()?),
        Ordering::NestedDissection => return skeleton_of(by_dissection(cpu, ordered)?),
        Ordering::Amd => return skeleton_of(fill::by_degree(memory, ordered)?),
        Ordering::Auto => skeleton_of(fill::by_fill(cpu, ordered)?)?,
    };
    let time_of = |skeleton: &Skeleton| -> Result<f64> {
        let chain = if delay > 0.0 { skeleton.longest_chain(memory)? } else { 0 };
        Ok(skeleton.multiplications() * operations + chain as f64 * delay)
    };
    let (work, time) = (greedy.multiplications() * operations, time_of(&greedy)?);
    let per_level = (EDGES_PER_VERTEX * graph.len() + graph.items.len()) as f64;
    let cost_of_dissection =
        OPERATIONS_WORTH_DISSECTING * per_level * (graph.len().max(2) as f64).log2();
    if time < cost_of_dissection || work > MOST_GAIN_OF_DISSECTION * options.most_operations {
        return Ok(greedy);
    }
    let dissected = skeleton_of(by_dissection(cpu, ordered)?)?;
    Ok(if time_of(&dissected)? < time { dissected } else { greedy })
}

/// The graph in which partners are one vertex, and the first row of each such vertex.
fn join(
    cpu: &Cpu,
    graph: &Adjacency<'_>,
    partners: &[u32],
) -> Result<(Adjacency<'static>, Vec<u32>)> {
    let (mut vertices, mut leaders) =
        (cpu.memory.zeros::<u32>(graph.len())?, cpu.memory.with_capacity(graph.len())?);
    for (&partner, row) in partners.iter().zip(0..) {
        vertices[row as usize] =
            if partner < row { vertices[partner as usize] } else { leaders.len() as u32 };
        leaders.extend((partner > row).then_some(row));
    }
    let vertices = &vertices;
    let from = |row: usize| {
        let earlier = graph[row].iter().map(|&it| it as usize).take_while(move |&it| it < row);
        (vertices[row], earlier.map(move |other| vertices[other]))
    };
    Ok((graph_of(cpu, [graph.len(), leaders.len()], from)?, leaders))
}
