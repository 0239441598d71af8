//! Reverse Cuthill–McKee (George, 1971).

use crate::base::{Result, Width, with_width};
use crate::device::Cpu;
use crate::graph::adjacency::Adjacency;
use crate::host::limit::Memory;
use crate::matrix::{PatternRef, Permutation};

/// The pattern is symmetric.
pub(super) fn reverse_cuthill_mckee(
    memory: Memory,
    edges: PatternRef<'_, Cpu>,
) -> Result<Permutation> {
    with_width!(edges.columns.wide, W => {
        let (graph, n) = (Adjacency::<W>::new(edges), edges.rows);
        let degrees = memory.collect((0..n).map(|vertex| W::new(edges.row(vertex).len())))?;
        let mut search = Search { graph, degrees, seen: memory.zeros(n)?, queue: memory.zeros(n + 1)? };
        let mut done = 0;
        for vertex in 0..n {
            if search.seen[vertex] == 0 {
                // The far end of a search from anywhere gives many narrow levels.
                let (_, far) = search.run::<1>(vertex, done);
                (done, _) = search.run::<2>(far, done);
            }
        }
        Permutation::new(memory.collect(search.queue[..n].iter().rev().map(|it| it.get()))?)
    })
}

struct Search<'a, W> {
    graph: Adjacency<'a, W>,
    degrees: Vec<W>,
    /// The last pass that met each vertex.
    seen: Vec<u8>,
    /// With a slot to spare.
    queue: Vec<W>,
}

impl<W: Width> Search<'_, W> {
    /// Lists a component level by level, from the queue's position `first` on. The second pass lists
    /// each vertex's new neighbours by rising degree.
    ///
    /// Returns where the list ends, and the vertex of least degree in its last level.
    fn run<const PASS: u8>(&mut self, root: usize, first: usize) -> (usize, usize) {
        let Self { graph, degrees, seen, queue } = self;
        let by_degree = |vertex: &W| (degrees[vertex.get()], *vertex);
        (queue[first], seen[root]) = (W::new(root), PASS);
        let (mut level, mut end) = (first..first + 1, first + 1);
        loop {
            for at in level.clone() {
                let start = end;
                for other in graph.neighbours(queue[at].get()) {
                    queue[end] = W::new(other);
                    end += usize::from(std::mem::replace(&mut seen[other], PASS) != PASS);
                }
                if PASS == 2 {
                    queue[start..end].sort_unstable_by_key(by_degree);
                }
            }
            if end == level.end {
                return (
                    end,
                    queue[level].iter().map(by_degree).min().map_or(root, |it| it.1.get()),
                );
            }
            level = level.end..end;
        }
    }
}
