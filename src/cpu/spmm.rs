//! Sparse × dense: choosing a kernel, and sharing out the rows.

use std::ops::Range;

use super::Cpu;
use super::grid::Grid;
use super::kernels::blend;
use super::kernels::blocks::Blocks;
use super::kernels::rows::Matrix;
use super::kernels::scatter::Scatter;
use super::kernels::spmm::{ByColumns, ByRows, Strip, end_streaming};
use crate::engine::Spmm;
use crate::error::Result;
use crate::host::team::Team;
use crate::index::Width;
use crate::matrix::{PatternRef, Reading};
use crate::scalar::Scalar;
use crate::storage::Storage;
use crate::tuning::{
    COLUMNS_PER_UNIT_OF_WORK, MOST_COLUMNS_TO_SCATTER, ROWS_PER_STRIP, STREAMED_BYTES, USES_TO_PACK,
};

/// The most columns of a column-major C that are summed at once before they are transposed.
const STAGED_COLUMNS: usize = 32;

pub(super) fn multiply<T: Scalar, W: Width>(cpu: &Cpu, call: Spmm<'_, T, Cpu>) -> Result<()> {
    let Spmm { alpha, a, b, beta, mut c } = call;
    let multiply_adds = a.values.len();
    if alpha.is_zero() {
        cpu.scale(beta, &mut c);
        return Ok(());
    }
    let (pattern, (inner, cols)) = (a.pattern, b.shape());
    let mut b_grid = Grid::reading(b);
    let worth_packing =
        cols >= 4 && (a.geometry.is_blocked() || multiply_adds >= USES_TO_PACK * inner);
    let mut packed;
    if b.conjugated || (!b_grid.has_contiguous_rows() && worth_packing) {
        packed = cpu.scratch(inner * cols)?;
        let row_major = Grid::row_major(packed.as_mut_slice(), cols);
        // SAFETY: the scratch has B's shape.
        unsafe { cpu.copy(b_grid, b.conjugated, row_major, b.shape()) };
        b_grid = row_major;
    }

    let work =
        (multiply_adds + c.shape().0).saturating_mul(cols.div_ceil(COLUMNS_PER_UNIT_OF_WORK));
    let (team, c) = (cpu.team(work), Grid::writing(&mut c));
    if a.geometry.is_blocked() {
        let whole = Strip {
            alpha,
            a: Blocks::new(a),
            b: b_grid,
            beta,
            c,
            rows: 0..pattern.rows,
            cols,
            streamed: false,
        };
        return multiply_blocks(cpu, team, pattern, whole);
    }
    let a = Matrix::<T, W>::sampled(a);
    let streamed = beta.is_zero() && pattern.rows * cols * size_of::<T>() >= STREAMED_BYTES;
    let b = b_grid.numbered_from(a.rows.base);
    // `ops` checked the shapes, and the tasks' rows are disjoint: that is the strips' invariant.
    let strip = |rows| Strip { alpha, a, b, beta, c, rows, cols, streamed };

    team.run(team.tasks(), |task| {
        let rows = pattern.balanced_rows(team.tasks(), task);
        if cols == 1 {
            cpu.simd.run_scalar(ByColumns(strip(rows)));
        } else if !b.has_contiguous_rows() {
            pieces(rows, 16 * ROWS_PER_STRIP)
                .for_each(|rows| cpu.simd.run_scalar(ByColumns(strip(rows))));
        } else if c.has_contiguous_rows() {
            pieces(rows, ROWS_PER_STRIP).for_each(|rows| cpu.simd.run(ByRows(strip(rows))));
            if streamed {
                end_streaming();
            }
        } else {
            staged(strip(rows), |strip| cpu.simd.run(ByRows(strip)));
        }
    });
    Ok(())
}

