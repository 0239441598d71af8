//! What the orders that reduce fill share, and the greedy ones. Those come from the feral-amd and feral-amf crates,
//! except that minimum fill takes a matrix of bits where that pays.

use feral_amd::{CscPattern, OrderingError};

use super::adjacency::Adjacency;
use super::bits;
use crate::base::{Error, Result};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::matrix::{PatternRef, Permutation};

/// What those crates may allocate for each entry and each row. They do not ask the memory cap.
const BYTES_FOR_EACH: (u128, u128) = (48, 192);

/// A matrix of bits pays while it takes at most 4 MiB, and is not far larger than the lists.
const MOST_ROWS_OF_BITS: usize = 5760;
const BITS_PER_EDGE: usize = 256;

fn too_large(n: usize, nnz: usize) -> Error {
    Error::invalid(format!(
        "{n} rows and {nnz} entries are too many for this ordering, which counts in 32 bits; \
         use reverse Cuthill-McKee"
    ))
}

/// Lets `method` order a symmetric pattern.
pub(super) fn order(
    memory: Memory,
    edges: PatternRef<'_, Cpu>,
    method: impl FnOnce(&Adjacency<'_>) -> Result<Vec<u32>>,
) -> Result<Permutation> {
    let (n, nnz) = (edges.rows, edges.nnz());
    i32::try_from(n.max(nnz)).map_err(|_| too_large(n, nnz))?;
    let [offsets, items] = [edges.offsets, edges.columns]
        .map(|own| memory.collect((0..own.len()).map(|at| own.get(at) as u32)));
    let graph = Adjacency { offsets: offsets?.into(), items: items?.into() };
    Permutation::new(memory.collect(method(&graph)?.iter().map(|&old| old as usize))?)
}

pub(crate) fn by_degree(memory: Memory, graph: &Adjacency<'_>) -> Result<Vec<u32>> {
    greedily(memory, graph, feral_amd::amd_order)
}

/// By approximate minimum fill. It takes a third longer than by degree, and gives meshes a fifth less fill.
pub(crate) fn by_fill(cpu: &Cpu, graph: &Adjacency<'_>) -> Result<Vec<u32>> {
    let n = graph.len();
    if n > MOST_ROWS_OF_BITS || n * n > BITS_PER_EDGE * graph.items.len() {
        return greedily(cpu.memory, graph, feral_amf::amf_order);
    }
    bits::by_fill(cpu, [n; 2], |vertex| graph[vertex].iter().map(|&it| it as usize))
}

fn greedily(
    memory: Memory,
    graph: &Adjacency<'_>,
    method: fn(&CscPattern<'_>) -> Result<Vec<i32>, OrderingError>,
) -> Result<Vec<u32>> {
    let (n, nnz) = (graph.len(), graph.items.len());
    i32::try_from(n.max(nnz)).map_err(|_| too_large(n, nnz))?;
    memory.check_room(BYTES_FOR_EACH.0 * nnz as u128 + BYTES_FOR_EACH.1 * n as u128, 1)?;
    let [offsets, items] = [&graph.offsets, &graph.items].map(|it| bytemuck::cast_slice(it));
    let pattern = CscPattern::new(n, offsets, items).expect("a graph is valid");
    method(&pattern).map(bytemuck::cast_vec).map_err(|error| match error {
        OrderingError::IndexOverflow => too_large(n, nnz),
        error => Error::invalid(format!("the ordering failed: {error}; try another")),
    })
}
