//! Breadth-first search, level by level. Threads share a level that is wide enough.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::adjacency::Adjacency;
use crate::base::{Result, with_width};
use crate::device::Cpu;
use crate::matrix::{Lines, PatternRef};

/// Vertices that a thread collects before it takes room in the queue for them.
const BATCH: usize = 64;

/// How many vertices ahead a row's entries are asked for.
const AHEAD: usize = 6;

/// How many edges away from a search's sources each vertex is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Levels {
    count: usize,
    /// One more than each vertex's level, or else zero. So a search pays only for what it reaches.
    numbers: Vec<usize>,
}

impl Levels {
    /// The number of levels, that of the sources included.
    pub fn count(&self) -> usize {
        self.count
    }

    /// A vertex's level, if the search reached it. The sources have level zero.
    pub fn get(&self, vertex: usize) -> Option<usize> {
        self.numbers.get(vertex)?.checked_sub(1)
    }

    /// The level of each vertex in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        self.numbers.iter().map(|number| number.checked_sub(1))
    }
}

pub(super) fn search(cpu: &Cpu, edges: PatternRef<'_, Cpu>, sources: &Lines<'_>) -> Result<Levels> {
    let (n, memory) = (edges.rows, cpu.memory);
    let (is_met, queue) = (memory.zeros::<AtomicBool>(n)?, memory.zeros::<AtomicUsize>(n)?);
    let end = AtomicUsize::new(0);
    let append = |batch: &[usize]| {
        let room = &queue[end.fetch_add(batch.len(), Relaxed)..];
        room.iter().zip(batch).for_each(|(slot, &vertex)| slot.store(vertex, Relaxed));
    };
    for source in (0..sources.len()).map(|at| sources.get(at)) {
        if !is_met[source].swap(true, Relaxed) {
            append(&[source]);
        }
    }

    let (mut levels, mut start) = (Levels { count: 0, numbers: memory.zeros(n)? }, 0);
    loop {
        let front = &queue[start..end.load(Relaxed)];
        if front.is_empty() {
            return Ok(levels);
        }
        levels.count += 1;
        front.iter().for_each(|vertex| levels.numbers[vertex.load(Relaxed)] = levels.count);
        let team = cpu.team(front.len().saturating_mul(edges.nnz() / n + 4));
        team.run_ranges(front.len(), |own| {
            with_width!(edges.columns.wide, W => {
                let (graph, mut batch, mut len) = (Adjacency::<W>::new(edges), [0; BATCH], 0);
                for at in own {
                // The rows of a level lie anywhere in the matrix.
                if let Some([near, .., far]) = front.get(at + AHEAD..at + 2 * AHEAD) {
                    graph.prefetch([near, far].map(|vertex| vertex.load(Relaxed)));
                }
                for other in graph.neighbours(front[at].load(Relaxed)) {
                    if claim(&is_met[other], team.size() > 1) {
                        (batch[len], len) = (other, len + 1);
                        if len == BATCH {
                            append(&batch[..std::mem::take(&mut len)]);
                        }
                    }
                }
            }
            append(&batch[..len]);
            })
        });
        start += front.len();
    }
}

/// Marks a vertex, and returns whether this was the first to. A thread that is alone needs no lock.
#[inline(always)]
fn claim(is_met: &AtomicBool, is_shared: bool) -> bool {
    if is_met.load(Relaxed) {
        return false;
    }
    if is_shared {
        return !is_met.swap(true, Relaxed);
    }
    is_met.store(true, Relaxed);
    true
}