fn multiply_blocks<T: Scalar>(
    cpu: &Cpu,
    team: Team<'_>,
    pattern: PatternRef<'_, Cpu>,
    whole: Strip<Blocks<'_, T>, T>,
) -> Result<()> {
    let Strip { alpha, a, b, beta, c, cols, .. } = whole;
    let by_rows = cols > 1 && b.has_contiguous_rows();
    let (dim, all_rows) = (a.geometry.block_dim, a.geometry.shape.0);
    let mut staging =
        (by_rows && !c.has_contiguous_rows()).then(|| cpu.scratch(all_rows * cols)).transpose()?;
    let sums = staging.as_mut().map(|sums| Grid::row_major(sums.as_mut_slice(), cols));

    team.run(team.tasks(), |task| {
        for rows in
            pieces(pattern.balanced_rows(team.tasks(), task), (ROWS_PER_STRIP / dim / dim).max(1))
        {
            let strip = Strip { rows: rows.clone(), ..whole };
            match sums {
                None if by_rows => cpu.simd.run(ByRows(strip)),
                None => cpu.simd.run_scalar(ByColumns(strip)),
                Some(sums) => {
                    cpu.simd.run(ByRows(Strip {
                        alpha: T::one(),
                        beta: T::zero(),
                        c: sums,
                        ..strip
                    }));
                    let rows = rows.start * dim..all_rows.min(rows.end * dim);
                    // SAFETY: both grids have C's shape, and these rows are this task's.
                    unsafe {
                        c.update(sums, rows, cols, |sum, old| *old = blend(alpha, sum, beta, old))
                    };
                }
            }
        }
    });
    Ok(())
}

/// Runs a kernel that needs contiguous rows of C on a small buffer, and transposes that into C.
fn staged<A: Copy, T: Scalar>(whole: Strip<A, T>, kernel: impl Fn(Strip<A, T>)) {
    let Strip { alpha, a, b, beta, c, .. } = whole;
    let mut buffer = [T::zero(); ROWS_PER_STRIP * STAGED_COLUMNS];
    for rows in pieces(whole.rows, ROWS_PER_STRIP) {
        for columns in pieces(0..whole.cols, STAGED_COLUMNS) {
            let sums = Grid::row_major(&mut buffer, STAGED_COLUMNS).numbered_from(rows.start);
            let (b, cols) = (b.skip_columns(columns.start), columns.len());
            kernel(Strip {
                alpha: T::one(),
                a,
                b,
                beta: T::zero(),
                c: sums,
                rows: rows.clone(),
                cols,
                streamed: false,
            });
            // SAFETY: the buffer holds these rows and columns, which are this task's in C.
            unsafe {
                let store = |sum, old: &mut T| *old = blend(alpha, sum, beta, old);
                c.skip_columns(columns.start).update(sums, rows.clone(), cols, store);
            }
        }
    }
}

fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
}

/// Multiplies a few columns without rearranging A. Returns whether there were few enough.
pub(super) fn scatter<T: Scalar, W: Width>(
    cpu: &Cpu,
    call: &mut Spmm<'_, T, Cpu>,
    reading: Reading,
) -> bool {
    let (alpha, cols) = (call.alpha, call.c.shape().1);
    if alpha.is_zero() {
        cpu.scale(call.beta, &mut call.c);
        return true;
    }
    if cols > MOST_COLUMNS_TO_SCATTER || call.b.conjugated || call.a.geometry.is_blocked() {
        return false;
    }
    cpu.scale(call.beta, &mut call.c);
    let (a, rows) = (Matrix::<T, W>::new(call.a), call.a.pattern.rows);
    let (b, c) = (Grid::reading(call.b), Grid::writing(&mut call.c));
    // Threads that shared the cache lines of a row-major C would slow each other down.
    let team = cpu.team(if c.has_contiguous_rows() { 0 } else { a.values.len() * cols });
    team.run(cols, |column| {
        let (x, y) = (b.skip_columns(column), c.skip_columns(column));
        cpu.simd.run_scalar(Scatter { alpha, a, rows, reading, x, y });
    });
    true
}
