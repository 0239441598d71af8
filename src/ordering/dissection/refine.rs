//! Improving a separator, after Fiduccia and Mattheyses.
//!
//! A pass moves vertices of the separator to one side, and their neighbours on the other take their
//! place. It goes on for a while beyond the best state, to get out of local minima, and then returns.

use std::collections::BinaryHeap;

use super::graph::Graph;
use crate::base::Result;
use crate::host::limit::Memory;
use crate::host::memory::refused;

/// The sides are numbered zero and one.
pub(super) const SEPARATOR: u8 = 2;

const MOST_PASSES: usize = 20;

/// The most moves that a pass makes beyond its best state. A flat separator of a 3D grid needs so many
/// to turn into a slanted one, which is smaller.
const MOST_PATIENCE: usize = 2000;

/// The share of the graph that one side may have. Each vertex beyond it costs as much as several in
/// the separator, or a graph that has only large separators would not be split at all.
const LARGEST_SIDE: f32 = 0.65;
const COST_OF_EXCESS: f32 = 4.0;

pub(super) struct Split {
    pub sides: Vec<u8>,
    /// Of the two sides and the separator.
    pub weights: [u32; 3],
}

/// Lower is better. A smaller separator may be worth some imbalance.
pub(super) fn cost([first, second, separator]: [u32; 3]) -> f32 {
    let total = (first + second + separator) as f32;
    let heavier = first.max(second) as f32 / total;
    let excess = (heavier - LARGEST_SIDE).max(0.0);
    let lean = (first as f32 - second as f32) / total;
    (separator as f32 + 0.5) * (1.0 + lean * lean / 2.0) + COST_OF_EXCESS * excess * total
}

#[derive(Default)]
pub(super) struct Refiner {
    /// The separator, and then each vertex that this pass has brought into it.
    members: Vec<u32>,
    /// For each of the separator's vertices, by how much its move would lighten that.
    gains: Vec<i32>,
    /// Gains only rise during a pass, so a vertex's newest entry comes first. The latest wins a tie.
    queue: BinaryHeap<(i64, u32)>,
    moved: Vec<u32>,
}

impl Refiner {
    pub fn improve(&mut self, memory: Memory, graph: &Graph, split: &mut Split) -> Result<()> {
        memory.ensure_len(&mut self.gains, graph.len())?;
        for list in [&mut self.members, &mut self.moved] {
            list.clear();
            memory.make_room(list, graph.len())?;
        }
        self.members
            .extend((0..graph.len() as u32).filter(|&it| split.sides[it as usize] == SEPARATOR));
        let (mut to, mut failures) = (usize::from(split.weights[1] < split.weights[0]), 0);
        for _ in 0..MOST_PASSES {
            failures = if self.pass(graph, split, to)? { 0 } else { failures + 1 };
            if failures == 2 {
                break;
            }
            to = 1 - to;
        }
        Ok(())
    }

    /// Returns whether it found a better split.
    fn pass(&mut self, graph: &Graph, split: &mut Split, to: usize) -> Result<bool> {
        let (Self { members, gains, queue, moved }, Split { sides, weights }) = (self, split);
        let (from, mut time) = (1 - to as u8, 0u32);
        let mut offer = |queue: &mut BinaryHeap<_>, gain: i32, vertex: usize| {
            queue.try_reserve(1).map_err(|_| refused(16 * queue.len()))?;
            time = time.wrapping_add(1);
            queue.push((i64::from(gain) << 32 | i64::from(time), vertex as u32));
            Result::<()>::Ok(())
        };
        let pull = |sides: &[u8], other: usize| {
            graph.weights[other] as i32 * i32::from(sides[other] == from)
        };
        queue.clear();
        moved.clear();
        for vertex in members.iter().map(|&it| it as usize) {
            gains[vertex] = graph.weights[vertex] as i32
                - graph.around(vertex).map(|it| pull(sides, it)).sum::<i32>();
            offer(queue, gains[vertex], vertex)?;
        }

        let patience = (3 * members.len() / 2).min(MOST_PATIENCE);
        let (mut now, mut least, mut kept) = (*weights, cost(*weights), (0, members.len()));
        while moved.len() - kept.0 <= patience
            && let Some((_, vertex)) = queue.pop()
        {
            let vertex = vertex as usize;
            if sides[vertex] != SEPARATOR {
                continue;
            }
            sides[vertex] = to as u8;
            moved.push(vertex as u32);
            now[to] += graph.weights[vertex];
            now[SEPARATOR as usize] -= graph.weights[vertex];
            for pulled in graph.around(vertex) {
                if sides[pulled] != from {
                    continue;
                }
                let weight = graph.weights[pulled];
                let mut gain = weight as i32;
                for other in graph.around(pulled) {
                    gain -= pull(sides, other);
                    if sides[other] == SEPARATOR {
                        gains[other] += weight as i32;
                        offer(queue, gains[other], other)?;
                    }
                }
                (sides[pulled], gains[pulled]) = (SEPARATOR, gain);
                offer(queue, gain, pulled)?;
                members.push(pulled as u32);
                now[from as usize] -= weight;
                now[SEPARATOR as usize] += weight;
            }
            if cost(now) < least {
                (*weights, least, kept) = (now, cost(now), (moved.len(), members.len()));
            }
        }

        moved[kept.0..].iter().for_each(|&vertex| sides[vertex as usize] = SEPARATOR);
        members.drain(kept.1..).for_each(|vertex| sides[vertex as usize] = from);
        members.retain(|&vertex| sides[vertex as usize] == SEPARATOR);
        Ok(kept.0 > 0)
    }
}
