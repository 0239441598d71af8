//! Dense × dense: sharing a product among threads. Where its sums are cut depends on its shape alone.

mod block;
pub(super) mod pack;
mod region;
mod subtraction;
pub(crate) mod tile;

use std::ops::Range;

use num_traits::{One, Zero};

use super::tuning::{
    DENSE_TILE, MOST_SPLITS, PRODUCTS_PER_UNIT_OF_WORK, SMALL_RESULT, STREAMED_BYTES,
};
use crate::base::{Element, Result, Triangle, Value};
use crate::device::{Cpu, Storage};
use crate::host::memory::{cache_line_offset, cache_line_slack};
use crate::host::ranges::even_part;
use crate::host::team::Team;
use crate::ops::common::cpu::blend;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::dense::contract::{Gemm, GemmKernel, Spacing};
use region::{Blocking, Plan, Product, Region};
pub(crate) use subtraction::Subtraction;
use tile::{MOST_BYTES, ROWS};

impl<T: Value> GemmKernel<T, Cpu> for Cpu {
    fn gemm(&self, call: Gemm<'_, T, Cpu>) -> Result<()> {
        let Gemm { alpha, mut a, mut b, beta, mut c, mut items, mut triangle, has_real_diagonal } =
            call;
        let ((rows, cols), (down, across)) = (c.shape(), c.frame.strides());
        if (cols > 1 && across != 1) || (cols == 1 && down == 1 && a.frame.strides().0 == 1) {
            (a, b, c) = (b.transpose(), a.transpose(), c.transpose());
            (items, triangle) = (items.picking([1, 0, 2]), triangle.map(|it| it.flipped_if(true)));
        }
        let product = Product {
            shape: c.shape(),
            inner: a.shape().1,
            alpha,
            a: Grid::reading(a),
            b: Grid::reading(b),
            conjugated: [a.conjugated, b.conjugated],
            beta,
            c: Grid::writing(&mut c),
            spacings: items.spacings,
            triangle,
            has_real_diagonal,
            is_large: rows * cols * items.count * size_of::<T::Wide>() >= STREAMED_BYTES
                && matches!(items.spacings[2], Spacing::Even(bytes) if bytes.is_multiple_of(64)),
        };
        if rows * cols > SMALL_RESULT || product.inner < 2 * DENSE_TILE {
            return multiply(self, &product, items.count);
        }
        (0..items.count).try_for_each(|item| split_sums(self, &product, item))
    }
}

fn multiply<T: Value>(cpu: &Cpu, product: &Product<'_, T>, count: usize) -> Result<()> {
    let (rows, cols) = product.shape;
    let work = (rows * cols).saturating_mul(product.inner + 8).saturating_add(256);
    let (team, mut blocking) =
        (cpu.team(work.saturating_mul(count) / PRODUCTS_PER_UNIT_OF_WORK), Blocking::default());
    // SAFETY: a plan has no invariant.
    unsafe { cpu.simd.run(Plan(product, &mut blocking)) };
    let len = blocking.room() + cache_line_slack::<T::Wide>();
    let mut rooms = cpu.states(team, |room: &mut Vec<T::Wide>| cpu.memory.ensure_len(room, len))?;

    // Threads take whole items if there are enough.
    let (runs, cuts) = match count >= 2 * team.size() {
        true => (team.tasks().min(count), (1, 1)),
        false => (count, cuts(team, product)),
    };
    team.run_with(&mut rooms, runs * cuts.0 * cuts.1, |room, task| {
        let (run, region) = (task / (cuts.0 * cuts.1), task % (cuts.0 * cuts.1));
        let rows = match cut_triangle(product) {
            None => aligned_part(rows, ROWS, cuts.0, region / cuts.1),
            Some(triangle) => rows_of_equal_area(rows, triangle, cuts.0, region),
        };
        let columns =
            aligned_part(cols, MOST_BYTES / size_of::<T::Wide>(), cuts.1, region % cuts.1);
        let room = room.as_mut_ptr().wrapping_add(cache_line_offset(room.as_ptr()));
        let (items, blocking) = (even_part(count, runs, run), &blocking);
        // SAFETY: `ops` checked the shapes, the regions are disjoint, and the room was just made.
        unsafe { cpu.simd.run(Region { product, blocking, items, rows, columns, room }) };
    });
    Ok(())
}

