//! Generated matrices for tests and benchmarks.
//!
//! [`diffusion`] and [`elastic_block`] are problems to solve. The others have values that are random in (−1, 1), in both parts if complex, from a fixed seed: a call always gives
//! the same matrix. Every function fails if the shape does not fit `I`, or memory runs out.

mod generator;
mod problems;
mod recipe;

use fastrand::Rng;
use num_complex::Complex64;

use crate::base::{Index, Result, Scalar};
use crate::host::limit::HOST;
use crate::matrix::{Csr, Dense, Layout};
pub use generator::Generator;
pub use problems::{diffusion, elastic_block};
pub(crate) use recipe::Recipe;

const SEED: u64 = 0x5EED_0F5A_11E5;

/// The 7-point stencil on an `n`×`n`×`n` grid.
pub fn stencil7<T: Scalar, I: Index>(n: usize) -> Result<Csr<T, I>> {
    Recipe::Stencil7 { n }.whole()
}

/// The 27-point stencil on an `n`×`n`×`n` grid.
pub fn stencil27<T: Scalar, I: Index>(n: usize) -> Result<Csr<T, I>> {
    blocks(n, 1)
}

/// [`stencil27`] with a dense `dim`×`dim` block for each entry, as in 3D elasticity for 3.
pub fn blocks<T: Scalar, I: Index>(n: usize, dim: usize) -> Result<Csr<T, I>> {
    Recipe::Blocks { n, dim }.whole()
}

/// An `n`×`n` matrix with `per_row` entries in each row, or `n` if that is less, at random columns.
pub fn uniform<T: Scalar, I: Index>(n: usize, per_row: usize) -> Result<Csr<T, I>> {
    Recipe::Uniform { shape: (n, n), per_row }.whole()
}

/// A power-law graph with 2^`scale` vertices and `per_row` edges for each, by R-MAT with
/// Graph500's probabilities. Vertices are shuffled, and repeated edges are merged.
pub fn rmat<T: Scalar, I: Index>(scale: u32, per_row: usize) -> Result<Csr<T, I>> {
    Recipe::Rmat { scale, per_row }.whole()
}

/// A dense matrix of random values.
pub fn random_dense<T: Scalar>(shape: (usize, usize), layout: Layout) -> Result<Dense<T>> {
    // Seeding by position makes the layouts agree.
    Dense::from_fn(shape, layout, |row, column| random_element(row * shape.1 + column))
}

/// The element of [`random_dense`] at a position, counted row after row.
pub fn random_element<T: Scalar>(position: usize) -> T {
    random_value(&mut Rng::with_seed(SEED ^ (position as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)))
}

/// The strict lower triangle of `a`, with a diagonal of one plus each row's absolute sum, which
/// makes it safe to solve with.
pub fn dominant_lower<T: Scalar, I: Index>(a: &Csr<T, I>) -> Result<Csr<T, I>> {
    let strict = || a.triplets().filter(|&(row, column, _)| column < row);
    let mut pivots = HOST.collect(std::iter::repeat_n(1.0, a.shape().0))?;
    strict().for_each(|(row, _, value)| pivots[row] += value.to_complex64().norm());
    let diagonal = (0..a.shape().0.min(a.shape().1))
        .map(|row| (row, row, T::from_complex64(pivots[row].into())));
    Csr::from_triplets(a.shape(), strict().chain(diagonal))
}

/// `a` with its rows moved down by one, and the last moved to the top: a partner for sums.
pub fn rows_rotated<T: Scalar, I: Index>(a: &Csr<T, I>) -> Result<Csr<T, I>> {
    let moved = a.triplets().map(|(row, column, value)| ((row + 1) % a.shape().0, column, value));
    Csr::from_triplets(a.shape(), moved)
}

fn random_value<T: Scalar>(random: &mut Rng) -> T {
    let mut part = || 2.0 * random.f64() - 1.0;
    T::from_complex64(Complex64::new(part(), part()))
}
