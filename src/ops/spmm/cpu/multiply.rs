//! Sparse × dense: choosing a kernel, and sharing out the rows.

use std::ops::Range;

use super::forms::Forms;
use super::kernels::dots::ROWS_TOGETHER;
use super::kernels::rows::{ByColumns, ByRows, Strip};
use super::segments::Segments;
use super::tuning::{
    NARROW_BYTES, PACKED_BYTES, SLICE_WINDOW, STAGED_COLUMNS, STREAMED_BYTES, USES_TO_PACK,
    USES_TO_PACK_WHOLE,
};
use crate::base::{Result, Scalar, Width};
use crate::device::{Cpu, Storage};
use crate::host::ranges::{aligned_pieces, pieces};
use crate::host::team::Order;
use crate::host::tuning::WORK_PER_THREAD;
use crate::matrix::{Geometry, StoredMatrix};
use crate::ops::common::cpu::blocks::Blocks;
use crate::ops::common::cpu::end_streaming;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::long_rows::LongRows;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::tuning::{
    CACHED_BYTES, COLUMNS_PER_UNIT_OF_WORK, LONG_ROW, ROWS_PER_STRIP, USES_TO_SKIP_PREFETCH,
};
use crate::ops::spmm::contract::Spmm;

/// If A has `forms`, its values must be those that their slices have arranged.
#[inline(always)]
pub(crate) fn multiply<T: Scalar, W: Width>(
    cpu: &Cpu,
    mut call: Spmm<'_, T, Cpu>,
    forms: Option<Forms<'_, T>>,
) -> Result<()> {
    let (alpha, a, b, beta) = (call.alpha, &call.a, Grid::reading(call.b), call.beta);
    let is_small = a.values.len() + 2 * a.pattern.rows < 2 * WORK_PER_THREAD;
    let is_plain_vector = call.b.shape().1 == 1 && b.down == 1 && !call.b.conjugated;
    if !is_small || !is_plain_vector || alpha.is_zero() {
        return multiply_in_parts::<T, W>(cpu, call, forms);
    }
    const { assert!(2 * WORK_PER_THREAD <= LONG_ROW) };
    // Sharing out the rows would take as long as multiplying them.
    let (c, rows, streamed, prefetches) =
        (Grid::writing(&mut call.c), 0..a.pattern.rows, false, false);
    let whole =
        Strip { alpha, a: Blocks::new(*a), b, beta, c, rows, cols: 1, streamed, prefetches };
    match forms {
        None => multiply_rows::<T, W>(cpu, whole),
        Some(forms) => {
            for (number, window) in forms.sliced.windows().iter().enumerate() {
                forms.multiply::<W>(
                    cpu,
                    number,
                    Strip { rows: window.rows.clone(), ..whole },
                    false,
                );
            }
        }
    }
    Ok(())
}

#[inline(never)]
fn multiply_in_parts<T: Scalar, W: Width>(
    cpu: &Cpu,
    call: Spmm<'_, T, Cpu>,
    forms: Option<Forms<'_, T>>,
) -> Result<()> {
    let Spmm { alpha, a, b, beta, mut c } = call;
    if alpha.is_zero() {
        return cpu.scale(beta, &mut c);
    }
    let ((inner, cols), grid) = (b.shape(), Grid::reading(b));
    let gathers = forms.map_or(a.values.len(), |forms| forms.sliced.gathers());
    let packs = b.conjugated
        || match cols {
            1 => forms.is_some() && grid.down != 1,
            _ if grid.has_contiguous_rows() => false,
            _ => cols >= 4 && (a.geometry.is_blocked() || gathers >= USES_TO_PACK * inner),
        };
    if !packs {
        return multiply_grids::<T, W>(
            cpu,
            (alpha, a),
            grid,
            (beta, Grid::writing(&mut c)),
            cols,
            forms,
        );
    }

    let narrow = cols.min(NARROW_BYTES / size_of::<T>());
    let fits = |width: usize| inner * width * size_of::<T>() <= PACKED_BYTES;
    let is_sparse = a.values.len() <= USES_TO_PACK_WHOLE * inner;
    let width = if is_sparse && !fits(cols) && fits(narrow) { narrow } else { cols };
    let mut packed = cpu.scratch(inner * width)?;
    pieces(0..cols, width).try_for_each(|columns| {
        let (b_part, c_part) = (
            Grid::row_major(packed.as_mut_slice(), columns.len()),
            Grid::writing(&mut c).skip_columns(columns.start),
        );
        // SAFETY: the scratch has room for these columns of B.
        unsafe {
            cpu.copy(grid.skip_columns(columns.start), b.conjugated, b_part, (inner, columns.len()))
        };
        multiply_grids::<T, W>(cpu, (alpha, a), b_part, (beta, c_part), columns.len(), forms)
    })
}

