//! Joining nodes into aggregates, and making the near-null space orthonormal in each.

use super::super::rules::{STRENGTH_OF_A_BLOCK, least_independence};
use super::weights::is_settled;
use crate::base::{Result, Scalar, magnitude, real};
use crate::device::Cpu;
use crate::host::lists::Lists;
use crate::matrix::{Csr, Dense, Layout};
use crate::ops::common::cpu::growing::{entries, for_each_row, from_rows};

const NO_AGGREGATE: u32 = u32::MAX;

pub(super) fn tentative<T: Scalar>(
    cpu: &Cpu,
    a: &Csr<T>,
    size: usize,
    mut basis: Dense<T>,
) -> Result<(Csr<T>, Dense<T>)> {
    let width = basis.shape().1;
    let are_settled = for_each_row(cpu, a, |row| is_settled(a, row))?;
    let (owners, count) = aggregate(cpu, &neighbours(cpu, a, size, &are_settled)?)?;
    let owner = |row: usize| {
        Some(owners[row / size] as usize).filter(|&it| it < count && !are_settled[row])
    };
    let owned = || (0..a.shape().0).filter_map(|row| Some((owner(row)?, row as u32)));
    let members = Lists::grouped(cpu.memory, count, owned)?;

    let mut coarse = Dense::zeros(cpu, (count * width, width), Layout::RowMajor)?;
    for (number, triangle) in coarse.as_mut_slice().chunks_exact_mut(width * width).enumerate() {
        orthonormalize(&mut basis, &members[number], triangle);
    }
    let p = from_rows(cpu, (a.shape().0, count * width), [width, 1], |row, weights| {
        let Some(owner) = owner(row) else { return };
        let all = (0..width).map(|at| ((owner * width + at) as u32, basis[(row, at)]));
        weights.entries.extend(all.filter(|entry| !entry.1.is_zero()));
    })?;
    Ok((p, coarse))
}

pub(super) fn has_like_rows<T: Scalar>(a: &Csr<T>, size: usize, node: usize) -> bool {
    let reach = |row: usize| {
        let mut nodes: Vec<_> = entries(a, row).map(|(column, _)| column / size).collect();
        nodes.dedup();
        nodes
    };
    let reached = reach(node * size);
    reached.len() > 2 && (1..size).all(|at| reach(node * size + at) == reached)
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
        let least =
            STRENGTH_OF_A_BLOCK.powi(2) * squares.entries.iter().map(|it| it.1).fold(0.0, f64::max);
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
        let (kept, factor) = if after > least_independence::<T>() * before {
            (after, after.recip())
        } else {
            (0.0, 0.0)
        };
        starts().for_each(|at| elements[at + column] *= real(factor));
        triangle[column * width + column] = real(kept);
    }
}
