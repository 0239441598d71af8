//! Building a matrix from blocks, factors or diagonals. `edit` changes one in place.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
mod cuda;
pub(crate) mod edit;

use super::dense::contiguous;
use super::elementwise;
use super::rearrange::contract::Stripe;
use super::rearrange::resolve::Resolver;
use super::rearrange::with_resolved;
use crate::base::{Error, Index, Result, Scalar, Width, check_square};
use crate::device::Array;
use crate::host::limit::HOST;
use crate::matrix::{Csr, CsrRef, DenseRef, StoredMatrix, validate};
use contract::{BuildBackend, Filled, Outline, Shelf};

/// A block, after the numbers of its row and its column of blocks.
pub(crate) type Placed<'a, T, I, B> = ([usize; 2], CsrRef<'a, T, I, B>);

fn outline<I: Index>(shape: (usize, usize)) -> Result<Outline> {
    validate::dimensions::<I>(shape).map(|()| Outline { shape, wide: I::Width::WIDE })
}

/// The blocks are in row order, and have places of their own.
pub(crate) fn stack<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    blocks: &[Placed<'_, T, I, B>],
) -> Result<Csr<T, I, B>> {
    let (tops, lefts) = (edges(blocks, 0, "rows")?, edges(blocks, 1, "columns")?);
    let c = outline::<I>((tops[tops.len() - 1], lefts[lefts.len() - 1]))?;
    let resolvers = blocks.iter().map(|(_, block)| Resolver::new(on, &block.operand));
    let resolvers = resolvers.collect::<Result<Vec<_>>>()?;
    let resolved = resolvers.iter().zip(blocks).map(|(it, (_, a))| it.resolve(on, &a.operand));
    let resolved = resolved.collect::<Result<Vec<_>>>()?;

    let shelf = |&[top, bottom]: &[usize; 2]| Shelf { rows: top..bottom, blocks: Vec::new() };
    let mut shelves = HOST.collect(tops.array_windows().map(shelf))?;
    for (([row, column], _), block) in blocks.iter().zip(&resolved) {
        shelves[*row].blocks.push((lefts[*column], block.stored()));
    }
    on.build_kernels().stack(c, &shelves).map(Csr::from_entries)
}

/// Where each row of blocks starts and the last ends, or along the second axis each column.
fn edges<T: Scalar, I: Index, B: BuildBackend>(
    blocks: &[Placed<'_, T, I, B>],
    axis: usize,
    lines: &str,
) -> Result<Vec<usize>> {
    let count = blocks.iter().map(|(place, _)| place[axis] + 1).max().unwrap_or(0);
    let mut first_seen = HOST.collect(std::iter::repeat_n(None, count))?;
    for (place, block) in blocks {
        let size = <[usize; 2]>::from(block.shape())[axis];
        let (other, expected) = *first_seen[place[axis]].get_or_insert((place, size));
        if size != expected {
            return Err(Error::invalid(format!(
                "shape mismatch: block {place:?} has {size} {lines}, but block {other:?} has {expected}"
            )));
        }
    }
    let mut edges = HOST.zeros::<usize>(count + 1)?;
    for (at, seen) in first_seen.into_iter().enumerate() {
        edges[at + 1] = edges[at].saturating_add(seen.map_or(0, |(_, size)| size));
    }
    Ok(edges)
}

pub(crate) fn kron<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    [a, b]: [CsrRef<'_, T, I, B>; 2],
) -> Result<Csr<T, I, B>> {
    let ((rows, cols), (height, width)) = (a.shape(), b.shape());
    let c = outline::<I>((rows.saturating_mul(height), cols.saturating_mul(width)))?;
    let product = |a: StoredMatrix<'_, T, B>| {
        with_resolved(on, b.operand, |b| {
            HOST.check_size(a.pattern.nnz() as u128 * b.pattern.nnz() as u128, size_of::<T>())?;
            on.build_kernels().kron(c, [a, b])
        })
    };
    with_resolved(on, a.operand, product).map(Csr::from_entries)
}

pub(crate) fn kronsum<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    [a, b]: [CsrRef<'_, T, I, B>; 2],
) -> Result<Csr<T, I, B>> {
    [a, b].iter().try_for_each(|it| check_square("a Kronecker sum", it.shape()))?;
    let within = kron(on, [identity(on, b.shape().0)?.view(), a])?;
    let across = kron(on, [b, identity(on, a.shape().0)?.view()])?;
    let [within, across] = [&within, &across].map(|it| (T::one(), it.view().operand));
    Ok(elementwise::add(on, within, across)?.typed())
}

pub(crate) fn identity<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    n: usize,
) -> Result<Csr<T, I, B>> {
    constant_diagonal(on, (n, n), 0, T::one())
}

fn constant_diagonal<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    shape: (usize, usize),
    offset: i64,
    value: T,
) -> Result<Csr<T, I, B>> {
    diagonals(on, shape, &mut [(offset, DenseRef::column(on.upload(&[value])?.span()))])
}

pub(crate) fn diagonals<T: Scalar, I: Index, B: BuildBackend>(
    on: &B,
    shape: (usize, usize),
    given: &mut [(i64, DenseRef<'_, T, B>)],
) -> Result<Csr<T, I, B>> {
    let c = outline::<I>(shape)?;
    given.sort_unstable_by_key(|&(offset, _)| offset);
    if let Some([(offset, _), _]) = given.array_windows().find(|[one, next]| one.0 == next.0) {
        return Err(Error::invalid(format!("diagonal {offset} is given twice; give it once")));
    }
    let (mut rooms, mut all) = (HOST.collect(given.iter().map(|_| None))?, Vec::new());
    for (&(offset, values), room) in given.iter().zip(&mut rooms) {
        all.extend(filled(on, shape, (offset, values), room)?);
    }
    on.build_kernels().diagonals(c, &all).map(Csr::from_entries)
}

/// Checks a diagonal's values. `None` if it lies outside the matrix.
fn filled<'a, 'h, T: Scalar, B: BuildBackend>(
    on: &'h B,
    shape: (usize, usize),
    (offset, values): (i64, DenseRef<'a, T, B>),
    room: &'a mut Option<B::Scratch<'h, T>>,
) -> Result<Option<Filled<'a, T, B>>> {
    let (stripe, (rows, cols)) = (Stripe::new(shape, offset), values.shape());
    if cols != 1 || (rows != 1 && rows != stripe.len) {
        return Err(Error::invalid(format!(
            "diagonal {offset} takes a column of {} values, or one value for all, but is given \
             {rows}×{cols}",
            stripe.len
        )));
    }
    Ok(Some(Filled { stripe, values: contiguous(on, values, room)? }).filter(|_| stripe.len > 0))
}
