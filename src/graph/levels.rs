//! Breadth-first search, level by level. Threads share a level that is wide enough.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::adjacency::Adjacency;
use crate::base::{Result, with_width};
use crate::device::Cpu;
use crate::matrix::{Lines, PatternRef};

/// Vertices that a thread collects before it takes room in the queue for them.
const BATCH: usize = 256;

/// How many vertices ahead a row's entries are asked for.
const AHEAD: usize = 6;

pub(super) fn search(
    cpu: &Cpu,
    edges: PatternRef<'_, Cpu>,
    sources: &Lines<'_>,
) -> Result<Vec<Option<usize>>> {
    let (n, memory) = (edges.rows, cpu.memory);
    let is_met = memory.collect((0..n).map(|_| AtomicBool::new(false)))?;
    let (queue, end) = (memory.collect((0..n).map(|_| AtomicUsize::new(0)))?, AtomicUsize::new(0));
    let append = |batch: &[usize]| {
        let room = &queue[end.fetch_add(batch.len(), Relaxed)..];
        room.iter().zip(batch).for_each(|(slot, &vertex)| slot.store(vertex, Relaxed));
    };
    for source in (0..sources.len()).map(|at| sources.get(at)) {
        if !is_met[source].swap(true, Relaxed) {
            append(&[source]);
        }
    }

    let (mut levels, mut start) = (memory.collect(std::iter::repeat_n(None, n))?, 0);
    for level in 0.. {
        let front = &queue[start..end.load(Relaxed)];
        if front.is_empty() {
            break;
        }
        front.iter().for_each(|vertex| levels[vertex.load(Relaxed)] = Some(level));
        let team = cpu.team(front.len().saturating_mul(2 * (edges.nnz() / n + 2)));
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
    Ok(levels)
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
