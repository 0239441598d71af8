//! Halving a graph, by joining each vertex to the neighbour that it shares the most edges with.

use fastrand::Rng;

use super::graph::Graph;
use crate::base::Result;
use crate::host::limit::Memory;

const UNMATCHED: u32 = u32::MAX;

/// Keeps its work space, since fresh pages cost more than coarsening does.
#[derive(Default)]
pub(super) struct Coarsener {
    mates: Vec<u32>,
    /// For each coarse vertex, one more than the place of the last edge to it.
    slots: Vec<u32>,
    /// Each with its strength.
    edges: Vec<[u32; 2]>,
}

impl Coarsener {
    /// Returns the coarse graph, and each vertex's number in it. No pair outweighs `heaviest`. Vertices choose
    /// their mates in their own order, unless there is a `random` one.
    pub fn coarsen(
        &mut self,
        memory: Memory,
        fine: &Graph,
        heaviest: u32,
        random: Option<&mut Rng>,
    ) -> Result<(Graph, Vec<u32>)> {
        memory.ensure_len(&mut self.mates, fine.len())?;
        memory.ensure_len(&mut self.slots, fine.len() + 1)?;
        memory.ensure_len(&mut self.edges, fine.neighbours.len())?;
        let mates = &mut self.mates[..fine.len()];
        let turns = &mut self.slots[..fine.len()];
        turns.iter_mut().zip(0..).for_each(|(turn, vertex)| *turn = vertex);
        if let Some(random) = random {
            random.shuffle(turns);
        }
        pair_up(fine, heaviest, turns, mates);
        pair_the_rest(fine, heaviest, mates, &mut self.slots[..=fine.len()]);
        let (mut numbers, mut count) = (memory.zeros::<u32>(fine.len())?, 0);
        for (vertex, &mate) in mates.iter().enumerate() {
            if mate as usize >= vertex {
                (numbers[vertex], numbers[mate as usize], count) = (count, count, count + 1);
            }
        }

        let mut coarse = Graph::with_capacity(memory, count as usize, 0)?;
        let (slots, edges, mut end) = (&mut self.slots[..count as usize], &mut self.edges[..], 0);
        slots.fill(0);
        for (vertex, mate) in
            mates.iter().map(|&it| it as usize).enumerate().filter(|it| it.1 >= it.0)
        {
            let (own, start, mut weight) = (numbers[vertex], end, 0);
            for &member in &[vertex, mate][..1 + usize::from(mate != vertex)] {
                weight += fine.weights[member];
                for (other, at) in fine.around(member).map(|it| numbers[it]).zip(fine.edges(member))
                {
                    let (slot, strength) = (&mut slots[other as usize], fine.strength(at));
                    if *slot > start {
                        edges[*slot as usize - 1][1] += strength;
                    } else if other != own {
                        edges[end as usize] = [other, strength];
                        end += 1;
                        *slot = end;
                    }
                }
            }
            coarse.weights.push(weight);
            coarse.offsets.push(end);
        }
        let part =
            |number: usize| memory.collect(edges[..end as usize].iter().map(|edge| edge[number]));
        Ok((Graph { neighbours: part(0)?, strengths: part(1)?, ..coarse }, numbers))
    }
}

/// The first of equal edges wins, so a regular grid that is taken in order stays regular.
fn pair_up(graph: &Graph, heaviest: u32, turns: &[u32], mates: &mut [u32]) {
    mates.fill(UNMATCHED);
    for vertex in turns.iter().map(|&it| it as usize) {
        if mates[vertex] != UNMATCHED {
            continue;
        }
        let room = heaviest.saturating_sub(graph.weights[vertex]);
        let (mut best, mut mate) = (0, vertex as u32);
        for at in graph.edges(vertex) {
            let other = graph.neighbours[at];
            let is_free =
                (mates[other as usize] == UNMATCHED) & (graph.weights[other as usize] <= room);
            let score = graph.strength(at) * u32::from(is_free);
            (best, mate) =
                std::hint::select_unpredictable(score > best, (score, other), (best, mate));
        }
        (mates[vertex], mates[mate as usize]) = (mate, vertex as u32);
    }
}

/// Around a star, or with no edges at all, most vertices find no mate. Those that share their first
/// neighbour, or have none, then pair up.
fn pair_the_rest(graph: &Graph, heaviest: u32, mates: &mut [u32], waiting: &mut [u32]) {
    let is_single = |mates: &[u32], vertex: usize| mates[vertex] as usize == vertex;
    if 2 * (0..graph.len()).filter(|&vertex| is_single(mates, vertex)).count() < graph.len() {
        return;
    }
    waiting.fill(UNMATCHED);
    for vertex in 0..graph.len() {
        if is_single(mates, vertex) && graph.weights[vertex] <= heaviest / 2 {
            let place = &mut waiting[graph.around(vertex).next().unwrap_or(graph.len())];
            match std::mem::replace(place, UNMATCHED) {
                UNMATCHED => *place = vertex as u32,
                mate => (mates[vertex], mates[mate as usize]) = (mate, vertex as u32),
            }
        }
    }
}
