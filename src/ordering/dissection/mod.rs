//! Nested dissection: a separator splits the graph and comes last, and each half is ordered likewise.
//!
//! A piece's random choices follow from its place in the order, so threads change nothing.

mod coarsen;
mod condense;
mod graph;
mod leaf;
mod refine;
mod separator;

use super::adjacency::Adjacency;
use super::fill::by_degree;
use crate::base::Result;
use crate::device::Cpu;
use crate::host::team::Order;
use coarsen::Coarsener;
use graph::Graph;
use leaf::Leaves;
use refine::{Refiner, SEPARATOR};

/// Vertices of a piece that minimum fill orders about as well as further separators would.
const LEAF: usize = 200;

/// Pieces for each thread from which each is finished by one, with no more waiting for the others.
const PIECES_PER_THREAD: usize = 16;

/// A part of the graph, and the part of the order that it will fill.
struct Piece<'a> {
    graph: Graph,
    /// The vertices' numbers in the whole graph. They are sorted in place.
    order: &'a mut [u32],
    seed: u64,
}

/// What one thread works with.
#[derive(Default)]
struct Tools {
    coarsener: Coarsener,
    refiner: Refiner,
    leaves: Leaves,
}

/// The graph must have fewer than 2³¹ vertices and edges.
pub(crate) fn by_dissection(cpu: &Cpu, given: &Adjacency<'_>) -> Result<Vec<u32>> {
    let memory = cpu.memory;
    let (whole, members) = condense::condense(memory, given)?;
    let mut order = memory.collect(0..whole.len() as u32)?;
    let team = cpu.team(20 * whole.neighbours.len()).in_order(Order::Queued);
    let mut tools = memory.collect((0..team.size()).map(|_| Tools::default()))?;
    let first = Piece { graph: whole.try_clone(memory)?, order: &mut order, seed: 1 };

    let mut level = vec![first];
    while !level.is_empty() {
        let is_last = team.size() == 1 || level.len() >= PIECES_PER_THREAD * team.size();
        level.sort_by_key(|piece| std::cmp::Reverse(piece.order.len()));
        let mut jobs = memory.collect(level.drain(..).map(|piece| Result::<_>::Ok(vec![piece])))?;
        team.run_each_with(&mut tools, &mut jobs, |tools, job| {
            let mut advance = |pieces: &mut Vec<_>| {
                while let Some(piece) = pieces.pop() {
                    pieces.extend(tools.split(cpu, &whole, piece)?.into_iter().flatten());
                    if !is_last {
                        break;
                    }
                }
                Ok(())
            };
            if let Ok(Err(error)) = job.as_mut().map(&mut advance) {
                *job = Err(error);
            }
        });
        for halves in jobs {
            level.extend(halves?);
        }
    }
    drop(level);

    let mut all = memory.with_capacity(given.len())?;
    let left_out = whole.len() as u32;
    all.extend(order.iter().chain([&left_out]).flat_map(|&vertex| &members[vertex as usize]));
    Ok(all)
}

impl Tools {
    /// Returns the halves, unless the piece is ordered greedily instead.
    fn split<'a>(
        &mut self,
        cpu: &Cpu,
        whole: &Graph,
        piece: Piece<'a>,
    ) -> Result<Option<[Piece<'a>; 2]>> {
        let (Piece { graph, order, seed }, memory) = (piece, cpu.memory);
        if graph.len() <= LEAF {
            return self.leaves.order(cpu, whole, order).map(|()| None);
        }
        let sides = separator::find(memory, &graph, &mut self.coarsener, &mut self.refiner, seed)?;
        let (mut places, mut counts) = (memory.zeros::<u32>(graph.len())?, [0; 3]);
        for (place, &side) in places.iter_mut().zip(&sides) {
            *place = counts[side as usize] as u32;
            counts[side as usize] += 1;
        }
        let before = memory.collect(order.iter().copied())?;
        // A graph with no good separator would be peeled a few vertices at a time.
        if counts[0].max(counts[1]) > graph.len() - graph.len() / 16
            || counts[SEPARATOR as usize] > graph.len() / 2
        {
            let new = by_degree(memory, &graph.adjacency())?;
            order.iter_mut().zip(new).for_each(|(to, old)| *to = before[old as usize]);
            return Ok(None);
        }
        let starts = [0, counts[0], counts[0] + counts[1]];
        for ((vertex, &side), &place) in before.into_iter().zip(&sides).zip(&places) {
            order[starts[side as usize] + place as usize] = vertex;
        }
        let (first, second) = order[..starts[2]].split_at_mut(counts[0]);
        let half = |side: u8, order: &'a mut [u32]| -> Result<_> {
            let graph = graph.part(memory, &sides, side, &places)?;
            Ok(Piece { graph, order, seed: seed.wrapping_mul(2) + u64::from(side) })
        };
        Ok(Some([half(0, first)?, half(1, second)?]))
    }
}
