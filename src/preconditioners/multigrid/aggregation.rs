//! Smoothed aggregation, after Vaněk, Mandel and Brezina (1996).

use super::super::host::{entries, for_each_row, from_rows};
use super::classical::is_settled;
use super::{Coarsening, MultigridOptions};
use crate::api::Backend;
use crate::base::{Error, Result, Scalar, epsilon, magnitude, real};
use crate::device::Cpu;
use crate::host::lists::Lists;
use crate::matrix::{Csr, Dense, Layout};

/// Two nodes are neighbours if their block has this share of the norm of the row's largest.
const STRENGTH: f64 = 0.08;

/// The sizes of block that are looked for, and the nodes that are looked at for each.
const LARGEST_BLOCK: usize = 6;
const SAMPLES: usize = 101;

const NO_AGGREGATE: u32 = u32::MAX;

/// The vectors that coarse levels must be able to represent.
pub(super) struct Candidates<T: Scalar> {
    /// Row-major, on the level that is to be coarsened next.
    vectors: Dense<T>,
    block_size: usize,
    /// The last interpolation before it was smoothed.
    pub tentative: Csr<T>,
}

impl<T: Scalar> Candidates<T> {
    /// `None` if the coarsening is to be classical.
    pub fn chosen(a: &Csr<T>, options: &MultigridOptions<'_, T>) -> Result<Option<Self>> {
        let found = || (2..=LARGEST_BLOCK).rev().find(|&size| has_blocks(a, size)).unwrap_or(1);
        let block_size = options.block_size.unwrap_or_else(found);
        let vectors = match (options.near_null_space, options.coarsening) {
            (Some(given), _) => given.to_dense(Layout::RowMajor)?,
            (_, Some(Coarsening::Classical)) => return Ok(None),
            (_, None) if block_size == 1 => return Ok(None),
            _ => Dense::from_fn((a.shape().0, block_size), Layout::RowMajor, |row, column| {
                real(f64::from(row % block_size == column))
            })?,
        };
        if !vectors.as_slice().iter().all(|it| it.to_complex64().is_finite()) {
            return Err(Error::invalid("the near-null space has a NaN or an infinity"));
        }
        Ok(Some(Self { vectors, block_size, tentative: Csr::identity(0)? }))
    }

    /// Returns the interpolation, and moves on to the coarse level. `radius` is the largest eigenvalue.
    pub fn coarsen(&mut self, cpu: &Cpu, a: &Csr<T>, radius: f64) -> Result<Csr<T>> {
        let (size, width) = (self.block_size, self.vectors.shape().1);
        let are_settled = for_each_row(cpu, a, |row| is_settled(a, row))?;
        let (owners, count) = aggregate(cpu, &neighbours(cpu, a, size, &are_settled)?)?;
        let owner = |row: usize| {
            Some(owners[row / size] as usize).filter(|&it| it < count && !are_settled[row])
        };
        let owned = || (0..a.shape().0).filter_map(|row| Some((owner(row)?, row as u32)));
        let members = Lists::grouped(cpu.memory, count, owned)?;

        let mut coarse = Dense::zeros(cpu, (count * width, width), Layout::RowMajor)?;
        for (number, triangle) in coarse.as_mut_slice().chunks_exact_mut(width * width).enumerate()
        {
            orthonormalize(&mut self.vectors, &members[number], triangle);
        }
        let basis = std::mem::replace(&mut self.vectors, coarse);
        self.block_size = width;
        self.tentative =
            from_rows(cpu, (a.shape().0, count * width), [width, 1], |row, weights| {
                let Some(owner) = owner(row) else { return };
                let all = (0..width).map(|at| ((owner * width + at) as u32, basis[(row, at)]));
                weights.entries.extend(all.filter(|entry| !entry.1.is_zero()));
            })?;
        let p = &self.tentative;
        cpu.spgemm_add(real(-4.0 / 3.0 / radius), a, p, T::one(), p)
    }
}

