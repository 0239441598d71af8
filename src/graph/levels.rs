//! Breadth-first search, level by level. Threads share a level that is wide enough.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::adjacency::Adjacency;
use crate::base::{Result, Width, with_width};
use crate::device::Cpu;
use crate::matrix::{Lines, PatternRef};

/// Vertices that a thread collects before it takes room in the queue for them.
const BATCH: usize = 64;

/// How many vertices ahead a row's entries are asked for.
const AHEAD: usize = 6;

/// Neighbours that are passed over together if all were met, as most are in a long row.
const RUN: usize = 8;

/// Edges that count as one unit of a team's work. Threads that share a level contend for its marks.
const EDGES_PER_WORK: usize = 4;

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
    let mut queue = cpu.scratch.lease::<Vec<AtomicUsize>>();
    // A thread that is alone writes one slot ahead.
    if queue.len() <= n {
        *queue = memory.zeros(n + 1)?;
    }
    let search = Search { is_met: &memory.zeros(n)?, queue: &queue, end: AtomicUsize::new(0) };
    for source in (0..sources.len()).map(|at| sources.get(at)) {
        if !search.is_met[source].swap(true, Relaxed) {
            search.append(&[source]);
        }
    }

    let (mut levels, mut start) = (Levels { count: 0, numbers: memory.zeros(n)? }, 0);
    loop {
        let front = &search.queue[start..search.end.load(Relaxed)];
        if front.is_empty() {
            return Ok(levels);
        }
        levels.count += 1;
        front.iter().for_each(|vertex| levels.numbers[vertex.load(Relaxed)] = levels.count);
        let team = cpu.team(front.len().saturating_mul(edges.nnz() / n + 4) / EDGES_PER_WORK);
        with_width!(edges.columns.wide, W => {
            let graph = Adjacency::<W>::new(edges);
            match team.size() {
                1 => search.advance_alone(graph, front),
                _ => team.run_ranges(front.len(), |own| search.advance_shared(graph, &front[own])),
            }
        });
        start += front.len();
    }
}

struct Search<'a> {
    is_met: &'a [AtomicBool],
    /// The vertices that were met, level by level, up to `end`.
    queue: &'a [AtomicUsize],
    end: AtomicUsize,
}

impl Search<'_> {
    fn append(&self, batch: &[usize]) {
        let room = &self.queue[self.end.fetch_add(batch.len(), Relaxed)..];
        room.iter().zip(batch).for_each(|(slot, &vertex)| slot.store(vertex, Relaxed));
    }

    /// Visits the neighbours of `front`, but for runs of them that were all met.
    #[inline(always)]
    fn for_each_candidate<W: Width>(
        &self,
        graph: Adjacency<'_, W>,
        front: &[AtomicUsize],
        mut visit: impl FnMut(usize),
    ) {
        let is_met = self.is_met;
        for (at, vertex) in front.iter().enumerate() {
            // The rows of a level lie anywhere in the matrix.
            if let Some([near, .., far]) = front.get(at + AHEAD..at + 2 * AHEAD) {
                graph.prefetch([near, far].map(|vertex| vertex.load(Relaxed)));
            }
            let (runs, rest) = graph.neighbours_in_runs::<RUN>(vertex.load(Relaxed));
            for run in runs {
                if !run.iter().fold(true, |all, &other| all & is_met[other].load(Relaxed)) {
                    run.into_iter().for_each(&mut visit);
                }
            }
            rest.for_each(&mut visit);
        }
    }

    /// Whether a vertex is new cannot be predicted, so no branch depends on it.
    fn advance_alone<W: Width>(&self, graph: Adjacency<'_, W>, front: &[AtomicUsize]) {
        let (is_met, queue, mut end) = (self.is_met, self.queue, self.end.load(Relaxed));
        self.for_each_candidate(graph, front, |other| {
            queue[end].store(other, Relaxed);
            end += usize::from(!is_met[other].load(Relaxed));
            is_met[other].store(true, Relaxed);
        });
        self.end.store(end, Relaxed);
    }

    fn advance_shared<W: Width>(&self, graph: Adjacency<'_, W>, front: &[AtomicUsize]) {
        let (is_met, mut batch, mut len) = (self.is_met, [0; BATCH], 0);
        self.for_each_candidate(graph, front, |other| {
            if !is_met[other].load(Relaxed) && !is_met[other].swap(true, Relaxed) {
                (batch[len], len) = (other, len + 1);
                if len == BATCH {
                    self.append(&batch[..std::mem::take(&mut len)]);
                }
            }
        });
        self.append(&batch[..len]);
    }
}