/// B and C must fit A, and have `cols` columns.
fn multiply_grids<T: Scalar, W: Width>(
    cpu: &Cpu,
    (alpha, a): (T, StoredMatrix<'_, T, Cpu>),
    b: Grid<T>,
    (beta, c): (T, Grid<T>),
    cols: usize,
    forms: Option<Forms<'_, T>>,
) -> Result<()> {
    let (pattern, (rows, inner), multiply_adds) = (a.pattern, a.geometry.shape, a.values.len());
    let bytes = |elements: usize| elements.saturating_mul(size_of::<T>());
    // `ops` checked the shapes, and the tasks' rows are disjoint: that is the strips' invariant.
    let whole = Strip {
        alpha,
        a: Blocks::new(a),
        b,
        beta,
        c,
        rows: 0..pattern.rows,
        cols,
        streamed: beta.is_zero() && bytes(multiply_adds + (rows + inner) * cols) >= STREAMED_BYTES,
        prefetches: bytes(inner * cols) > CACHED_BYTES
            && (a.geometry.is_blocked() || multiply_adds < USES_TO_SKIP_PREFETCH * inner),
    };
    let long = LongRows::new(pattern.offsets, pattern.longest_row);
    let mut segments =
        long.may_exist().then(|| Segments::new(cpu, long, a.geometry, cols)).transpose()?;

    let team = cpu
        .team((multiply_adds + 2 * rows).saturating_mul(cols.div_ceil(COLUMNS_PER_UNIT_OF_WORK)));
    let backwards = forms.is_some_and(|forms| forms.backwards);
    let team = if backwards { team.in_order(Order::Backwards) } else { team };
    // Taking a column-major B a few columns at a time keeps those in the cache. There must be
    // enough to outweigh reading A again.
    let group = if whole.is_by_rows() {
        cols
    } else {
        (multiply_adds / (rows + inner) + 1).next_multiple_of(4)
    };
    let tasks = team.tasks() * cols.div_ceil(group);
    let task = |staging: &mut [T], number| {
        let (part, first) = (number % team.tasks(), number / team.tasks() * group);
        let (b, c) = (whole.b.skip_columns(first), whole.c.skip_columns(first));
        let group = Strip { b, c, cols: group.min(cols - first), ..whole.clone() };
        match forms {
            Some(forms) => {
                let mut own = forms.sliced.balanced_windows(team.tasks(), part);
                while let Some(number) = if backwards { own.next_back() } else { own.next() } {
                    let rows = forms.sliced.windows()[number].rows.clone();
                    in_row_major(cpu, Strip { rows, ..group }, staging, &|strip| {
                        forms.multiply::<W>(cpu, number, strip, whole.is_by_rows())
                    });
                }
            }
            None => {
                let Range { start, end } = pattern.balanced_rows(team.tasks(), part);
                let together =
                    if whole.is_by_rows() || a.geometry.is_blocked() { 1 } else { ROWS_TOGETHER };
                // Threads must have no say in which rows are taken together.
                let [start, end] =
                    [start, end].map(|row| row.next_multiple_of(together).min(pattern.rows));
                let dim = a.geometry.block_dim;
                let height = if dim > 1 { ROWS_PER_STRIP / dim / dim } else { SLICE_WINDOW };
                long.for_each_run(start..end, |rows| {
                    for rows in aligned_pieces(rows, height.max(1)) {
                        in_row_major(cpu, Strip { rows, ..group }, staging, &|strip| {
                            multiply_rows::<T, W>(cpu, strip)
                        });
                    }
                });
            }
        }
        if whole.streamed {
            end_streaming();
        }
    };
    if whole.is_by_rows() && !whole.c.has_contiguous_rows() {
        let len = SLICE_WINDOW.max(a.geometry.block_dim).min(rows) * STAGED_COLUMNS;
        let mut buffers =
            cpu.states(team, |buffer: &mut Vec<T>| cpu.memory.ensure_len(buffer, len))?;
        team.run_with(&mut buffers, tasks, |buffer, number| task(buffer, number));
    } else {
        team.run(tasks, |number| task(&mut [], number));
    }

    if let Some(segments) = &mut segments {
        segments.multiply::<W>(whole);
    }
    Ok(())
}

/// Runs the kernel that suits the format and the layouts. If it goes by rows, C's must be contiguous.
#[inline(always)]
pub(crate) fn multiply_rows<T: Scalar, W: Width>(cpu: &Cpu, strip: Strip<Blocks<'_, T>, T>) {
    let by_rows = strip.is_by_rows();
    // SAFETY: the strip's invariant is each of these kernels', and its blocks are a pattern's.
    unsafe {
        if strip.a.geometry.is_blocked() {
            return if by_rows {
                cpu.simd.run(ByRows(strip))
            } else {
                cpu.simd.run_up_to_avx2(ByColumns(strip))
            };
        }
        let Blocks { offsets, columns, values, .. } = strip.a;
        let rows = Rows::<W>::from_valid(offsets, columns);
        let strip = Strip { b: strip.b.numbered_from(columns.base), ..strip };
        let strip = strip.with(Matrix::from_rows(rows, values));
        if by_rows {
            cpu.simd.run(ByRows(strip))
        } else {
            cpu.simd.run_up_to_avx2(ByColumns(strip))
        }
    }
}

/// Runs `kernel` on the strip, or if there is `staging`, into that, which it then transposes into C.
fn in_row_major<'a, T: Scalar>(
    cpu: &Cpu,
    strip: Strip<Blocks<'a, T>, T>,
    staging: &mut [T],
    kernel: &dyn Fn(Strip<Blocks<'a, T>, T>),
) {
    if staging.is_empty() {
        return kernel(strip);
    }
    let Strip { b, beta, c, streamed, .. } = strip;
    let Geometry { shape: (height, _), block_dim: dim, .. } = strip.a.geometry;
    let rows = strip.rows.start * dim..height.min(strip.rows.end * dim);
    let width = strip.cols.min(STAGED_COLUMNS);
    let sums = Grid::row_major(&mut staging[..rows.len() * width], width).numbered_from(rows.start);

    for columns in pieces(0..strip.cols, STAGED_COLUMNS) {
        let (b, cols) = (b.skip_columns(columns.start), columns.len());
        kernel(Strip { b, beta: T::zero(), c: sums, cols, streamed: false, ..strip.clone() });
        let c = c.skip_columns(columns.start);
        // SAFETY: the buffer holds these rows and columns, which are this task's in C.
        unsafe {
            if beta.is_zero() {
                let (sums, c) = (sums.skip_rows(rows.start), c.skip_rows(rows.start));
                cpu.transpose(sums, c, (rows.len(), cols), streamed);
            } else {
                c.update(sums, rows.clone(), cols, |sum, old| *old = sum + old.scaled(beta));
            }
        }
    }
}