/// Whether the rows of most nodes of this size reach the same nodes, and more than a hub.
fn has_blocks<T: Scalar>(a: &Csr<T>, size: usize) -> bool {
    let nodes = a.shape().0 / size;
    let reach = |row: usize| {
        let mut nodes: Vec<_> = entries(a, row).map(|(column, _)| column / size).collect();
        nodes.dedup();
        nodes
    };
    let is_alike = |sample: &usize| {
        let first = (sample * 7919 + sample * nodes / SAMPLES) % nodes * size;
        let reached = reach(first);
        reached.len() > 2 && (1..size).all(|at| reach(first + at) == reached)
    };
    nodes > 0
        && a.shape().0.is_multiple_of(size)
        && 10 * (0..SAMPLES).filter(is_alike).count() > 9 * SAMPLES
}

/// Each node's strong neighbours, with the squared norms of their blocks.
fn neighbours<T: Scalar>(
    cpu: &Cpu,
    a: &Csr<T>,
    size: usize,
    are_settled: &[bool],
) -> Result<Csr<f64>> {
    let nodes = a.shape().0 / size;
    let per_row = a.nnz().div_ceil(a.shape().0 * size);
    from_rows(cpu, (nodes, nodes), [per_row, size * size], |node, squares| {
        for row in (node * size..(node + 1) * size).filter(|&row| !are_settled[row]) {
            for (column, value) in entries(a, row).filter(|&(column, _)| !are_settled[column]) {
                squares
                    .add((column as u32 / size as u32) as usize, value.to_complex64().norm_sqr());
            }
        }
        squares.entries.retain(|entry| entry.0 as usize != node);
        let least = STRENGTH * STRENGTH * squares.entries.iter().map(|it| it.1).fold(0.0, f64::max);
        squares.entries.retain(|entry| entry.1 > least);
    })
}

/// Each node's aggregate, and their number. A node whose neighbours are all free starts one with them,
/// and the nodes that are left join their strongest neighbour's.
fn aggregate(cpu: &Cpu, neighbours: &Csr<f64>) -> Result<(Vec<u32>, usize)> {
    let nodes = neighbours.shape().0;
    let (mut seeded, mut count) =
        (cpu.memory.collect(std::iter::repeat_n(NO_AGGREGATE, nodes))?, 0);
    for node in 0..nodes {
        let members = || entries(neighbours, node).map(|(other, _)| other).chain([node]);
        if members().nth(1).is_some() && members().all(|it| seeded[it] == NO_AGGREGATE) {
            members().for_each(|it| seeded[it] = count);
            count += 1;
        }
    }
    let owners = for_each_row(cpu, neighbours, |node| {
        if seeded[node] != NO_AGGREGATE {
            return seeded[node];
        }
        let taken = entries(neighbours, node).filter(|&(other, _)| seeded[other] != NO_AGGREGATE);
        taken.max_by(|one, other| one.1.total_cmp(&other.1)).map_or(NO_AGGREGATE, |it| seeded[it.0])
    })?;
    Ok((owners, count as usize))
}

/// Gram and Schmidt's method on some rows of the vectors. One that depends on the earlier becomes zero.
fn orthonormalize<T: Scalar>(vectors: &mut Dense<T>, rows: &[u32], triangle: &mut [T]) {
    let (width, elements) = (vectors.shape().1, vectors.as_mut_slice());
    let starts = || rows.iter().map(|&row| row as usize * width);
    for column in 0..width {
        let length = |elements: &[T]| {
            starts().fold(0.0, |all: f64, at| all.hypot(magnitude(elements[at + column])))
        };
        let before = length(elements);
        for earlier in 0..column {
            let terms =
                starts().map(|at| elements[at + earlier].conjugate() * elements[at + column]);
            let along = terms.fold(T::zero(), |sum, term| sum + term);
            for at in starts() {
                let part = along * elements[at + earlier];
                elements[at + column] -= part;
            }
            triangle[earlier * width + column] = along;
        }
        let after = length(elements);
        let (kept, factor) = if after > 64.0 * epsilon::<T>() * before {
            (after, after.recip())
        } else {
            (0.0, 0.0)
        };
        starts().for_each(|at| elements[at + column] *= real(factor));
        triangle[column * width + column] = real(kept);
    }
}
