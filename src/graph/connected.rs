//! Connected components, by a forest that all threads join at once.
//!
//! A root is only ever hung below a lower vertex. So each tree ends with its lowest vertex as its root,
//! in whatever order the edges were met.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Groups;
use super::adjacency::Adjacency;
use crate::base::{Result, with_width};
use crate::device::Cpu;
use crate::matrix::PatternRef;

pub(super) fn components(cpu: &Cpu, edges: PatternRef<'_, Cpu>) -> Result<Groups> {
    let parents = cpu.memory.collect((0..edges.rows).map(AtomicUsize::new))?;
    let team = cpu.team(edges.nnz());
    team.run(team.tasks(), |part| {
        with_width!(edges.columns.wide, W => {
            let graph = Adjacency::<W>::new(edges);
            for vertex in edges.balanced_rows(team.tasks(), part) {
                let mut own = root(&parents, vertex);
                for other in graph.neighbours(vertex) {
                    if parents[other].load(Relaxed) != own {
                        own = join(&parents, [own, other]);
                    }
                }
            }
        })
    });

    let (mut labels, mut count): (Vec<_>, _) =
        (parents.into_iter().map(AtomicUsize::into_inner).collect(), 0);
    for vertex in 0..labels.len() {
        // A parent comes before its children, so it has its label already.
        let (parent, is_root) = (labels[vertex], labels[vertex] == vertex);
        labels[vertex] = if is_root { count } else { labels[parent] };
        count += usize::from(is_root);
    }
    Ok(Groups { count, labels })
}

/// Halves the path on its way.
#[inline(always)]
fn root(parents: &[AtomicUsize], mut vertex: usize) -> usize {
    loop {
        let parent = parents[vertex].load(Relaxed);
        let grandparent = parents[parent].load(Relaxed);
        if parent == grandparent {
            return parent;
        }
        parents[vertex].store(grandparent, Relaxed);
        vertex = grandparent;
    }
}

/// Returns the root of the joined tree.
#[inline(always)]
fn join(parents: &[AtomicUsize], mut ends: [usize; 2]) -> usize {
    loop {
        ends = ends.map(|end| root(parents, end));
        let (low, high) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        if low == high || parents[high].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
            return low;
        }
    }
}
