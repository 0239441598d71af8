//! Finding a separator on a coarse copy of the graph, and improving it on each finer one.

use fastrand::Rng;

use super::coarsen::Coarsener;
use super::graph::Graph;
use super::refine::{Refiner, SEPARATOR, Split, cost};
use crate::base::Result;
use crate::host::limit::Memory;

/// Vertices of the coarsest graph, and the separators that are grown on it.
const COARSEST: usize = 100;
const GROWN: usize = 4;

/// A large graph is worth two searches, which share the levels down to this part of its size. Pairing the vertices
/// in order keeps a grid regular, but can hide the narrow places of other graphs, so the second pairs them at random.
const LARGE: usize = 5000;
const SHARED_SHRINKAGE: usize = 3;

struct Search<'a> {
    memory: Memory,
    coarsener: &'a mut Coarsener,
    refiner: &'a mut Refiner,
    random: Rng,
    total: u32,
    pairs_at_random: bool,
}

/// Returns each vertex's side.
pub(super) fn find(
    memory: Memory,
    graph: &Graph,
    coarsener: &mut Coarsener,
    refiner: &mut Refiner,
    seed: u64,
) -> Result<Vec<u8>> {
    let mut search = Search {
        memory,
        coarsener,
        refiner,
        random: Rng::with_seed(seed),
        total: graph.weights.iter().sum(),
        pairs_at_random: false,
    };
    let fork = if graph.len() >= LARGE { graph.len() / SHARED_SHRINKAGE } else { 0 };
    search.split(graph, fork).map(|split| split.sides)
}

impl Search<'_> {
    /// From a graph of `fork` vertices down, both searches are made.
    fn split(&mut self, graph: &Graph, fork: usize) -> Result<Split> {
        if graph.len() <= COARSEST {
            return self.best_grown(graph);
        }
        if graph.len() <= fork {
            let in_order = self.split(graph, 0)?;
            self.pairs_at_random = true;
            return self.split(graph, 0).map(|at_random| better(in_order, at_random));
        }
        let heaviest = (self.total / COARSEST as u32 * 3 / 2).max(2);
        let random = self.pairs_at_random.then_some(&mut self.random);
        let (coarse, numbers) = self.coarsener.coarsen(self.memory, graph, heaviest, random)?;
        if coarse.len() > graph.len() - graph.len() / 8 {
            return self.best_grown(graph);
        }
        let Split { sides, weights } = self.split(&coarse, fork)?;
        let sides = self.memory.collect(numbers.iter().map(|&it| sides[it as usize]))?;
        self.improved(graph, Split { sides, weights })
    }

    fn best_grown(&mut self, graph: &Graph) -> Result<Split> {
        (1..GROWN).try_fold(self.grow(graph)?, |best, _| Ok(better(best, self.grow(graph)?)))
    }

    fn improved(&mut self, graph: &Graph, mut split: Split) -> Result<Split> {
        self.refiner.improve(self.memory, graph, &mut split).map(|()| split)
    }

    /// Grows one side breadth first from a random vertex. The search's queue is the separator.
    fn grow(&mut self, graph: &Graph) -> Result<Split> {
        let (n, first) = (graph.len(), self.random.usize(..graph.len()));
        let mut sides = self.memory.collect(std::iter::repeat_n(1, n))?;
        let (mut queue, mut taken, mut weights) =
            (self.memory.with_capacity(n)?, 0, [0, self.total, 0]);
        let mut roots = (first..n).chain(0..first);
        while weights[0] < weights[1] {
            let root = if taken == queue.len() { roots.find(|&it| sides[it] == 1) } else { None };
            let neighbours = queue.get(taken).map(|&vertex: &usize| {
                (sides[vertex], taken) = (0, taken + 1);
                (weights[0], weights[2]) =
                    (weights[0] + graph.weights[vertex], weights[2] - graph.weights[vertex]);
                graph.around(vertex)
            });
            for other in neighbours.into_iter().flatten().chain(root) {
                if sides[other] == 1 {
                    sides[other] = SEPARATOR;
                    (weights[1], weights[2]) =
                        (weights[1] - graph.weights[other], weights[2] + graph.weights[other]);
                    queue.push(other);
                }
            }
        }
        self.improved(graph, Split { sides, weights })
    }
}

fn better(first: Split, second: Split) -> Split {
    if cost(second.weights) < cost(first.weights) { second } else { first }
}
