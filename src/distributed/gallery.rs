//! The [gallery](crate::gallery)'s matrices, with their rows divided evenly.
//!
//! A rank stores only its own rows, but goes through the random numbers of those before them, and
//! for `rmat` holds the order of all vertices. Every function
//! fails if a rank would get 2³¹ rows, or memory runs out.

use super::{Cluster, Csr, Partition};
use crate::api::Backend;
use crate::base::{Index, Result, Scalar};
use crate::gallery::{Generator, Recipe};

/// [`gallery::stencil7`](crate::gallery::stencil7).
pub fn stencil7<T: Scalar, B: Backend>(cluster: &Cluster<B>, n: usize) -> Result<Csr<T, B>> {
    follow(cluster, Recipe::Stencil7 { n })
}

/// [`gallery::stencil27`](crate::gallery::stencil27).
pub fn stencil27<T: Scalar, B: Backend>(cluster: &Cluster<B>, n: usize) -> Result<Csr<T, B>> {
    blocks(cluster, n, 1)
}

/// [`gallery::blocks`](crate::gallery::blocks).
pub fn blocks<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    n: usize,
    dim: usize,
) -> Result<Csr<T, B>> {
    follow(cluster, Recipe::Blocks { n, dim })
}

/// [`gallery::uniform`](crate::gallery::uniform).
pub fn uniform<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    n: usize,
    per_row: usize,
) -> Result<Csr<T, B>> {
    follow(cluster, Recipe::Uniform { shape: (n, n), per_row })
}

/// [`gallery::rmat`](crate::gallery::rmat).
pub fn rmat<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    scale: u32,
    per_row: usize,
) -> Result<Csr<T, B>> {
    follow(cluster, Recipe::Rmat { scale, per_row })
}

/// [`Generator::generate`].
pub fn generate<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    generator: Generator,
) -> Result<Csr<T, B>> {
    follow(cluster, generator.0)
}

fn follow<T: Scalar, B: Backend>(cluster: &Cluster<B>, recipe: Recipe) -> Result<Csr<T, B>> {
    let (height, width) = cluster.agree(recipe.shape())?;
    let rows = Partition::even(cluster, height)?;
    match i32::try_from(height.max(width)) {
        Ok(_) => with_indices::<T, i32, B>(cluster, recipe, &rows),
        Err(_) => with_indices::<T, i64, B>(cluster, recipe, &rows),
    }
}

fn with_indices<T: Scalar, I: Index, B: Backend>(
    cluster: &Cluster<B>,
    recipe: Recipe,
    rows: &Partition,
) -> Result<Csr<T, B>> {
    let own = rows.range(cluster.rank());
    let blank = cluster.agree(cluster.install(|| recipe.rows::<T, I>(own)))?;
    let (entries_before, _) = cluster.ranks.scan(blank.matrix.nnz());
    Csr::from_rows(cluster, &blank.fill(entries_before), None)
}
