//! A few columns times a matrix that is transposed or described, without rearranging the matrix.
//!
//! Its rows are cut into parts, as many as the pattern allows whatever the threads. Each part
//! scatters into sums of its own over the rows of C that it reaches, and those are added in order.

use std::ops::Range;

use super::kernels::scatter::Scatter;
use super::tuning::{ENTRIES_PER_PRIVATE_SUM, MOST_COLUMNS_TO_SCATTER};
use crate::base::{Descriptor, Result, Scalar, Width};
use crate::device::{Cpu, Storage};
use crate::host::tuning::WORK_PER_THREAD;
use crate::matrix::{PatternRef, Reading};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::long_rows::LongRows;
use crate::ops::common::cpu::reach::{BLOCKS, Reach, hull};
use crate::ops::common::cpu::rows::Matrix;
use crate::ops::spmm::contract::Spmm;

struct Part {
    rows: Range<usize>,
    /// The rows of C that it adds to.
    reach: Range<usize>,
    /// Where its sums start.
    first_sum: usize,
}

/// Returns whether the call suits this method, and has been done.
pub(super) fn scatter<T: Scalar, W: Width>(
    cpu: &Cpu,
    call: &mut Spmm<'_, T, Cpu>,
    reading: Reading,
) -> Result<bool> {
    let Spmm { alpha, a: stored, b, beta, .. } = *call;
    let (height, cols) = call.c.shape();
    if alpha.is_zero() {
        cpu.scale(beta, &mut call.c)?;
        return Ok(true);
    }
    let pattern = stored.pattern;
    let has_long_rows = LongRows::new(pattern.offsets, pattern.longest_row).all().next().is_some();
    if cols > MOST_COLUMNS_TO_SCATTER
        || b.conjugated
        || stored.geometry.is_blocked()
        || has_long_rows
    {
        return Ok(false);
    }
    let (a, b, c) = (Matrix::<T, W>::new(stored), Grid::reading(b), Grid::writing(&mut call.c));
    let run = |rows: Range<usize>, to: Grid<T>| {
        for column in 0..cols {
            let (x, y) = (b.skip_columns(column), to.skip_columns(column));
            // SAFETY: `ops` checked the shapes, and no other task adds to these rows of `to`.
            unsafe {
                cpu.simd.run_up_to_avx2(Scatter { alpha, a, rows: rows.clone(), reading, x, y })
            };
        }
    };
    if pattern.nnz() < 4 * WORK_PER_THREAD {
        cpu.scale(beta, &mut call.c)?;
        run(0..pattern.rows, c);
        return Ok(true);
    }

    let mut parts = cpu.scratch.lease::<Vec<Part>>();
    let total = cut::<W>(cpu, pattern, reading, height, &mut parts);
    let (parts, mut all_sums) = (parts.as_slice(), cpu.scratch::<T>(total * cols)?);
    let all_sums = Grid { origin: all_sums.as_mut_slice().as_mut_ptr(), down: 1, across: total };
    let sums_of = |part: &Part| all_sums.skip_rows(part.first_sum).numbered_from(part.reach.start);
    let team = cpu.team(pattern.nnz() * cols);
    team.run(parts.len(), |number| {
        let (part, sums) = (&parts[number], sums_of(&parts[number]));
        // SAFETY: those sums are this part's.
        unsafe { sums.update(sums, part.reach.clone(), cols, |_, sum| *sum = T::zero()) };
        run(part.rows.clone(), sums);
    });
    cpu.scale(beta, &mut call.c)?;
    team.run_ranges(height, |rows| {
        for part in parts {
            let shared = rows.start.max(part.reach.start)..rows.end.min(part.reach.end);
            // SAFETY: the part has sums for those rows, which are this task's in C.
            unsafe { c.update(sums_of(part), shared, cols, |sum, to| *to += sum) };
        }
    });
    Ok(true)
}

/// Makes the most parts whose sums cost little beside the product. Returns how many sums they have.
fn cut<W: Width>(
    cpu: &Cpu,
    a: PatternRef<'_, Cpu>,
    reading: Reading,
    height: usize,
    parts: &mut Vec<Part>,
) -> usize {
    let reach = Reach::new::<W, _>(cpu.team(4 * a.rows), a, |block| a.balanced_rows(BLOCKS, block));
    let reach_of = |rows: &Range<usize>, blocks| match reading.descriptor {
        Descriptor::General if reading.transposed => reach.of(blocks),
        _ if !reading.transposed && !reading.descriptor.is_mirrored() => rows.clone(),
        _ => hull(reach.of(blocks), rows),
    };
    let mut count = 1 << (a.nnz() / WORK_PER_THREAD).min(BLOCKS).ilog2();
    loop {
        let mut total = 0;
        parts.clear();
        for number in 0..count {
            let rows = a.balanced_rows(count, number);
            let reach = reach_of(&rows, number * BLOCKS / count..(number + 1) * BLOCKS / count);
            let first_sum = total;
            total += reach.len();
            parts.push(Part { rows, reach, first_sum });
        }
        if count == 1 || total <= height + a.nnz() / ENTRIES_PER_PRIVATE_SUM {
            return total;
        }
        count /= 2;
    }
}
