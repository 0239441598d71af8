//! New orders of a square matrix's rows and columns, for a narrow band, little fill, or few levels.
//!
//! Each looks at the pattern of A + Aᵀ alone, runs on the host, and gives the same order every time.
//! [`Structure::permute`](crate::Structure::permute) applies it on either backend.
//!
//! ```
//! use sparlin::{Cpu, Csr, Reduce, Structure, ordering};
//!
//! let cpu = Cpu::new();
//! let chain = Csr::<f64>::from_triplets((4, 4), [(0, 3, 1.0), (3, 1, 1.0), (1, 2, 1.0)])?;
//! let order = ordering::reverse_cuthill_mckee(&cpu, &chain)?;
//! let (below, above) = cpu.bandwidth(&cpu.permute(&chain, Some(&order), Some(&order))?)?;
//! assert_eq!(below.max(above), 1);
//! # Ok::<(), sparlin::Error>(())
//! ```
//!
//! # Errors
//! Every function fails if the matrix is not square, or memory runs out.

pub(crate) mod adjacency;
mod band;
mod bits;
pub(crate) mod dissection;
pub(crate) mod fill;

use crate::base::{Index, Result, Scalar};
use crate::device::Cpu;
use crate::graph::adjacency::undirected;
use crate::graph::colors;
use crate::matrix::{CsrRef, Permutation};

/// An order that brings the entries near the diagonal. Products with such a matrix use caches better.
#[doc(alias("rcm", "symrcm"))]
pub fn reverse_cuthill_mckee<'a, T: Scalar, I: Index>(
    cpu: &Cpu,
    a: impl Into<CsrRef<'a, T, I>>,
) -> Result<Permutation> {
    undirected(cpu, a.into().operand, |edges| band::reverse_cuthill_mckee(cpu.memory, edges))
}

/// An order by approximate minimum degree, in which the factors of a matrix have little fill.
///
/// # Errors
/// Also if A + Aᵀ has 2³¹ rows or entries, or more.
#[doc(alias("symamd", "minimum_degree"))]
pub fn amd<'a, T: Scalar, I: Index>(
    cpu: &Cpu,
    a: impl Into<CsrRef<'a, T, I>>,
) -> Result<Permutation> {
    undirected(cpu, a.into().operand, |edges| {
        fill::order(cpu.memory, edges, |graph| fill::by_degree(cpu.memory, graph))
    })
}

/// An order that splits the graph again and again, and puts the vertices between the halves last. It
/// takes longer than [`amd`], and gives large meshes less fill.
///
/// # Errors
/// Also if A + Aᵀ has 2³¹ rows or entries, or more.
#[doc(alias("dissect", "metis", "nd"))]
pub fn nested_dissection<'a, T: Scalar, I: Index>(
    cpu: &Cpu,
    a: impl Into<CsrRef<'a, T, I>>,
) -> Result<Permutation> {
    let dissect = |graph: &adjacency::Adjacency<'_>| dissection::by_dissection(cpu, graph);
    undirected(cpu, a.into().operand, |edges| fill::order(cpu.memory, edges, dissect))
}

/// An order [colour by colour](colors), in which each triangle has no more levels than there are
/// colours.
#[doc(alias("multicolor", "red_black", "csrcolor"))]
pub fn by_color<'a, T: Scalar, I: Index>(
    cpu: &Cpu,
    a: impl Into<CsrRef<'a, T, I>>,
) -> Result<Permutation> {
    colors(cpu, a)?.order()
}