/// The triangle that threads must share out by area. A wide result is nearly whole.
fn cut_triangle<T: Value>(product: &Product<'_, T>) -> Option<Triangle> {
    product.triangle.filter(|_| product.shape.1 < 2 * product.shape.0)
}

/// The numbers of regions down and across, with the least edge, since that is what each packs.
fn cuts<T: Value>(team: Team<'_>, product: &Product<'_, T>) -> (usize, usize) {
    let ((rows, cols), size) = (product.shape, team.size());
    match cut_triangle(product) {
        Some(_) => (size, 1),
        // A long result costs nothing to cut finely, which evens out slow threads.
        None if rows / team.tasks() >= cols.max(DENSE_TILE) => (team.tasks(), 1),
        None if cols / team.tasks() >= rows.max(DENSE_TILE) => (1, team.tasks()),
        None => {
            let splits = (1..=size).filter(|&it| size.is_multiple_of(it)).map(|it| (it, size / it));
            // Columns count double, since B is always packed and A seldom.
            splits.min_by_key(|(down, across)| rows / down + 2 * cols / across).unwrap_or((1, 1))
        }
    }
}

pub(super) fn aligned_part(len: usize, unit: usize, parts: usize, part: usize) -> Range<usize> {
    let units = even_part(len.div_ceil(unit), parts, part);
    len.min(units.start * unit)..len.min(units.end * unit)
}

fn rows_of_equal_area(n: usize, triangle: Triangle, parts: usize, part: usize) -> Range<usize> {
    let from_tip = |part: usize| (n as f64 * (part as f64 / parts as f64).sqrt()) as usize;
    match triangle {
        Triangle::Lower => from_tip(part)..from_tip(part + 1),
        Triangle::Upper => n - from_tip(part + 1)..n - from_tip(part),
    }
}

/// A small result of long sums, as a Gram matrix is, has only those to share out. Its shares are a
/// batch of products, which are added in order.
fn split_sums<T: Value>(cpu: &Cpu, whole: &Product<'_, T>, item: usize) -> Result<()> {
    let Product { shape: (rows, cols), inner, spacings, .. } = *whole;
    // Rounding down leaves only a few terms for a last share, which is done by itself.
    let share = inner / (inner / DENSE_TILE).min(MOST_SPLITS);
    let (splits, len) = (inner.div_ceil(share), rows * cols);
    let mut parts = cpu.scratch::<T::Wide>(splits * len)?;
    let (a, b) = (spacings[0].moved(whole.a, item), spacings[1].moved(whole.b, item));
    let steps = [a.across * size_of::<T>(), b.down * size_of::<T>()].map(|it| it * share);
    let c = Grid::row_major(parts.as_mut_slice(), cols);
    let first = Product {
        inner: share,
        alpha: One::one(),
        a,
        b,
        beta: Zero::zero(),
        c,
        spacings: [steps[0], steps[1], len * size_of::<T::Wide>()].map(Spacing::Even),
        has_real_diagonal: false,
        is_large: false,
        ..*whole
    };
    let (full, done) = (inner / share, inner / share * share);
    multiply(cpu, &first, full)?;
    if done < inner {
        let (a, b, c) = (a.skip_columns(done), b.skip_rows(done), c.skip_rows(full * rows));
        multiply(cpu, &Product { inner: inner - done, a, b, c, ..first }, 1)?;
    }

    let (sums, others) = parts.as_mut_slice().split_at_mut(len);
    for part in others.chunks(len) {
        sums.iter_mut().zip(part).for_each(|(sum, &more)| *sum += more);
    }
    let c = spacings[2].moved(whole.c, item);
    for (row, sums) in sums.chunks(cols).enumerate() {
        let is_wanted = |it: &(usize, _)| whole.triangle.is_none_or(|own| own.contains(row, it.0));
        for (column, &sum) in sums.iter().enumerate().filter(is_wanted) {
            // SAFETY: the element is C's.
            unsafe {
                let new = blend(whole.alpha, sum, whole.beta, c.at(row, column));
                let is_real = whole.has_real_diagonal && row == column;
                *c.at(row, column) =
                    if is_real { Element::from_parts(new.re(), Zero::zero()) } else { new };
            }
        }
    }
    Ok(())
}
