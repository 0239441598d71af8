//! Generated matrices for tests and benchmarks.
//!
//! Values are random in (−1, 1), in both parts if complex, from a fixed seed: a call always gives
//! the same matrix. Every function fails if the shape does not fit `I`, or memory runs out.

use fastrand::Rng;
use num_complex::Complex64;

use crate::error::{Error, Result};
use crate::host::{limit, memory};
use crate::index::{Index, IndexBase, Width};
use crate::matrix::{Coo, Csr, Dense, Layout, validate};
use crate::scalar::Scalar;

const SEED: u64 = 0x5EED_0F5A_11E5;

/// The 7-point stencil on an `n`×`n`×`n` grid.
pub fn stencil7<T: Scalar, I: Index>(n: usize) -> Result<Csr<T, I>> {
    stencil(n, 1, 1)
}

/// The 27-point stencil on an `n`×`n`×`n` grid.
pub fn stencil27<T: Scalar, I: Index>(n: usize) -> Result<Csr<T, I>> {
    stencil(n, 3, 1)
}

/// [`stencil27`] with a dense `dim`×`dim` block for each entry, as in 3D elasticity for 3.
pub fn blocks<T: Scalar, I: Index>(n: usize, dim: usize) -> Result<Csr<T, I>> {
    stencil(n, 3, dim)
}

/// An `n`×`n` matrix with `per_row` entries in each row, or `n` if that is less, at random columns.
pub fn uniform<T: Scalar, I: Index>(n: usize, per_row: usize) -> Result<Csr<T, I>> {
    let (per_row, mut random) = (per_row.min(n), Rng::with_seed(SEED + 1));
    let mut chosen = std::collections::BTreeSet::new();
    from_rows(n, per_row as u128 * n as u128, |_, push| {
        // Floyd's sampling without replacement.
        for limit in n - per_row..n {
            if !chosen.insert(random.usize(..=limit)) {
                chosen.insert(limit);
            }
        }
        std::mem::take(&mut chosen).into_iter().for_each(push);
    })
}

/// A power-law graph with 2^`scale` vertices and `per_row` edges for each, by R-MAT with
/// Graph500's probabilities. Vertices are shuffled, and repeated edges are merged.
pub fn rmat<T: Scalar, I: Index>(scale: u32, per_row: usize) -> Result<Csr<T, I>> {
    let n = size(1u128 << scale.min(64))?;
    validate::dimensions::<I>((n, n))?;
    let edges = n as u128 * per_row as u128;
    limit::check_room(edges, 2 * size_of::<I>() + size_of::<T>())?;
    let mut random = Rng::with_seed(SEED + 2);
    let mut names: Vec<I> = bytemuck::cast_vec(memory::collect((0..n).map(I::Width::new))?);
    random.shuffle(&mut names);

    let edges = edges as usize;
    let (mut rows, mut columns) = (memory::with_capacity(edges)?, memory::with_capacity(edges)?);
    for _ in 0..edges {
        let (mut row, mut column) = (0, 0);
        for _ in 0..scale {
            // The quadrants get 57, 19, 19 and 5 in a hundred.
            let draw = random.u32(..100);
            let quadrant =
                usize::from(draw >= 57) + usize::from(draw >= 76) + usize::from(draw >= 95);
            (row, column) = (2 * row + quadrant / 2, 2 * column + quadrant % 2);
        }
        rows.push(names[row]);
        columns.push(names[column]);
    }
    let graph = Coo::new((n, n), rows, columns, memory::zeros(edges)?, IndexBase::Zero)?;
    let mut matrix = graph.view().to_csr()?;
    matrix.values_mut().fill_with(|| random_value(&mut random));
    Ok(matrix)
}

/// A dense matrix of random values.
pub fn random_dense<T: Scalar>(shape: (usize, usize), layout: Layout) -> Result<Dense<T>> {
    // Seeding by position makes the layouts agree.
    Dense::from_fn(shape, layout, |row, column| {
        let position = (row * shape.1 + column) as u64;
        random_value(&mut Rng::with_seed(SEED ^ position.wrapping_mul(0x9E37_79B9_7F4A_7C15)))
    })
}

/// The strict lower triangle of `a`, with a diagonal of one plus each row's absolute sum, which
/// makes it safe to solve with.
pub fn dominant_lower<T: Scalar, I: Index>(a: &Csr<T, I>) -> Result<Csr<T, I>> {
    let strict = || a.triplets().filter(|&(row, column, _)| column < row);
    let mut pivots = memory::collect(std::iter::repeat_n(1.0, a.shape().0))?;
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

/// Joins grid points that differ by one in at most `reach` of their three coordinates.
fn stencil<T: Scalar, I: Index>(n: usize, reach: usize, dim: usize) -> Result<Csr<T, I>> {
    let side = n as u128;
    let rows = size(side.saturating_pow(3).saturating_mul(dim as u128))?;
    let per_row = if reach == 1 { 7 } else { 27 } * dim as u128;
    from_rows(rows, (rows as u128).saturating_mul(per_row), |row, push| {
        let point = [row / dim / n / n, row / dim / n % n, row / dim % n];
        let near = |axis: usize| point[axis].saturating_sub(1)..n.min(point[axis] + 2);
        for z in near(0) {
            for y in near(1) {
                for x in near(2) {
                    let moved =
                        [z, y, x].iter().zip(point).filter(|&(&to, from)| to != from).count();
                    if moved <= reach {
                        let first = ((z * n + y) * n + x) * dim;
                        (first..first + dim).for_each(&mut *push);
                    }
                }
            }
        }
    })
}

/// A square matrix of at most `most_entries`, whose `row` pushes its columns in order.
fn from_rows<T: Scalar, I: Index>(
    n: usize,
    most_entries: u128,
    mut row: impl FnMut(usize, &mut dyn FnMut(usize)),
) -> Result<Csr<T, I>> {
    validate::dimensions::<I>((n, n))?;
    limit::check_room(most_entries, size_of::<I>() + size_of::<T>())?;
    let mut columns: Vec<I::Width> = memory::with_capacity(most_entries as usize)?;
    let mut offsets: Vec<usize> = memory::with_capacity(n + 1)?;
    offsets.push(0);
    for number in 0..n {
        row(number, &mut |column| columns.push(I::Width::new(column)));
        offsets.push(columns.len());
    }
    let mut random = Rng::with_seed(SEED);
    let values = memory::collect((0..columns.len()).map(|_| random_value(&mut random)))?;
    let columns = bytemuck::cast_vec(columns);
    if I::check_fits(values.len()).is_err() {
        return Csr::new((n, n), offsets, columns, values, IndexBase::Zero);
    }
    let offsets: Vec<I> =
        bytemuck::cast_vec(memory::collect(offsets.into_iter().map(I::Width::new))?);
    Csr::new((n, n), offsets, columns, values, IndexBase::Zero)
}

fn size(rows: u128) -> Result<usize> {
    usize::try_from(rows).map_err(|_| Error::invalid("that matrix would have 2⁶⁴ rows or more"))
}

fn random_value<T: Scalar>(random: &mut Rng) -> T {
    let mut part = || 2.0 * random.f64() - 1.0;
    T::from_complex64(Complex64::new(part(), part()))
}
